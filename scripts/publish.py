"""The manual's tables of figures, which are made from the suites' JSON.

docs/figures.json holds the latest table of each title. A page asks for one with a line
`<!-- figures: TITLE -->`, or `<!-- figures: TITLE; COLUMN; COLUMN -->` for some of its columns.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from console import application
from typer import Argument, Option

from spacy_cape._util.files import atomic_file
from spacy_cape._util.progress import log
from spacy_cape.errors import CapeError
from spacy_cape.evaluate.report import markdown_table
from spacy_cape.evaluate.results import Sheet

FIGURES = "figures.json"
_PLACE = re.compile(r"^<!-- figures: (.*) -->\n(?:\n(?:\|.*\n)+)?", re.MULTILINE)


def publish_reports(reports: Sequence[Path], docs: Path, keep_rows: bool) -> Iterator[Path]:
    """Take in the reports' tables that a page asks for, and yield each file that changes."""
    figures = json.loads((docs / FIGURES).read_bytes())
    for report in reports:
        results = json.loads((report / "results.json").read_bytes())
        for table in results["tables"]:
            if keep_rows and (old := figures.get(table["title"])):
                cells = {
                    r: dict(zip(old["columns"], c, strict=True)) for r, c in old["rows"].items()
                }
                kept = {row: list(map(own.get, table["columns"])) for row, own in cells.items()}
                table["rows"] = kept | table["rows"]
            figures[table["title"]] = {**table, "about": results["about"]}
    texts = {page: page.read_text("utf8") for page in sorted(docs.glob("*.md"))}
    asked = {place.split("; ")[0] for text in texts.values() for place in _PLACE.findall(text)}
    wanted = {page: filled_in(text, figures) for page, text in texts.items()}
    lines = (f"{json.dumps(title)}: {json.dumps(figures[title])}" for title in sorted(asked))
    wanted[docs / FIGURES] = "{\n" + ",\n".join(lines) + "\n}\n"
    for path, text in wanted.items():
        if text != path.read_text("utf8"):
            with atomic_file(path) as file:
                file.write(text.encode())
            yield path


def filled_in(page: str, figures: dict[str, Any]) -> str:
    def table(place: re.Match[str]) -> str:
        title, *columns = place[1].split("; ")
        if title not in figures:
            raise CapeError(f"No report has the table {title!r}. Run its suite, and publish that.")
        sheet = Sheet(**{field: figures[title][field] for field in Sheet._fields})
        return f"<!-- figures: {place[1]} -->\n\n{markdown_table(sheet.only(columns))}\n"

    return _PLACE.sub(table, page)


def publish(
    reports: Annotated[
        list[Path] | None, Argument(help="Folders that evaluate or benchmark wrote.")
    ] = None,
    docs: Annotated[Path, Option(help="The manual's folder.")] = Path("docs"),
    keep_rows: Annotated[
        bool, Option("--keep-rows", help="Keep the rows that a report lacks, such as slow peers'.")
    ] = False,
) -> None:
    """Put these reports' tables into the manual."""
    for page in publish_reports(reports or [], docs, keep_rows):
        log.info("Wrote %s.", page)


app = application(publish)

if __name__ == "__main__":
    app()
