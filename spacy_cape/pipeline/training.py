"""`spacy train` as a way into the trainer: passages travel as Docs, and come back as word ids."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from spacy.attrs import ORTH, SENT_START
from spacy.language import Language
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.training import Example

from .._util.workers import Workers
from ..api.teachers import load_teacher
from ..cape.adapting import adaptation
from ..cape.adapting.translation import translated
from ..cape.model.table import Table
from ..cape.objectives import objective_of
from ..cape.objectives.base import Objective
from ..cape.settings import Purpose
from ..cape.training import new_model as training
from ..cape.training.start import Start
from ..cape.training.stepwise import StepwiseRun, draw_batches
from ..cape.training.thinc_model import ChangePointLoss, cape_layer
from ..corpus.packed import PackedCorpus
from ..corpus.packing import packed
from ..corpus.pairs import with_pairs
from ..errors import CapeError, require, warn_ignored
from ..readers.records import Reading, corpus_path
from ..store.tables import load_table
from ..text.vocabulary import Bags, running_total

_BAGS = "cape_passage"  # the length of each of a Doc's bags of words, of which some may be empty


@dataclass(frozen=True)
class PassageSource:
    """The corpus, and the model that is adapted to it, if any. Reader and run must agree on it."""

    path: Path | None
    adapt: str | None = None
    purpose: Purpose = "topics"

    def corpus(self) -> PackedCorpus:
        words = load_table(self.adapt).vocabulary if self.adapt else None
        senses, tokenizer = (False, None) if words is None else (words.senses, words.tokenizer)
        with packed(corpus_path(self.path), Reading(), senses, Workers(), tokenizer) as corpus:
            return corpus

    def objective(self, settings: dict[str, Any]) -> Objective:
        objective = objective_of(settings)
        if self.adapt:
            return adaptation.adapting(objective, load_table(self.adapt), self.purpose)
        return objective

    def start(self, objective: Objective, teacher: str | None) -> Start:
        if not self.adapt:
            warn_ignored(["purpose"] * (self.purpose != "topics"), "no model is adapted")
            taught_by = load_teacher(teacher, None) if teacher else None
            return training.start(self.corpus(), objective, taught_by)
        if teacher:
            raise CapeError("adapt and teacher are both given, and a run has one start. Drop one.")
        start = adaptation.start(load_table(self.adapt), self.corpus(), objective, self.purpose)
        if isinstance(start, Table):
            raise CapeError(
                f"The texts of {self.path} are too short or too few to give passages. To add "
                f"their words, run: python -m spacy cape train CORPUS OUT --from {self.adapt}"
            )
        return start


class PassageReader:
    """Gives a Doc for each passage, with a sentence for each of its bags of words."""

    def __init__(self, source: PassageSource, steps: int, held_out: bool, **settings: Any) -> None:
        self.source, self.steps, self.held_out = source, steps, held_out
        self.objective = source.objective(settings)

    def __call__(self, nlp: Language) -> Iterator[Example]:
        corpus = self.source.corpus()
        if self.source.adapt:
            corpus = translated(load_table(self.source.adapt), corpus)[1]
        rows = 2 if self.held_out else self.objective.passage_rows
        for bags in draw_batches(corpus, self.objective, self.steps, self.held_out):
            words = [corpus.vocabulary.words[word] for word in bags.ids.tolist()]
            opens: Any = np.full(len(words) + 1, -1, dtype=np.int64)
            opens[bags.offsets] = 1
            starts, sizes = bags.offsets[:-1:rows].tolist(), bags.lengths.reshape(-1, rows).tolist()
            for start, lengths in zip(starts, sizes, strict=True):
                span = slice(start, start + sum(lengths))
                doc = Doc(nlp.vocab, words=words[span], user_data={_BAGS: lengths})
                doc.from_array([SENT_START], opens[span].view(np.uint64))
                yield Example(doc, doc)


class Learning:
    """A run in progress, which takes its steps when spaCy hands it a batch."""

    def __init__(
        self,
        source: PassageSource,
        teacher: str | None,
        layer: Any,
        loss: ChangePointLoss,
        steps: int,
        **settings: Any,
    ) -> None:
        require("torch", "torch")
        layer = layer or cape_layer()
        objective = source.objective({**layer.attrs["settings"], **loss.settings, **settings})
        objective = objective.with_defaults(passages=steps * objective.recipe.batch)
        self._run = StepwiseRun(source.start(objective, teacher), layer)
        words = self._run.start.vocabulary.words
        orths = np.array(list(map(get_string_id, words)), dtype=np.uint64)
        self._rows, self._orths = np.argsort(orths).astype(np.int32), np.sort(orths)

    def step(self, docs: Sequence[Doc]) -> float:
        return self._run.step(self._bags(docs, self._run.start.objective.passage_rows))

    def score(self, docs: Sequence[Doc]) -> float:
        return self._run.score(self._bags(docs, 2))

    def table(self) -> Table:
        return self._run.table()

    def _bags(self, docs: Sequence[Doc], rows: int) -> Bags:
        lengths = [doc.user_data.get(_BAGS, ()) for doc in docs]
        if any(len(bags) != rows for bags in lengths):
            raise CapeError(
                "cape_vectors learns from the spacy-cape.Passages reader, with the same objective, "
                "m, adapt and purpose as it has in [initialize]. See configs/cape.cfg."
            )
        orths = np.concatenate([doc.to_array(ORTH) for doc in docs])
        places = np.searchsorted(self._orths, orths).clip(max=len(self._orths) - 1)
        found = np.where(self._orths[places] == orths, self._rows[places], -1)
        sentences = Bags(np.arange(len(orths), dtype=np.int32), running_total(np.ravel(lengths)))
        return with_pairs(sentences, found, self._run.start.passages.word_pairs)
