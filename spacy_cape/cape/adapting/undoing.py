"""What it takes to get back from an adapted model to its start, in the first dimensions."""

import numpy as np

from ..._util.arrays import check_array, check_below, check_numbers
from ...errors import check_between
from ..model.pairs import PairRows
from ..model.table import Table

_DIM = 160  # Enough to tell subjects apart, at under half the size.
Undo = dict[str, np.ndarray]


def undo_of(adapted: Table, start: Table) -> Undo:
    """The start's rows that have changed."""
    words, pairs = len(start.codes), start.own_pairs
    changed: dict[str, tuple[np.ndarray, Table | PairRows]] = {
        "words": (np.flatnonzero(adapted.scales[:words] != start.scales), start),
        "pairs": (np.flatnonzero(adapted.own_pairs.scales != pairs.scales), pairs),
    }
    undo = {"gained": np.arange(words, len(adapted.codes), dtype=np.int32)}
    for kind, (rows, old) in changed.items():
        undo |= {kind: rows.astype(np.int32), f"{kind}_scales": old.scales[rows]}
        undo[f"{kind}_codes"] = old.codes[rows, :_DIM]
    return undo


def check_undo(undo: Undo, adapted: Table) -> None:
    check_between("width", width := undo["words_codes"].shape[1], 1, adapted.dim)
    check_below("words", undo["gained"], len(adapted.codes))
    for kind, count in {"words": len(adapted.codes), "pairs": len(adapted.own_pairs)}.items():
        check_below(kind, undo[kind], count)
        check_numbers("scales", undo[f"{kind}_scales"], len(undo[kind]))
        check_array("codes", undo[f"{kind}_codes"], np.int8, len(undo[kind]), width)


def undone(adapted: Table, undo: Undo) -> Table:
    table = adapted.truncated(undo["words_codes"].shape[1])
    words, pairs = undo["words"], undo["pairs"]
    means = np.vstack(
        [undo[f"{k}_codes"] * undo[f"{k}_scales"][:, None] for k in ("words", "pairs")]
    )
    variances = np.vstack([table.variances[words], table.own_pairs.variances[pairs]])
    table = table.with_rows(table.vocabulary.select(words[:0]), words, pairs, means, variances)
    gained = table.vocabulary.select(undo["gained"]).words
    return table.without(gained) if gained else table
