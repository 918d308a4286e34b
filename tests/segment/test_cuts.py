"""Cuts fall only where a reader would make them. All sample text is model-written."""

# ruff: noqa: E501

import json
import pickle
import re
import textwrap
import tracemalloc
from importlib.metadata import distributions
from itertools import accumulate, pairwise

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support import about, cli

from spacy_cape import CapeError, Segment
from spacy_cape.text.languages import conventions_of

pytestmark = pytest.mark.filterwarnings("ignore:This model's language")

# `¦` marks the places where a cut may fall.
SENTENCES = [
    "The glacier lost ice every year. ¦Its summer melt was first measured by Okoro et al. (2011) with stakes drilled into the ice.",
    "The ice is thin. ¦As Okoro et al. [12] showed, and Lind et al. 2019 confirmed, it melts. ¦It will go.",
    "She moved to the Dept. of Sci. & Tech. building last spring. ¦The offices there are larger.",
    "We met. ¦It ran in Proc. Natl. Acad. Sci. USA under Sgt. Pepper's name. ¦Nobody read it.",
    "It rained. ¦Dr. J. R. Okafor and Mrs. Lind met at 5 p.m. on Jan. 3 in St. Louis. ¦They left.",
    "It is shown. ¦See Fig. 3, Eq. (4) and pp. 10–12, i.e. the proof, e.g. Lemma 2. ¦The rest is easy.",
    "The firm was sold to Acme Inc. ¦Sales rose in the next year.",
    "They all live in the U.S. ¦The U.S. Army employs two of them.",
    "We spent a week in Rome. ¦Pasta was served every day.",
    "Otters eat fish and crabs.[1] ¦They live in rivers, lakes and along rocky coasts.[2]",
    "Otters eat crabs.[^a][3] ¦Seals, by contrast, eat fish.² ¦Whales, of course, eat krill.12,13 ¦Cod, alas, do not.",
    "**Back up the disk first.** ¦The installer erases every partition, and it does not ask twice.",
    '_Stop now!_ ¦"Is it safe, then?" she asked. ¦(It was, mostly.) ¦`rm` is, however, final.',
    "Il a crié : « Le bateau est là ! » ¦Tout le monde a couru vers le port.",
    "Er rief: „Das Boot ist da.“ ¦Alle liefen, so schnell es ging, zum Hafen.",
    "Die Brücke wurde am 3. Oktober für den Verkehr freigegeben. ¦Sie ist sehr lang.",
    "Es ist alt. ¦Im 19. Jahrhundert gab es z. B. Äpfel bzw. Birnen für ca. 5 Pfennig. ¦Das war viel.",
    "フェリーは夜明けに港を出た．¦パンは，一時間ほど焼く必要がある．¦木星は最大の惑星だ．",
    "雨だ。¦彼は「もう帰る。」と言って、３．５キロ歩いた。¦港に着いた！¦船は、もうない。",
    "The shop sells phones of every kind. ¦iPhones, which cost the most, are kept in a locked case.",
    "Install the tools first. ¦npm, which is one of them, needs a network.",
    "Steps: 1. Open it. ¦2. Close the lid. ¦3. Leave the room at once.",
    "Do this. ¦The steps are these: 1. Open the lid with care. ¦Then wait.",
]
BLOCKS = [
    "1. Preheat the oven to a high heat.\n¦2. Knead the dough for ten minutes.\n¦3. Bake the loaf until it is brown.",
    "- Boil it. Stir it well.\n  Let it cool.\n¦- Chop it. Fry it.\n  - Gently. Very.\n¦- Serve it. Eat it.",
    "The script below adds up a month of invoices for the accounts team.\n\n¦```python\nimport csv\n\n# Read the invoices. Skip the header.\nrows = load('invoices.csv')\n\nprint(total(rows))\n```\n\n¦Run it on the first working day of each month.",
    "Read this first.\n\n¦~~~~\nOne. Two.\n\n~~~\n```\n# Three\n~~~~\n\n¦Then read this.",
    "Read this first.\n\n¦```sh\nmake. Then\n\n# never closed\n\nmake install\n",
    "1. Get the source from the server.\n\n¦   ```sh\n   git clone it\n\n   # Go. In.\n   cd it\n   ```\n\n¦   Then look around in it for a while.\n¦2. Build it.",
    "Run it like this.\n\n¦    x = load()  # One. Two.\n\n    print(x)\n\n¦That is all there is.",
    "> It was late. ¦We had walked for\n> many hours in the rain.\n>\n¦> Nobody spoke at all.",
    'Look at this.\n\n¦<div align="center">\n<p>One. Two.</p>\n</div>\n\n¦<!-- A note.\n\nMore. -->\n\n¦That was it.',
    "| Item | Note | Price |\n¦|---|---|---|\n¦| Kettle | Boils fast. Two-year cover. | 24.50 |\n¦| Toaster | Four slots. Steel body. | 31.00 |\n¦| Blender | Glass jug. Crushes ice. | 45.90 |\n¦| Mixer | Five speeds. Dough hook. | 89.00 |",
    "A | B\n--|--\n¦Kettle. Steel | Boils fast. Hot\n¦Toaster. Red | Four slots. Wide\n¦Jug. Glass | Pours. Well",
    "1\n00:00:01,000 --> 00:00:03,000\nHello. Come in.\nSit.\n\n¦2\n00:00:03,500 --> 00:00:05,000\nThanks. I will.\n\n¦3\n00:00:06,000 --> 00:00:08,000\n- Tea?\n- Yes.",
    "WEBVTT\n\n¦00:01.000 --> 00:03.000\nHello. Come in.\n\n¦reply\n00:03.500 --> 00:05.000 align:start\nThanks. I will.",
    "Ann: Hello. Come in and sit.\n¦Bob Lee: Thanks. I will\n¦Ann: Tea? Or coffee?\n¦Bob Lee: Tea. No milk.",
    "## Planets\n\nJupiter is the largest planet. ¦It is mostly gas.\n\n¦## Football\n\nThe home team scored twice. ¦They won.",
    "Planets\n=======\n\nJupiter is the largest planet. ¦It is gas.\n\n¦Football\n--------\nThe home team scored twice. ¦They won.",
    "Results\nThe glacier lost ice in every year that we\nstudied. ¦Its melt was measured by Okoro et al.\n(2011) with stakes, which are listed in Table\n1. ¦The stakes were drilled into the gla-\n\n12\n\n\fJournal of Ice\n\ncier by hand in the first summer of the study.",
    "The troops were seen at dawn by the men of\nthe guard. ¦They told the staff of the Third\n\n13\n\n\fA History\n\nCorps, which then moved to the ridge in the\nnorth. ¦It held.",
    "i. Open it. Look in.\n¦ii. Shut it. Lock it.\n¦iii. Go out. Run.",
    "Read on.\n\n¦=====\nTitle\n=====\n\nIt is here.\n\n¦The part\n~~~~~~~~\n\nIt ends. ¦So it does.",
    "    It was a dark night and the rain fell on the\nroofs of the town. ¦Nobody was out in the\nstreets at that hour.",
]
GUIDE = (
    "A preface.\n\n# Guide #\n\n## Bread\n\nKnead the dough well.\n\n```\n# no heading\n```\n\n"
    "### Crust\n\nBake it until brown.\n\nPlanets\n-------\n\nJupiter is very large.\n"
)


