"""What a query can say, what a filter can, and what a hit tells."""

import csv
import json
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pytest
from reportlab.pdfgen.canvas import Canvas
from scipy.special import logit
from sklearn.preprocessing import normalize
from support import ROOT, SAMPLE, about, cli, made_up_corpus, sample_rows

from spacy_cape import Cape, CapeError, CapeWarning, Index
from spacy_cape.api.cape import table_of

TEXTS, LABELS = map(list, zip(*sample_rows(), strict=True))
WRITTEN = {
    "Lodz": "The group from Łódź arrives on Friday.",
    "Soren": "Søren left his coat behind.",
    "Málaga": "We sailed to Malaga.",
    "coworker": "My co-worker is very kind.",
    "week-end": "It rained all weekend.",
    "FBI": "She works for the F.B.I. in Denver.",
    "U.K.": "We flew to the UK in June.",
    "12500": "The fine was $12,500 in total.",
    "31,700": "It cost 31700 yen.",
    "AB1234": "Part AB-1234 is out of stock.",
    "XY-77": "Part XY77 is late.",
    "IT": "Ask IT to reset the phone.",
    "US": "The US branch is closed.",
}
DECOYS = [
    "Part AB-1243 is in stock.",
    "The fine was $12,900.",
    "We loved it, and it is it.",
    "Tell us, and visit us.",
]
PYTHON_DOCS = Path("/usr/share/doc/python3/html/_sources/library")
QUESTIONS = {
    "csv": "read a csv file",
    "json": "parse a json string",
    "zipfile": "extract files from a zip archive",
    "argparse": "parse command line options and subcommands",
    "sqlite3": "insert rows into an sqlite database",
    "random": "shuffle a list randomly",
    "hashlib": "compute the sha256 digest of some bytes",
    "tempfile": "create a temporary directory",
    "smtplib": "send an email through a mail server",
    "heapq": "keep a priority queue",
    "textwrap": "wrap a long paragraph to a fixed width",
    "decimal": "exact decimal arithmetic for money",
    "uuid": "generate a universally unique identifier",
    "getpass": "prompt for a password without echoing it",
    "timeit": "measure how long a small snippet takes",
    "calendar": "print the calendar of a month",
    "fractions": "add two rational numbers",
    "statistics": "find the median and standard deviation of data",
    "difflib": "compare two sequences and show the differences",
    "webbrowser": "open a page in the web browser",
}


@pytest.fixture(scope="module")
def index():
    texts = [*TEXTS, *WRITTEN.values(), *DECOYS, "Use rm -rf with care."]
    metadata = [
        {"label": label, "n": n, "day": date(2024, 1 + n % 12, 5), "tags": ["all", f"t{n % 2}"]}
        | {"path": f"{label}/{n}.md", "year": str(2000 + n), "at": datetime(2024, 1, 1 + n % 3, 9)}
        for n, label in enumerate(LABELS)
    ]
    return Index.build(texts, range(len(texts)), metadata=metadata + [None] * (len(texts) - 40))


def texts(hits):
    return [hit.text for hit in hits]


@pytest.mark.parametrize("query", WRITTEN)
def test_another_way_to_write_it_is_found_and_marked(index, query):
    (hit,) = index.search(query, 1)
    assert hit.text == WRITTEN[query] and len(hit.highlights) == 1


@pytest.mark.filterwarnings("ignore::spacy_cape.CapeWarning")
def test_a_korean_noun_is_found_before_its_particle():
    wanted = {
        "배송": "배송이 너무 늦었습니다.",
        "비밀번호": "비밀번호를 잊어버렸습니다.",
        "방": "방이 깨끗했습니다.",
    }
    index = Index.build(["가격이 비쌉니다.", "비밀이 많습니다.", *wanted.values()])
    assert {query: index.search(query, 1)[0].text for query in wanted} == wanted


