"""Every suite and benchmark, run once through its command on the sets of stand_ins.py.

A new suite needs a test here that is named for it. Timings are only checked to be there.
"""

import json
import math
import re
import sys
from functools import partial
from types import SimpleNamespace

import joblib
import make_lexicon
import numpy as np
import pytest
import train_everyday
import train_tone
import tune as jobs
import tune_segmenter
import word_lists
from stand_ins import CLASSES, TEXTS_A_CLASS, write_archive
from support import ROOT, SAMPLE, about, cli, cosine, sample_rows

from spacy_cape import Cape, Senses
from spacy_cape.evaluate import runner
from spacy_cape.evaluate.benchmarks import reading
from spacy_cape.evaluate.data.ambiguous import AmbiguousWord
from spacy_cape.evaluate.data.judged import TUNING_SETS, Judged
from spacy_cape.evaluate.data.labelled import SIX_SETS, labelled
from spacy_cape.evaluate.data.segmented import dialogues, lectures, meetings
from spacy_cape.evaluate.data.sources import fetch, sources
from spacy_cape.evaluate.intervals import interval
from spacy_cape.evaluate.paper_models import LONG
from spacy_cape.readers.reader import read_records
from spacy_cape.segment.tuning import TUNING
from spacy_cape.senses.seeded.glossary import read_glossary
from spacy_cape.store.additions import additions, lexicon_archive, whole_table
from spacy_cape.store.tables import TABLE_FILE

ENCODER = str(ROOT / "tests/fixtures/encoder")
SIZES = {
    "peers.MINILM": ENCODER,
    "peers.MPNET": ENCODER,
    "suites.lexicon._LAPTOPS": ["de"],
    "suites.lexicon.ACROSS_LANGUAGES": ("xquad-tr",),
    "suites.lexicon.DRAWS": 1,
    "suites.encoders._LABELS": 30,
    "suites.labelling._RANDOM_ROWS": 24,
    "suites.labelling._MANY": 10,
    "suites.trends._SIZES": (20,),
    "suites.trends.INTENT_SETS": ("banking77",),
    "suites.trends._DAYS": 10,
    "suites.trends._RUNS": 1,
    "suites.trends._SHUFFLES": 1,
    "suites.encoders._DRAWS": 1,
    "suites.entities._SEEDS": 1,
    "suites.entities._SENTENCES": 32,
    "suites.entities._EPOCHS": 25,
    "suites.asking.RERANKER": ENCODER,
    "suites.asking._RERANKED_QUERIES": 2,
    "suites.asking.ENGLISH_SETS": ("cranfield",),
    "suites.objectives._PASSAGES": 20_000,
    "paper_models.PASSAGES": {10: 5000, 100: 5000},
    "suites.classification.DRAWS": 2,
    "suites.fine_tuning._STEPS": {"few": 2, "news": 2},
    "suites.fine_tuning._PIECES": {"few": 32, "news": 32},
    "suites.geometry._PASSAGES": 40,
    "suites.segmentation._TUNING_WORDS": 500,
    "suites.segmentation._CALIBRATION_DOCUMENTS": 10,
    "suites.senses.DEFAULT_ENCODER": ENCODER,
    "suites.slides.DEFAULT_ENCODER": ENCODER,
    "suites.slides.SETS": ("bbcsport", "classic"),
    "suites.similarity._RESAMPLES": 20,
    "benchmarks.applying.DEFAULT_ENCODER": ENCODER,
    "benchmarks.applying._SEGMENTED_CHARS": 20_000,
    "benchmarks.applying._EMBEDDED_MEGABYTES": (1,),
    "benchmarks.applying._TAGGED_TEXTS": 10,
    "benchmarks.training._TRIAL_PASSAGES": 20_000,
    "benchmarks.encoding._STARTS": 1,
    "benchmarks.starting._RUNS": 1,
    "benchmarks.reading._RUNS": 1,
    "benchmarks.indexes._ADDED": 5,
    "benchmarks.indexes._PASSAGES": 100,
    "benchmarks.indexes._MANY": 100,
    "benchmarks.indexes._TURNS": 1,
    "benchmarks.jobs._SIZES": (120,),
    "benchmarks.jobs._TURNS": 1,
    "benchmarks.training._KERNEL_PASSAGES": 1000,
    "benchmarks.training._TORCH_PASSAGES": 50,
    "benchmarks.training._TORCH_BATCHES": (25, 50),
    "benchmarks.commands._LARGE_PASSAGES": 2000,
    "benchmarks.commands._SPACY_STEPS": 3,
}
# These come with the benchmark extra, so their rows are there only if it is installed.
OPTIONAL_PEERS = ("VADER", "WordLlama", "model2vec", "en_core_web_lg", "kernel change points")


