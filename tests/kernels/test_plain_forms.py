"""Kernels against the plain NumPy or regular expressions that say what they do."""

import random
import re
from types import SimpleNamespace
from zlib import crc32

import numpy as np
import pytest
import scipy.sparse
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import normalize

from spacy_cape._kernels import bags
from spacy_cape._kernels.ngrams import run_hashes, word_hashes
from spacy_cape._kernels.passage_vectors import PassageVectors
from spacy_cape._kernels.pooling import instruction_set
from spacy_cape._kernels.postings import Postings
from spacy_cape._kernels.products import FEWEST_ROUGH_PRODUCTS, RoughMatrix
from spacy_cape._kernels.quantising import quantised
from spacy_cape._kernels.scoring import sparse_products
from spacy_cape._kernels.selecting import best_in_rows, best_places
from spacy_cape.corpus.analysed import Analysed
from spacy_cape.corpus.cleaning import Message
from spacy_cape.corpus.points import Points
from spacy_cape.search.identifiers import names_in, possible_names
from spacy_cape.search.vectors import SKETCHED_DIM, Vectors
from spacy_cape.text.privacy import texts_using
from spacy_cape.text.sentences import sentence_starts
from spacy_cape.text.vocabulary import Bags, Vocabulary, running_total
from spacy_cape.text.words import split_words

SEEDS = pytest.mark.parametrize("seed", range(5))


@pytest.mark.parametrize("shape", [(1, 1, 1), (9, 33, 31), (64, 64, 64), (70, 17, 100)])
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
def test_a_rough_product_is_that_of_the_rounded_factors(shape, orders):
    draw = np.random.default_rng(0)
    left, right = (draw.normal(size=shape[at : at + 2]).astype("f4", orders[at]) for at in (0, 1))
    kind = torch.bfloat16 if instruction_set() == "avx512bf16" else torch.float32
    expected = np.matmul(*(torch.tensor(x).to(kind).double().numpy() for x in (left, right)))
    assert_allclose(RoughMatrix(right, FEWEST_ROUGH_PRODUCTS).after(left), expected, atol=1e-4)
    assert_array_equal(RoughMatrix(right, len(left)).after(left), left @ right)


def test_a_rough_product_takes_many_rows_of_codes():
    draw = np.random.default_rng(0)
    left, right = (draw.integers(-127, 128, (size, 9), "i1") for size in (2100, 1100))
    for rows in (1, FEWEST_ROUGH_PRODUCTS):
        assert_array_equal(RoughMatrix(right.T, rows).after(left), left.astype(int) @ right.T)


@pytest.mark.parametrize("size", [0, 1, 2, 7, 300, 5000])
def test_the_best_places_are_those_of_a_stable_sort(size):
    draw = np.random.default_rng(size)
    for count in (0, 1, 2, 3, 10, 299, 10**30):
        scores = draw.choice([-np.inf, -0.0, *range(-9, 9)], size).astype(np.float32)
        ranked = sorted(range(size), key=lambda place: -scores[place])
        finite = [place for place in ranked if scores[place] > -np.inf]
        assert best_places(scores, count).tolist() == finite[:count]


def test_the_best_in_rows_are_those_of_a_sort():
    scores = np.random.default_rng(0).normal(size=(6, 777)).astype("f4")
    scores[0].sort()
    for count in (1, 20, 777):
        assert_array_equal(best_in_rows(scores, count), np.argsort(-scores)[:, :count])


@SEEDS
def test_passes_over_bags_agree_with_a_matrix_of_counts(seed):
    draw = np.random.default_rng(seed)
    offsets = running_total(draw.choice([0, 1, 5, 40, 600], 30))
    texts = Bags(draw.integers(50, size=offsets[-1], dtype="i4"), offsets)
    counts = texts.matrix(50).toarray()
    (ids, ends), uses = texts.distinct(50)
    assert len(ids) == np.count_nonzero(counts)
    assert_array_equal(scipy.sparse.csr_array((uses, ids, ends), (30, 50)).toarray(), counts)
    assert_array_equal(texts.transposed(50).matrix(30).toarray(), counts.T)
    assert_array_equal(texts.take(some := np.array([7, 0, 7])).matrix(50).toarray(), counts[some])
    codes, scales = quantised(draw.normal(size=(50, 70)))
    bags.add_rows(codes, scales, *texts, sums := np.ones((30, 70), "f4"))
    assert_allclose(sums, 1 + counts @ (codes * scales[:, None]), atol=1e-3)
    keys = draw.permutation(60)[:25].astype("i4")
    places = {key: place for place, key in enumerate(keys)}
    assert bags.places_among(keys, texts.ids).tolist() == [places.get(n, -1) for n in texts.ids]


@SEEDS
def test_sparse_products_are_those_of_the_dense_rows(seed):
    draw = np.random.default_rng(seed)
    dense = draw.random((40, 30), "f4") * (draw.random((40, 30)) < draw.random((40, 1)) ** 2)
    others = draw.integers(40, size=(25, 6), dtype="i4")
    found = sparse_products(scipy.sparse.csr_matrix(dense), 15, others)
    assert_allclose(found, np.take_along_axis(dense[15:] @ dense.T, others, 1), 1e-5)


