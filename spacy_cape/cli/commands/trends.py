"""`trends`."""

from pathlib import Path
from textwrap import shorten
from typing import Annotated, Any

from typer import Option

from ..._util.progress import counted, log
from ...errors import CapeError, warn_ignored
from ...readers.records import Reading, Record
from ...themes.settings import ThemeSettings
from ...trends.results import Trend
from ...trends.settings import ColumnSettings
from ...writers import check_writable, write_dicts
from ..application import command
from ..options import (
    By,
    Count,
    DateColumn,
    EncoderName,
    Ignore,
    Input,
    Model,
    RatingColumn,
    Title,
    listed_words,
)
from ..output import show
from ..records import identity
from ..safety import check_outputs
from ..tables import groups_in, ratings_in

_EXAMPLE_CHARS = 110


@command("Explore")
def trends(
    source: Input,
    date_column: DateColumn = None,
    rating_column: RatingColumn = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Also write a table of each trend's rows.")
    ] = None,
    html: Annotated[Path | None, Option(help="Also write a page, with themes too.")] = None,
    title: Title = None,
    by: By = None,
    n: Count = 20,
    model: Model = "default",
    encoder: EncoderName = None,
    ignore: Ignore = None,
    *,
    fitting: ThemeSettings,
    columns: ColumnSettings,
    reading: Reading,
) -> None:
    """Say which subjects, ratings and tones change in dated texts, and when."""
    from ..._util.periods import Timeline
    from ...api.themes import Themes, trends_beside, write_page
    from ...api.trends import dated_trends
    from ...readers.dates import column_days
    from ...readers.reader import read_records
    from ...themes.page import Extras

    check_outputs(files=[output, html], inputs=[source], models=[model])
    if output:
        check_writable(output, {})
    warn_ignored(["--by"] if by and not html else [], "only the page has groups")
    warn_ignored(["--title"] if title and not html else [], "there is no --html")
    warn_ignored(["--group-by"] if reading["group_by"] else [], "each row counts as a text")
    if not (records := list(read_records(source, reading, every_field=True))):
        raise CapeError(f"{source} has no rows. Give a table with a text and a date in each row.")
    texts, groups = [r.text for r in records], groups_in(records, by, source)
    days = column_days(records, date_column, columns, str(source))
    timeline = Timeline.of(days, len(texts), columns["period"])
    timeline.check_span()
    words, ratings = listed_words(ignore), ratings_in(records, rating_column, columns, source)
    if html:
        themes = Themes.fit(texts, None, model, encoder=encoder, ignore=words, **fitting)
        found = trends_beside(themes, texts, timeline, ratings, fitting["seed"])
        extras = Extras(title or source.stem, groups, timeline, ratings, trends=found)
        write_page(themes, texts, html, extras)
        log.info("Wrote %s.", html)
    else:
        found = dated_trends(texts, timeline, ratings, model, encoder, words, fitting)
    if output:
        write_dicts(output, (_row(trend, records[row]) for trend in found for row in trend.records))
        log.info("Wrote %s.", output)
    labels, unit = timeline.periods.labels, timeline.periods.name
    span = f"compared {unit} by {unit} from {labels[0]} to {labels[-1]}"
    result = counted(len(found), "trends") if found else "Nothing has changed"
    show(f"{result} in {len(texts):,} texts, {span}.")
    for trend in found[: max(n, 0)]:
        show("", f"{trend.name}  ({counted(len(trend.records), 'texts')})", f"    {trend.story}")
        for example in trend.examples[:1]:
            show(f"    {shorten(example, _EXAMPLE_CHARS) or example[:_EXAMPLE_CHARS]}")
    if len(found) > n:
        log.info("These are the surest %d. -n shows more, and --output has all.", n)


def _row(trend: Trend, record: Record) -> dict[str, Any]:
    numbers = {name: round(getattr(trend, name), 4) for name in ("before", "after", "probability")}
    about = {"trend": trend.name, "kind": trend.kind, "date": trend.date, **numbers}
    return {
        **about,
        "keywords": ", ".join(trend.keywords),
        **identity(record),
        "source": record.place,
        "text": record.garbled or record.text,
        "measure": trend.measure,
    }