def forget_data():
    for name, module in list(sys.modules.items()):
        if name.startswith("spacy_cape.evaluate"):
            for value in vars(module).values():
                if hasattr(value, "cache_clear") and value.__module__ == name:
                    value.cache_clear()


@pytest.fixture(scope="module", autouse=True)
def tiny_world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    forget_data()
    with pytest.MonkeyPatch.context() as patch, joblib.parallel_config("sequential"):
        patch.chdir(ROOT)
        patch.setenv("SPACY_CAPE_DATA", str(folder))
        patch.setenv("SPACY_CAPE_CACHE", str(folder / "cache"))
        patch.setenv("HF_HUB_OFFLINE", "1")
        for name, source in sources().items():
            digest = write_archive(name, source, folder)
            patch.setitem(sources(), name, source._replace(digest=digest))
        patch.setattr("spacy_cape.api.teachers.MULTILINGUAL_ENCODER", ENCODER)
        for name, value in SIZES.items():
            patch.setattr(f"spacy_cape.evaluate.{name}", value)
        patch.setattr("climbing._STEPS", (2,))
        yield
    forget_data()


@pytest.fixture
def run(request, tmp_path):
    """Runs the suite that the test is named for, and gives each table as {row: {column: cell}}."""

    def run(command, *options, plots=0):
        suite = request.node.name.removeprefix("test_").replace("_", "-")
        cli(command, "--suite", suite, "--strict", "-o", tmp_path / "out", *options)
        results = json.loads((tmp_path / "out/results.json").read_text("utf8"))
        assert all(name.startswith(OPTIONAL_PEERS) for name in results["skipped"])
        assert (tmp_path / "out/report.html").read_text("utf8").count("<img") == plots
        tables = []
        for table in results["tables"]:
            rows = table["rows"].items()
            tables.append({r: dict(zip(table["columns"], cells, strict=True)) for r, cells in rows})
            assert all(math.isfinite(c) for _, cells in rows for c in cells if type(c) is float)
        return tables

    return run


def test_no_suite_is_left_out():
    suites = (*runner._QUICK, *runner._SLOW, *runner._BENCHMARKS)
    assert [suite for suite in suites if f"test_{suite.__name__}" not in globals()] == []


@pytest.mark.parametrize("name", [*SIX_SETS, "agnews", "agnews-titles"])
def test_a_labelled_set_is_read_whole_and_split_apart(name):
    data, parts = labelled(name), 2 if name in ("20ng", "agnews") else 1
    assert len(data.train) + len(data.test) == parts * len(CLASSES) * TEXTS_A_CLASS
    assert set(data.train_labels) == set(data.test_labels)
    assert len(set(data.test_labels)) == len(CLASSES)
    assert not set(data.train) & set(data.test)


def random_row(table):
    return [cells for row, cells in table.items() if row.startswith("random")][-1]


def test_smoke(run):
    scores, concepts = run("evaluate", "--sample", SAMPLE)
    assert scores["CAPE"]["MRR"] > random_row(scores)["MRR"]
    assert concepts["always yes"] == pytest.approx({"accuracy": 50, "F1": 200 / 3})


