"""Word rule 2, sub-word pieces, and the vectors of unknown words."""

import base64
import pickle
import random
import string
from dataclasses import replace

import numpy as np
import plain_words
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cli, cosine, sample_rows

from spacy_cape import Cape, CapeWarning
from spacy_cape.cape.model.pieces import Pieces
from spacy_cape.cape.model.table import Table
from spacy_cape.cape.training.piece_learning import learn_pieces
from spacy_cape.text.vocabulary import Vocabulary, count_words
from spacy_cape.text.words import RULE_1, RULE_2, split_words

pytestmark = pytest.mark.filterwarnings("ignore:This model.s language")

WORDS = [
    "the",
    "a",
    "how",
    "to",
    "install",
    "well",
    "known",
    "volcano",
    "send",
    "password",
    "reset",
    "email",
    "get",
    "urls",
    "for",
    "http",
    "server",
    "javascript",
    "java",
    "script",
    "iphone",
    "phone",
    "mcdonald",
    "youtube",
    "you",
    "tube",
    "phd",
    "c",
    "developer",
    "bank",
    "dock",
    "net",
    "東",
]
LETTERS = string.ascii_lowercase + string.digits
SPELLINGS = [
    *LETTERS,
    *(f"##{letter}" for letter in LETTERS),
    *[
        "dock",
        "net",
        "ku",
        "cafe",
        "école",
        "##er",
        "##ber",
        "##net",
        "##es",
        "##teria",
        "##京",
        "##ß",
    ],
]
FRAGMENTS = [
    *WORDS,
    *[
        "Send",
        "Password",
        "URLs",
        "HTTP",
        "Server",
        "Java",
        "Script",
        "C",
        "F",
        "#",
        "+",
        "++",
        "/",
        "$",
        "1",
        "-",
        ".",
        "kubernetes",
        "vol",
        "cano",
    ],
    *[
        "é",
        "É",
        "é",
        "ı",
        "İ",
        "™",
        "ʼ",
        "ـ",
        "東京",
        "ไทย",
        "หิ",
        "👩",
        "💻",
        "🏽",
        "🇩",
        "🇪",
        "❤️",
        "\u200d",
        "\xad",
        "‐",
        "ß",
        "ﬁ",
    ],
    *[" "] * 12,
    *["\n", "-\n", "-\n", "- \r\n  ", "-\n\n", "\xa0", "x" * 70],
]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join)


def random_table(dim, spellings=SPELLINGS, senses=False):
    draw, vocabulary = np.random.default_rng(0), Vocabulary.of(WORDS, [1] * len(WORDS), senses)
    means, extra = draw.normal(size=(len(WORDS), dim)), {}
    means[:2] *= 0.05  # Stop words are short.
    if spellings:
        pieces = Pieces.of(spellings, vocabulary)
        extra = {"pieces": pieces, "piece_means": 0.5 * draw.normal(size=(len(pieces.own), dim))}
    variances, openers = np.full((len(WORDS), 1), 0.7), np.zeros(len(WORDS), "f2")
    return Table.of(vocabulary, means, variances, openers=openers, hashed_size=0.5, s0=1.0, **extra)


@pytest.fixture(scope="module")
def table():
    return random_table(200)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sendPasswordResetEmail", "send password reset email"),
        ("getURLsForHTTPServer SendEmail", "get urls for http server send email"),
        ("iPhone McDonald YouTube JavaScript PhD", "iphone mcdonald youtube javascript phd"),
        ("zorvexServer aGVsbG8gd29ybGQ", "zorvex server agvsbg8gd29ybgq"),
        ("C++, C#, F# and C; C++11 g++", "c++ c# f# and c c++ 11 g++"),
        ("a+b count++ page#2 a#b 1++", "a b count page 2 a b 1"),
        ("pizza🍕🍕 👍🏽 ❤\ufe0f ©", "pizza 🍕 🍕 👍 ❤"),
        ("👩🏽\u200d💻 🇩🇪🇫🇷 🏳\ufe0f\u200d🌈", "👩\u200d💻 🇩🇪 🇫🇷 🏳\u200d🌈"),
        ("🏴\U000e0067\U000e0062\U000e007f🏴", "🏴\U000e0067\U000e0062\U000e007f 🏴"),
        ("Windows™ Java® Pay℠", "windows java pay"),
        ("KIRMIZI kırmızı İzmir", "kirmizi kirmizi izmir"),
        ("كتـــاب", "كتاب"),
        ("donʼt don’t don't", "don t don t don t"),
        ("vol-\ncano Vol- \r\n\t cano vol\u2010\ncano vol-\nca-\nno", " ".join(["volcano"] * 4)),
        ("photo\xad\nsynthesis photo\xad\r\n  synthesis", "photosynthesis photosynthesis"),
        ("well-\nknown you-\ntube zor-\nvex", "well known youtube zorvex"),
        ("1990-\n1995 vol-\n\ncano vol -\ncano vol-cano", "1990 1995 vol cano vol cano vol cano"),
    ],
)
def test_what_a_model_reads(table, text, words):
    assert table.vocabulary.split(text) == words.split()
    np.testing.assert_array_equal(*table.encode([text, words]))


