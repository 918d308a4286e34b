"""Training passages, drawn from a packed corpus. A batch depends only on the seed and the step.

A context is a paragraph or a document, whose sentences are taken to share a topic. A stretch is a
few consecutive sentences, given as the number of its first and of the one after its last.
"""

import numpy as np

from .._kernels.reading import PairIndex
from .._kernels.sampling import ContextSampler, gather
from ..errors import CapeError
from ..text.vocabulary import Bags
from .packed import PackedCorpus
from .pairs import NO_PAIRS

FEWEST_CONTEXTS = 20
_HELD_OUT = 1000
_HELD_OUT_EVERY = 50
_FARTHEST = 40  # Sentences farther apart than this are not taken to share a topic.
_LEAST_USABLE = 0.25  # With a smaller share, drawing again after each miss is slow.


class TooFewContexts(CapeError):
    """The corpus has too little running text to learn topics from."""


class PassageSampler:
    """`rows` gives the model's row for each word of the corpus, or -1 to leave it out.

    With `pairs`, only stretches of one sentence may be drawn.
    """

    def __init__(
        self,
        corpus: PackedCorpus,
        rows: np.ndarray,
        context: str,
        shortest: int,
        seed: int,
        pairs: PairIndex = NO_PAIRS,
    ) -> None:
        self.word_pairs = pairs
        self.corpus, self.rows, self.seed = corpus, rows.astype(np.int32), seed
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
        firsts, sizes = np.asarray(self._pool.firsts), np.diff(self._pool.offsets)
        words = self.corpus.sentences[firsts + sizes] - self.corpus.sentences[firsts]
        return words[sizes >= self._pool.shortest]

    def changes(self, step: int, count: int, m: int) -> Bags:
        """For each passage, m sentences of one context and then m of another."""
        return self._gather(self._pool.changes(self._state(step), count, m))

    def pairs(self, step: int, count: int, m: int, reach: float, evenness: float) -> Bags:
        """For each passage, two stretches of one context, with up to m sentences in all."""
        return self._gather(self._stretches(step, count, m, reach, evenness))

    def runs(self, step: int, count: int, m: int, reach: float, evenness: float) -> Bags:
        """The passages of `pairs` as m bags of one sentence. Empty ones fill a short stretch."""
        return self._gather(_apart(self._stretches(step, count, m, reach, evenness), m))

    def held_out_pairs(self) -> Bags:
        """Two sentences from each context that no passage starts from. `reach` may enter one."""
        pool = self._pool
        middles = (np.asarray(pool.firsts) + np.diff(pool.offsets) // 2)[np.asarray(pool.held_out)]
        sentences = np.stack([middles - 1, middles], axis=1).ravel()
        return self._gather(np.stack([sentences, sentences + 1], axis=1))

    def _state(self, step: int) -> np.ndarray:
        return np.random.SeedSequence([self.seed, step]).generate_state(1, np.uint64)

    def _stretches(
        self, step: int, count: int, m: int, reach: float, evenness: float
    ) -> np.ndarray:
        state = self._state(step)
        return self._pool.pairs(state, count, m, evenness, reach, self._documents, _FARTHEST)

    def _gather(self, stretches: np.ndarray) -> Bags:
        spans = self.corpus.sentences[stretches]
        return Bags(*gather(self.corpus.words, spans, self.rows, self.word_pairs))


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


def _pool(
    contexts: np.ndarray, documents: np.ndarray, usable: np.ndarray, shortest: int
) -> ContextSampler:
    """The whole corpus if a draw from it is likely to be usable, and else its usable contexts."""
    count = min(_HELD_OUT, max(len(usable) // _HELD_OUT_EVERY, min(100, len(usable) // 10)))
    held_out = np.linspace(0, len(usable) - 1, count).astype(np.int64)
    firsts = contexts[usable]
    places = np.append(0, np.cumsum(contexts[usable + 1] - firsts))
    document_places = places[np.searchsorted(firsts, documents)]
    by_sentence = places[-1] / contexts[-1]
    by_document = np.mean(np.diff(document_places) / np.diff(documents).clip(1))
    if min(by_sentence, by_document) >= _LEAST_USABLE:
        return ContextSampler(contexts, documents, contexts[:-1], usable[held_out], shortest)
    return ContextSampler(places, np.unique(document_places), firsts, held_out, shortest)


def _apart(pairs: np.ndarray, m: int) -> np.ndarray:
    """Each pair of stretches as m // 2 and then the rest of m, of one sentence or of none."""
    later = (np.arange(m) >= m // 2).astype(int)
    starts, ends = np.moveaxis(pairs.reshape(-1, 2, 2)[:, later], 2, 0)
    firsts = starts + np.arange(m) - later * (m // 2)
    return np.stack([np.minimum(firsts, ends), np.minimum(firsts + 1, ends)], 2).reshape(-1, 2)