def test_retrieval(run):
    (table,) = run("evaluate", "--full")
    assert {"MiniLM", "CAPE, first 64 dimensions"} <= set(table)
    # Among twelve articles, chance gives 0.26.
    assert 0.45 < table["CAPE"]["mean reciprocal rank"] <= 1


def test_lexicon(run):
    labels, lacking, mixed, laptops, queries, english, speed = run("evaluate", "--full")
    assert labels["mean without en"]["CAPE"] > 90 and labels["en"]["% recognised"] == 100
    assert set(lacking["% set apart"].values()) == {0} and set(english["%"].values()) == {100}
    assert mixed["Themes"]["with the topic"] > 90 and laptops["classes: CAPE"]["lowest"] > 90
    assert queries["Index"]["mean"] > 90 and len(speed) == 2


def test_the_lexicons_recipe(slim, tmp_path, monkeypatch):
    """With the bundled lexicon as the teacher."""
    english = [
        "the",
        "of",
        "and",
        "to",
        "in",
        "is",
        "it",
        "not",
        "but",
        "was",
        "for",
        "on",
        "with",
        "as",
        "at",
        "by",
        "an",
        "be",
        "this",
        "that",
        "from",
        "or",
    ]
    english += [
        "have",
        "are",
        "they",
        "we",
        "you",
        "he",
        "she",
        "all",
        "soup",
        "bread",
        "train",
        "doctor",
    ]
    lists = {
        "en": english,
        "de": ["der", "die", "und", "ist", "nicht", "aber", "suppe", "brot", "zug", "arzt"],
    }

    def commonest(lang, count):
        return {w: word_lists.Listed(w, 0.01 / (n + 1)) for n, w in enumerate(lists.get(lang, []))}

    monkeypatch.setattr("word_lists.commonest", commonest)
    monkeypatch.setattr("word_lists.english_frequencies", lambda: dict.fromkeys(english, 1e-3))
    monkeypatch.setattr("teachers.vectors", lambda _, texts: slim.encode(texts, lang="de"))
    slim.save(tmp_path / "english")
    cli(tmp_path / "english", tmp_path / "both", "--languages", "de", app=make_lexicon.app)
    made = Cape.load(tmp_path / "both")
    assert made.languages(["Der Zug ist nicht die Suppe", "It is not the soup"]) == ["de", "en"]
    assert made._table.glosses(["suppe", "zug", "nicht"], "de") == [["soup"], ["train"], ["not"]]


def test_tone(run):
    accuracy, speed, labelled = run("evaluate")
    assert accuracy["always praise"]["mean"] == 50 and speed["CAPE"]["words a second"] > 0
    assert accuracy["CAPE"]["uber"] == accuracy["Classifier, from two names"]["uber"] == 100
    assert labelled["Classifier"]["mean"] > labelled["majority class"]["mean"]


def test_reviews(run):
    explained, changes = run("evaluate")
    assert explained["Themes"]["mean"] > 0.7
    assert changes["random halves of a month that are said to differ"] == {"count": 0, "of": 1}
    assert changes["shuffled dates that give any trend"] == {"count": 0, "of": 1}


def test_entities(run):
    (scores,) = run("evaluate")
    assert min(scores[row]["mean"] for row in ("no vectors", "CAPE")) > 50


def test_sense_search(run, monkeypatch):
    places = "the money that was lent as a loan", "the mud of the river and its stream"
    senses = np.array([0, 0, 1, 1] * 10)
    texts = [f"The bank had {places[sense]} in {1900 + n}." for n, sense in enumerate(senses)]
    words = [AmbiguousWord("bank", texts, [4] * len(texts), senses)]
    other = AmbiguousWord("of", ["of it"] * 2, [0, 0], np.array([0, 0]))
    monkeypatch.setattr("spacy_cape.evaluate.suites.asking.TUNING_WORDS", 1)
    monkeypatch.setattr(
        "spacy_cape.evaluate.suites.asking.ambiguous_words", lambda: [*words, other]
    )
    (scores,) = run("evaluate")
    assert [row["tuning words"] for row in scores.values()] == [50, 100]


