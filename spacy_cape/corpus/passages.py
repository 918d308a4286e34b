"""Training passages, drawn from a packed corpus. A batch depends only on the seed and the step.

A context is a paragraph or a document, whose sentences are taken to share a topic. A stretch is a
few consecutive sentences, given as the number of its first and of the one after its last.
"""

from typing import NamedTuple

import numpy as np

from .._util.kernels import kernel
from ..errors import CapeError
from ..text.index import scramble
from ..text.vocabulary import Bags
from .packed import PackedCorpus

FEWEST_CONTEXTS = 20
_HELD_OUT = 1000
_HELD_OUT_EVERY = 50
_FARTHEST = 40  # Sentences farther apart than this are not taken to share a topic.
_LEAST_USABLE = 0.25  # With a smaller share, drawing again after each miss is slow.


class TooFewContexts(CapeError):
    """The corpus has too little running text to learn topics from."""


class _Pool(NamedTuple):
    """The contexts that draws are made from, laid end to end. A place is a sentence among them."""

    contexts: np.ndarray  # offsets, in places
    documents: np.ndarray  # likewise
    firsts: np.ndarray  # each context's first sentence in the corpus
    held_out: np.ndarray  # sorted numbers of contexts
    shortest: int  # A context with fewer sentences is unusable.


class Passages:
    """`rows` gives the model's row for each word of the corpus, or -1 to leave it out."""

    def __init__(
        self, corpus: PackedCorpus, rows: np.ndarray, context: str, shortest: int, seed: int
    ) -> None:
        self.corpus, self.rows, self.seed = corpus, rows, seed
        documents = corpus.paragraphs[corpus.documents]
        choices = {"paragraph": corpus.paragraphs, "document": documents}
        if context == "auto":
            inside = {name: _sentences_inside(at, shortest) for name, at in choices.items()}
            enough = np.count_nonzero(np.diff(corpus.paragraphs) >= shortest) >= FEWEST_CONTEXTS
            mostly = 2 * inside["paragraph"] >= inside["document"]
            context = "paragraph" if enough and mostly else "document"
        contexts = _bounded(choices[context])
        usable = np.flatnonzero(np.diff(contexts) >= shortest)
        if len(usable) < FEWEST_CONTEXTS:
            raise TooFewContexts(
                f"The corpus has {len(usable)} usable {context}(s), with {shortest} or more "
                f"sentences each, and training needs at least {FEWEST_CONTEXTS}. Add more running "
                "text, group short rows with --group-by COLUMN, or adapt the bundled model "
                "instead with --from default."
            )
        self._pool, self._documents = _pool(contexts, documents, usable, shortest), documents
        self.sentences = _sentences_inside(contexts, shortest)
        around = np.diff(documents)[np.searchsorted(documents, contexts[usable], side="right") - 1]
        # Whether `reach` can change a draw. It cannot if every context is a short, whole document.
        self.can_reach = bool((around > np.diff(contexts)[usable].clip(max=_FARTHEST)).any())

    def context_words(self) -> np.ndarray:
        """The number of words in each context that passages are drawn from."""
        firsts, sizes = self._pool.firsts, np.diff(self._pool.contexts)
        words = self.corpus.sentences[firsts + sizes] - self.corpus.sentences[firsts]
        return words[sizes >= self._pool.shortest]

    def changes(self, step: int, count: int, m: int) -> Bags:
        """For each passage, m sentences of one context and then m of another."""
        return self._gather(_draw_changes(self._pool, self._state(step), count, m))

    def pairs(self, step: int, count: int, m: int, reach: float, evenness: float) -> Bags:
        """For each passage, two stretches of one context, with up to m sentences in all."""
        pool, state = self._pool, self._state(step)
        return self._gather(_draw_pairs(pool, self._documents, state, count, m, reach, evenness))

    def runs(self, step: int, count: int, m: int, reach: float, evenness: float) -> Bags:
        """The passages of `pairs` as m bags of one sentence. Empty ones fill a short stretch."""
        pool, state = self._pool, self._state(step)
        stretches = _draw_pairs(pool, self._documents, state, count, m, reach, evenness)
        return self._gather(_apart(stretches, m))

    def held_out_pairs(self) -> Bags:
        """Two sentences from each context that no passage starts from. `reach` may enter one."""
        held_out = self._pool.held_out
        middles = self._pool.firsts[held_out] + np.diff(self._pool.contexts)[held_out] // 2
        sentences = np.stack([middles - 1, middles], axis=1).ravel()
        return self._gather(np.stack([sentences, sentences + 1], axis=1))

    def _state(self, step: int) -> np.ndarray:
        return np.random.SeedSequence([self.seed, step]).generate_state(1, np.uint64)

    def _gather(self, stretches: np.ndarray) -> Bags:
        return Bags(*_gather(self.corpus.words, self.corpus.sentences, self.rows, stretches))


def _sentences_inside(offsets: np.ndarray, shortest: int) -> int:
    sizes = np.diff(offsets)
    return int(sizes[sizes >= shortest].sum())


