"""`spacy train` as a way into the trainer: passages travel as Docs, and come back as word ids."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from spacy.attrs import ORTH, SENT_START
from spacy.language import Language
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.training import Example

from .._util.workers import Workers
from ..cape.objectives.base import Objective
from ..cape.stepwise import StepwiseRun, draw_batches
from ..cape.table import Table
from ..cape.thinc_model import ChangePointLoss
from ..corpus.packed import PackedCorpus
from ..corpus.packing import packed
from ..corpus.records import Reading, corpus_path
from ..errors import CapeError
from ..text.vocabulary import Bags

_MARK = "cape_passage"


def open_corpus(path: Path | str | None) -> PackedCorpus:
    with packed(corpus_path(path), Reading(), False, Workers()) as corpus:
        return corpus


class PassageReader:
    """Gives a Doc for each passage, with a sentence for each of its bags of words."""

    def __init__(self, path: Path | None, steps: int, held_out: bool, **settings: Any) -> None:
        self.path, self.steps, self.held_out = path, steps, held_out
        self.objective = Objective.of(settings)

    def __call__(self, nlp: Language) -> Iterator[Example]:
        corpus = open_corpus(self.path)
        rows = 2 if self.held_out else self.objective.passage_rows
        for ids, offsets in draw_batches(corpus, self.objective, self.steps, self.held_out):
            words = [corpus.vocabulary.words[word] for word in ids.tolist()]
            opens: Any = np.full(len(ids), -1, dtype=np.int64)
            opens[offsets[:-1]] = 1
            for start, end in pairwise(offsets[::rows].tolist()):
                doc = Doc(nlp.vocab, words=words[start:end], user_data={_MARK: rows})
                doc.from_array([SENT_START], opens[start:end].view(np.uint64))
                yield Example(doc, doc)


class Learning:
    """A run in progress, which takes its steps when spaCy hands it a batch."""

    def __init__(
        self, path: Path | None, model: Any, loss: ChangePointLoss, steps: int, **settings: Any
    ) -> None:
        self._run = StepwiseRun(open_corpus(path), model, loss, steps, settings)
        orths = np.array(list(map(get_string_id, self._run.vocabulary.words)), dtype=np.uint64)
        self._rows, self._orths = np.argsort(orths).astype(np.int32), np.sort(orths)

    def step(self, docs: Sequence[Doc]) -> float:
        return self._run.step(self._bags(docs, self._run.passage_rows))

    def score(self, docs: Sequence[Doc]) -> float:
        return self._run.score(self._bags(docs, 2))

    def table(self) -> Table:
        return self._run.table()

    def _bags(self, docs: Sequence[Doc], rows: int) -> Bags:
        if any(doc.user_data.get(_MARK) != rows for doc in docs):
            raise CapeError(
                "cape_vectors learns from the spacy-cape.Passages.v1 reader, with the same "
                "objective and m as its loss. See configs/cape.cfg."
            )
        orths, opens = np.concatenate([doc.to_array([ORTH, SENT_START]) for doc in docs]).T
        places = np.searchsorted(self._orths, orths).clip(max=len(self._orths) - 1)
        found = np.where(self._orths[places] == orths, self._rows[places], -1)
        offsets = np.append(np.flatnonzero(opens == 1), len(orths))
        return Bags(np.arange(len(orths)), offsets).renumbered(found)
