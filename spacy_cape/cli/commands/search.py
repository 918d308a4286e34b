"""`index` and `search`."""

import shutil
import sys
import textwrap
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..._util.progress import log
from ..._util.resources import Threads
from ..._util.settings import changed
from ..._util.terminal import one_line
from ...errors import CapeError, warn_ignored
from ...readers.records import Reading, Record
from ...search.results import Hit
from ...search.settings import IndexSettings
from ...writers.text import json_line
from ..application import command
from ..options import Count, EncoderName, Input, Model, Output
from ..output import result_file
from ..safety import check_outputs

_WIDEST = 100


@command("Learn")
def index(
    source: Input,
    out: Annotated[Path, Argument(help="The index's folder, to write.")],
    model: Model = "default",
    lang: Annotated[
        str | None, Option(help="The texts' language. By default, the model's.")
    ] = None,
    encoder: EncoderName = None,
    *,
    indexing: IndexSettings,
    running: Threads,
    reading: Reading,
) -> None:
    """Make records searchable, by their meaning and their words."""
    from ...api.index import Index
    from ...readers.reader import read_records
    from ...search.passages import checked_ids
    from ...store.indexes import check_index_output

    check_outputs(folders=[out], inputs=[source], models=[model])
    check_index_output(out)
    _ignore_groups(reading)
    texts, places, cells = [], [], []
    for record in read_records(source, reading):
        texts.append(record.text)
        places.append(record.place)
        cells.append(_plain_id(record.id))
    ids = None
    several_files = source.is_dir() or any(p.startswith(f"{source}/") for p in places[:1])
    if reading["id_column"] or (None not in cells and len(set(cells)) == len(cells) > 0):
        ids = checked_ids(cells, len(texts), places)
    elif several_files or places == [str(source)]:  # A number would not say which file it is.
        ids = checked_ids(places, len(texts))
    Index.build(texts, ids, model, lang=lang, encoder=encoder, **indexing, **running).save(out)
    log.info("Saved an index of %d records to %s.", len(texts), out)


@command("Explore")
def search(
    index: Annotated[Path, Argument(help="The folder that index wrote.")],
    query: Annotated[str | None, Argument(help="A question, keywords or an identifier.")] = None,
    queries: Annotated[
        Path | None, Option(help="A file of queries, one a line or row; - for standard input.")
    ] = None,
    n: Count = 10,
    json: Annotated[
        bool | None,
        Option("--json/--no-json", help="JSON Lines. By default, unless a terminal shows it."),
    ] = None,
    output: Output = None,
    encoder: Annotated[str | None, Option(help="The folder of its encoder, if that moved.")] = None,
    *,
    reading: Reading,
) -> None:
    """Find the records that answer a query, or each query in a file."""
    from ...api.index import Index

    check_outputs(files=[output], inputs=[index, queries])
    asked = _queries(query, queries, reading)
    opened = Index.load(index, encoder)
    as_json = bool(output or not sys.stdout.isatty()) if json is None else json
    with result_file(output) as file:
        for number, record in enumerate(asked):
            if not (hits := opened.search(record.text, n)):
                log.warning("%s has no words, so it finds nothing.", record.place)
            if as_json:
                file.writelines(_json_lines(number, record, hits))
            else:
                page = _readable(hits, record.text if queries else None)
                encoding = "utf8" if output else sys.stdout.encoding
                file.write(page.encode(encoding, "backslashreplace"))


def _queries(query: str | None, file: Path | None, reading: Reading) -> list[Record]:
    if file is not None and query is None:
        from ...readers.reader import read_records

        _ignore_groups(reading)
        return list(read_records(file, reading))
    if query is None or file is not None:
        raise CapeError("Give either a query, or --queries with a file of them.")
    warn_ignored(changed(Reading, reading), "it is for reading --queries")
    return [Record(query, "The query")]


def _ignore_groups(reading: Reading) -> None:
    warn_ignored(["--group-by"] if reading["group_by"] else [], "each record stands alone")


def _plain_id(cell: Any) -> Any:
    """A spreadsheet's dates and decimals become text."""
    return cell if cell is None or type(cell) is int else str(cell)


def _json_lines(number: int, query: Record, hits: list[Hit]) -> list[bytes]:
    asked = {"query": number} if query.id is None else {"query": number, "query_id": query.id}
    return [
        json_line({**asked, "rank": rank, **hit._replace(score=round(hit.score, 4))._asdict()})
        for rank, hit in enumerate(hits, 1)
    ]


def _readable(hits: list[Hit], heading: str | None) -> str:
    width = min(shutil.get_terminal_size().columns, _WIDEST)
    blocks = [] if heading is None else [f"Query: {one_line(heading)}"]
    for rank, hit in enumerate(hits, 1):
        name = f"record {hit.record}" if hit.id is None else one_line(str(hit.id))
        lines = textwrap.wrap(one_line(hit.text), max(width - 4, 20), break_on_hyphens=False)
        title = f"{rank}. {name}  [{hit.start}:{hit.end}]  score {hit.score:.2f}"
        blocks.append("\n    ".join([title, *lines]))
    return "".join(f"{block}\n\n" for block in blocks)
