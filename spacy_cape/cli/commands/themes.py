"""`themes`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Option

from ..._util.progress import log
from ..._util.resources import Sharding
from ..._util.settings import changed
from ..._util.workers import Workers
from ...errors import CapeError, warn_ignored
from ...readers.records import Reading
from ...themes.results import Theme
from ...themes.settings import ThemeSettings
from ...writers import Writing
from ..application import command
from ..options import EncoderName, Input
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
    encoder: EncoderName = None,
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
    saved = Themes.load(model, encoder) if holds_themes(model) else None
    if saved:
        if n_themes is not None or save:
            option = "--save" if n_themes is None else "--n-themes"
            raise CapeError(
                f"{option} can have no effect, since {model} holds themes that are fitted. Leave "
                "it out, or give a CAPE model to find new ones with."
            )
        warn_ignored(changed(ThemeSettings, fitting), f"{model} holds themes that are fitted")
    if saved and not html:
        job, workers = fit_of(saved).named, Workers.alone(running)
        stream_table(source, out, job, _ADDED, reading, writing, workers)
        _print(saved)
        return
    warn_ignored(changed(Sharding, running), "only saved themes without --html work in shards")
    if reading.get("group_by"):
        warn_ignored(["group_by"], "each record gets a theme of its own")
    records = read_table(source, out, reading, writing)
    texts = [record.text for record in records]
    if saved:
        found = Themes(fit_of(saved).remembering(texts), saved.lang)
    else:
        found = Themes.fit(texts, n_themes, model, encoder=encoder, **fitting)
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


def _print(themes: Iterable[Theme]) -> None:
    for theme in themes:
        more = ", ".join(word for word in theme.keywords if word not in theme.name.split(", "))
        show(f"{theme.size:7,}  {theme.name}" + (f"  ({more})" if more else ""))
