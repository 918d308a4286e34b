"""`index` and `search`."""

import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..._util.files import one_writer
from ..._util.progress import log
from ..._util.resources import Threads
from ..._util.settings import changed
from ..._util.terminal import one_line
from ...errors import CapeError, warn_ignored
from ...readers.records import Reading, Record
from ...search.results import Hit
from ...search.settings import IndexSettings
from ...text.conventions import Conventions
from ...writers import write_dicts
from ...writers.text import json_line
from ..application import command
from ..options import Count, EncoderName, Input, Model, Output
from ..output import result_file
from ..records import timed
from ..safety import check_outputs

if TYPE_CHECKING:
    from ...search.metadata import AllOf

_WIDEST = 100
_HIT_FIELDS: tuple[str, ...] = ("record", "id", "score", "start", "end", "text", "match")
_HIT_FIELDS += ("page", "headings", "highlights", "metadata")
_TABLES = (".csv", ".xlsx", ".parquet")


@command("Learn")
def index(
    source: Input,
    out: Annotated[Path, Argument(help="The index's folder, to write.")],
    model: Model = "default",
    lang: Annotated[
        str | None, Option(help="The texts' language. By default, the model's.")
    ] = None,
    encoder: EncoderName = None,
    update: Annotated[
        bool, Option("--update", help="Read only the files that changed, and drop those that went.")
    ] = False,
    *,
    indexing: IndexSettings,
    running: Threads,
    reading: Reading,
) -> None:
    """Make records searchable, by their meaning and their words."""
    from ...api.index import Index, built, updated
    from ...api.indexing import Given
    from ...store.index_parts import INDEX_FILE
    from ...store.index_saving import check_index_output

    check_outputs(folders=[out], inputs=[source], models=[model])
    check_index_output(out)
    _ignore_groups(reading)
    if update and (out / INDEX_FILE).exists():
        idle = [
            *changed(IndexSettings, indexing),
            *["model"] * (model != "default"),
            *["lang"] * bool(lang),
        ]
        warn_ignored(idle, "an update keeps the index's own")
        with one_writer(out):  # Or two runs would each add the same new records.
            before = Index.load(out, encoder)
            if (made := updated(before, source, reading)) is before:
                return
            made.save(out)
    else:
        made = built(Given.read(source, reading), model, lang, encoder, {**indexing, **running})
        made.save(out)
    log.info("Saved an index of %d records to %s.", len(made), out)


@command("Explore")
def search(
    index: Annotated[Path, Argument(help="The folder that index wrote.")],
    query: Annotated[str | None, Argument(help="A question, keywords or an identifier.")] = None,
    queries: Annotated[
        Path | None, Option(help="A file of queries, one a line or row; - for standard input.")
    ] = None,
    similar: Annotated[str | None, Option(help="Find the records that are like this id's.")] = None,
    n: Count = 10,
    where: Annotated[
        list[str] | None,
        Option(help="NAME=VALUE, NAME!=VALUE, NAME=LOW..HIGH, NAME>=VALUE. May be repeated."),
    ] = None,
    per_record: Annotated[int, Option(help="How many of one record's passages may be hits.")] = 1,
    min_match: Annotated[
        float | None, Option(help="Leave out the hits whose match, from 0 to 1, is lower.")
    ] = None,
    reranker: Annotated[
        str | None, Option(help="A cross-encoder's name or folder, to reorder the first hits.")
    ] = None,
    json: Annotated[
        bool | None,
        Option("--json/--no-json", help="JSON Lines. By default, unless a terminal shows it."),
    ] = None,
    output: Output = None,
    encoder: Annotated[str | None, Option(help="The folder of its encoder, if that moved.")] = None,
    *,
    values: Conventions,
    reading: Reading,
) -> None:
    """Find the records that answer a query, or each query in a file."""
    from ...api.index import Index, search_each
    from ...text.words import has_words

    check_outputs(files=[output], inputs=[index, queries])
    if similar is not None and (query is not None or queries):
        raise CapeError("--similar takes the place of a query. Give only one of them.")
    warn_ignored(["--reranker"] if reranker and similar else [], "--similar has no query to read")
    asked = _queries(query if similar is None else similar, queries, reading)
    conditions, opened = _conditions(where or []), Index.load(index, encoder)

    def answers() -> Iterator[list[Hit]]:
        if similar is not None:
            hits = _like(partial(opened.similar, n=n, where=conditions, **values), similar)
            yield [hit for hit in hits if hit.match >= (min_match or 0)]
            return
        texts, options = (r.text for r in asked), (conditions, per_record, min_match, reranker)
        for record, hits in zip(
            asked, search_each(opened, texts, n, *options, **values), strict=True
        ):
            if not hits:
                reason = "fits no record" if has_words(record.text) else "has no words"
                log.warning("%s %s, so it finds nothing.", record.place, reason)
            yield hits

    found = zip(range(len(asked)), asked, answers(), strict=True)
    if output and output.suffix.lower() in _TABLES and json is None:
        write_dicts(output, (row for each in found for row in _rows(*each)))
        return
    as_json = bool(output or not sys.stdout.isatty()) if json is None else json
    with result_file(output) as file:
        for number, record, hits in found:
            if as_json:
                file.writelines(map(json_line, _rows(number, record, hits)))
            else:
                page = _readable(hits, record.text if queries else None)
                encoding = "utf8" if output else sys.stdout.encoding
                file.write(page.encode(encoding, "backslashreplace"))