@SEEDS
def test_texts_with_the_same_ids_count_once_in_any_block(seed):
    draw = np.random.default_rng(seed)
    texts = [draw.integers(6, size=draw.integers(5)) for _ in range(200)]
    blocks = [
        Bags(np.concatenate(own), running_total(list(map(len, own))))
        for own in (texts[:70], texts[70:])
    ]
    different = set(map(frozenset, texts))
    assert texts_using(blocks, 7).tolist() == [sum(n in own for own in different) for n in range(7)]


@pytest.mark.parametrize("size", [0, 1, 5000])
def test_keys_are_numbered_by_their_first_use(size):
    keys = np.random.default_rng(0).integers(2000, size=size, dtype=np.uint64)
    numbers, firsts = bags.number_keys(keys)
    assert keys[firsts].tolist() == list(dict.fromkeys(keys.tolist()))
    assert_array_equal(firsts, np.sort(np.unique(keys, return_index=True)[1]))
    assert_array_equal(keys[firsts][numbers], keys)


@pytest.mark.parametrize("dim", [1, 15, 384])
@pytest.mark.parametrize("levels", [7, 127])
def test_rows_are_rounded_to_the_nearest_step(dim, levels):
    rows = np.random.default_rng(0).normal(size=(40, dim + 1)).astype("f4")[:, :dim]
    rows[0], rows[1] = 0, np.r_[levels, np.arange(dim - 1) % levels - 0.5]
    steps = np.abs(rows).max(axis=1) / levels
    for given in (rows, np.asfortranarray(rows), rows.astype(float)):
        codes, scales = quantised(given, levels)
        assert_array_equal(scales, steps)
        assert_array_equal(codes, np.rint(rows / steps.clip(1e-30)[:, None]))


def test_ngrams_have_zlibs_hashes():
    words, sizes = ["a", "naïve", "中文字", "😀x", "words"], np.array([1, 3, 5])
    spelling = Vocabulary.of(words, [1] * 5).spelling.tobytes()
    assert word_hashes(spelling, 999).tolist() == [crc32(word.encode()) % 999 for word in words]
    hashes, offsets = run_hashes(spelling, sizes, 999)
    for word, own in zip(words, np.split(hashes, offsets[1:-1]), strict=True):
        runs = [word[at : at + size] for size in sizes for at in range(len(word) - size + 1)]
        assert own.tolist() == [crc32(run.encode()) % 999 for run in runs]


def test_one_vocabulary_finds_the_rows_of_anothers_words():
    own, other = (Vocabulary.of(words, [1] * 4) for words in (list("abéd"), ["é", "ab", "a", "x"]))
    assert own.rows_for(other).tolist() == own.rows_of(other.words).tolist() == [2, -1, 0, -1]


def test_spelled_words_are_numbered_by_their_first_use():
    spelling = Vocabulary.of(["b", "ab", "b", "é", "a", "ab"], [1] * 6).spelling
    numbers, once = bags.number_spelled(spelling)
    assert (numbers.tolist(), once.tobytes().decode()) == ([0, 1, 0, 2, 3, 1], "b\nab\né\na\n")


@SEEDS
def test_postings_of_several_parts_agree_with_a_matrix_of_counts(seed):
    draw, sizes = np.random.default_rng(seed), (300, 0, 1, 700)
    shares = np.array([0, 0.01, 0.1, 0.5, 1])[:, None]
    counts = draw.integers(1, 4, (5, sum(sizes))) * (draw.random((5, sum(sizes))) < shares)
    terms = {-(2**63): [0], -5: [1], 3: [1, 2], 4: [3], 2**63 - 1: [2, 4]}
    parts = [
        SimpleNamespace(
            keys=np.array([key for key, lists in terms.items() for _ in lists]),
            lists=np.concatenate(list(terms.values()), dtype="i4"),
            list_offsets=own.indptr.astype("i8"),
            rows=own.indices.astype("i4"),
            counts=own.data.astype("u2"),
            lengths=np.zeros(own.shape[1]),
        )
        for own in map(scipy.sparse.csr_array, np.split(counts, np.cumsum(sizes)[:-1], axis=1))
    ]
    postings = Postings(parts)
    *found, missing = postings.find(np.array([*terms, 0]))
    uses = np.array([counts[lists].sum(axis=0) for lists in terms.values()])
    assert not missing
    assert list(map(postings.count_holders, found)) == (uses > 0).sum(axis=1).tolist()
    weights, norms = draw.random(5, "f4"), draw.random(sum(sizes), "f4") + 1
    for count in (6, 200, sum(sizes)):
        rows = np.sort(draw.permutation(sum(sizes))[:count]).astype("i4")
        assert_array_equal(postings.have(found, rows), uses[:, rows] > 0)
        owners = np.r_[np.full(count - 2, -1), 0, 0].astype("i4")
        each, (record,) = postings.bm25(found, weights, rows, norms[rows], owners, norms[:1])
        assert_allclose(each, weights @ (uses / (uses + norms))[:, rows], 1e-5)
        both = uses[:, rows[-2:]].sum(axis=1)
        assert record == pytest.approx(weights @ (both / (both + norms[0])), rel=1e-5)
    rough, highest = postings.rough_bm25(found, weights, norms)
    apart = [(counts / (counts + norms))[lists].sum(axis=0) for lists in terms.values()]
    assert_allclose(rough, weights @ apart, 1e-5)
    assert highest == rough.max()


