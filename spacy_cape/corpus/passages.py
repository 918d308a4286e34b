"""Training passages, drawn from a packed corpus. A batch depends only on the seed and the step."""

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


class TooFewContexts(CapeError):
    """The corpus has too little running text to learn topics from."""


class _Layout(NamedTuple):
    contexts: np.ndarray  # offsets, in sentences
    documents: np.ndarray  # likewise
    held_out: np.ndarray  # sorted numbers of contexts
    shortest: int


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
        count = min(_HELD_OUT, max(len(usable) // _HELD_OUT_EVERY, min(100, len(usable) // 10)))
        held_out = usable[np.linspace(0, len(usable) - 1, count).astype(np.int64)]
        self._layout = _Layout(contexts, documents, held_out, shortest)
        self.sentences = _sentences_inside(contexts, shortest)
        around = np.diff(documents)[np.searchsorted(documents, contexts[usable], side="right") - 1]
        # Whether `reach` can change a draw. It cannot if every context is a short, whole document.
        self.can_reach = bool((around > np.diff(contexts)[usable].clip(max=_FARTHEST)).any())

    def context_words(self) -> np.ndarray:
        """The number of words in each context that passages are drawn from."""
        contexts = self._layout.contexts
        return np.diff(self.corpus.sentences[contexts])[np.diff(contexts) >= self._layout.shortest]

    def changes(self, step: int, count: int, m: int) -> Bags:
        """For each passage, m sentences of one context and then m of another."""
        return self._gather(_draw_changes(self._layout, self._state(step), count, m))

    def pairs(self, step: int, count: int, m: int, reach: float, evenness: float) -> Bags:
        """For each passage, two stretches of one context, with up to m sentences in all."""
        state = self._state(step)
        return self._gather(_draw_pairs(self._layout, state, count, m, reach, evenness))

    def held_out_pairs(self) -> Bags:
        """Two sentences from each of the contexts that training never draws."""
        starts = self._layout.contexts[self._layout.held_out]
        ends = self._layout.contexts[self._layout.held_out + 1]
        middles = (starts + ends) // 2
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
    cuts = [np.arange(offsets[i], offsets[i + 1] - _FARTHEST // 2, _FARTHEST) for i in long]
    return np.unique(np.concatenate([offsets, *cuts]))


@kernel
def _below(state: np.ndarray, limit: int) -> int:
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return np.int64(scramble(state[0]) >> np.uint64(1)) % limit  # type: ignore[return-value]


@kernel
def _chance(state: np.ndarray, probability: float) -> bool:
    return _below(state, 1 << 30) < probability * (1 << 30)


@kernel
def _draw_sentence(layout: _Layout, state: np.ndarray, evenness: float) -> tuple[int, int]:
    """A sentence, and its context. `evenness` is how often all documents are equally likely."""
    while True:
        start, end = 0, layout.contexts[-1]
        if _chance(state, evenness):
            document = _below(state, len(layout.documents) - 1)
            start, end = layout.documents[document], layout.documents[document + 1]
        sentence = start + _below(state, end - start)
        context = int(np.searchsorted(layout.contexts, sentence, side="right")) - 1
        nearest = min(int(np.searchsorted(layout.held_out, context)), len(layout.held_out) - 1)
        size = layout.contexts[context + 1] - layout.contexts[context]
        if size >= layout.shortest and layout.held_out[nearest] != context:
            return sentence, context


@kernel
def _draw_changes(layout: _Layout, state: np.ndarray, count: int, m: int) -> np.ndarray:
    stretches = np.empty((2 * count * m, 2), dtype=np.int64)
    previous = -1
    for half in range(2 * count):
        context = previous
        while context == previous:
            _, context = _draw_sentence(layout, state, 0.0)
        previous = context
        start, end = layout.contexts[context], layout.contexts[context + 1]
        first = start + _below(state, end - start - m + 1)
        for offset in range(m):
            stretches[half * m + offset] = first + offset, first + offset + 1
    return stretches


@kernel
def _draw_pairs(
    layout: _Layout, state: np.ndarray, count: int, m: int, reach: float, evenness: float
) -> np.ndarray:
    stretches = np.empty((2 * count, 2), dtype=np.int64)
    for passage in range(count):
        one, context = _draw_sentence(layout, state, evenness)
        start, end = layout.contexts[context], layout.contexts[context + 1]
        if _chance(state, reach):
            document = np.searchsorted(layout.documents, one, side="right") - 1
            start = max(layout.documents[document], one - _FARTHEST)
            end = min(layout.documents[document + 1], one + _FARTHEST)
        other = start + _below(state, end - start - 1)
        other += other >= one
        # Each stretch grows away from the other, so that they never overlap.
        earlier, later = min(one, other), max(one, other)
        stretches[2 * passage] = max(start, earlier + 1 - m // 2), earlier + 1
        stretches[2 * passage + 1] = later, min(end, later + m - m // 2)
    return stretches


@kernel
def _gather(
    words: np.ndarray, sentences: np.ndarray, rows: np.ndarray, stretches: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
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
