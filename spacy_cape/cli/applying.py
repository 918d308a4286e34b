"""Commands that run a model over every record of the input, shard by shard."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .._util.files import atomic_file
from .._util.progress import log, progress
from .._util.workers import Workers, shards
from ..corpus.records import Reading, Record
from ..errors import CapeError
from .options import Input, Model, Output, Scheduler, Threads
from .output import check_apart, json_line, result_file

_SHARD_CHARS = 1_000_000
_SHARD_NUMBERS = 4_000_000  # in a shard's vectors


def embed(
    source: Input,
    out: Annotated[Path, Argument(help="The .npy file to write.")],
    model: Model = "default",
    dim: Annotated[int | None, Option(help="Keep only the first dimensions.")] = None,
    normalize: Annotated[bool, Option("--normalize", help="Give rows unit length.")] = False,
    threads: Threads = None,
    scheduler: Scheduler = None,
    *,
    reading: Reading,
) -> None:
    """Write one vector for each record, in order. OUT.json and OUT.ids.jsonl say what they are."""
    import numpy as np

    from ..pipeline.embedder import Embedder

    if out.suffix != ".npy":
        raise CapeError(f"{out} must end in .npy, since it will be a NumPy file.")
    check_apart(source, out, Path(f"{out}.json"), Path(f"{out}.ids.jsonl"))
    job = Embedder.of(model, dim, normalize)
    workers = Workers(1 if job.tagger else threads, scheduler)
    rows = 0

    def write_header() -> None:  # NumPy pads it, so that the number of rows can grow in place.
        header = {"descr": "<f4", "fortran_order": False, "shape": (rows, job.width)}
        np.lib.format.write_array_header_1_0(file, header)

    with (
        atomic_file(Path(f"{out}.json")) as about,
        atomic_file(Path(f"{out}.ids.jsonl")) as ids,
        atomic_file(out) as file,
    ):
        write_header()
        smallest = _SHARD_CHARS * job.width // _SHARD_NUMBERS
        for records, vectors in _run("Embedding", job, source, reading, workers, smallest):
            file.write(vectors.astype("<f4", copy=False).data)
            ids.writelines(json_line(r.place if r.id is None else r.id) for r in records)
            rows += len(records)
        file.seek(0)
        write_header()
        facts = {"fingerprint": job.model.fingerprint, "model": model, "normalized": normalize}
        about.write(json_line({**facts, "rows": rows, "width": job.width}))
        for sidecar in (about, ids):
            sidecar.flush()  # A full disk must show before the vectors take their name.
    log.info("Wrote %d vectors of width %d to %s.", rows, job.width, out)


def tag(
    source: Input,
    model: Annotated[str, Option(help="A pipeline from fit-senses.")],
    output: Output = None,
    gpu_id: Annotated[int, Option(help="Encode on this GPU.")] = -1,
    scheduler: Scheduler = None,
    *,
    reading: Reading,
) -> None:
    """Rewrite text with word$k. A plain text file gives text, and other input gives JSON Lines."""
    from ..pipeline.folders import load_senses
    from ..senses.cache import SHARD_CHARS
    from ..senses.tagger import Tagger

    check_apart(source, output)
    job = Tagger(load_senses(model), gpu_id)
    as_json = source.is_dir() or (output is not None and output.suffix == ".jsonl")
    workers = Workers(1, scheduler)  # PyTorch spreads each batch over the cores itself.
    with result_file(output) as file:
        for records, texts in _run("Tagging", job, source, reading, workers, 1, SHARD_CHARS):
            for record, text in zip(records, texts, strict=True):
                if as_json or record.ending is None:
                    file.write(json_line({**_identity(record), "text": text}))
                else:
                    file.write((text + record.ending).encode(errors="replace"))


def segment(
    source: Input,
    model: Model = "default",
    max_chars: Annotated[int | None, Option(help="No segment is ever longer.")] = None,
    min_chars: Annotated[int | None, Option(help="Holds unless the maximum forbids it.")] = None,
    n_segments: Annotated[int | None, Option(help="Exactly this many for each record.")] = None,
    granularity: Annotated[float, Option(help="Above 1 is finer; below 1 is coarser.")] = 1.0,
    output: Output = None,
    html: Annotated[Path | None, Option(help="Also write a page that shows the segments.")] = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    *,
    reading: Reading,
) -> None:
    """Split each record where its topic changes, as JSON Lines. A text file is one record."""
    from ..pipeline.folders import load_table
    from ..segment.limits import Limits
    from ..segment.page import PAGE_START, document_html
    from ..segment.results import Segment
    from ..segment.segmenter import segment_each

    check_apart(source, output, html)
    table = load_table(model)
    limits = Limits.of(max_chars=max_chars, min_chars=min_chars, n_segments=n_segments)
    job = partial(segment_each, table, limits, granularity)
    reading = replace(reading, unit="file") if reading.unit == "auto" else reading
    with ExitStack() as stack:
        file = stack.enter_context(result_file(output))
        if page := html and stack.enter_context(atomic_file(html)):
            page.write(PAGE_START.encode())
        done = _run("Segmenting", job, source, reading, Workers(threads, scheduler))
        pairs = (pair for records, found in done for pair in zip(records, found, strict=True))
        for number, (record, segments) in enumerate(pairs):
            if isinstance(segments, CapeError):
                raise CapeError(f"{record.place}: {segments}")
            for part in segments or [Segment(0, 0, "", 0.0)]:
                fields = part._replace(probability=round(part.probability, 4))._asdict()
                file.write(json_line({"record": number, **_identity(record), **fields}))
            if page:
                title = record.place if record.id is None else str(record.id)
                page.write(document_html(table, title, segments).encode(errors="replace"))


def _identity(record: Record) -> dict[str, Any]:
    return {} if record.id is None else {"id": record.id}


def _run(
    title: str,
    job: Callable[[list[str]], Any],
    source: Path,
    reading: Reading,
    workers: Workers,
    smallest: int = 100,
    limit: int = _SHARD_CHARS,
) -> Iterator[tuple[list[Record], Any]]:
    """Each shard's records and the job's result. A record counts as `smallest` or more chars."""
    from ..corpus.reader import read_records

    waiting: deque[list[Record]] = deque()

    def work() -> Iterator[list[str]]:
        records = read_records(source, reading)
        for shard in shards(records, lambda record: max(len(record.text) + 1, smallest), limit):
            waiting.append(shard)
            yield [record.text for record in shard]

    with progress(title, "records") as advance:
        for result in workers.map(job, work()):
            advance(len(waiting[0]))
            yield waiting.popleft(), result