def test_the_rules_agree_on_ordinary_text():
    for text, _ in sample_rows():
        assert RULE_2.split(text) == RULE_1.split(text)
    assert RULE_1.split("C++ 🍕 Windows™ getUserName") == ["c", "windowstm", "getusername"]


def test_senses_are_told_from_prices_in_any_case():
    assert split_words("Bank$1 USD$5 Cost$1.5", True) == ["bank$1", "usd", "5", "cost", "1", "5"]


def test_a_model_reads_its_corpus_as_it_was_counted():
    corpus = ["A vol-\ncano, a well-\nknown volcano.", "getUserName in JavaScript, LaTeX 🍕"]
    vocabulary, bags = count_words(corpus)
    assert " ".join(vocabulary.words) == "a volcano well known get user name in javascript latex 🍕"
    np.testing.assert_array_equal(vocabulary.bags(corpus).ids, bags.ids)


@settings(max_examples=500)
@given(texts | st.text())
def test_the_reading_kernels_match_their_plain_form(table, text):
    assert table.vocabulary.split(text) == [word for word, _ in plain_words.words(text, set(WORDS))]


@pytest.mark.parametrize("dim", [5, 64, 200])
@given(batch=st.lists(texts, max_size=4), repeats=st.sampled_from([1, 1, 20]))
def test_the_pooling_kernel_matches_its_plain_form_in_any_batch(table, dim, batch, repeats):
    table, batch = table.truncated(dim), [text * repeats for text in batch]
    for text, vector in zip(batch, table.encode(batch), strict=True):
        np.testing.assert_allclose(vector, plain_words.encode(table, text), atol=2e-5)
        np.testing.assert_array_equal(vector, table.encode_one(text))


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("docker", "dock ##er"),
        ("kubernetes", "ku ##ber ##net ##es"),
        ("cafètèria", "cafe ##teria"),
        ("écoles", "école ##s"),
        ("néz", "n ##e ##z"),
        ("жdockжer", "dock ##er"),
        ("京", "##京"),
        ("ж", ""),
        ("a" * 101, ""),
    ],
)
def test_pieces_are_the_longest_matches(table, word, expected):
    stack = [*WORDS, *table.pieces.own]
    assert [stack[row] for row in table.pieces.split([word]).ids] == expected.split()
    assert not {"dock", "net", "a", "c"} & set(table.pieces.own)


@pytest.mark.parametrize("spellings", [SPELLINGS, []])
def test_only_a_text_with_no_words_gives_zeros(spellings):
    table = random_table(200, spellings)
    worded = ["kubernetes", "Kubernetes", "E4021", "жук", "🍕", "q" * 100_000]
    vectors = table.encode(worded)
    assert vectors.any(axis=1).all()
    np.testing.assert_array_equal(vectors[0], vectors[1])
    assert abs(cosine(vectors[0], vectors[2])) < 0.5
    assert not table.encode(["", " ?!\n"]).any()


@pytest.mark.parametrize(
    "text",
    [
        "the kubernetes",
        "How to install zorvex",
        "a E4021 x9 q7",
        "docker netes kubernetes dockes x9",
    ],
)
def test_few_or_sound_unknown_words_keep_their_full_weight(table, text):
    np.testing.assert_allclose(
        table.encode([text])[0], table.encode(text.split()).mean(0), atol=1e-6
    )


