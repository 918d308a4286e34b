"""`themes`."""

import warnings
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..._util.progress import log
from ..._util.resources import Sharding
from ..._util.settings import changed
from ..._util.workers import Workers
from ...errors import CapeError, LanguageWarning, warn_ignored
from ...readers.records import Reading
from ...themes.settings import ThemeSettings
from ...trends.settings import ColumnSettings, Dating
from ...writers import Writing, check_writable
from ..application import command
from ..options import By, DateColumn, EncoderName, Ignore, Input, RatingColumn, Title, listed_words
from ..safety import check_outputs, same_place
from ..tables import (
    KeepTexts,
    Save,
    TableOut,
    groups_in,
    ratings_in,
    read_table,
    stream_table,
    write_table,
)

if TYPE_CHECKING:
    import numpy as np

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
    title: Title = None,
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
    rating_column: RatingColumn = None,
    baseline: Annotated[
        Path | None, Option(help="Earlier rows to compare with. Groups that are new get themes.")
    ] = None,
    summary: Annotated[Path | None, Option(help="Also write a table with a row a theme.")] = None,
    edit: Annotated[
        Path | None, Option(help="Take the names in this summary. Equal names merge.")
    ] = None,
    split: Annotated[
        list[str] | None,
        Option(help="Give this theme new sub-themes: its number or name, and any =PARTS."),
    ] = None,
    *,
    fitting: ThemeSettings,
    columns: ColumnSettings,
    running: Sharding,
    reading: Reading,
    writing: Writing,
) -> None:
    """Find what the texts are about, and give each row its theme."""
    import numpy as np

    from ..._util.periods import Timeline
    from ...api.themes import Themes, having_read, write_page
    from ...readers.dates import column_days
    from ...store.pipelines import check_output
    from ...store.theme_fits import holds_themes
    from ...themes.page import Extras
    from ..summaries import Summary, edited, read_edits
    from ..themed import ADDED, ThemeCells, placements

    def fitted(texts: list[str], ratings: np.ndarray | None) -> Themes:
        with warnings.catch_warnings():
            if baseline:  # These would be said of the input.
                warnings.simplefilter("ignore", LanguageWarning)
            words = listed_words(ignore)
            return Themes.fit(
                texts, n_themes, model, ratings=ratings, encoder=encoder, ignore=words, **fitting
            )

    alters, is_saved = bool(edit or split or baseline), holds_themes(model)
    in_place = save and alters and is_saved and same_place(save, Path(model))
    check_outputs(
        files=[out, html, summary],
        folders=[None if in_place else save],
        inputs=[source, edit, baseline],
        models=[model],
    )
    if save:
        check_output(save)
    if summary:
        check_writable(summary, {})
    warn_ignored(["--keep-texts"] if keep_texts and not save else [], "there is no --save")
    warn_ignored(["--title"] if title and not html else [], "there is no --html")
    warn_ignored([] if date_column else changed(Dating, columns), "there is no --date-column")
    has_mark = columns["decimal_comma"] is not None and not rating_column
    warn_ignored(["--decimal-comma"] * has_mark, "there is no --rating-column")
    edits, saved = read_edits(edit) if edit else [], None
    if is_saved:
        refused = {"--n-themes": n_themes is not None and not split, "--ignore": ignore}
        _refuse_for_saved(refused | {"--save": save and not alters}, model)
        warn_ignored(changed(ThemeSettings, fitting), f"{model} holds themes that are fitted")
        saved = edited(Themes.load(model, encoder), edits)
    breakdowns: dict[str, list] = {}
    ratings = changes = rating_before = None
    if saved and not (html or split or by or date_column or rating_column or baseline):
        found, cells = saved, ThemeCells(saved, other)
        job = partial(placements, saved, other is not None)
        stream_table(source, out, job, ADDED, reading, writing, Workers.alone(running), cells.of)
    else:
        warn_ignored(
            changed(Sharding, running), "shards are only for applying saved themes, with no page"
        )
        warn_ignored(
            ["group_by"] if reading.get("group_by") else [], "each record gets a theme of its own"
        )
        records = read_table(source, out, reading, writing)
        texts, timeline = [record.text for record in records], None
        ratings = ratings_in(records, rating_column, columns, source)
        breakdowns |= (groups := groups_in(records, by, source))
        if date_column:
            days = column_days(records, date_column, columns, str(source))
            timeline = Timeline.of(days, len(texts), columns["period"])
            labels = [*timeline.periods.labels, None]
            breakdowns[timeline.periods.name] = [labels[n] for n in timeline.periods.of_dates]
        before, before_ratings = texts, ratings
        if baseline:
            before, before_ratings = _baseline(baseline, reading, rating_column, columns)
        found = saved or edited(fitted(before, before_ratings), edits)
        for name, parts in [_part(found, wanted) for wanted in split or ()]:
            count = parts or (n_themes if saved else None)
            found = found.split(name, before, count, keep_parent=True, ratings=before_ratings)
        found = having_read(found, texts)
        if baseline:
            found = found.extend(texts, ratings)
            changes = found.compare(texts, before, ratings, before_ratings)
            rating_before = None if before_ratings is None else float(np.nanmean(before_ratings))
        cells = ThemeCells(found, other)
        added = map(cells.of, records, placements(found, other is not None, texts))
        write_table(out, zip(records, added, strict=True), ADDED, writing)
        if html:
            extras = Extras(title or source.stem, groups, timeline, ratings, changes)
            write_page(
                found, texts, html, extras._replace(other=other, rating_before=rating_before)
            )
            log.info("Wrote %s.", html)
    if save:
        found.save(save, keep_texts)
        log.info("Saved the themes to %s.", save)
    elif edit or split or any(theme.new for theme in found) and baseline:
        log.info("To keep these themes as they are now, add --save FOLDER.")
    report = Summary(cells, ratings, changes, breakdowns)
    if summary:
        report.write(summary)
    report.print(rating_before)


def _refuse_for_saved(options: dict[str, object], model: str) -> None:
    for option, given in options.items():
        if given:
            raise CapeError(
                f"{option} can have no effect, since {model} holds themes that are fitted. "
                "Leave it out, or give a CAPE model to find new ones with."
            )


def _baseline(
    path: Path, reading: Reading, rating_column: str | None, columns: ColumnSettings
) -> tuple[list[str], "np.ndarray | None"]:
    from ...readers.reader import read_records

    records = list(read_records(path, reading, every_field=True))
    if not records or {"number", "name", "size", "keywords"} <= set(records[0].fields or ()):
        raise CapeError(
            f"{path} has no texts to compare with. Give as --baseline the earlier rows themselves, "
            "and not their summary."
        )
    return [record.text for record in records], ratings_in(records, rating_column, columns, path)


def _part(themes: "Themes", wanted: str) -> tuple[str, int | None]:
    """A name stays the same while other themes are split, and a number does not."""
    name, _, parts = wanted.rpartition("=")
    if not (name and parts.isdecimal()):
        name, parts = wanted, ""
    if name.isdecimal() and int(name) < len(themes):
        name = themes[int(name)].name
    return name, int(parts) if parts else None
