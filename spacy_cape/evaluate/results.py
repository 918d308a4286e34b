"""What a suite yields: tables of figures, and plots."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import CapeError

Cell = float | str | None
_SECOND_FORMS = {"20ng-body"}


class Sheet(NamedTuple):
    title: str
    note: str
    columns: Sequence[str]
    rows: Mapping[str, Sequence[Cell]]
    digits: int | Sequence[int] = 1

    def only(self, columns: Sequence[str]) -> "Sheet":
        """These columns, or all if none is named."""
        if twice := [name for name, count in Counter(self.columns).items() if count > 1]:
            raise CapeError(f"The table {self.title!r} has two columns {twice[0]!r}. Rename one.")
        places = [list(self.columns).index(column) for column in columns or self.columns]
        rows = {name: [row[at] for at in places] for name, row in self.rows.items()}
        digits = self.digits if isinstance(self.digits, int) else [self.digits[at] for at in places]
        return self._replace(columns=columns or self.columns, rows=rows, digits=digits)

    def cells(self) -> list[list[str]]:
        """The header and the rows, as text."""
        digits = [self.digits] * len(self.columns) if isinstance(self.digits, int) else self.digits
        body = [[name, *map(_shown, row, digits)] for name, row in self.rows.items()]
        return [["", *self.columns], *body]


class Plot(NamedTuple):
    title: str
    draw: Callable[[Any], None]  # on a Matplotlib figure


def with_mean(values: Sequence[float | None], over: slice = slice(None)) -> list[float | None]:
    """The values and their mean, which is blank if any is."""
    part = [value for value in values[over] if value is not None]
    whole = part and len(part) == len(values[over])
    return [*values, float(np.mean(part)) if whole else None]


def by_set(
    title: str, note: str, names: Sequence[str], scores: Mapping[str, Mapping[str, float]]
) -> Sheet:
    """From each set's score for each row: a column for each of `names`, and their mean.

    A second form of a set comes after the mean, so that its texts are counted once.
    """
    counted = [name for name in names if name not in _SECOND_FORMS]
    others = [name for name in names if name in _SECOND_FORMS]

    def cells(row: str, sets: list[str]) -> list[float | None]:
        return [scores.get(name, {}).get(row) for name in sets]

    rows = dict.fromkeys(row for found in scores.values() for row in found)
    table = {row: with_mean(cells(row, counted)) + cells(row, others) for row in rows}
    return Sheet(title, note, [*counted, "mean", *others], table)


def lines_plot(
    title: str,
    panels: Mapping[str, Mapping[str, Sequence[float]]],
    x: Sequence[float],
    *labels: str,
) -> Plot:
    """A panel for each entry, with a line for each row. `labels` name the x and y axes."""

    def draw(figure: Any) -> None:
        columns = min(len(panels), 3)
        rows = -(-len(panels) // columns)
        figure.set_size_inches(10, 1.2 + 3 * rows)
        for number, (name, lines) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, number, title=name, xlabel=labels[0])
            for line, (row, values) in enumerate(lines.items()):
                axes.plot(x, values, marker="os^"[line // 10 % 3], markersize=3, label=row)
        figure.supylabel(labels[1], fontsize="medium")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)

    return Plot(title, draw)


def _shown(cell: Cell, digits: int) -> str:
    if cell is None:
        return "–"
    return cell if isinstance(cell, str) else f"{cell:,.{digits}f}"