def test_reranking(run):
    _, times = run("evaluate")
    assert times["Index with the reranker"]["cranfield"] > 0 < times["Index"]["cranfield"]


def test_code_books(run, monkeypatch):
    monkeypatch.setattr("spacy_cape.evaluate.suites.code_books._PHONE_LABELS", (10,))
    phones, named = run("evaluate")
    assert (
        phones["labels and the code book"]["10 labels"] > phones["the code book alone"]["10 labels"]
    )
    assert named["labels and the code book"]["mean"] > named["labels alone"]["mean"] - 5


def test_the_default_models_recipe(slim, tmp_path, monkeypatch):
    """With CAPE as the teacher of vectors, and the default model's tone as that of sentiment."""
    base = Cape.load("en_cape_wiki_2", dim=24)
    monkeypatch.setattr("teachers.vectors", lambda _, texts: slim.encode(texts))
    monkeypatch.setattr("teachers.sentiment", lambda texts: 6 * slim.tone(texts))
    typed = ["great", "awful", "planet", "covid", "👍", "😡"]
    monkeypatch.setattr("everyday_texts.typed_words", lambda: typed)
    recipe = train_everyday.Recipe(varied=50, pairs=20, batch=32)
    monkeypatch.setattr("train_everyday.Recipe", lambda **_: recipe)
    base.save(tmp_path / "base")
    options = fetch("wiki-train-2014"), tmp_path / "everyday", "--base", tmp_path / "base"
    cli(*options, app=train_everyday.app)
    cli(tmp_path / "everyday", tmp_path / "toned", app=train_tone.app)
    made = Cape.load(tmp_path / "toned")
    assert made.words == [*base.words, "covid", "👍", "😡"]
    assert cosine(*made.encode(["near a", "a near"])) < 0.9999
    assert np.sign(made.tone(["😡", "awful", "👍"])).tolist() == [-1, -1, 1]
    (base_file,) = (tmp_path / "base").rglob(TABLE_FILE)
    added = additions(made._table, base._table, "base")
    assert (
        whole_table(added, base_file, lexicon_archive(made._table).to_bytes()).fingerprint
        == made.fingerprint
    )
    assert len(added.to_bytes()) < base_file.stat().st_size / 2


def test_themes(run):
    nmi, number, seconds, npmi, diversity = run("evaluate")
    given, chosen = "CAPE themes, number given", "CAPE themes, number chosen"
    assert nmi[given]["mean"] > 90 and nmi[chosen]["mean"] > 70
    assert number[given]["20ng-body"] == number["TF-IDF + k-means"]["mean"] == len(CLASSES)
    assert set(seconds) == set(nmi) and set(npmi) == set(diversity) == {given, chosen}


def test_classifying(run):
    few, few_trust, named, _, every, every_trust = run("evaluate", "--full")
    assert [len(table["Classifier"]) - 1 for table in (few, named, every)] == [8, 4, 10]
    assert {"majority class", "TF-IDF", "MiniLM"} <= set(few) & set(named)
    for table in (few, every):
        assert table["Classifier"]["mean"] > 95 > 50 > table["majority class"]["mean"]
    assert named["Classifier"]["bbcsport"] > 80
    for table in (few_trust, every_trust):
        assert 0 < table["calibration error"]["mean"] < 0.08


def test_labelling(run):
    mixes, shares, several, areas, strays, wrong = run("evaluate")
    assert (
        mixes["one class raised to 10: Classifier"]["mean"] > 90 > mixes["majority class"]["mean"]
    )
    assert shares["error of shares"]["mean"] < shares["error of counting labels"]["mean"]
    assert several["Classifier"]["mean"] > 85 > several["the commonest labels"]["mean"]
    assert areas["in_scope"]["curekart"] > 95
    assert strays["Classifier with other"]["curekart"] > strays["Classifier"]["curekart"] + 20
    assert wrong["Classifier"]["planted ones"] >= 0.8 * wrong["Classifier"]["listed"] >= 4