@pytest.mark.parametrize("typo", ["Jupitre", "jupter", "jupiiter", "jupiger"])
def test_a_misspelt_word_is_read_as_the_corpus_has_it(index, typo):
    hits = index.search(f"moons of {typo}")
    meant = index.search("moons of jupiter")
    assert [(hit.id, hit.score) for hit in hits] == [(hit.id, hit.score) for hit in meant]
    assert hits[0].respelt == {typo.lower(): "jupiter"}
    assert index.search(f'"{typo}"')[0].respelt == index.search("broad moods")[0].respelt == {}


def test_phrases_come_first_and_unwanted_words_last(index):
    assert index.search('bake the bread dough "branch is closed"', 1)[0].text == WRITTEN["US"]
    assert index.search('bake the bread dough "closed is branch"', 1)[0].text != WRITTEN["US"]
    every = texts(index.search("the largest planet -planets", 1000))
    having = [text for text in every if "planet" in text.replace("planetary", "")]
    assert len(every) == len(index) and every[-len(having) :] == having
    assert texts(index.search('fine -"in total"', 1000))[-1] == WRITTEN["12500"]
    assert index.search("remove with -rf", 1)[0].text == "Use rm -rf with care."
    assert index.search('"branch is closed" ' + "bake the bread " * 20, 1)[0].text != WRITTEN["US"]
    assert len(index.search("-planet")) == len(index.search('"no such words"')) == 10


@pytest.mark.parametrize(
    ("where", "meets"),
    [
        ({"label": "cooking"}, lambda n: LABELS[n] == "cooking"),
        ({"n": [3, 4.0, "5"], "tags": "t1"}, lambda n: n in (3, 5)),
        ({"n": {"gt": 8, "lte": 11}}, lambda n: 8 < n <= 11),
        ({"year": range(2009, 2012)}, lambda n: 9 <= n < 12),
        ({"year": 2007}, lambda n: n == 7),
        ({"day": {">=": date(2024, 3, 5), "<=": "2024-04"}}, lambda n: n % 12 in (2, 3)),
        ({"day": {"lte": 2024}}, lambda n: True),
        ({"at": {"gt": "2024-01-01", "lte": date(2024, 1, 2)}}, lambda n: n % 3 == 1),
        ({"path": "cooking"}, lambda n: LABELS[n] == "cooking"),
        ({"path": "cook"}, lambda n: False),
        ({"path": {"prefix": "cook"}}, lambda n: LABELS[n] == "cooking"),
        ({"n": []}, lambda n: False),
    ],
)
def test_a_filter_gives_just_its_records(index, where, meets):
    found = index.search("planet", 100, where=where)
    assert sorted(hit.record for hit in found) == list(filter(meets, range(40)))


def test_a_filter_is_applied_before_the_feedback(index):
    filtered = index.search("hot", 10, where={"label": "astronomy"})
    afterwards = [h for h in index.search("hot", 100) if h.metadata.get("label") == "astronomy"]
    assert [hit.record for hit in filtered] != [hit.record for hit in afterwards]
    assert filtered[0].metadata["tags"][0] == "all" and filtered[0].metadata["day"].endswith("-05")


def test_a_bad_filter_is_explained(index):
    with pytest.warns(CapeWarning, match="no record has the field 'lable'|'lable'.*'label'"):
        assert index.search("bread", where={"lable": "cooking"}) == []
    for options, message in [
        ({"where": "label"}, "Give a dict"),
        ({"where": {"n": {"over": 1}}}, "Use gt, gte"),
        ({"min_match": 2}, "from 0 to 1"),
        ({"per_record": 0}, "per_record is 0"),
    ]:
        with pytest.raises(CapeError, match=message):
            index.search("bread", **options)


def test_match_says_whether_anything_fits(index):
    assert index.search("which is the largest planet?", min_match=0.5)[0].text.startswith("Jupiter")
    assert index.search("renew my car insurance", min_match=0.5) == []
    assert index.search("renew my car insurance")[0].score > 0.4


