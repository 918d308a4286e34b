"""`classify`."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..._util.progress import log, progress
from ..._util.resources import Sharding
from ..._util.settings import changed
from ..._util.workers import Workers, shards
from ...classify.settings import ClassifierSettings
from ...errors import CapeError, warn_ignored
from ...readers.records import Reading, Record
from ...readers.tables.columns import column_values, plain_name
from ...writers import Writing
from ..application import command
from ..options import EncoderName, Input
from ..records import SHARD_CHARS
from ..safety import check_outputs
from ..tables import Save, TableOut, read_table, stream_table, write_table

if TYPE_CHECKING:
    from ...api.classifier import Classifier, Decision

_ADDED = ("predicted", "confidence")
_LABEL_NAMES = ("label", "labels", "category", "class", "topic", "intent", "tag")
_SHOWN_LABELS = 8


@command("Apply")
def classify(
    source: Input,
    out: TableOut,
    label_column: Annotated[
        str | None, Option(help="Learn from the rows that have a label here. By default, label.")
    ] = None,
    names: Annotated[
        str | None, Option(help="Go by these names: a,b,c, or a .json file of descriptions.")
    ] = None,
    model: Annotated[
        str, Option(help="A saved classifier to apply, or the CAPE model to start from.")
    ] = "default",
    save: Save = None,
    encoder: EncoderName = None,
    *,
    fitting: ClassifierSettings,
    running: Sharding,
    reading: Reading,
    writing: Writing,
) -> None:
    """Give each row a label and a confidence, from some labelled rows or from names alone."""
    from ...api.classifier import Classifier, decisions, saved_classifier, warn_of_blanks
    from ...store.pipelines import check_output

    if label_column is not None and names is not None:
        raise CapeError("--label-column and --names each say what to learn from. Give only one.")
    warn_ignored(["--group-by"] if reading["group_by"] else [], "each row gets a label")
    described = Path(names) if names and names.lower().endswith(".json") else None
    check_outputs(files=[out], folders=[save], inputs=[source, described], models=[model])
    workers = Workers.alone(running)
    if label_column is None and names is None and (saved := saved_classifier(model, encoder)):
        if save:
            raise CapeError(
                f"--save has no effect, since {model} is applied as it is. Leave it out, or give "
                "--label-column or --names to fit again."
            )
        warn_ignored(changed(ClassifierSettings, fitting), f"{model} is applied as it is")
        job, cells = partial(decisions, saved), _Cells()
        stream_table(source, out, job, _ADDED, reading, writing, workers, cells)
        warn_of_blanks(saved, cells.blanks, cells.first_blank)
        return
    if save:
        check_output(save)
    meanings = None if names is None else _meanings(names)
    records = read_table(source, out, reading, writing)
    if not records:
        raise CapeError(f"{source} has no rows. Give a table with a text in each row.")
    texts = [record.text for record in records]
    if meanings is None:
        given = _given_labels(records, label_column, source)
        classifier = Classifier.fit(texts, given, model=model, encoder=encoder, **fitting)
        _report_accuracy(classifier.accuracy)
    else:
        given = [None] * len(texts)
        classifier = Classifier.from_names(meanings, texts, model, encoder=encoder, **fitting)
    if save:
        classifier.save(save)
        log.info("Saved the classifier to %s.", save)
    rows = _filled_in(classifier, records, given, workers)
    write_table(out, records, {n: [row[i] for row in rows] for i, n in enumerate(_ADDED)}, writing)


class _Cells:
    """Gives a decision's cells, and counts the texts that had no words."""

    blanks, first_blank = 0, ""

    def __call__(self, record: Record, decision: "Decision") -> tuple[Any, float]:
        if decision.blank:
            self.blanks, self.first_blank = self.blanks + 1, self.first_blank or record.place
        return decision.label, round(decision.confidence, 4)


def _filled_in(
    classifier: "Classifier", records: list[Record], given: list[Any], workers: Workers
) -> list[tuple[Any, float]]:
    """A row that has a label keeps it, in the classifier's spelling and beyond doubt."""
    from ...api.classifier import decisions, warn_of_blanks
    from ...classify.labels import label_key

    unlabelled = [record for record, label in zip(records, given, strict=True) if label is None]
    work, decided = shards((record.text for record in unlabelled), len, SHARD_CHARS), []
    with progress("Classifying", "rows", len(unlabelled)) as advance:
        for shard in workers.map(partial(decisions, classifier), work):
            decided += shard
            advance(len(shard))
    found = list(map(cells := _Cells(), unlabelled, decided))
    warn_of_blanks(classifier, cells.blanks, cells.first_blank)
    if found:
        counts = Counter(label for label, _ in found)
        shown = [f"{label} {count:,}" for label, count in counts.most_common(_SHOWN_LABELS)]
        more = ", ..." if len(counts) > len(shown) else "."
        log.info("Predicted for %d rows: %s%s", len(found), ", ".join(shown), more)
    else:
        log.info("No row lacks a label. To label other rows, --save this and pass it as --model.")
    spelt, rest = {label_key(label): label for label in classifier.labels}, iter(found)
    return [next(rest) if label is None else (spelt[label_key(label)], 1.0) for label in given]


def _meanings(names: str) -> Any:
    if not names.lower().endswith(".json"):
        return [name.strip() for name in names.split(",")]
    try:
        return json.loads(Path(names).read_bytes())
    except ValueError as error:
        raise CapeError(
            f'{names} is not JSON ({error}). Write {{"name": "description"}}.'
        ) from error


def _given_labels(records: Sequence[Record], column: str | None, source: Path) -> list[Any]:
    """Each row's label, or None. Dates and the like become text, which can be saved."""
    from ...classify.labels import is_missing

    column = _label_column(records, source) if column is None else column
    labels: list[Any] = []
    for record, cell in zip(
        records, column_values(records, column, "--label-column", str(source)), strict=True
    ):
        if isinstance(cell, list | dict):
            raise CapeError(f"{record.place}: {column!r} holds {cell!r:.40}. Give a row one label.")
        plain = cell if isinstance(cell, str | int | float) else str(cell)
        labels.append(None if is_missing(cell) else plain)
    if labels == [record.text for record in records]:
        raise CapeError(f"{source}: {column!r} is read as the text too. Give --text-column.")
    count = len(labels) - labels.count(None)
    log.info("%s: %d of %d rows have a label in column %r.", source, count, len(labels), column)
    return labels


def _label_column(records: Sequence[Record], source: Path) -> str:
    columns = dict.fromkeys(column for record in records for column in record.fields or ())
    found = [column for column in columns if plain_name(column) == "label"]
    found = found or [column for column in columns if plain_name(column) in _LABEL_NAMES]
    if len(found) != 1:
        seen = f"The columns are {', '.join(map(repr, columns))}" if columns else "It has none"
        raise CapeError(
            f"{source}: it is not plain which column holds the labels. {seen}. Name one with "
            "--label-column, or give --names a,b,c, or a saved classifier as --model."
        )
    return found[0]


def _report_accuracy(accuracy: float | None) -> None:
    if accuracy is None:
        log.info("There are too few labels to cross-validate. Label ten rows or more for that.")
    else:
        log.info("Cross-validated accuracy on the labelled rows: %.1f%%.", 100 * accuracy)