def _bounded(offsets: np.ndarray) -> np.ndarray:
    """Cut very long contexts into pieces, so that one unbroken transcript still gives many."""
    long = np.flatnonzero(np.diff(offsets) > 2 * _FARTHEST)
    cuts = [
        np.arange(offsets[i] + _FARTHEST, offsets[i + 1] - _FARTHEST // 2, _FARTHEST) for i in long
    ]
    return np.sort(np.concatenate([offsets, *cuts]), kind="stable")


def _pool(contexts: np.ndarray, documents: np.ndarray, usable: np.ndarray, shortest: int) -> _Pool:
    """The whole corpus if a draw from it is likely to be usable, and else its usable contexts."""
    count = min(_HELD_OUT, max(len(usable) // _HELD_OUT_EVERY, min(100, len(usable) // 10)))
    held_out = np.linspace(0, len(usable) - 1, count).astype(np.int64)
    firsts = contexts[usable]
    places = np.append(0, np.cumsum(contexts[usable + 1] - firsts))
    document_places = places[np.searchsorted(firsts, documents)]
    by_sentence = places[-1] / contexts[-1]
    by_document = np.mean(np.diff(document_places) / np.diff(documents).clip(1))
    if min(by_sentence, by_document) >= _LEAST_USABLE:
        return _Pool(contexts, documents, contexts[:-1], usable[held_out], shortest)
    return _Pool(places, np.unique(document_places), firsts, held_out, shortest)


@kernel
def _below(state: np.ndarray, limit: int) -> int:
    """A random whole number from 0 up to `limit`. `state` is SplitMix64's one word."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return np.int64(scramble(state[0]) >> np.uint64(1)) % limit  # type: ignore[return-value]


@kernel
def _chance(state: np.ndarray, probability: float) -> bool:
    return _below(state, 1 << 30) < probability * (1 << 30)


@kernel
def _draw_sentence(pool: _Pool, state: np.ndarray, evenness: float) -> tuple[int, int, int]:
    """A sentence, and its context's start and end. `evenness` is how often documents are alike."""
    while True:
        start, end = 0, pool.contexts[-1]
        if _chance(state, evenness):
            document = _below(state, len(pool.documents) - 1)
            start, end = pool.documents[document], pool.documents[document + 1]
        place = start + _below(state, end - start)
        context = int(np.searchsorted(pool.contexts, place, side="right")) - 1
        nearest = min(int(np.searchsorted(pool.held_out, context)), len(pool.held_out) - 1)
        first, size = pool.firsts[context], pool.contexts[context + 1] - pool.contexts[context]
        if size >= pool.shortest and pool.held_out[nearest] != context:
            return first + place - pool.contexts[context], first, first + size


@kernel
def _draw_changes(pool: _Pool, state: np.ndarray, count: int, m: int) -> np.ndarray:
    """2m stretches of one sentence for each of `count` passages."""
    stretches = np.empty((2 * count * m, 2), dtype=np.int64)
    start = end = -1
    for half in range(2 * count):
        previous = start
        while start == previous:
            _, start, end = _draw_sentence(pool, state, evenness=0.0)
        first = start + _below(state, end - start - m + 1)
        for offset in range(m):
            stretches[half * m + offset] = first + offset, first + offset + 1
    return stretches


@kernel
def _draw_pairs(
    pool: _Pool,
    documents: np.ndarray,
    state: np.ndarray,
    count: int,
    m: int,
    reach: float,
    evenness: float,
) -> np.ndarray:
    """Two stretches for each of `count` passages. `documents` are offsets in the corpus."""
    stretches = np.empty((2 * count, 2), dtype=np.int64)
    for passage in range(count):
        one, start, end = _draw_sentence(pool, state, evenness)
        if _chance(state, reach):
            document = np.searchsorted(documents, one, side="right") - 1
            start = max(documents[document], one - _FARTHEST)
            end = min(documents[document + 1], one + _FARTHEST)
        other = start + _below(state, end - start - 1)
        other += other >= one
        # Each stretch grows away from the other, so that they never overlap.
        earlier, later = min(one, other), max(one, other)
        stretches[2 * passage] = max(start, earlier + 1 - m // 2), earlier + 1
        stretches[2 * passage + 1] = later, min(end, later + m - m // 2)
    return stretches


@kernel
def _apart(pairs: np.ndarray, m: int) -> np.ndarray:
    """Each pair of stretches as m // 2 and then the rest of m, of one sentence or of none."""
    stretches = np.empty((len(pairs) // 2 * m, 2), dtype=np.int64)
    for row in range(len(stretches)):
        passage, place = divmod(row, m)
        later = int(place >= m // 2)
        start, end = pairs[2 * passage + later]
        first = start + place - later * (m // 2)
        stretches[row] = min(first, end), min(first + 1, end)
    return stretches


@kernel
def _gather(
    words: np.ndarray, sentences: np.ndarray, rows: np.ndarray, stretches: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each stretch's words as the model's rows, less those that have none: a bag's two arrays."""
    starts, ends = sentences[stretches[:, 0]], sentences[stretches[:, 1]]
    ids = np.empty((ends - starts).sum(), dtype=np.int32)
    offsets = np.zeros(len(stretches) + 1, dtype=np.int64)
    total = 0
    for stretch in range(len(stretches)):
        for at in range(starts[stretch], ends[stretch]):
            ids[total] = rows[words[at]]
            total += ids[total] >= 0
        offsets[stretch + 1] = total
    return ids[:total], offsets
