"""Labels as tables hold them: one to a cell, several to a cell, or a column for each."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._util.progress import counted, log
from ..classify.labels import is_missing
from ..errors import CapeError, warn
from ..readers.records import Record
from ..readers.tables.columns import column_names, column_values, plain_name, repeats_of
from .label_cells import NO_LABEL, SEPARATORS, bracketed_list, separator_of, split_cells

_LABEL_NAMES = ("label", "labels", "category", "class", "topic", "intent", "tag")
_LIST_NAMES = (*_LABEL_NAMES, "categories", "classes", "topics", "intents", "tags", "codes")
_BLANKS = {"NA", "N/A", "#N/A", "NULL", "null", "NaN", "nan", "<NA>"}  # from R, SQL, Excel, pandas
_TICKS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}
_OWN_COLUMNS = ("predicted", "confidence", "in_scope")


class Form(NamedTuple):
    """How a row's labels are written, so that predictions can be written the same way."""

    kind: str = "one"  # one, list, json, separated or columns
    separator: str = "; "

    def columns(self, labels: Sequence[Any]) -> list[str]:
        return (
            [f"predicted_{label}" for label in labels] if self.kind == "columns" else ["predicted"]
        )

    def cells(self, given: Any, labels: Sequence[Any]) -> list[Any]:
        if self.kind == "columns":
            return [int(label in given) for label in labels]
        if self.kind == "separated":
            return [self.separator.join(map(str, given)) or NO_LABEL[0]]
        return [json.dumps(given, ensure_ascii=False) if self.kind == "json" else given]


def given_labels(
    records: Sequence[Record], column: str | None, source: Path, several: bool
) -> tuple[list[Any], Form]:
    """Each row's label or list of labels, or None."""
    names = column_names(records)
    if several and (ticked := _tick_columns(records, names, column, source)):
        labels, form, where = _from_ticks(records, ticked, source), Form("columns"), ticked
    else:
        where = [_label_column(names, source, several) if column is None else column]
        title = next((n for n in names if plain_name(n) == plain_name(where[0])), where[0])
        where += repeats_of(title, names)
        cells, *more = (_cells(records, own, source) for own in where)
        if more:
            cells = _from_repeats([cells, *more])
        labels, form = _lists(cells) if several else (_singles(records, cells, where[0]), Form())
        form = Form("separated") if more and several else form
    count, shown = len(labels) - labels.count(None), ", ".join(map(repr, where))
    log.info("%s: %d of %d rows are labelled, in %s.", source, count, len(labels), shown)
    return labels, form


def _cells(records: Sequence[Record], column: str, source: Path) -> list[Any]:
    cells = column_values(records, column, "--label-column", str(source))
    if cells == [record.text for record in records]:
        raise CapeError(f"{source}: {column!r} is read as the text too. Give --text-column.")
    marks = Counter(cell.strip() for cell in cells if isinstance(cell, str))
    for mark in sorted(marks.keys() & _BLANKS):
        warn(
            f"{source}: {mark} in {column!r} is read as a blank, in "
            f"{counted(marks[mark], 'rows')}. If it is a class, spell it out."
        )
    return [_plain(cell) for cell in cells]


def _plain(cell: Any) -> Any:
    """Dates and the like become text, which can be saved."""
    if isinstance(cell, list | dict):
        return cell
    if is_missing(cell) or (isinstance(cell, str) and cell.strip() in _BLANKS):
        return None
    return cell if isinstance(cell, int | float) else str(cell)


def _singles(records: Sequence[Record], cells: list[Any], column: str) -> list[Any]:
    cells = list(cells)
    for row, (record, cell) in enumerate(zip(records, cells, strict=True)):
        listed = (
            bracketed_list(cell) if isinstance(cell, str) and re.search("[\"',]", cell) else cell
        )
        if isinstance(listed, dict) or (isinstance(listed, list) and len(listed) != 1):
            raise CapeError(
                f"{record.place}: {column!r} holds {cell!r:.40}. Give a row one label, or pass "
                "--multi-label."
            )
        cells[row] = listed[0] if isinstance(listed, list) else cell
    texts = {cell for cell in cells if isinstance(cell, str)}
    for text in sorted(texts):
        parts = (part.strip() for mark in SEPARATORS if mark in text for part in text.split(mark))
        if ";" in text or texts.intersection(parts):
            warn(
                f"The label {text!r:.60} looks like a list, and is learnt as one class. If a text "
                "may have several labels, pass --multi-label."
            )
            break
    return cells


def _lists(cells: list[Any]) -> tuple[list[Any], Form]:
    lists = {cell: bracketed_list(cell) for cell in cells if isinstance(cell, str)}
    plain = [text for text, own in lists.items() if own is None]
    mark = separator_of(plain)
    spaced = mark != "\n" and not any(mark in t and f"{mark} " not in t for t in plain)
    kind = "separated" if plain else "json" if lists else "list"
    lists |= split_cells(plain, mark)

    def listed(cell: Any) -> list[Any] | None:
        if isinstance(cell, str):
            return lists[cell]
        return cell if cell is None or isinstance(cell, list) else [cell]

    return list(map(listed, cells)), Form(kind, mark + " " * spaced)


def _from_repeats(columns: list[list[Any]]) -> list[Any]:
    """Jira gives each label a column, and all of them one title."""
    return [[c for c in row if c is not None] or None for row in zip(*columns, strict=True)]


def _tick(cell: Any) -> bool | None:
    return _TICKS.get(str(cell).strip().lower())


def _tick_columns(
    records: Sequence[Record], names: list[str], column: str | None, source: Path
) -> list[str]:
    """The columns of ones and zeros that are named, or all of them if no column holds labels."""
    if column is not None:
        return (
            [n.strip() for n in column.split(",")] if "," in column and column not in names else []
        )
    if any(plain_name(name) in _LIST_NAMES for name in names):
        return []
    found = []
    for name in (name for name in names if not name.startswith(_OWN_COLUMNS)):
        cells = column_values(records, name, "--label-column", str(source))
        ticks = {_tick(cell) for cell in cells if _plain(cell) is not None}
        if True in ticks and None not in ticks:
            found.append(name)
    return found


def _from_ticks(records: Sequence[Record], columns: list[str], source: Path) -> list[Any]:
    """A row whose cells are all blank is unlabelled. In any other, a blank is a zero."""
    labels: list[Any] = []
    rows = zip(*(_cells(records, column, source) for column in columns), strict=True)
    for record, row in zip(records, rows, strict=True):
        given = {name: cell for name, cell in zip(columns, row, strict=True) if cell is not None}
        for name, cell in given.items():
            if _tick(cell) is None:
                raise CapeError(f"{record.place}: {name!r} holds {cell!r:.40}. Write 1 or 0.")
        labels.append([name for name, cell in given.items() if _tick(cell)] if given else None)
    return labels


def _label_column(columns: list[str], source: Path, several: bool) -> str:
    usual = _LIST_NAMES if several else _LABEL_NAMES
    found = [column for column in columns if plain_name(column) == "label"]
    found = found or [column for column in columns if plain_name(column) in usual]
    if len(found) != 1:
        seen = f"The columns are {', '.join(map(repr, columns))}" if columns else "It has none"
        raise CapeError(
            f"{source}: it is not plain which column holds the labels. {seen}. Name one with "
            "--label-column, or give --names a,b,c, or a saved classifier as --model."
        )
    return found[0]