def test_rounds(run):
    (table,) = run("evaluate")
    assert len(table) == 8 and all(row["from"] < row["to"] for row in table.values())
    assert np.mean([row["shares: % that hold"] for row in table.values()]) >= 85


def test_living(run):
    scores, areas = run("evaluate", "--full")
    assert min(scores[row]["mean"] for row in scores if row.startswith("Index")) > 95
    assert scores["BM25, with a typo"]["mean"] <= scores["Index, with a typo"]["mean"]
    assert areas["% of its own with a match of 0.5"]["mean"] > 90


def test_untidy(run):
    (table,) = run("evaluate")
    assert table["Themes, on raw tweets"]["with the complaint"] > 95
    assert table["the same with clean=False"]["with the airline"] > 20


def test_trends(run):
    planted, alarms, events = run("evaluate", "--full")
    assert set(planted["find_trends"].values()) == {100}
    assert set(alarms["find_trends"].values()) == {0}
    assert (events["CrisisLex"]["found"], events["Reuters"]["found"]) == (3, 1)


def test_five_shots(run):
    tables = run("evaluate")
    assert sum(len(table["CAPE"]) - 1 for table in tables) == 15
    for table in tables:
        assert min(*table["CAPE"].values(), *table["CAPE, adapted"].values()) > 95
        *sets, mean = random_row(table).values()
        assert mean == pytest.approx(sum(sets) / len(sets))


def test_search(run):
    english, others = run("evaluate", "--full")
    for row in ("BM25", "BM25, tuned", "CAPE", "CAPE, adapted for search", "Index"):
        assert min(english[row].values()) > 90
    assert english["Index, candidates forced"] == pytest.approx(english["Index"], abs=0.2)
    assert list(others) == ["BM25", "BM25, tuned", "Index"]
    assert min(row["mean"] for row in others.values()) > 80


def test_encoders(run):
    classified, themed, searched = run("evaluate")
    assert classified["Classifier with mpnet"]["mean"] > 90 > classified["majority class"]["mean"]
    assert classified["Classifier with mpnet"] != classified["mpnet, logistic head"]
    assert themed["Themes with MiniLM"]["mean"] > themed["MiniLM + k-means"]["mean"]
    assert searched["Index with MiniLM"]["mean"] > searched["MiniLM"]["mean"]


@pytest.mark.parametrize(
    ("job", "name"), [("classifier", "sharpness"), ("themes", "axes"), ("search", "k1")]
)
def test_tuning_a_job_climbs_to_the_best_constant(job, name, monkeypatch):
    start, prepare = jobs._JOBS[job]
    best = getattr(start, name) * 2

    def with_a_peak(*arguments):
        """The stand-ins are too easy to tell constants apart."""
        merit = prepare(*arguments)
        return lambda tuning: merit(tuning) - 10 * abs(getattr(tuning, name) / best - 1)

    monkeypatch.setitem(jobs._JOBS, job, (start, with_a_peak))
    done = cli(job, "--only", name, app=jobs.app)
    before, after = map(float, re.findall(r"merit of (\S+)\.", done.stderr))
    assert after > before + 4 > 90
    assert float(re.search(f"{name}=([^,]*)", done.stdout)[1]) == pytest.approx(best, rel=0.05)


def test_tuning_match_lowers_a_bar_that_no_query_passes(monkeypatch):
    def on_one_topic(name):
        texts = about(sorted({label for _, label in sample_rows()})[TUNING_SETS.index(name)])
        return Judged(texts, texts, [])

    start, prepare = jobs._JOBS["match"]
    monkeypatch.setattr(jobs, "judged", on_one_topic)
    monkeypatch.setitem(jobs._JOBS, "match", (start._replace(match_needed=24.0), prepare))
    done = cli("match", "--only", "match_needed", app=jobs.app)
    before, after = map(float, re.findall(r"merit of (\S+)\.", done.stderr))
    assert before < 80 and after > 99


def test_objectives(run):
    (table,) = run("evaluate")
    assert len(table) == 3 and min(row["paragraph MRR"] for row in table.values()) > 0.4


