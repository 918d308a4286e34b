"""Results as Markdown, JSON and one self-contained web page."""

import base64
import io
import json
import platform
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from .._util.workers import usable_cores
from .results import Plot, Sheet

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
div { overflow-x: auto } img { max-width: 100% } h2 { margin-top: 2.2rem; font-size: 1.2rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .7rem; text-align: right; border-bottom: 1px solid #ddd }
tr > :first-child { text-align: left }
"""


def write_report(
    folder: Path,
    title: str,
    model: str,
    results: Sequence[Sheet | Plot],
    skipped: Mapping[str, str],
) -> str:
    """Write results.md, results.json and report.html, and return the Markdown."""
    about = f"Model {model}, on {usable_cores()} core(s) of {_processor()}."
    sheets = [result for result in results if isinstance(result, Sheet)]
    data = {"about": about, "tables": [sheet._asdict() for sheet in sheets], "skipped": skipped}
    (folder / "results.json").write_text(json.dumps(data, indent=1, default=float), encoding="utf8")
    reasons = {name: [reason] for name, reason in skipped.items()}
    last = [Sheet("Skipped", "These could not be had.", ["reason"], reasons)] if skipped else []
    markdown = "\n\n".join([f"# {title}", about, *map(_markdown, [*sheets, *last])]) + "\n"
    (folder / "results.md").write_text(markdown, encoding="utf8")
    body = (_table(r) if isinstance(r, Sheet) else _image(r) for r in [*results, *last])
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
    page = (
        f'<!doctype html>\n<html lang="en">{head}<h1>{escape(title)}</h1><p>{escape(about)}</p>\n'
    )
    (folder / "report.html").write_text(page + "\n".join(body), encoding="utf8")
    return markdown


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())


def _markdown(sheet: Sheet) -> str:
    return f"## {sheet.title}\n\n{sheet.note}\n\n{markdown_table(sheet)}"


def markdown_table(sheet: Sheet) -> str:
    header, *rows = sheet.cells()
    rule = ["---", *["---:"] * len(sheet.columns)]
    plain = ([escape(c, quote=False).replace("|", "\\|") for c in r] for r in [header, rule, *rows])
    return "\n".join(f"| {' | '.join(row)} |" for row in plain)


def _table(sheet: Sheet) -> str:
    rows = (
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
        for number, row in enumerate(sheet.cells())
        for tag in ["td" if number else "th"]
    )
    table = "".join(f"<tr>{row}</tr>" for row in rows)
    heading = f"<h2>{escape(sheet.title)}</h2><p>{escape(sheet.note)}</p>"
    return f"{heading}<div><table>{table}</table></div>"


def _image(plot: Plot) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    image = io.BytesIO()
    with rc_context({"text.parse_math": False}):  # A peer's name may hold a $.
        figure = Figure(figsize=(10, 4), layout="constrained")
        plot.draw(figure)
        figure.savefig(image, format="png", dpi=110)
    source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
    return f'<h2>{escape(plot.title)}</h2><img alt="{escape(plot.title)}" src="{source}">'
