"""Choosing the segmenter's constants, on development data alone."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise

import numpy as np
from climbing import climb
from console import application

from spacy_cape.cape.model.table import Table
from spacy_cape.cli.options import Model
from spacy_cape.evaluate.data.segmented import JOINED, Segmented, development_sets, merit, scores
from spacy_cape.evaluate.results import Sheet
from spacy_cape.segment.atoms import atoms_of
from spacy_cape.segment.evidence import Evidence, UnitVectors, gather_evidence, read
from spacy_cape.segment.stream import changes_in
from spacy_cape.segment.topics import Topics
from spacy_cape.segment.tuning import SegmenterTuning
from spacy_cape.store.tables import load_table

Found = dict[str, list[list[int]]]  # the cuts in each document of each set

_START = SegmenterTuning(
    *(200.0, 0.75, 33.0, 50.0, 2.0, 0.5, 0.5, 180.0, 0.3, 6000.0, 0.7, 0.1, 2200.0, 60.0, 2.0)
)
_STREAM = ("stream_sharpness", "stream_price")
_SHARES = ("centring", "trust", "sure")
_LEAST_GAIN = 0.25  # A smaller one is chance.
_WORDS = 450_000  # of each set
_FEW, _ONE = "three passages", "one section"
_SHORT_TEXTS, _SECTION_WORDS = 100, range(60, 300)


def tune(table: Table) -> tuple[SegmenterTuning, Sheet]:
    """The constants, and how they score on the data that chose them."""
    trial = _Trial(table, _with_short_texts(development_sets(_WORDS)))
    whole = [name for name in SegmenterTuning._fields if name not in _STREAM]
    tuning = climb(lambda t: _merit(trial.sets, trial.cuts(t)), _START, whole, _SHARES, _LEAST_GAIN)
    tuning = climb(
        lambda t: _merit(trial.sets, trial.changes(t)), tuning, _STREAM, _SHARES, _LEAST_GAIN
    )
    forms = trial.cuts(tuning), trial.changes(tuning)
    rows = {
        name: [
            figure
            for found in forms
            for figure in (*scores(documents, found[name])[:2], _left_whole(found[name]))
        ]
        for name, documents in trial.sets.items()
    }
    columns = [form + name for form in ("", "streaming ") for name in ("F1", "Pk", "% whole")]
    return tuning, Sheet("Development data", "", columns, rows)


def _merit(sets: Mapping[str, list[Segmented]], found: Found) -> float:
    """Short texts count too: one section stays whole, and three passages are cut."""
    short = _left_whole(found[_ONE]) - scores(sets[_FEW], found[_FEW]).pk
    return merit({name: sets[name] for name in sets.keys() - {_FEW, _ONE}}, found) + short / 10


def _left_whole(found: list[list[int]]) -> float:
    return 100 * sum(not cuts for cuts in found) / max(len(found), 1)


def _with_short_texts(sets: dict[str, list[Segmented]]) -> dict[str, list[Segmented]]:
    few = [Segmented(d.sentences[: d.starts[2]], d.starts[:2]) for d in sets[JOINED]]
    sections = (
        Segmented(article.sentences[a:b], [])
        for article in sets["articles"]
        for a, b in pairwise([0, *article.starts, len(article.sentences)])
    )
    one = [section for section in sections if section.words in _SECTION_WORDS]
    return sets | {_FEW: few[:_SHORT_TEXTS], _ONE: one[:_SHORT_TEXTS]}


class _Trial:
    """The segmenter with any constants, on documents that are read once."""

    def __init__(self, table: Table, sets: dict[str, list[Segmented]]) -> None:
        self.table, self.sets = table, sets
        self._pooled = {name: list(map(self._pool, sets[name])) for name in sets}
        self._plain = {name: [read(table, d.sentences) for d in sets[name]] for name in sets}
        self._evidence = lru_cache(maxsize=2)(self._gather)

    def cuts(self, tuning: SegmenterTuning) -> Found:
        def cut(firsts: np.ndarray, evidence: Evidence) -> list[int]:
            topics = Topics(evidence, np.zeros(len(firsts)), tuning)
            return firsts[topics.cuts(topics.inferred())].tolist()

        gathered = self._evidence(tuning.noise, tuning.centring, tuning.ridge)
        return {name: [cut(*pair) for pair in pairs] for name, pairs in gathered.items()}

    def changes(self, tuning: SegmenterTuning) -> Found:
        return {
            name: [[c.sentence for c in changes_in([r], self.table.dim, tuning)] for r in readings]
            for name, readings in self._plain.items()
        }

    def _pool(self, document: Segmented) -> tuple[np.ndarray, UnitVectors]:
        units = [sentence + " " for sentence in document.sentences]
        firsts, texts = atoms_of(units, np.zeros(len(units)))
        return firsts, read(self.table, texts)

    def _gather(self, *constants: float) -> dict[str, list[tuple[np.ndarray, Evidence]]]:
        return {
            name: [
                (firsts, gather_evidence(r._replace(directions=r.directions.copy()), *constants))
                for firsts, r in pairs
            ]
            for name, pairs in self._pooled.items()
        }


def main(model: Model = "default") -> None:
    """Choose the segmenter's constants on development data, and print them with their scores."""
    tuning, sheet = tune(load_table(model))
    for name, *cells in sheet.cells():
        print(name.ljust(16), *(cell.rjust(17) for cell in cells), sep="  ")
    print(f"\nTUNING = {tuning}")


app = application(main)

if __name__ == "__main__":
    app()