def test_languages(run):
    (table,) = run("evaluate")
    assert table["character TF-IDF"]["mean"] > 90 and table["CAPE, from multilingual"]["mean"] > 40


def test_similarity(run):
    (table,) = run("evaluate")
    assert list(table["CAPE"]) == ["STS12", "STS13", "STS14", "STS15", "STS16", "mean"]
    assert min(*table["CAPE"].values(), *table["SCDV, the bundled fit"].values()) > 80


def test_concepts(run):
    books, table = run("evaluate", "--full")
    assert books["SCDV over the bundled senses"]["mean"] > 90
    assert books["Classifier"]["mean"] > 90 and books["TF-IDF"]["sdg"] == 50
    assert table["CAPE"]["accuracy"] > 80 and table["always yes"]["accuracy"] == 50


def test_geometry(run, small_folder):
    (table,) = run("evaluate", "--paper-model", small_folder, plots=2)
    before, after = table["before training, d = 100"], table["paper's objective, d = 100"]
    assert before != after != table[LONG]
    assert 0.1 < table["CAPE"]["modularity, books"] <= 0.5
    assert 0 < table["CAPE"]["distance, Wikipedia"] < 2


def test_noise(run):
    table, few = run("evaluate", "--full", "--paper-model", "en_cape_wiki_1", plots=1)
    assert {"paper's objective, d = 10", "CAPE, with its lengths"} <= set(table)
    assert table["CAPE"]["clean"] == 100 > table["CAPE"]["+100 uniform"] > 25
    assert few["CAPE"] == table["CAPE"] and {"MiniLM", LONG} <= set(few)


def figure(cell):
    return float(cell.split()[0])


def test_classification(run, monkeypatch):
    accuracy, gains, macro, shares, shots = run("evaluate", plots=2)
    assert accuracy["majority class"] == pytest.approx(dict.fromkeys([*SIX_SETS, "mean"], 25))
    for row in ("TF-IDF", "mean of CAPE", "mean of CAPE, adapted", "SCDV over CAPE"):
        assert min(*accuracy[row].values(), *macro[row].values()) > 90
        assert figure(shots[row]["20"]) > 90
    assert list(shares["TF-IDF"]) == ["10", "30", "50"]
    lead = accuracy["SCDV over CAPE"]["mean"] - accuracy["TF-IDF"]["mean"]
    assert figure(gains["SCDV over CAPE, against TF-IDF"]["mean"]) == pytest.approx(lead, abs=0.06)

    pytest.importorskip("gensim")
    monkeypatch.setattr("spacy_cape.evaluate.suites.classification.SIX_SETS", ("amazon",))
    monkeypatch.setattr("spacy_cape.evaluate.suites.classification.QUOTED", {})
    full, *_ = run("evaluate", "--full", plots=2)
    assert full["SCDV over the bundled senses"]["amazon"] > 90
    assert full["SCDV over word2vec"]["amazon"] > 50


def test_slides(run):
    (table,) = run("evaluate", "--max-chars", 200)
    rows = "one sense", "senses", "senses and anisotropy"
    one, senses, both = (figure(table[f"SCDV, {row}"]["mean"]) for row in rows)
    assert min(one, senses, both) > 50
    gain = figure(table["gain: senses over one sense"]["mean"])
    assert gain == pytest.approx(senses - one, abs=0.11)


def test_an_interval_is_the_normal_approximation():
    right = np.arange(400) < 300
    assert interval([right]) == f"75.0 ± {196 * math.sqrt(0.75 * 0.25 / 399):.1f}"
    assert interval([right] * 4) == f"75.0 ± {98 * math.sqrt(0.75 * 0.25 / 399):.1f}"


def test_sense_similarity(run):
    (table,) = run("evaluate")
    plain, tagged, gain = (figure(row["mean"]) for row in table.values())
    assert min(plain, tagged) > 60 and gain == pytest.approx(tagged - plain, abs=0.11)


