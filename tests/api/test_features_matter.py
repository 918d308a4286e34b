"""Each test here isolates one feature whose removal the tests of whole results would not notice."""

import errno
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from stand_ins import NAMES, Author
from support import TOPICS, about, cli, made_up_corpus, sample_rows, topic_word, write_jsonl

from spacy_cape import Cape, CapeError, Index
from spacy_cape._kernels.quantising import quantised
from spacy_cape.classify.ngrams import fit_ngrams
from spacy_cape.corpus.analysed import Analysed
from spacy_cape.corpus.points import Points
from spacy_cape.senses.clustering import METHODS, calibrated_tau
from spacy_cape.sklearn import ScdvVectorizer
from spacy_cape.trends.neighbourhoods import neighbourhoods

TEXTS = [text for text, _ in sample_rows()]


def block_lengths(vectorizer, words):
    rows = vectorizer.transform(words).toarray()
    return np.linalg.norm(rows.reshape(len(words), vectorizer.clusters, -1), axis=2)


def test_the_mixture_finds_the_topics_of_words(small):
    vectorizer = ScdvVectorizer(small, adapt=False, clusters=TOPICS + 1, whitening=0, background=0)
    words = [topic_word(topic, number) for topic in range(TOPICS) for number in range(30)]
    found = block_lengths(vectorizer.fit(made_up_corpus(80)), words).argmax(axis=1)
    assert adjusted_rand_score(np.arange(len(words)) // 30, found) > 0.85


def test_a_word_between_clusters_is_shared_among_them():
    vectorizer = ScdvVectorizer(adapt=False, clusters=5, dim=4, background=0).fit(TEXTS)
    lengths = block_lengths(vectorizer, " ".join(TEXTS).split())
    assert (np.count_nonzero(lengths, axis=1) > 1).mean() > 0.1


def test_the_background_is_the_plain_mean_at_its_length(cape):
    settings = {"adapt": False, "clusters": 3, "dim": 8}
    bare = ScdvVectorizer(background=0, **settings).fit_transform(TEXTS).toarray()
    found = ScdvVectorizer(background=0.6, **settings).fit_transform(TEXTS).toarray()
    expected = np.hstack([0.8 * bare, 0.6 * cape.encode(TEXTS, normalize=True)])
    np.testing.assert_allclose(found, expected, atol=1e-5)


def beliefs(cape, sentences):
    """The probability that each sentence opens a topic."""
    segments = cape.segment(" ".join(sentences), units=sentences, n_segments=len(sentences))
    return np.array([segment.probability for segment in segments])


def test_a_first_word_that_refers_back_speaks_against_a_boundary(cape):
    around = Author(0).sentences("sport", 6)
    plain, back = (
        beliefs(cape, [*around, same_words, *around])[6]
        for same_words in ("The team lost however.", "However the team lost.")
    )
    assert back < 0.9 * plain


def test_a_longer_sentence_is_stronger_evidence(cape):
    around = Author(0).sentences("sport", 6)
    short, long = (
        beliefs(cape, [*around, *["The comet " * times + "."] * 2])[6] for times in (1, 8)
    )
    assert long / (1 - long) > 1.5 * short / (1 - short)


@pytest.mark.parametrize("refrains", [["Guitar piano "], ["Guitar piano ", "Nurse doctor "]])
def test_words_that_recur_throughout_do_not_hide_the_topics(cape, refrains):
    author = Author(0)
    sentences = [s for topic in ("space", "food", "money") for s in author.sentences(topic, 10)]
    found = beliefs(cape, [5 * refrains[n % len(refrains)] + s for n, s in enumerate(sentences)])
    assert found[[10, 20]].mean() > 0.6 > np.delete(found, [0, 10, 20]).sum()


def test_a_document_of_short_topics_expects_more_of_them(cape):
    def expected_without_evidence(length):
        author = Author(0)
        sentences = [author.sentence(NAMES[n // length % len(NAMES)]) for n in range(200)]
        return beliefs(cape, [*sentences, *["..."] * 40])[215:235].mean()

    assert expected_without_evidence(4) > 1.5 * expected_without_evidence(50)


def test_a_heading_stays_with_its_text(cape):
    text = f"{about('cooking')[0]}\n\n# Butter, flour and bread\n\n{about('astronomy')[0]}"
    for count in (2, 3, 4):
        parts = [segment.text for segment in cape.segment(text, n_segments=count)]
        assert any("bread\n\n" + about("astronomy")[0][:10] in part for part in parts)


def test_a_maximum_gives_the_fewest_cuts_inside_one_topic(cape):
    sentences = ["The striker scored a goal. "] * 30
    assert len(cape.segment("".join(sentences), max_chars=10 * len(sentences[0]))) == 3


def occurrences(sizes, spread=0.5):
    random = np.random.default_rng(0)
    centres = np.repeat(random.normal(size=(len(sizes), 64)), sizes, axis=0)
    vectors = centres + random.normal(0, spread, centres.shape)
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype("f4")


def test_merging_finds_a_rare_sense_that_growing_stops_short_of():
    vectors = occurrences((240, 6))
    # The common sense varies along one line, so that two means halve it.
    vectors[:240, 0] += np.resize([0.28, -0.28], 240)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    assert [len(METHODS[name](vectors, 0.75, 0)) for name in ("grow", "merge")] == [1, 2]


def test_a_few_stray_occurrences_are_no_sense():
    assert len(METHODS["merge"](occurrences((100, 3)), 0.8, 0)) == 1


def test_tau_follows_how_far_the_encoder_spreads_a_word():
    for spread in (0.2, 1.0):
        vectors = occurrences((50,), spread)
        usual = (vectors @ vectors.T)[np.triu_indices(50, 1)].mean()
        assert calibrated_tau([vectors]) == pytest.approx(1 - 0.4 * (1 - usual), abs=1e-4)


def test_each_occurrence_gets_its_own_sense_and_rare_words_get_none(tiny_encoder, tmp_path):
    # This encoder tells occurrences apart by their position.
    texts = ["planet is in the", "is in the planet"] * 10 + ["comet in the", "in the comet"] * 6
    corpus, out = write_jsonl(tmp_path / "texts.jsonl", texts), tmp_path / "out"
    cli("fit-senses", corpus, out, "--encoder", tiny_encoder, "--tau", 0.99, "--min-count", 15)
    lines = cli("tag", corpus, "--model", out).stdout.splitlines()
    senses = [line.partition("$")[2][:1] for line in lines]
    assert {frozenset(senses[start:20:2]) for start in (0, 1)} == {frozenset("0"), frozenset("1")}
    assert not any(senses[20:])


ROWS = "".join(f'{number},"{text}"\n' for number, text in enumerate(TEXTS[:3]))


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        pytest.param(ROWS, TEXTS[:3], id="no header"),
        pytest.param(f"id,text\n{ROWS}" * 2, TEXTS[:3] * 2, id="a repeated header"),
        pytest.param(f"id,complaint\n{ROWS}3,text\n", [*TEXTS[:3], "text"], id="a cell says text"),
    ],
)
def test_headers_are_told_from_rows(cape, content, texts, tmp_path):
    (tmp_path / "rows.csv").write_text(content, encoding="utf8")
    cli("embed", tmp_path / "rows.csv", tmp_path / "out.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), cape.encode(texts))


def test_a_command_that_fails_late_leaves_its_earlier_file(tmp_path):
    corpus, out = write_jsonl(tmp_path / "texts.jsonl", [TEXTS[0], "a"]), tmp_path / "out.jsonl"
    out.write_text("earlier")
    cli("segment", corpus, "-o", out, "--n-segments", 2, code=1)
    assert out.read_text() == "earlier"


def test_without_an_atomic_swap_a_failed_save_puts_the_earlier_model_back(
    small, tmp_path, monkeypatch
):
    def rename(path, target, original=Path.rename):
        if path.suffix == ".partial":
            raise OSError(errno.EIO, "The disk failed")
        return original(path, target)

    small.save(tmp_path / "model")
    monkeypatch.setattr("spacy_cape._util.files._exchange", lambda *paths: False)
    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(CapeError, match="The disk failed"):
        Cape.load(tmp_path / "model", dim=8).save(tmp_path / "model")
    assert Cape.load(tmp_path / "model").fingerprint == small.fingerprint


def test_a_rare_word_weighs_more_than_a_common_one():
    texts = ["bake bread", "bake soup", "bake cake", "bake bake bread pie"]
    ours = fit_ngrams(Analysed.of(texts), {"words": 1}, 100)[1].toarray()
    theirs = TfidfVectorizer(sublinear_tf=True).fit_transform(texts).toarray()
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-6)


def test_small_additions_to_an_index_are_merged(slim, tmp_path):
    index = Index.build(["Bake the bread."], model=slim, adapt=False)
    for number in range(64):
        index = index.add([f"Note {number} on moons."])
    index.save(tmp_path / "index")
    assert len(index) == 65 and len(list(tmp_path.glob("index/index*.safetensors"))) <= 4


def test_a_neighbourhood_moves_from_its_seed_to_the_middle_of_its_subject():
    random = np.random.default_rng(0)
    points = random.normal(size=(2000, 64))
    points[:40, 0] += 5
    points = Points(*quantised(points / np.linalg.norm(points, axis=1, keepdims=True)))
    of_forty = next(size for size in neighbourhoods(points, random) if size.shape[1] == 40)
    assert (of_forty < 40).sum(axis=1).max() >= 32
