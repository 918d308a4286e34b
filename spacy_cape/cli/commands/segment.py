"""`segment`."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from ..._util.outputs import output_file
from ..._util.resources import Sharding
from ..._util.workers import Workers
from ...errors import CapeError
from ...readers.records import Reading
from ...segment.settings import SegmentSettings, Sizes
from ...writers.text import json_line
from ..application import command
from ..options import Input, Model, Output
from ..output import result_file
from ..records import each_shard, identity, timed
from ..safety import check_outputs


@command("Apply")
def segment(
    source: Input,
    model: Model = "default",
    output: Output = None,
    html: Annotated[Path | None, Option(help="Also write a page that shows the segments.")] = None,
    *,
    sizes: Sizes,
    running: Sharding,
    reading: Reading,
) -> None:
    """Split each record where its topic changes, as JSON Lines. A text file is one record."""
    from ...api.cape import Cape, table_of
    from ...segment.limits import Limits
    from ...segment.page import PAGE_START, document_html
    from ...segment.results import Segment
    from ...segment.segmenter import segment_each
    from ...text.languages import conventions_of, stop_words_of

    check_outputs(files=[output, html], inputs=[source], models=[model])
    table = table_of(model)
    lang = Cape(table).lang
    job = partial(segment_each, table, Limits.of(SegmentSettings(**sizes)), conventions_of(lang))
    with ExitStack() as stack:
        file = stack.enter_context(result_file(output))
        if page := html and stack.enter_context(output_file(html)):
            page.write(PAGE_START.encode())
        workers = Workers.alone(running)
        done = each_shard("Segmenting", job, source, reading, workers, whole=True, verbatim=True)
        pairs = (pair for records, found in done for pair in zip(records, found, strict=True))
        for number, (record, segments) in enumerate(pairs):
            if isinstance(segments, CapeError):
                raise CapeError(f"{record.place}: {segments}")
            for part in segments or [Segment(0, 0, "", 0.0)]:
                fields = vars(part) | {"probability": round(part.probability, 4)}
                fields |= timed(record.marks.seconds_at(part.start))
                file.write(json_line({"record": number, **identity(record), **fields}))
            if page:
                title = record.place if record.id is None else str(record.id)
                stop_words = stop_words_of([part.text for part in segments], lang)
                page.write(document_html(title, segments, stop_words).encode(errors="replace"))