def test_match_is_the_curve_that_the_manual_gives():
    texts = ["The comet has a tail.", "A comet is ice.", "Bake the bread."]
    index, vocabulary = Index.build(texts, adapt=False), table_of("default").vocabulary
    uses = vocabulary.counts[vocabulary.rows_of(["comet", "tail", "the"])]
    shares = (uses + np.median(vocabulary.counts)) / vocabulary.counts.sum()
    rarities = [1, 1, 0.3] * np.log(1 + 1 / (80 * shares))
    keyness = np.log(np.array([2.5, 1.5]) / (12 * shares[:2] + 0.5)).mean()
    hit = index.search("comet tail the")[1]
    cosine = index.vectors()[1] @ normalize(Cape.load().encode(["comet tail the"]))[0]
    odds = 8.6 * rarities[0] / rarities.sum() + 11 * cosine + 2.4 * keyness - 9.9
    assert hit.record == 1 and logit(hit.match) == pytest.approx(odds, abs=0.01)


@pytest.mark.filterwarnings("ignore::spacy_cape.CapeWarning")
def test_match_is_not_raised_by_words_that_are_only_foreign_to_the_model():
    texts = [f"Der Zug nach {town} kommt heute wieder später." for town in ("Bonn", "Ulm", "Kiel")]
    index = Index.build([*texts * 20, "Das Brot backt im Ofen."], lang="de")
    hit = index.search("Zug")[0]
    cosine = index.vectors()[hit.record] @ normalize(index.model.encode(["Zug"]))[0]
    assert logit(hit.match) == pytest.approx(9.6 + 15 * cosine - 9.3, abs=0.01)
    assert index.search("Steuererklärung heute wieder abgelehnt Finanzamt")[0].match < 0.5


def test_match_is_not_lowered_by_a_model_that_learnt_from_the_texts_themselves(small_folder):
    texts = made_up_corpus()[:50]
    index, query = Index.build(texts, model=small_folder, adapt=False), texts[0].split()[0]
    hit = index.search(query)[0]
    cosine = index.vectors()[hit.record] @ normalize(index.model.encode([query]))[0]
    assert logit(hit.match) == pytest.approx(9.6 + 15 * cosine - 9.3, abs=0.01)


def test_similar_records(index):
    assert set(texts(index.similar(0, 5))) < set(about(LABELS[0])) - {TEXTS[0]}
    assert {h.metadata["label"] for h in index.similar(0, where={"label": "astronomy"})} == {
        "astronomy"
    }
    with pytest.raises(CapeError, match="no record '0'"):
        index.similar("0")


def test_several_passages_of_a_record_with_their_headings():
    parts = [f"## {topic}\n\n{' '.join(about(topic)[:6])}" for topic in ("cooking", "astronomy")]
    index = Index.build(["# Notes\n\n" + "\n\n".join(parts), "A comet."], max_chars=400)
    hits = index.search("planets, comets and moons", 3, per_record=2)
    own = [hit for hit in hits if hit.record == 0]
    assert [hit.headings for hit in own] == [("Notes", "astronomy")] * 2 and own[0].start != own[
        1
    ].start
    marked = {
        hit.text[start:end].lower().rstrip("s") for hit in hits for start, end in hit.highlights
    }
    assert marked == {"planet", "comet", "moon"}
    assert all(len(hit.snippet) < 240 for hit in hits)


@pytest.mark.parametrize("max_chars", [200, 2000])
def test_a_hit_in_a_pdf_has_its_page(max_chars, tmp_path):
    canvas, lines = Canvas(str(tmp_path / "book.pdf")), [*WRITTEN.values()][3:]
    for page in range(5):
        for row in (0, 1):
            canvas.drawString(72, 700 - 14 * row - page, lines[2 * page + row])
        canvas.showPage()
    canvas.save()
    index = Index.build(tmp_path, max_chars=max_chars)
    pages = [index.search(query, 1)[0].page for query in ("co-worker", "Denver", "yen", "branch")]
    assert pages == [1, 2, 3, 5]


