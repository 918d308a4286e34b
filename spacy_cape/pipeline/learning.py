"""`spacy train` as a way into the trainer: passages travel as Docs, and come back as word ids."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from spacy.attrs import ORTH, SENT_START
from spacy.language import Language
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Model
from thinc.util import get_torch_default_device

from .._util.vectors import mean_reciprocal_rank
from .._util.workers import Workers
from ..cape.finishing import finish
from ..cape.learners import draw_batch
from ..cape.recipe import Recipe
from ..cape.table import Table
from ..cape.thinc_model import ChangePointLoss, ThincLearner, cape_layer
from ..cape.trainer import ROUND_STEPS, Schedule
from ..cape.training import plan
from ..cape.weights import Weights
from ..corpus.packed import PackedCorpus
from ..corpus.packing import packed
from ..corpus.records import Reading, corpus_path
from ..errors import CapeError, require
from ..text.vocabulary import Bags

_MARK = "cape_passage"


def open_corpus(path: Path | str | None) -> PackedCorpus:
    with packed(corpus_path(path), Reading(), False, Workers()) as corpus:
        return corpus


class PassageReader:
    """Gives a Doc for each passage, with a sentence for each of its stretches."""

    def __init__(self, path: Path | None, steps: int, held_out: bool, **settings: Any) -> None:
        self.path, self.steps, self.held_out = path, steps, held_out
        self.recipe = Recipe.of(**settings)

    def __call__(self, nlp: Language) -> Iterator[Example]:
        corpus = open_corpus(self.path)
        everything = replace(self.recipe, min_count=1, max_words=len(corpus.vocabulary) or 1)
        vocabulary, passages, _ = plan(corpus, everything)
        rows = 2 if self.held_out else self.recipe.passage_rows
        for step in range(1 if self.held_out else self.steps):
            ids, offsets = (
                passages.held_out_pairs()
                if self.held_out
                else draw_batch(passages, self.recipe, step)
            )
            words = [vocabulary.words[word] for word in ids.tolist()]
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
        require("torch", "torch")
        layer: Model = model or cape_layer()
        recipe = Recipe.of(**layer.attrs["settings"], **loss.settings, **settings)
        self._plan = plan(open_corpus(path), replace(recipe, passages=steps * recipe.batch))
        vocabulary, _, recipe = self._plan
        weights = Weights.random(vocabulary, recipe)
        self._learner = ThincLearner.of(weights, recipe, get_torch_default_device(), layer)
        self._schedule, self._step, self._recent = Schedule(recipe), 0, 0.0
        orths = np.array([get_string_id(word) for word in vocabulary.words], dtype=np.uint64)
        self._rows, self._orths = np.argsort(orths).astype(np.int32), np.sort(orths)

    def step(self, docs: Sequence[Doc]) -> float:
        batch = self._bags(docs, self._plan.recipe.passage_rows)
        loss = self._learner.step(batch, self._schedule.pace(self._step))
        self._step, self._recent = self._step + 1, self._recent + loss
        if self._step % ROUND_STEPS == 0:
            self._schedule.check(self._step, self._recent / ROUND_STEPS)
            self._recent = 0.0
        return loss

    def score(self, docs: Sequence[Doc]) -> float:
        x = self._learner.snapshot().pool(self._bags(docs, 2))[:, : self._plan.recipe.dim]
        return mean_reciprocal_rank(x[0::2], x[1::2])

    def table(self) -> Table:
        return finish(self._learner.snapshot(), *self._plan)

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