def test_junk_does_not_swamp_a_text(table):
    draw, text = random.Random(0), " ".join(WORDS)
    junk = [
        " ".join("".join(draw.choices(string.ascii_lowercase, k=8)) for _ in range(200)),
        " ".join(draw.randbytes(20).hex() for _ in range(50)),
        base64.b64encode(draw.randbytes(6000)).decode(),
        " ".join(draw.choice(["docker", "xq7", "z9k", "j2w", "v5v"]) for _ in range(200)),
        "xq7Zk2/" * 4 + "j2wv5/c+xq7Zk2+net/" * 40,
        "z" * 99,
        "z" * 1_000_000,
    ]
    clean, *dirty = table.encode([text, *(f"{text} {more}" for more in junk)])
    assert min(cosine(clean, vector) for vector in dirty) > 0.8


def test_a_missing_sense_falls_back_to_its_word():
    table = random_table(64, senses=True)
    np.testing.assert_array_equal(*table.encode(["Bank$1 docker$2", "bank docker"]))


def test_sums_stay_accurate_on_a_giant_text(table):
    text, repeats = "volcano kubernetes server ", 1_000_000
    np.testing.assert_allclose(*table.encode([text * repeats, text]), atol=1e-5)
    giant, short = table.variance([text * repeats, text])
    np.testing.assert_allclose(giant * repeats, short, rtol=1e-5)


def test_pieces_survive_saving_truncating_and_adapting(table):
    words = ["docker", "kubernetes"]
    expected = table.encode(words)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(table)).encode(words), expected)
    np.testing.assert_allclose(table.truncated(70).encode(words), expected[:, :70], atol=1e-6)
    adapted = Cape(table).adapt(["zorvex 🍕 ku", "zorvex 🍕 ku"], min_texts=1, threads=1)
    assert {"zorvex", "🍕", "ku"} <= set(adapted.words)
    np.testing.assert_allclose(adapted.encode(words), expected, atol=1e-5)


def test_pieces_that_do_not_fit_are_refused(table):
    with pytest.raises(ValueError, match="pieces"):
        replace(table, piece_codes=table.piece_codes[1:])
    with pytest.raises(ValueError, match="pieces"):
        replace(table.pieces, rows=table.pieces.rows + 1)


def test_learned_pieces_predict_words_that_they_never_saw():
    draw = np.random.default_rng(0)
    stems, endings = (
        ("".join(draw.choice(list("abcdefghij"), 3)) for _ in range(30)),
        "xy zw vu ts qr pp",
    )
    parts = {part: draw.normal(size=32) for part in [*stems, *endings.split()]}
    pairs = [(stem, end) for stem in parts if len(stem) == 3 for end in endings.split()]
    words, means = list(map("".join, pairs)), np.array([parts[a] + parts[b] for a, b in pairs])
    seen = np.arange(len(words)) % 7 > 0
    vocabulary = Vocabulary.of(np.array(words)[seen].tolist(), np.ones(seen.sum()))
    pieces, own = learn_pieces(vocabulary, means[seen])
    guesses = pieces.split(np.array(words)[~seen].tolist()).sums(np.vstack([means[seen], own]))
    assert np.mean(list(map(cosine, guesses, means[~seen]))) > 0.6


def test_a_trained_model_has_pieces(small):
    word = max(small.words, key=len)
    assert f"{word}ish" not in small.words
    assert cosine(*small.encode([word, f"{word}ish"])) > 0.6


def test_a_rule_1_model_adapts_under_rule_1(tmp_path):
    old, corpus = Cape.load("en_cape_wiki_1", dim=8), ["Zorvex™ in C++ 🍕"] * 2
    assert old.adapt(corpus, min_texts=1).words[len(old.words) :] == ["zorvextm"]
    (tmp_path / "texts.txt").write_text("\n\n".join(corpus), "utf8")
    cli("pack", tmp_path / "texts.txt", tmp_path / "packed")
    with pytest.warns(CapeWarning, match="word rule 2, and the model has rule 1"):
        assert "zorvex" in old.adapt(tmp_path / "packed", min_texts=1).words