@pytest.mark.parametrize("dim", [5, 64, 150, 200])
def test_a_sketch_ranks_by_signs_and_the_querys_levels(dim):
    draw, ones = np.random.default_rng(0), np.ones(400, "f4")
    codes, scales = quantised(draw.normal(size=(400, dim)))
    parts = [Vectors(codes, scales, ones).only(rows) for rows in np.s_[:64, 64:64, 64:]]
    vectors, queries = PassageVectors(parts), draw.normal(size=(2, dim)).astype("f4")
    rows = draw.permutation(400)[:50].astype("i4")
    assert_allclose(vectors.rows(rows), (codes * scales[:, None])[rows], 1e-6)
    assert_allclose(vectors.products(queries[0], rows), vectors.rows(rows) @ queries[0], atol=2e-3)
    bonuses, allowed = list(draw.random((2, 400), "f4")), draw.random(400) < 0.7
    queries, codes = queries[:, :SKETCHED_DIM].copy(), codes[:, :SKETCHED_DIM]
    found = vectors.likeliest([p.sketch for p in parts], queries, bonuses, allowed.view("u1"), 20)
    for query, bonus, best in zip(queries, bonuses, found, strict=True):
        step = 0.65 * np.sqrt(np.square(query).mean())
        levels = np.sign(query) * np.rint(np.abs(query) / step).clip(max=3) * step
        scores = bonus + np.where(codes > 0, 1, -1) @ levels / (0.8 * len(query) ** 0.5)
        assert set(best) == set(np.argsort(-np.where(allowed, scores, -np.inf))[:20])


SENTENCE_END = re.compile(
    r"[.!?…。！？｡؟۔।॥።։။។](?:(?<=[。！？｡])[」』）”’]{0,3}\s*|[\"'”’»)\]]{0,3}\s+)(?=\S)"
)
ABBREVIATION = re.compile(
    r"\b(?:[^\W\d]|Mrs?|Ms|Dr|Prof|St|Jr|Sr|Gen|Col|Lt|Capt|Rev|Mt|No|Fig|vs|ca|cf)\Z"
)


def texts_of(fragments, seed):
    draw = random.Random(seed)
    return ("".join(draw.choices(fragments, k=draw.randrange(14))) for _ in range(3000))


@SEEDS
def test_sentences_start_where_the_regular_expressions_say(seed):
    fragments = [*'..!?…。｡।」”")]_ aAé7²\n\u3000字', " ", ". ", "Mr", "Prof", "vs", "Words", "😀"]
    for text in texts_of(fragments, seed):
        starts = [
            end.end()
            for end in SENTENCE_END.finditer(text)
            if (text.islower() or not text[end.end()].islower())
            and not (end[0][0] == "." and ABBREVIATION.search(text[: end.start()]))
        ]
        assert sentence_starts(text) == [0, *starts], text


@SEEDS
def test_clauses_and_wordings_are_as_the_plain_patterns_say(seed):
    ends = re.compile(r"(?<=[.!?:|])(?:(?<=[:|])|(?<!\.[A-Z]\.))(?=\s)|(?<=[\n。！？])")
    number = re.compile(r"\b[A-Z]{0,8}\d\w*", re.ASCII)
    for text in texts_of([*"..!:|\n。  _aé7U", "ABCD", "U.S.", "word"], seed):
        expected = [(own, tuple(split_words(number.sub(" ", own)))) for own in ends.split(text)]
        assert Message(text).clauses == expected, text


def test_points_give_the_cosines_of_the_centred_vectors():
    vectors = np.random.default_rng(0).normal(size=(1500, 70)).astype("f4") + 1
    centre, rows = normalize(vectors).mean(axis=0), np.arange(1499, 0, -7)
    texts = Analysed.of(map(str, range(1500)))
    points = Points.of(texts, lambda own: vectors[own.rows], centre)
    exact = normalize(normalize(vectors) - centre)
    assert_allclose(points[rows], exact[rows], atol=3e-3)
    assert_allclose(points.cosines(exact[3]), exact @ exact[3], atol=5e-3)
    middle = normalize([exact[rows].sum(axis=0)])[0]
    assert_allclose(points.typicality(rows), exact[rows] @ middle, atol=6e-3)


@SEEDS
def test_the_unusual_tokens_have_all_of_a_texts_names(seed):
    fragments = [
        *"  -_.,:/'(`\n\u00ad\u202féÉａ",
        "ab",
        "Abc",
        "IT",
        "1",
        "123",
        "000",
        "get",
        "::",
    ]
    for text in texts_of(fragments, seed):
        assert set().union(*map(names_in, possible_names(text))) == names_in(text), text
    assert possible_names("In 1999, (most) of John's words were plain.") == []
