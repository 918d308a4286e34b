"""What `themes` writes for each row, and its summary, which comes back as edits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._util.progress import counted, log
from ..api.themes import Themes
from ..errors import CapeError, warn
from ..readers.records import Reading, Record
from ..themes.model import NO_THEME, STRAY, Placed
from ..themes.results import Theme
from ..writers import write_dicts
from .output import show

ADDED = ("theme", "confidence")
_SHOWN_GROUPS, _SHOWN_THEMES, _EXAMPLE_CHARS = 40, 3, 500
Breakdowns = Mapping[str, Sequence[str | None]]  # by a column's name, each row's group or period


@dataclass
class ThemeCounts:
    """Gives each row's added cells, and keeps each one's theme for the summary."""

    themes: Themes
    other: str | None
    found: list[int] = field(default_factory=list)
    first_blank: str | None = None
    clearest: dict[int, tuple[float, str]] = field(default_factory=dict)  # for want of examples

    def __post_init__(self) -> None:
        self._listed = dict(enumerate(self.themes))
        names = [own.name for own in self.themes]
        self._stray = names.index(self.other) if self.other in names else STRAY
        if self.other is not None and self._stray == STRAY:
            self._listed[STRAY] = Theme(self.other)

    def cells(self, record: Record, placed: Placed) -> tuple[str | None, float | None]:
        self.found.append(self._stray if placed.theme == STRAY else placed.theme)
        if placed.theme == NO_THEME:
            self.first_blank = self.first_blank or record.place
            return None, None
        if placed.confidence > self.clearest.get(placed.theme, (0,))[0]:
            self.clearest[placed.theme] = placed.confidence, record.text
        confidence = None if placed.theme == STRAY else round(placed.confidence, 3)
        return self._listed[self.found[-1]].name, confidence

    def print(self, breakdowns: Breakdowns) -> None:
        sizes = Counter(self.found)
        if sizes[NO_THEME]:
            rows = counted(sizes[NO_THEME], "rows")
            warn(
                f"No theme is given to {rows} with no readable words, first at {self.first_blank}."
            )
        for number, own in self._listed.items():
            more = ", ".join(word for word in own.keywords if word not in own.name.split(", "))
            show(f"{sizes[number]:7,}  {own.name}" + (f"  ({more})" if more else ""))
        for title, groups in breakdowns.items():
            show("", f"The largest themes by {title}:")
            every = self._by(groups)
            width = min(max(map(len, every), default=0), 30)
            for group, counts in list(every.items())[:_SHOWN_GROUPS]:
                largest = (
                    f"{self._listed[number].name} ({count:,}, {count / counts.total():.0%})"
                    for number, count in counts.most_common(_SHOWN_THEMES)
                )
                show(f"{counts.total():7,}  {group:{width}}  {'; '.join(largest)}")
            if len(every) > _SHOWN_GROUPS:
                log.info("--summary FILE has all %d.", len(every))

    def write(self, path: Path, breakdowns: Breakdowns) -> None:
        sizes = Counter(number for number in self.found if number != NO_THEME)
        tables = {title: self._by(groups) for title, groups in breakdowns.items()}
        rows = []
        for number, own in self._listed.items():
            row: dict[str, Any] = {"number": None if number == STRAY else number, "name": own.name}
            row |= {"size": sizes[number], "share": round(sizes[number] / max(sizes.total(), 1), 4)}
            row |= {
                "mixed": own.mixed,
                "keywords": ", ".join(own.keywords),
                "example": self._example(number),
            }
            for title, table in tables.items():
                for group, counts in table.items():
                    row[f"{title} {group}: size"] = counts[number]
                    row[f"{title} {group}: share"] = round(counts[number] / counts.total(), 4)
            rows.append(row)
        write_dicts(path, rows)
        log.info("Wrote %s. Change its names and pass it as --edit; equal names merge.", path)

    def _example(self, number: int) -> str:
        examples = self._listed[number].examples or self.clearest.get(number, (0, ""))[1:]
        return " ".join(examples[0][:_EXAMPLE_CHARS].split())

    def _by(self, groups: Sequence[str | None]) -> dict[str, Counter[int]]:
        table: dict[str, Counter[int]] = {}
        for group, number in zip(groups, self.found, strict=True):
            if group is not None and number != NO_THEME:
                table.setdefault(group, Counter())[number] += 1
        return dict(sorted(table.items()))


def read_edits(path: Path) -> list[Record]:
    from ..readers.reader import read_records

    return list(read_records(path, Reading(text_column="name"), every_field=True))


def edited(themes: Themes, rows: Sequence[Record]) -> Themes:
    """With the names in a summary's rows. A row that was deleted changes nothing."""
    names: dict[int | str, str] = {}
    spellings: dict[str, str] = {}
    for row in rows:
        cells: Mapping[str, Any] = row.fields or {}
        if "number" not in cells:
            raise CapeError(
                f"{row.place} has no column 'number'. Edit a file that --summary wrote."
            )
        number, keywords = (
            str("" if cells.get(c) is None else cells[c]).strip() for c in ("number", "keywords")
        )
        if not number and not keywords:  # the row of --other
            continue
        number = number.removesuffix(".0")
        known = number.isdecimal() and int(number) < len(themes)
        # A summary may have private keywords that the saved themes lack.
        own = set(themes[int(number)].keywords) if known else set()
        if not known or (keywords and not own.issubset(keywords.split(", "))):
            raise CapeError(
                f"{row.place} is not theme {number!r} of these themes. Give as --model the themes "
                "that this summary was written for, and change only its names."
            )
        if not (name := " ".join(row.text.split())) or int(number) in names:
            raise CapeError(f"{row.place}: give theme {number} one row, with a name in it.")
        names[int(number)] = spellings.setdefault(name.casefold(), name)
    return themes.rename(names)
