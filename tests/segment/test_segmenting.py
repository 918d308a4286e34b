import json
import random
import re
from itertools import chain, count, islice, pairwise

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from support import about, cli, write_jsonl

from spacy_cape import CapeError

PARTS = [
    " ".join(about(label)[:3]) + " " for label in ("cooking", "astronomy", "football", "finance")
]
TEXT = "".join(PARTS)
SENTENCES = re.findall(r".*?\. ", TEXT)
PIECES = st.sampled_from(
    ["The cat sat. ", "word ", "\n\n", "# Title\n", "東京。", "e\u0301", "x" * 70, "  "]
)
ANY_TEXT = st.lists(PIECES | st.text(st.characters(exclude_categories=[])), max_size=40).map(
    "".join
)


def texts(segments):
    return [segment.text for segment in segments]


def check_whole(text, segments):
    assert "".join(texts(segments)) == text
    assert all(s.text and text[s.start : s.end] == s.text for s in segments)
    assert all(a.end == b.start for a, b in pairwise(segments))
    assert all(0 <= s.probability <= 1 for s in segments)


def test_planted_topics_are_found_with_confidence(cape):
    segments = cape.segment(TEXT)
    assert texts(segments) == PARTS
    assert min(segment.probability for segment in segments) > 0.8


def test_one_topic_is_one_segment(cape):
    assert len(cape.segment(" ".join(about("football")))) == 1
    assert cape.segment("") == []


@pytest.mark.parametrize(("drift", "counts"), [(0, [1]), (0.7, range(4, 9))])
def test_a_long_talk_is_cut_if_its_subject_drifts_though_no_place_is_sure(cape, drift, counts):
    draw, turns = random.Random(0), 1200
    old, new = (re.findall(r"[a-z]{4,}", " ".join(about(t))) for t in ("cooking", "astronomy"))
    words = (
        [draw.choice(new if draw.random() < drift * turn / turns else old) for _ in range(10)]
        for turn in range(turns)
    )
    assert len(cape.segment(" ".join(" ".join(w).capitalize() + "." for w in words))) in counts


def test_a_transcript_with_no_case_or_punctuation(cape):
    parts = [
        re.sub(r"[^\w ]", "", " ".join(about(label))).lower() for label in ("cooking", "astronomy")
    ]
    _, second = cape.segment(" ".join(parts))
    assert abs(second.start - len(parts[0])) < 130


def test_a_long_document_keeps_its_boundaries(cape):
    assert texts(cape.segment(TEXT * 30)) == PARTS * 30


def test_headings_and_paragraphs_are_evidence(cape):
    first, second = (" ".join(about("football")[at : at + 5]) for at in (0, 5))
    headed = cape.segment(f"# Results\n{first}\n## More\n{second}")
    assert [segment.text.split("\n")[0] for segment in headed] == ["# Results", "## More"]
    assert len(cape.segment(f"{first}\n```\n# a comment\n```\n{second}")) == 1
    paragraphs = cape.segment("\n\n".join(about("football")), n_segments=5)
    assert all(segment.text.endswith("\n\n") for segment in paragraphs[:-1])


@settings(max_examples=300)
@given(ANY_TEXT, st.integers(1, 80), st.none() | st.integers(1, 120))
def test_the_maximum_holds_and_nothing_is_lost(cape, text, most, least):
    segments = cape.segment(text, max_chars=most, min_chars=least)
    check_whole(text, segments)
    assert all(len(segment.text) <= most for segment in segments)


LENGTHS = [
    lambda text: len(text.encode(errors="replace")),
    lambda text: len(text.split()) + 2,
    lambda text: len(text) ** 2 // 20,
    lambda text: len(text) + 3 * (len(text) % 2),
]


@settings(max_examples=200)
@given(ANY_TEXT, st.integers(4, 60), st.sampled_from(LENGTHS))
def test_the_maximum_holds_for_lengths_that_do_not_add_up(cape, text, most, length):
    segments = cape.segment(text, max_length=most, length=length)
    check_whole(text, segments)
    assert all(length(segment.text) <= most for segment in segments)


@settings(max_examples=300)
@given(ANY_TEXT, st.integers(1, 12), st.none() | st.integers(1, 150))
def test_a_count_is_met_exactly_whenever_it_can_be(cape, text, wanted, most):
    if wanted <= len(text) <= wanted * (most or len(text)):
        segments = cape.segment(text, n_segments=wanted, max_chars=most)
        check_whole(text, segments)
        assert len(segments) == wanted
        assert all(len(segment.text) <= (most or len(text)) for segment in segments)
    else:
        with pytest.raises(CapeError, match="n_segments"):
            cape.segment(text, n_segments=wanted, max_chars=most)