def _like(similar: Callable[[Any], list[Hit]], typed: str) -> list[Hit]:
    """What is typed as 7 may be the id 7 or the id "7"."""
    try:
        return similar(typed)
    except CapeError:
        if not typed.isdecimal():
            raise
        return similar(int(typed))


def _conditions(options: list[str]) -> "AllOf | None":
    """Values of one name are alternatives. Its bounds, and the values that it must not have, all
    hold."""
    from ...search.metadata import AllOf

    values: dict[str, list[Any]] = {}
    bounds: dict[str, dict[str, Any]] = {}
    unwanted: dict[str, list[Any]] = {}
    for option in options:
        if not (found := re.fullmatch(r"([^<>=]+?) *([<>]=?|!?=) *(.*)", option, re.DOTALL)):
            raise CapeError(f"--where {option} has no value. Write --where NAME=VALUE.")
        name, sign, value = found.groups()
        listed = unwanted if sign == "!=" else values
        if name != "path" and (span := re.fullmatch(r"(-?\.?\d.*?)?\.\.(-?\.?\d.*)?", value)):
            listed.setdefault(name, []).append({"gte": span[1], "lte": span[2]})
        elif sign in ("=", "!="):
            wanted = {"prefix": value[:-1]} if value.endswith("*") else value
            listed.setdefault(name, []).append(wanted)
        else:
            bounds.setdefault(name, {})[sign] = value
    if both := values.keys() & bounds.keys():
        raise CapeError(f"--where gives {min(both)} both values and bounds. Give only one kind.")
    refused = {name: {"not": own} for name, own in unwanted.items()}
    return AllOf([values, bounds, refused]) if options else None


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


def _rows(number: int, query: Record, hits: list[Hit]) -> Iterator[dict[str, Any]]:
    asked = {"query": number} if query.id is None else {"query": number, "query_id": query.id}
    for rank, hit in enumerate(hits, 1):
        numbers = {"score": round(hit.score, 4), "match": round(hit.match, 4)}
        fields = {name: numbers.get(name, getattr(hit, name)) for name in _HIT_FIELDS}
        yield {**asked, "rank": rank, **fields, **timed(hit.seconds)}


def _readable(hits: list[Hit], heading: str | None) -> str:
    width = min(shutil.get_terminal_size().columns, _WIDEST)
    blocks = [] if heading is None else [f"Query: {one_line(heading)}"]
    for rank, hit in enumerate(hits, 1):
        name = f"record {hit.record}" if hit.id is None else str(hit.id)
        name += f", page {hit.page}" * (hit.page is not None)
        name += f", at {timed(hit.seconds)['time']}" if hit.seconds is not None else ""
        title = f"{rank}. {one_line(name)}  [{hit.start}:{hit.end}]  match {hit.match:.2f}"
        lines = textwrap.wrap(one_line(hit.snippet), max(width - 4, 20), break_on_hyphens=False)
        path = [one_line(" > ".join(hit.headings))] if hit.headings else []
        blocks.append("\n    ".join([title, *path, *lines]))
    return "".join(f"{block}\n\n" for block in blocks)
