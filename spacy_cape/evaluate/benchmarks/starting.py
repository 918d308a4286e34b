"""How long a new process takes to give its first answer."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..context import Context
from ..peers import MissingPeer, model2vec_engine
from ..results import Cell, Sheet
from .measuring import python

_SAMPLE = Path("assets/sample/feedback.csv")
_SENTENCE = "['Feral cats avoid people.']"
_SPACY, _MODEL2VEC = "import spacy", "model2vec: load and encode"
_POTION_DIM = 256  # as in its usual model, potion-base-8M
_RUNS = 10


def starting(context: Context) -> Iterator[Sheet]:
    if not _SAMPLE.exists():
        raise MissingPeer(f"{_SAMPLE} is missing. Run from the project's folder.")
    with tempfile.TemporaryDirectory() as name:
        folder, ours = Path(name), ("-m", "spacy_cape")
        table, model = folder / "out.csv", ("--model", context.model)
        encode = f"from spacy_cape import Cape; Cape.load({context.model!r}).encode({_SENTENCE})"
        runs: dict[str, tuple[object, ...]] = {
            "load and encode": ("-c", encode),
            "themes": (*ours, "themes", _SAMPLE, table, "--html", folder / "out.html", *model),
            "classify": (*ours, "classify", _SAMPLE, table, *model),
            "index": (*ours, "index", _SAMPLE, folder / "index", *model),
            "search": (*ours, "search", folder / "index", "I want my money back"),
            _SPACY: ("-c", _SPACY),
        }
        if engine := context.attempt(_MODEL2VEC, lambda: model2vec_engine(_POTION_DIM)):
            engine.save_pretrained(peer := folder / "model2vec")
            load = f"from model2vec import StaticModel as M; M.from_pretrained({str(peer)!r})"
            runs[_MODEL2VEC] = ("-c", f"{load}.encode({_SENTENCE})")

        def twice(arguments: tuple[object, ...]) -> list[float]:
            with tempfile.TemporaryDirectory() as cache:
                return [python(*arguments, cache=Path(cache)).seconds for _ in range(2)]

        seconds = np.min([list(map(twice, runs.values())) for _ in range(_RUNS)], axis=0)
    again = dict(zip(runs, seconds[:, 1], strict=True))
    rows: dict[str, list[Cell]] = {
        row: [
            first,
            second,
            first / second,
            *(second / again[peer] if peer in again else None for peer in (_MODEL2VEC, _SPACY)),
        ]
        for row, (first, second) in zip(runs, seconds, strict=True)
    }
    yield Sheet(
        "Starting",
        f"Seconds for a new process on the README's 40 rows, with an empty cache and then again, "
        f"as the best of {_RUNS}. model2vec loads a random int8 table of {_POTION_DIM} dimensions "
        "with BERT's vocabulary from a folder.",
        ["first", "again", "first / again", "times model2vec", "times import spacy"],
        rows,
        2,
    )