def cuts(segments):
    return [segment.start for segment in segments]


def check_places(marked, starts_of):
    """At every maximum that each piece fits, no cut falls inside one."""
    pieces = marked.split("¦")
    text, allowed = "".join(pieces), {0, *accumulate(map(len, pieces))}
    for most in range(max(map(len, pieces)), len(text), 3):
        wrong = set(starts_of(text, most)) - allowed
        assert not [(most, text[:at]) for at in wrong]


@pytest.mark.parametrize("marked", SENTENCES, ids=range(len(SENTENCES)))
def test_sentences_that_fit_stay_whole(cape, marked):
    check_places(marked, lambda text, most: cuts(cape.segment(text, max_chars=most)))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("marked", BLOCKS, ids=range(len(BLOCKS)))
def test_blocks_that_fit_stay_whole(cape, marked, line_end):
    marked = marked.replace("\n", line_end)
    check_places(marked, lambda text, most: cuts(cape.segment(text, max_chars=most)))


@pytest.mark.parametrize("with_sentences", [False, True])
def test_the_component_reads_blocks_too(with_sentences):
    nlp = spacy.blank("en")
    if with_sentences:
        nlp.add_pipe("sentencizer")

    def starts_of(text, most):
        segmenter = nlp.create_pipe("cape_segmenter", config={"max_chars": most})
        doc = segmenter(nlp(text))
        return [span.start_char for span in doc.spans["cape_segments"]]

    for number in (0, 2, 9, 11, 14):
        check_places(BLOCKS[number], starts_of)