def test_segmentation(run):
    free, given, long, sample, sample_given, calibration = run("evaluate", "--full", plots=1)
    # Of the 28 windows of four sentences in a document, 12 span one of its three boundaries.
    assert list(free["no boundaries"].values()) == pytest.approx([0, 100 * 12 / 28] * 8)
    assert list(given["equal parts"].values()) == [100, 0] * 8
    for table in (free, given, sample, sample_given):
        assert table["CAPE"]["mean F1"] > 85 and table["CAPE"]["mean Pk"] < 15
    assert long["CAPE"]["cuts for each true one"] == 1 > long["no boundaries"]["F1"]
    assert {"TextTiling", "TextTiling, set for F1"} <= set(sample)
    assert "equal parts, set for F1" not in given
    assert "TextTiling" not in free
    for row in calibration.values():
        assert row["Brier score"] < row["Brier score of the base rate"]


def test_tuning_the_segmenter_mends_bad_constants_without_the_test_sets(monkeypatch):
    start = TUNING._replace(sharpness=TUNING.sharpness / 4, stream_price=100.0)
    monkeypatch.setattr("tune_segmenter._START", start)
    monkeypatch.setattr("tune_segmenter._WORDS", 1000)
    monkeypatch.delitem(sources(), "choi")
    printed = cli(app=tune_segmenter.app).stdout
    assert re.findall(r"(\w+)=", printed) == list(TUNING._fields)
    assert f"TUNING = {start}" not in printed
    assert float(re.search(r"joined passages +(\S+)", printed)[1]) > 65


def test_speech_is_tuned_and_reported_on_different_documents():
    for read in (dialogues, lectures, partial(meetings, "Product"), partial(meetings, "Academic")):
        assert read(tuning=True) and read()
        assert not any(document in read() for document in read(tuning=True))


def test_senses(run):
    (table,) = run("evaluate")
    assert table.pop("one sense a word") == {"τ": None, "adjusted Rand index": 0, "senses found": 1}
    assert len(table) == 8 and "BERT in 8 bits, merge, light tagger" in table
    assert all(-1 < row["τ"] <= 1 <= row["senses found"] <= 10 for row in table.values())


def test_bundled_senses(run):
    tuning, test, probabilities = run("evaluate")
    assert list(tuning) == list(test) == ["one sense a word", "en_senses_wiki_2"]
    assert tuning["en_senses_wiki_2"]["club"] > 0.5
    assert probabilities["min_probability = 0"]["% tagged"] == 100


def test_wordnet_becomes_a_glossary_of_nouns(tmp_path):
    cli("wordnet", tmp_path / "seeds.jsonl")
    (mouse,) = read_glossary(tmp_path / "seeds.jsonl", english=True)
    animal, device, hunt = mouse.seeds
    assert mouse.forms == ("mouse", "mouses", "mice")
    assert (animal.kinds, animal.examples) == (("rodent",), ("a mouse ate it",))
    assert "rodent: an animal that gnaws" in animal.related
    assert (hunt.kinds, [animal.rare, device.rare, hunt.rare]) == (
        ("to hunt",),
        [False, False, True],
    )


def test_fine_tuning(run):
    few, noise = run("evaluate")
    assert few["CAPE"]["mean"] > 95 > few["MiniLM, fine-tuned"]["mean"] > 0
    assert noise["CAPE"]["clean"] > noise["CAPE"]["+100 uniform"]


def measured(table):
    return all(cell is None or cell > 0 for row in table.values() for cell in row.values())


def test_encoding(run):
    table, threads, others = run("benchmark", plots=1)
    assert table["CAPE"]["paragraph MRR"] > 0.45 and "MiniLM" in table
    assert measured(table) and measured(threads) and measured(others)


def test_starting(run):
    (table,) = run("benchmark")
    assert {"load and encode", "themes", "classify", "index", "search"} < set(table)
    for row in table.values():
        spacy_seconds = table["import spacy"]["again"]
        assert row["times import spacy"] == pytest.approx(row["again"] / spacy_seconds)


