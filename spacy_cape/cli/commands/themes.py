"""`themes`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..._util.progress import log
from ..._util.resources import Sharding
from ..._util.settings import changed
from ..._util.workers import Workers
from ...errors import CapeError, warn_ignored
from ...readers.records import Reading
from ...themes.settings import ThemeSettings
from ...trends.settings import Dating
from ...writers import Writing, check_writable
from ..application import command
from ..options import By, DateColumn, EncoderName, Ignore, Input, listed_words
from ..safety import check_outputs, same_place
from ..tables import KeepTexts, Save, TableOut, groups_in, read_table, stream_table, write_table

if TYPE_CHECKING:
    from ...api.themes import Themes


@command("Explore")
def themes(
    source: Input,
    out: TableOut,
    n_themes: Annotated[
        int | None, Option(help="How many. By default, as many as the texts show.")
    ] = None,
    html: Annotated[
        Path | None, Option(help="Also write a page to read and search them in.")
    ] = None,
    save: Save = None,
    keep_texts: KeepTexts = False,
    model: Annotated[
        str, Option(help="Saved themes to apply, or a CAPE model to find new ones with.")
    ] = "default",
    encoder: EncoderName = None,
    ignore: Ignore = None,
    other: Annotated[str | None, Option(help="The name for a text that is like no theme.")] = None,
    by: By = None,
    date_column: DateColumn = None,
    summary: Annotated[Path | None, Option(help="Also write a table with a row a theme.")] = None,
    edit: Annotated[
        Path | None, Option(help="Take the names in this summary. Equal names merge.")
    ] = None,
    split: Annotated[
        list[str] | None,
        Option(help="Divide this theme: its number or name, and =PARTS if wanted."),
    ] = None,
    *,
    fitting: ThemeSettings,
    dates: Dating,
    running: Sharding,
    reading: Reading,
    writing: Writing,
) -> None:
    """Find what the texts are about, and give each row its theme."""
    from ...api.themes import Themes, having_read, placed, write_page
    from ...api.trends import Timeline
    from ...readers.dates import column_days
    from ...store.pipelines import check_output
    from ...store.theme_fits import holds_themes
    from ..themed import ADDED, ThemeCounts, edited, read_edits

    in_place = save and (edit or split) and holds_themes(model) and same_place(save, Path(model))
    check_outputs(
        files=[out, html, summary],
        folders=[None if in_place else save],
        inputs=[source, edit],
        models=[model],
    )
    if save:
        check_output(save)
    warn_ignored(["--keep-texts"] if keep_texts and not save else [], "there is no --save")
    if summary:
        check_writable(summary, {})
    warn_ignored([] if date_column else changed(Dating, dates), "there is no --date-column")
    edits, saved = read_edits(edit) if edit else [], None
    if holds_themes(model):
        refused = {"--n-themes": n_themes is not None and not split, "--ignore": ignore}
        for option, given in (refused | {"--save": save and not (edit or split)}).items():
            if given:
                raise CapeError(
                    f"{option} can have no effect, since {model} holds themes that are fitted. "
                    "Leave it out, or give a CAPE model to find new ones with."
                )
        warn_ignored(changed(ThemeSettings, fitting), f"{model} holds themes that are fitted")
        saved = edited(Themes.load(model, encoder), edits)
    breakdowns: dict[str, list] = {}
    if saved and not (html or split or by or date_column):
        found, tally = saved, ThemeCounts(saved, other)
        job = partial(placed, saved, apart=other is not None)
        stream_table(source, out, job, ADDED, reading, writing, Workers.alone(running), tally.cells)
    else:
        warn_ignored(
            changed(Sharding, running), "shards are only for applying saved themes, with no page"
        )
        warn_ignored(
            ["group_by"] if reading.get("group_by") else [], "each record gets a theme of its own"
        )
        records = read_table(source, out, reading, writing)
        texts, timeline = [record.text for record in records], None
        breakdowns |= (groups := groups_in(records, by, source))
        if date_column:
            days = column_days(records, date_column, dates, str(source))
            timeline = Timeline.of(days, len(texts), dates["period"])
            labels = [*timeline.periods.labels, None]
            breakdowns[timeline.periods.name] = [labels[n] for n in timeline.periods.of_dates]
        if saved:
            found = having_read(saved, texts)
        else:
            found = Themes.fit(
                texts, n_themes, model, encoder=encoder, ignore=listed_words(ignore), **fitting
            )
            found = edited(found, edits)
        for name, parts in [_part(found, wanted) for wanted in split or ()]:
            found = found.split(name, texts, parts or (n_themes if saved else None))
        tally = ThemeCounts(found, other)
        cells = list(map(tally.cells, records, placed(found, texts, other is not None)))
        columns = zip(*cells, strict=True) if cells else ((), ())
        write_table(out, records, dict(zip(ADDED, columns, strict=True)), writing)
        if html:
            write_page(found, texts, html, groups, timeline, other=other)
            log.info("Wrote %s.", html)
    if save:
        found.save(save, keep_texts)
        log.info("Saved the themes to %s.", save)
    elif edit or split:
        log.info("To keep these edits, add --save FOLDER.")
    if summary:
        tally.write(summary, breakdowns)
    tally.print(breakdowns)


def _part(themes: "Themes", wanted: str) -> tuple[str, int | None]:
    """A name stays the same while other themes are split, and a number does not."""
    name, _, parts = wanted.rpartition("=")
    if not (name and parts.isdecimal()):
        name, parts = wanted, ""
    if name.isdecimal() and int(name) < len(themes):
        name = themes[int(name)].name
    return name, int(parts) if parts else None