def test_abbreviations_are_those_of_the_pipelines_language():
    def first_span(lang):
        nlp = spacy.blank(lang)
        nlp.add_pipe("cape_segmenter", config={"max_chars": 48})
        doc = nlp(
            "Das ist gut. Wir kaufen morgen evtl. Äpfel und Birnen dazu. Sie sind dort billig."
        )
        return doc.spans["cape_segments"][0].text

    assert first_span("de") == "Das ist gut."
    assert first_span("en").endswith("evtl.")


@pytest.mark.parametrize("lang", ["en", "de", "es", "nl"])
def test_the_bundled_abbreviations_are_spacys(lang):
    own = spacy.util.get_lang_class(lang).Defaults.tokenizer_exceptions
    words = {word[:-1] for word in own if re.fullmatch(r"[a-z]{2,}\.", word)}
    assert words
    assert words <= conventions_of(lang).abbreviations


@pytest.mark.parametrize(
    "text",
    [
        "| name | meaning |\n|---|---|\n"
        + "".join(f"| option_{n} | how long it waits, for queue {n} |\n" for n in range(24)),
        "```\n" + "".join(f"value_{n} = compute({n}, 2)\n" for n in range(30)) + "```\n",
        "".join(f"10:{n} INFO Started. Listening on port {n}\n" for n in range(10, 40)),
    ],
    ids=["table", "code", "log"],
)
def test_a_block_that_does_not_fit_is_cut_between_lines(cape, text):
    for most in (200, 400):
        _, *starts = cuts(cape.segment(text, max_chars=most))
        assert {text[start - 1] for start in starts} == {"\n"}


@pytest.mark.parametrize("width", [30, 50, 80])
def test_one_long_line_does_not_unwrap_a_page(cape, width):
    authors = "Authors: " + ", ".join(f"Research Unit {n}" for n in range(12)) + "."
    text = authors + "\n" + textwrap.fill(" ".join(about("finance")), width)
    assert all(part.text.rstrip().endswith(".") for part in cape.segment(text, max_chars=220))


def test_a_count_takes_lines_first(cape):
    lines = ["Title: The heron, and the eel", "Rating: general", "Words: 2,040"]
    assert [part.text.strip() for part in cape.segment("\n".join(lines), n_segments=3)] == lines


def test_a_fence_of_just_the_maximum_stays_whole(cape):
    fence = "```\none. Two\n\nthree\n```"
    parts = cape.segment(f"Before it.\n\n{fence}\n\nAfter it.", max_chars=len(fence))
    assert [part.text for part in parts] == ["Before it.\n\n", fence, "\n\nAfter it."]


def test_real_readmes_by_another_parser(cape):
    parser, judged = MarkdownIt("commonmark").enable("table"), 0
    for package in distributions():
        if "markdown" in package.metadata.get("Description-Content-Type", ""):
            text = package.metadata.get("Description") or ""
            lines = [0, *(match.end() for match in re.finditer("\n", text)), len(text)]
            starts = cuts(cape.segment(text, max_chars=1000))
            for token in parser.parse(text):
                if token.type in ("fence", "tr_open"):
                    start, end = (lines[number] for number in token.map)
                    end = start + len(text[start:end].rstrip())
                    assert end - start > 1000 or not any(start < at < end for at in starts)
                    judged += 1
    assert judged > 100


def test_the_path_of_headings(cape, tmp_path):
    paths = [(), ("Guide", "Bread"), ("Guide", "Bread", "Crust"), ("Guide", "Planets")]
    for text in (GUIDE, GUIDE.replace("\n", "\r\n")):
        assert [part.headings for part in cape.segment(text, n_segments=4)] == paths
    nlp = spacy.blank("en")
    nlp.add_pipe("cape_segmenter", config={"n_segments": 4})
    doc = nlp(GUIDE)
    assert [span._.cape_headings for span in doc.spans["cape_segments"]] == paths
    (tmp_path / "guide.md").write_text(GUIDE)
    rows = cli("segment", tmp_path / "guide.md", "--n-segments", 4).stdout.splitlines()
    assert [tuple(json.loads(row)["headings"]) for row in rows] == paths


