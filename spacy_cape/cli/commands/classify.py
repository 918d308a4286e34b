"""`classify`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..._util.progress import log, progress
from ..._util.resources import Sharding
from ..._util.settings import changed
from ..._util.workers import Workers, shards
from ...classify.settings import ClassifierSettings
from ...errors import CapeError, warn_ignored
from ...readers.records import Reading
from ...writers import Writing, check_writable
from ..application import command
from ..options import EncoderName, Input
from ..records import SHARD_CHARS
from ..safety import check_outputs
from ..tables import KeepTexts, Save, TableOut, read_table, stream_table, write_table


@command("Apply")
def classify(
    source: Input,
    out: TableOut,
    label_column: Annotated[
        str | None, Option(help="Learn from the rows that have a label here. By default, label.")
    ] = None,
    names: Annotated[
        str | None, Option(help="A code book: a,b,c, or a .json file of descriptions.")
    ] = None,
    model: Annotated[
        str, Option(help="A saved classifier to apply, or the CAPE model to start from.")
    ] = "default",
    save: Save = None,
    keep_texts: KeepTexts = False,
    encoder: EncoderName = None,
    other: Annotated[str | None, Option(help="The label for a text that fits no class.")] = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add a column for each class.")
    ] = False,
    explain: Annotated[
        bool, Option("--explain", help="Add the words for and against, and the nearest example.")
    ] = False,
    report: Annotated[
        Path | None, Option(help="Also write a table of each class's scores and doubtful labels.")
    ] = None,
    *,
    fitting: ClassifierSettings,
    running: Sharding,
    reading: Reading,
    writing: Writing,
) -> None:
    """Give each row a label and a confidence, from labelled rows, a code book, or both."""
    from ...api.classifier import Classifier, saved_classifier
    from ...store.pipelines import check_output
    from ..classified import Columns, Job, say_accuracy, write_report
    from ..labels import Form, given_labels

    if report and names is not None and label_column is None:
        raise CapeError(
            "--report judges labels. Give --label-column beside --names, or leave it out."
        )
    warn_ignored(["--group-by"] if reading["group_by"] else [], "each row gets a label")
    warn_ignored(["--keep-texts"] if keep_texts and not save else [], "there is no --save")
    described = Path(names) if names and names.lower().endswith(".json") else None
    check_outputs(files=[out, report], folders=[save], inputs=[source, described], models=[model])
    if report:
        check_writable(report, {})
    workers, several = Workers.alone(running), fitting["multi_label"]
    listed = Form("list" if out.suffix.lower() in (".jsonl", ".parquet") else "separated")
    if label_column is None and names is None and (saved := saved_classifier(model, encoder)):
        if save or several > saved.multi_label:
            raise CapeError(
                f"{'--save' if save else '--multi-label'} has no effect, since {model} is applied "
                "as it is. Leave it out, or give --label-column or --names to fit again."
            )
        idle = [name for name in changed(ClassifierSettings, fitting) if name != "multi_label"]
        warn_ignored(idle, f"{model} is applied as it is")
        if report:
            write_report(report, saved, ())
        job = Job(saved, other, explain)
        columns = Columns(job, listed if saved.multi_label else Form(), probabilities)
        stream_table(source, out, job, columns.names, reading, writing, workers, columns.predicted)
        columns.summarise()
        return
    if save:
        check_output(save)
    meanings = None if names is None else _meanings(names)
    records = read_table(source, out, reading, writing)
    if not records:
        raise CapeError(f"{source} has no rows. Give a table with a text in each row.")
    texts = [record.text for record in records]
    if meanings is None or label_column is not None:
        given, form = given_labels(records, label_column, source, several)
        classifier = Classifier.fit(
            texts, given, model=model, descriptions=meanings, encoder=encoder, **fitting
        )
        say_accuracy(classifier)
    else:
        given, form = [None] * len(texts), listed if several else Form()
        classifier = Classifier.from_names(meanings, texts, model, encoder=encoder, **fitting)
    if save:
        classifier.save(save, keep_texts)
        log.info("Saved the classifier to %s.", save)
    columns = Columns(Job(classifier, other, explain), form, probabilities)
    unlabelled = [text for text, label in zip(texts, given, strict=True) if label is None]
    results = iter(_results(columns.job, unlabelled, workers))
    rows = (
        (
            record,
            columns.predicted(record, next(results)) if label is None else columns.given(label),
        )
        for record, label in zip(records, given, strict=True)
    )
    write_table(out, rows, columns.names, writing)
    if report:
        write_report(report, classifier, [record.place for record in records])
    columns.summarise()
    if not unlabelled:
        log.info("No row lacks a label. To label other rows, --save this and pass it as --model.")


def _results(
    job: Callable[[list[str]], list[Any]], texts: list[str], workers: Workers
) -> list[Any]:
    from threadpoolctl import threadpool_limits

    results: list[Any] = []
    # The workers fill the cores, so more threads would only wait for them.
    with threadpool_limits(1, "blas"), progress("Classifying", "rows", len(texts)) as advance:
        for shard in workers.map(job, shards(texts, len, SHARD_CHARS)):
            results += shard
            advance(len(shard))
    return results


def _meanings(names: str) -> Any:
    if not names.lower().endswith(".json"):
        return [name.strip() for name in names.split(",")]
    try:
        return json.loads(Path(names).read_bytes())
    except ValueError as error:
        raise CapeError(
            f'{names} is not JSON ({error}). Write {{"name": "description"}}.'
        ) from error