def test_the_command_filters_and_writes_a_table(tmp_path):
    folder, out = tmp_path / "index", tmp_path / "hits.csv"
    cli("index", SAMPLE / "inbox.csv", folder, "--no-adapt")
    options = (
        "--where",
        "channel=chat",
        "--where",
        "channel=soc*",
        "--where",
        "date=2025-03-10..2025-03-16",
    )
    done = cli("search", folder, "pasword", "-n", 200, *options, "-o", out)
    with (SAMPLE / "inbox.csv").open() as file, out.open(encoding="utf-8-sig") as written:
        wanted = [
            n
            for n, r in enumerate(csv.DictReader(file))
            if r["channel"] != "email" and "2025-03-10" <= r["date"] < "2025-03-17"
        ]
        assert sorted(int(row["record"]) for row in csv.DictReader(written)) == wanted
    like = json.loads(
        cli("search", folder, "--similar", 0, "-n", 1, "--where", "date>2025-03-29").stdout
    )
    assert like["metadata"] == {
        "path": "inbox.csv",
        "date": "2025-03-30",
        "channel": like["metadata"]["channel"],
    }
    done = cli("search", folder, "pasword", "-n", 1, "--no-json")
    assert "read as 'password'" in done.stderr and "**password**" in done.stdout
    done = cli("search", folder, "chocolate cake recipe", "--min-match", 0.5)
    assert done.stdout == "" and "fits no record" in done.stderr


def test_retrievers_filter_and_carry_metadata(index):
    from llama_index.core.vector_stores import MetadataFilter, MetadataFilters

    from spacy_cape.integrations import langchain, llama_index

    expected = index.search("hot", 3, where={"label": "cooking", "n": {"gt": 2}})
    chain = langchain.CapeRetriever(index, k=9).invoke(
        "hot", k=3, where={"label": "cooking", "n": {"gt": 2}}
    )
    both = [
        MetadataFilter(key="label", value="cooking"),
        MetadataFilter(key="n", value=2, operator=">"),
    ]
    nodes = llama_index.CapeNodeRetriever(index, 3, filters=MetadataFilters(filters=both)).retrieve(
        "hot"
    )
    assert [d.page_content for d in chain] == [node.text for node in nodes] == texts(expected)
    assert chain[0].metadata == nodes[0].metadata and chain[0].metadata["n"] == expected[0].record
    with pytest.raises(CapeError, match="no setting 'fetch_k'"):
        langchain.CapeRetriever(index).invoke("hot", fetch_k=5)


def test_both_splitters_give_headings():
    from llama_index.core import Document

    from spacy_cape.integrations import langchain, llama_index

    text = f"# Notes\n\n## Food\n\n{about('cooking')[0]}\n\n## Sky\n\n{about('astronomy')[0]}"
    chunks = langchain.CapeTextSplitter(chunk_size=250).create_documents([text])
    nodes = llama_index.CapeNodeParser(max_chars=250).get_nodes_from_documents(
        [Document(text=text)]
    )
    assert chunks[-1].metadata == {"headings": ["Notes", "Sky"]}
    assert [node.metadata["headings"] for node in nodes] == ["Notes > Food", "Notes > Sky"]


def test_a_released_index_reads_words_as_they_are_typed():
    index = Index.load(ROOT / "tests/fixtures/format_2/index")
    assert index.search("passwrod")[0].respelt == {}


@pytest.mark.skipif(not PYTHON_DOCS.exists(), reason="Debian's python3-doc is not installed.")
def test_a_right_page_of_pythons_manual_stays_near_the_top():
    """The questions are model-written."""
    index = Index.build(PYTHON_DOCS, threads=1)

    def rank(page, query):
        return [hit.metadata["path"] for hit in index.search(query, 1000)].index(f"{page}.rst.txt")

    ranks = np.array(
        [
            [rank(p, q + more) for more in ("", " in python3", " on macOS")]
            for p, q in QUESTIONS.items()
        ]
    )
    first = ranks[ranks[:, 0] == 0]
    assert len(first) >= 15 and first.max() < 3, ranks