def test_a_segments_copies_keep_its_headings(cape):
    (segment,) = cape.segment("# A\nText. ")
    for copy in (pickle.loads(pickle.dumps(segment)), segment.stripped()):
        assert (type(copy), copy.start, copy.headings) == (Segment, 0, ("A",))


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"max_chars": 400, "overlap": 130}, len),
        ({"max_length": 70, "overlap": 25}, lambda text: len(text.split())),
    ],
)
def test_overlap_repeats_whole_sentences_within_the_maximum(cape, options, size):
    text = " ".join(about("cooking") + about("astronomy"))
    most = options.get("max_chars") or options["max_length"]
    parts = cape.segment(text, **options, length=None if size is len else size)
    assert (parts[0].start, parts[-1].end) == (0, len(text))
    assert all(text[p.start : p.end] == p.text and size(p.text) <= most for p in parts)
    for before, part in pairwise(parts):
        assert before.start < part.start <= before.end < part.end
        assert part.start < before.end or before.text.count(". ") == 1
        assert text[: part.start].endswith(". ")
        assert size(text[part.start : before.end]) <= options["overlap"]


def test_overlap_in_the_component_and_the_command(cape, tmp_path):
    text = " ".join(about("cooking"))
    expected = cuts(cape.segment(text, max_chars=400, overlap=130))
    assert expected != cuts(cape.segment(text, max_chars=400))
    nlp = spacy.blank("en")
    nlp.add_pipe("cape_segmenter", config={"max_chars": 400, "overlap": 130})
    doc = nlp(text)
    assert [span.start_char for span in doc.spans["cape_segments"]] == expected
    (tmp_path / "a.txt").write_text(text)
    rows = cli("segment", tmp_path / "a.txt", "--max-chars", 400, "--overlap", 130).stdout
    assert [json.loads(row)["start"] for row in rows.splitlines()] == expected
    with pytest.raises(CapeError, match="overlap is 400"):
        cape.segment(text, max_chars=400, overlap=400)


def test_titles_skip_addresses_and_stop_words(tmp_path):
    link = "See https://www.example.org/wiki/index.html for all of the dough. "
    (tmp_path / "a.txt").write_text(link * 5)
    cli("segment", tmp_path / "a.txt", "--html", tmp_path / "page.html")
    assert re.findall("<b>(.*?)</b>", (tmp_path / "page.html").read_text("utf8")) == ["dough"]


MARKUP = st.sampled_from(
    ["```", "~~~", "\n", "\r\n", "\r", "\n\n", "- ", "1. ", "> ", "    ", "# ", "| a ", "---", "<pre>", "</pre>"]
    + ["Ann: ", "It is. ", "Dr. ", "a line that goes on and on", "00:01.0 --> ", "\f", "。", "**", ":"]
)  # fmt: skip


@settings(max_examples=300)
@given(st.lists(MARKUP, max_size=30).map("".join), st.integers(2, 60), st.booleans())
def test_any_markup_is_covered_within_the_maximum(cape, text, most, overlaps):
    parts = cape.segment(text, max_chars=most, overlap=overlaps * most // 2)
    ends = [0, *(part.end for part in parts)]
    assert ends[-1] == len(text)
    for part, (cut, end) in zip(parts, pairwise(ends), strict=True):
        assert cut - overlaps * most // 2 <= part.start <= cut < end <= part.start + most


@pytest.mark.parametrize(
    ("piece", "most"), [("Go. ", None), ("- a\n", None), ("Some plain words here. ", 12)]
)
def test_memory_follows_the_text(cape, piece, most):
    text = piece * (80_000 // len(piece))
    cape.segment(text[:1000], max_chars=most)
    tracemalloc.start()
    try:
        cape.segment(text, max_chars=most)
        assert tracemalloc.get_traced_memory()[1] < 50 * len(text)
    finally:
        tracemalloc.stop()