@pytest.mark.parametrize("least", [300, 600, 900])
def test_the_minimum_holds_where_it_can(cape, least):
    for options in ({}, {"max_chars": 2 * least}, {"n_segments": 2}):
        assert min(map(len, texts(cape.segment(TEXT, min_chars=least, **options)))) >= least


def test_forced_cuts_take_the_best_break_and_a_low_probability(cape):
    segments = cape.segment("alpha beta gamma, delta epsilon zeta eta", max_chars=26)
    assert texts(segments) == ["alpha beta gamma, ", "delta epsilon zeta eta"]
    assert segments[1].probability < 0.01
    assert texts(cape.segment("e\u0301" * 4, max_chars=3)) == ["e\u0301"] * 4


def test_granularity(cape):
    counts = [len(cape.segment(TEXT, granularity=g)) for g in (0.01, 1, 20)]
    assert counts[0] < counts[1] < counts[2]


def test_the_callers_own_units(cape):
    turns = ["".join(SENTENCES[at : at + 4]).strip() for at in range(0, len(SENTENCES), 4)]
    text = "\n".join(turns)
    segments = cape.segment(text, units=turns)
    assert len(segments) > 1
    assert {segment.start for segment in segments} <= {text.index(turn) for turn in turns}
    assert cape.segment(text, units=[text.index(turn) for turn in turns]) == segments


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_chars": 0}, "max_chars is 0"),
        ({"max_length": 10}, "need length"),
        ({"max_chars": 10, "length": len}, "max_length instead"),
        ({"max_length": 1, "length": lambda text: 2 * len(text)}, "by itself"),
        ({"n_segments": 9, "min_chars": 1000}, "no room"),
        ({"units": ["not there"]}, "Unit 0"),
        ({"granularity": 0}, "granularity is 0"),
    ],
)
def test_requests_that_cannot_be_met(cape, options, message):
    with pytest.raises(CapeError, match=message):
        cape.segment(TEXT, **options)


def test_a_stream_reports_changes_soon_and_never_ends(cape):
    taken = count()
    endless = (sentence for _ in count() for sentence in SENTENCES if next(taken) >= 0)
    found = [change.sentence for change in islice(cape.segment_stream(endless), 7)]
    assert found == [9, 18, 27, 36, 45, 54, 63]
    assert next(taken) <= 63 + 5


def test_the_component_uses_the_pipelines_sentences(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("cape_segmenter", config={"spans_key": "topics"})
    nlp.to_disk(tmp_path)
    doc = spacy.load(tmp_path)(TEXT)
    spans = doc.spans["topics"]
    assert [span.text_with_ws for span in spans] == PARTS
    assert all(span._.cape_boundary > 0.8 for span in spans)
    assert len(nlp("").spans["topics"]) == 0
    nlp.add_pipe("sentencizer", first=True, config={"punct_chars": ["!"]})
    assert len(nlp(TEXT).spans["topics"]) == 1


def test_an_oversize_token_stands_alone_with_a_warning():
    nlp = spacy.blank("en")
    nlp.add_pipe("cape_segmenter", config={"max_chars": 20})
    with pytest.warns(UserWarning, match="stands alone"):
        doc = nlp(f"Some words before {'x' * 50} and some more words after it.")
    spans = doc.spans["cape_segments"]
    assert list(chain(*spans)) == list(doc)
    assert [span.text for span in spans if len(span.text) > 20] == ["x" * 50]


def test_the_command_and_its_page(tmp_path):
    records = [TEXT, "", "<script>alert(1)</script> stays text."]
    source = write_jsonl(tmp_path / "texts.jsonl", records)
    rows = list(
        map(
            json.loads, cli("segment", source, "--html", tmp_path / "page.html").stdout.splitlines()
        )
    )
    assert [row["record"] for row in rows] == [0, 0, 0, 0, 1, 2]
    assert all(records[r["record"]][r["start"] : r["end"]] == r["text"] for r in rows)
    page = (tmp_path / "page.html").read_text("utf8")
    assert "<script>" not in page
    assert re.search(r"<b>[^<]*dough", page)
    failed = cli("segment", source, "--n-segments", 100, code=1)
    assert "texts.jsonl, line 3" in failed.stderr
    assert not failed.stdout
