"""What `themes` says of all rows, and its summary table, which comes back as edits."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._util.progress import counted, log
from ..api.themes import Themes
from ..errors import CapeError, warn
from ..readers.records import Reading, Record
from ..themes.figures import LeafSums, measured
from ..themes.model import NO_THEME, STRAY, leaves_of
from ..themes.results import Theme, ThemeChange
from ..writers import write_dicts
from .output import show
from .themed import ThemeCells

_SHOWN_GROUPS, _SHOWN_THEMES, _EXAMPLE_CHARS = 40, 3, 500
_PART = re.compile(r"(\d+)s(\d+)")  # A spreadsheet would make a number or a date of 3.10.
Breakdowns = Mapping[str, Sequence[str | None]]  # by a column's name, each row's group or period


class _Row(NamedTuple):
    theme: Theme  # with this input's figures
    leaves: list[int]
    change: ThemeChange | None
    number: int | None = None
    parent: str | None = None
    part: str | None = None


class Summary:
    def __init__(
        self,
        cells: ThemeCells,
        ratings: np.ndarray | None,
        changes: Sequence[ThemeChange] | None,
        breakdowns: Breakdowns,
    ) -> None:
        self._cells, self._leaves = cells, np.array(cells.leaves, int)
        self._is_rated, self._is_compared = ratings is not None, changes is not None
        self._rating = None if ratings is None or not len(ratings) else float(np.nanmean(ratings))
        self._rows = list(self._measured(ratings, changes))
        self._tables = {title: self._by(groups) for title, groups in breakdowns.items()}

    def print(self, rating_before: float | None) -> None:
        if blank := int((self._leaves == NO_THEME).sum()):
            warn(
                f"No theme is given to {counted(blank, 'rows')} with no readable words, first at "
                f"{self._cells.first_blank}."
            )
        themes = [row for row in self._rows if row.parent is None]
        if self._is_rated:
            show("   rows  rating  impact")
        for own, *_ in themes:
            more = ", ".join(word for word in own.keywords if word not in own.name.split(", "))
            figures = f"  {_shown(own.rating, '6.2f')}  {_shown(own.impact, '+6.2f')}"
            name = own.name + " [new]" * (own.new and self._is_compared)
            show(f"{own.size:7,}{figures * self._is_rated}  {name}" + f"  ({more})" * bool(more))
        if self._rating is not None:
            before = "" if rating_before is None else f", and {rating_before:.2f} in the baseline"
            show("", f"The mean rating is {self._rating:.2f}{before}.")
        if self._is_compared:
            changed = [(r, r.change) for r in self._rows if r.change and r.change.probability > 0.5]
            show(
                "",
                "Since the baseline:"
                if changed
                else "No theme's share or rating has surely changed.",
            )
            for row, change in sorted(changed, key=lambda pair: -pair[1].probability):
                show(f"  {f'{row.parent} > ' * bool(row.parent)}{change.name}: {change.story}")
        for title, every in self._tables.items():
            show("", f"The largest themes by {title}:")
            width = min(max(map(len, every), default=0), 30)
            for group, counts in list(every.items())[:_SHOWN_GROUPS]:
                sizes = Counter({row.theme.name: _size(row, counts) for row in themes})
                largest = (
                    f"{name} ({count:,}, {count / counts.total():.0%})"
                    for name, count in (+sizes).most_common(_SHOWN_THEMES)
                )
                show(f"{counts.total():7,}  {group:{width}}  {'; '.join(largest)}")
            if len(every) > _SHOWN_GROUPS:
                log.info("--summary FILE has all %d.", len(every))

    def write(self, path: Path) -> None:
        placed = max(int((self._leaves != NO_THEME).sum()), 1)
        write_dicts(path, [self._record(row, placed) for row in self._rows])
        log.info("Wrote %s. Change its names and pass it as --edit; equal names merge.", path)

    def _record(self, row: _Row, placed: int) -> dict[str, Any]:
        own, change = row.theme, row.change
        cells: dict[str, Any] = {"number": row.number, "name": own.name, "size": own.size}
        cells |= {"share": own.size / placed, "mixed": own.mixed}
        cells |= {"keywords": ", ".join(own.keywords), "example": self._example(row)}
        cells |= {"parent": row.parent, "part": row.part, "tone": own.tone}
        if self._is_rated:
            cells |= {"rating": own.rating, "impact": own.impact}
        if self._is_compared:
            cells |= {"new": own.new, "share_before": change and change.share_before}
            cells |= {"rating_before": change and change.rating_before} if self._is_rated else {}
            cells |= {"change_probability": change and change.probability}
        for title, table in self._tables.items():
            for group, counts in table.items():
                cells[f"{title} {group}: size"] = _size(row, counts)
                cells[f"{title} {group}: share"] = _size(row, counts) / counts.total()
        return {k: round(v, 4) if isinstance(v, float) else v for k, v in cells.items()}

    def _measured(
        self, ratings: np.ndarray | None, changes: Sequence[ThemeChange] | None
    ) -> Iterator[_Row]:
        cells, start = self._cells, 0
        count = sum(len(leaves_of(theme)) for theme in cells.themes)
        sums = LeafSums.of(count, self._leaves, np.array(cells.tones), ratings)
        themes = measured([*cells.themes, Theme(cells.other or "")], sums, cells.has_tone)
        for number, theme in enumerate(themes[:-1]):
            leaves = list(range(start, start := start + len(leaves_of(theme))))
            change = changes[number] if changes else None
            yield _Row(theme, leaves, change, number)
            for at, part in enumerate(theme.subthemes):
                own = change.subthemes[at] if change else None
                yield _Row(part, [leaves[at]], own, None, theme.name, f"{number}s{at}")
        if cells.other is not None and not any(own.name == cells.other for own in cells.themes):
            yield _Row(themes[-1], [STRAY], None)

    def _example(self, row: _Row) -> str:
        clearest = max(self._cells.clearest.get(leaf, (0, "")) for leaf in row.leaves)
        return " ".join((row.theme.examples or clearest[1:])[0][:_EXAMPLE_CHARS].split())

    def _by(self, groups: Sequence[str | None]) -> dict[str, Counter[int]]:
        table: dict[str, Counter[int]] = {}
        for group, leaf in zip(groups, self._cells.leaves, strict=True):
            if group is not None and leaf != NO_THEME:
                table.setdefault(group, Counter())[leaf] += 1
        return dict(sorted(table.items()))


def _size(row: _Row, counts: Counter[int]) -> int:
    return sum(counts[leaf] for leaf in row.leaves)


def _shown(figure: float | None, form: str) -> str:
    return " " * 6 if figure is None else format(figure, form)


def read_edits(path: Path) -> list[Record]:
    from ..readers.reader import read_records

    return list(read_records(path, Reading(text_column="name"), every_field=True))


def edited(themes: Themes, rows: Sequence[Record]) -> Themes:
    """With the names in a summary's rows. A row that was deleted changes nothing."""
    known: dict[Any, Theme] = dict(enumerate(themes))
    known |= {(n, at): own for n, t in enumerate(themes) for at, own in enumerate(t.subthemes)}
    names: dict[Any, str] = {}
    spellings: dict[str, str] = {}
    for row in rows:
        cells: Mapping[str, Any] = row.fields or {}
        if "number" not in cells:
            raise CapeError(
                f"{row.place} has no column 'number'. Edit a file that --summary wrote."
            )
        number, part, keywords = (
            str("" if cells.get(c) is None else cells[c]).strip()
            for c in ("number", "part", "keywords")
        )
        if not (number := number.removesuffix(".0") or part) and not keywords:  # of --other
            continue
        key: Any = int(number) if number.isdecimal() else None
        key = tuple(map(int, found.groups())) if (found := _PART.fullmatch(number)) else key
        # A summary may have private keywords that the saved themes lack.
        if key not in known or (keywords and {*known[key].keywords} - {*keywords.split(", ")}):
            raise CapeError(
                f"{row.place} is not theme {number!r} of these themes. Give as --model the themes "
                "that this summary was written for, and change only its names."
            )
        if not (name := " ".join(row.text.split())) or key in names:
            raise CapeError(f"{row.place}: give theme {number} one row, with a name in it.")
        names[key] = spellings.setdefault(name.casefold(), name)
    return themes.rename(names) if names else themes
