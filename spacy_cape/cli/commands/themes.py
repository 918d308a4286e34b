"""`themes`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Option

from ..._util.progress import log
from ..._util.resources import Sharding
from ..._util.settings import changed
from ..._util.workers import Workers
from ...corpus.records import Reading
from ...corpus.writers import Writing
from ...errors import CapeError, warn_ignored
from ...themes.results import Theme
from ...themes.settings import ThemeSettings
from ..application import command
from ..options import Input
from ..output import show
from ..safety import check_outputs
from ..tables import Save, TableOut, read_table, stream_table, write_table

_ADDED = ("theme", "confidence")


@command("Explore")
def themes(
    source: Input,
    out: TableOut,
    n_themes: Annotated[
        int | None, Option(help="How many. By default, as many as the texts show.")
    ] = None,
    html: Annotated[Path | None, Option(help="Also write a page with a map of the texts.")] = None,
    save: Save = None,
    model: Annotated[
        str, Option(help="Saved themes to apply, or a CAPE model to find new ones with.")
    ] = "default",
    *,
    fitting: ThemeSettings,
    running: Sharding,
    reading: Reading,
    writing: Writing,
) -> None:
    """Find what the texts are about, and give each row its theme."""
    from ...api.themes import Themes, fit_of
    from ...store.pipelines import check_output
    from ...store.theme_fits import holds_themes

    check_outputs(files=[out, html], folders=[save], inputs=[source], models=[model])
    if save:
        check_output(save)
    saved = Themes.load(model) if holds_themes(model) else None
    if saved:
        given = [
            name for name, value in (("n_themes", n_themes), ("save", save)) if value is not None
        ]
        _refuse(given + changed(ThemeSettings, fitting), f"{model} holds themes that are fitted")
    if saved and not html:
        job, workers = fit_of(saved).named, Workers.alone(running)
        stream_table(source, out, job, _ADDED, reading, writing, workers)
        _print(saved)
        return
    _refuse(changed(Sharding, running), "only saved themes without --html are applied in shards")
    if reading.get("group_by"):
        warn_ignored(["group_by"], "each record gets a theme of its own")
    records = read_table(source, out, reading, writing)
    texts = [record.text for record in records]
    found = saved or Themes.fit(texts, n_themes, model, **fitting)
    cells = fit_of(found).named(texts)
    columns = zip(*cells, strict=True) if cells else ((), ())
    write_table(out, records, dict(zip(_ADDED, columns, strict=True)), writing)
    if save:
        found.save(save)
        log.info("Saved the themes to %s.", save)
    if html:
        found.write_html(texts, html)
        log.info("Wrote %s.", html)
    _print(found)


def _refuse(settings: list[str], reason: str) -> None:
    if settings:
        option = "no-adapt" if settings[0] == "adapt" else settings[0].replace("_", "-")
        raise CapeError(f"--{option} can have no effect, since {reason}. Leave it out.")


def _print(themes: Iterable[Theme]) -> None:
    for theme in themes:
        more = ", ".join(word for word in theme.keywords if word not in theme.name.split(", "))
        show(f"{theme.size:7,}  {theme.name}" + (f"  ({more})" if more else ""))
