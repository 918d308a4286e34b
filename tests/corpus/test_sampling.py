"""The samplers, on corpora in which each sentence's one word says where it stands."""

import numpy as np
import pytest

from spacy_cape.corpus.packed import PackedCorpus
from spacy_cape.corpus.sampling import PassageSampler

ARTICLES = [[4, 1, 6], [3, 5]] * 30  # the sentences in each paragraph of each document


class Drawn(PassageSampler):
    """Word n is sentence n."""

    def __init__(self, documents, context="paragraph", shortest=2, seed=0):
        sizes = [size for document in documents for size in document]
        words = np.arange(sum(sizes), dtype=np.int32)
        levels = np.arange(len(words) + 1), np.cumsum([0, *sizes])
        starts = np.cumsum([0, *map(len, documents)])
        super().__init__(
            PackedCorpus(None, words, *levels, starts, "", None), words, context, shortest, seed
        )
        self.paragraph = np.repeat(np.arange(len(sizes)), sizes)
        self.document = np.repeat(np.arange(len(documents)), list(map(sum, documents)))

    def _state(self, step):
        self.state = super()._state(step)
        return self.state

    def random_numbers_used(self, step):
        """The generator adds one odd constant to its state for each."""
        moved = int(self.state[0]) - int(super()._state(step)[0])
        return moved * pow(0x9E3779B97F4A7C15, -1, 2**64) % 2**64


def stretches(bags):
    return np.split(bags.ids, bags.offsets[1:-1])


@pytest.fixture(params=[0, 50], ids=["mostly usable", "mostly unusable"])
def rows(request):
    """Puts rows of one sentence between the documents."""
    return lambda documents: [d for kept in documents for d in [kept] + [[1]] * request.param]


@pytest.mark.parametrize("m", [2, 3, 6])
def test_a_pair_is_two_stretches_of_one_context_that_do_not_overlap(rows, m):
    passages = Drawn(rows(ARTICLES))
    drawn = stretches(passages.pairs(0, 500, m, reach=0.0, evenness=0.5))
    pairs = list(zip(drawn[0::2], drawn[1::2], strict=True))
    assert len(pairs) == 500
    assert max(len(earlier) + len(later) for earlier, later in pairs) == m
    for earlier, later in pairs:
        assert earlier[-1] < later[0]
        assert (np.diff(earlier) == 1).all() and (np.diff(later) == 1).all()
        assert passages.paragraph[earlier[0]] == passages.paragraph[later[-1]]


def test_a_change_is_m_sentences_of_one_context_and_m_of_another(rows):
    passages = Drawn(rows(ARTICLES), shortest=4)
    sentences = passages.changes(0, 500, 4).ids.reshape(500, 2, 4)
    paragraphs = passages.paragraph[sentences]
    assert (np.diff(sentences) == 1).all() and (np.diff(paragraphs) == 0).all()
    assert (paragraphs[:, 0] != paragraphs[:, 1]).all()


def test_every_usable_sentence_is_drawn_but_those_held_out(rows):
    passages = Drawn(rows(ARTICLES))
    held = passages.paragraph[passages.held_out_pairs().ids].reshape(-1, 2)
    assert len(set(held[:, 0])) == 12 and (held[:, 0] == held[:, 1]).all()
    usable = np.bincount(passages.paragraph)[passages.paragraph] >= 2
    expected = np.flatnonzero(usable & ~np.isin(passages.paragraph, held))
    for bags in (passages.pairs(0, 20_000, 2, 0.0, 0.5), passages.changes(0, 20_000, 2)):
        np.testing.assert_array_equal(np.unique(bags.ids), expected)


@pytest.mark.parametrize("reach", [0.0, 0.3, 1.0])
def test_reach_is_how_often_a_pair_may_leave_its_paragraph(rows, reach):
    passages = Drawn(rows([[2] * 100] * 3))
    pairs = passages.pairs(0, 5000, 2, reach, 0.0).ids.reshape(-1, 2)
    assert (np.diff(passages.document[pairs]) == 0).all()
    assert (np.diff(passages.paragraph[pairs]) > 0).mean() == pytest.approx(reach, abs=0.03)
    assert np.diff(pairs).max() == (40 if reach else 1)


@pytest.mark.parametrize(("evenness", "share"), [(0.0, 0.1), (0.5, 0.3), (1.0, 0.5)])
def test_evenness_is_how_often_short_documents_count_as_much_as_long_ones(rows, evenness, share):
    passages = Drawn(rows([[2], [18]] * 200))
    documents = passages.document[passages.pairs(0, 10_000, 2, 0.0, evenness).ids]
    sizes = np.bincount(passages.document)[documents]
    assert (sizes == 2).mean() == pytest.approx(share, abs=0.03)


def test_one_unbroken_text_gives_many_contexts():
    pairs = Drawn([[2000]], "auto").pairs(0, 5000, 2, 0.0, 0.0).ids.reshape(-1, 2)
    assert (np.diff(pairs // 40) == 0).all()
    assert len(np.unique(pairs // 40)) == 45  # of 50, since a tenth are held out


def test_a_batch_depends_only_on_the_seed_and_the_step(rows):
    def batch(passages, step):
        return passages.pairs(step, 50, 4, 0.3, 0.5).ids.tolist()

    used, fresh = Drawn(rows(ARTICLES)), Drawn(rows(ARTICLES))
    assert batch(used, 0) != batch(used, 1) == batch(fresh, 1)
    assert batch(Drawn(rows(ARTICLES), seed=1), 1) != batch(fresh, 1)


@pytest.mark.parametrize("unusable", [0, 100, 400, 200_000])
@pytest.mark.parametrize("length", [4, 70])
def test_unusable_rows_add_little_work_to_a_draw(unusable, length):
    passages = Drawn([[length]] * 40 + [[1]] * unusable)
    passages.pairs(0, 200, 2, 0.3, 1.0)
    assert 200 <= passages.random_numbers_used(0) < 200 * 20
    passages.changes(0, 100, 2)
    assert 200 <= passages.random_numbers_used(0) < 200 * 20