def test_equal_time(run):
    pytest.importorskip("gensim")
    (table,) = run("benchmark")
    assert len(table) == 3 and measured(table)
    assert table["CAPE, at its default length"]["paragraph MRR"] > 0.45


def test_in_spacy(run):
    table, beside = run("benchmark")
    assert len(table) == 2 and len(beside) == 3
    for row in beside.values():
        assert row["ratio"] == pytest.approx(row["cape_vectors"] / row["ordinary"])
    for row in table.values():
        assert row["added"] == pytest.approx(row["with cape_vectors"] - row["blank"])


def test_kernels(run):
    (table,) = run("benchmark")
    assert list(table) == ["paper, d = 100", "bocd, d = 256"]
    for row in table.values():
        assert row["times PyTorch"] == pytest.approx(row["kernels"] / row["PyTorch"])


def test_end_to_end(run):
    (table,) = run("benchmark")
    assert len(table) == 6 and measured(table)
    assert table["train on 15 MB, no options"]["paragraph MRR"] > 0.45


def test_segmenting(run):
    (table,) = run("benchmark")
    small, large, _, *tiny = (cells for row, cells in table.items() if row.startswith("CAPE"))
    assert large["peak MB"] > small["peak MB"] and measured(table)
    assert len(tiny) == 2 and all(row["peak MB"] > 0 for row in tiny)


def test_tagging(run, senses_folder, monkeypatch):
    fitted = SimpleNamespace(load=lambda *_: Senses.load(senses_folder, tagger="light"))
    monkeypatch.setattr("spacy_cape.evaluate.benchmarks.applying.Senses", fitted)
    (table,) = run("benchmark")
    assert table["the bare transformer"]["times the bare transformer"] == pytest.approx(1)
    assert len(table) == 4 and measured(table)


def test_embedding(run):
    (table,) = run("benchmark")
    assert list(table) == ["1 MB"] and measured(table)


def test_reading(run, monkeypatch):
    monkeypatch.setattr(reading, "_USUAL_CHARS", 1000)
    monkeypatch.setattr(
        reading, "_WRITERS", {n: reading._WRITERS[n] for n in ("csv", "jsonl", "parquet")}
    )
    (table,) = run("benchmark")
    assert list(table) == ["csv", "jsonl", "parquet"] and all(
        r["10 MB: peak MB"] > 0 for r in table.values()
    )


@pytest.mark.parametrize("suffix", reading._WRITERS)
def test_each_timed_file_is_read_as_its_format(suffix, tmp_path):
    texts = ["The parcel came late, and it was wet.", "Nobody answers the phone at the depot."]
    reading._WRITERS[suffix](path := tmp_path / f"texts.{suffix}", texts)
    read = " ".join(word for record in read_records(path, {}) for word in record.text.split())
    assert texts[0] in read and not {"<", "{", "@"} & set(read)


def test_limits(run, monkeypatch):
    for limit in ("MAX_RECORD_CHARS", "MAX_DOCX_BYTES", "MAX_UNPACKED_BYTES"):
        monkeypatch.setattr(reading, limit, 10_000)
    (table,) = run("benchmark")
    assert len(table) == 7 and measured(table)


def test_updating(run):
    changes, queries = run("benchmark")
    assert measured(changes) and measured(queries) and len(queries) == 3


def test_building(run):
    (table,) = run("benchmark")
    assert list(table)[:3] == ["Index.build", "bm25s", "Themes.fit"] and measured(table)
    ours = table["Index.build"]
    assert ours["times the peer"] == pytest.approx(ours["seconds"] / table["bm25s"]["seconds"])


def test_million(run):
    (table,) = run("benchmark")
    assert list(table) == ["Index", "bm25s"] and measured(table)


def test_jobs(run):
    commands, query = run("benchmark", "--release", ROOT)
    assert list(commands) == [f"{job}, 120" for job in ("classify", "themes", "trends", "index")]
    for row in commands.values():
        assert row["times as fast"] == pytest.approx(row["the release: seconds"] / row["seconds"])
    assert measured(commands) and measured(query)
