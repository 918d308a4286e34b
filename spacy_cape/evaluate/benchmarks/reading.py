"""Reading each format: how its cost grows, and whether its limit can be reached."""

import csv
import json
import tempfile
import textwrap
import zipfile
from collections.abc import Callable, Iterator
from html import escape
from itertools import count, cycle, islice, pairwise
from pathlib import Path

from ...readers.records import MAX_DOCX_BYTES, MAX_RECORD_CHARS, MAX_UNPACKED_BYTES
from ..context import Context
from ..peers import peer_module
from ..results import Sheet
from .measuring import Cost, paragraphs, python

_USUAL_CHARS, _CAP_BYTES = 1_000_000, 4_000_000_000
_NEARLY, _WITHOUT_MARKUP = 0.95, 0.88  # of a limit
_LINES_A_PAGE, _RUNS = 50, 3
# A small file is read first, so that imports are not timed.
_READ = f"""
import pathlib, resource, sys, time
resource.setrlimit(resource.RLIMIT_DATA, ({_CAP_BYTES}, {_CAP_BYTES}))
from spacy_cape.readers.reader import read_records
*paths, timing = map(pathlib.Path, sys.argv[1:])
for path in paths:
    started = time.perf_counter()
    assert sum(len(record.text) for record in read_records(path, {{}}))
timing.write_text(str(time.perf_counter() - started))
"""
_WORD_MARKUP = "<w:p><w:r><w:t></w:t></w:r></w:p>"


def reading(context: Context) -> Iterator[Sheet]:
    rows = {}
    for suffix in _WRITERS:
        runs = [[_cost(suffix, n * _USUAL_CHARS) for n in (1, 10)] for _ in range(_RUNS)]
        usual, large = map(min, zip(*runs, strict=True))
        rows[suffix] = [*usual, *large, large.seconds / usual.seconds]
    note = f"The best of {_RUNS}. The last column is the ratio of the times. Linear growth is 10."
    columns = [f"{size} MB: {unit}" for size in (1, 10) for unit in ("seconds", "peak MB")]
    yield Sheet("Reading", note, [*columns, "growth"], rows, (2, 0, 2, 0, 1))


def limits(context: Context) -> Iterator[Sheet]:
    sizes = dict.fromkeys(("md", "json", "html", "pdf"), MAX_RECORD_CHARS)
    sizes |= {
        "docx": int(_WITHOUT_MARKUP * MAX_DOCX_BYTES),
        "xlsx": int(_WITHOUT_MARKUP * MAX_UNPACKED_BYTES),
        "zip": MAX_UNPACKED_BYTES,
    }
    rows = {}
    for suffix, size in sizes.items():
        rows[suffix] = [_NEARLY * size / 1e6, _cost(suffix, int(_NEARLY * size)).megabytes]
    note = f"Files near their limits, read under a cap of {_CAP_BYTES / 1e9:.0f} GB."
    yield Sheet("Reading at the limits", note, ["MB of text", "peak MB"], rows, 0)


def _cost(suffix: str, chars: int) -> Cost:
    every = [text for text in paragraphs() if text.isprintable()]
    needed = 1 + chars * len(every) // sum(map(len, every))
    with tempfile.TemporaryDirectory() as folder:
        small, path = (Path(folder, f"{name}.{suffix}") for name in ("small", "texts"))
        _WRITERS[suffix](small, every[:1])
        _WRITERS[suffix](path, list(islice(cycle(every), needed)))
        cost = python("-c", _READ, small, path, timing := Path(folder, "seconds"))
        return cost._replace(seconds=float(timing.read_text()))


def _markdown(path: Path, texts: list[str]) -> None:
    path.write_text("\n\n".join(texts), "utf8")


def _csv(path: Path, texts: list[str]) -> None:
    with path.open("w", encoding="utf8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])


def _json(path: Path, texts: list[str]) -> None:
    path.write_text(json.dumps([{"text": text} for text in texts], ensure_ascii=False), "utf8")


def _json_lines(path: Path, texts: list[str]) -> None:
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))


def _parquet(path: Path, texts: list[str]) -> None:
    peer_module("pyarrow.parquet").write_table(peer_module("pyarrow").table({"text": texts}), path)


def _workbook(path: Path, texts: list[str]) -> None:
    """With shared strings, as Excel writes them, and none twice."""
    options = {"strings_to_urls": False, "strings_to_formulas": False}
    with peer_module("xlsxwriter").Workbook(path, options) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "more", "still more", "yet more"])
        for number, text in enumerate(texts):
            sheet.write_string(1 + number // 4, number % 4, f"{number}. {text}")


def _page(path: Path, texts: list[str]) -> None:
    path.write_text("".join(f"<p>{escape(text, quote=False)}</p>" for text in texts), "utf8")


def _word(path: Path, texts: list[str]) -> None:
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    body = "".join(_WORD_MARKUP.replace("<w:t>", f"<w:t>{escape(t, False)}") for t in texts)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")  # Without it, this is a mere zip.
        archive.writestr(
            "word/document.xml", f"<w:document {space}><w:body>{body}</w:body></w:document>"
        )


def _pdf(path: Path, texts: list[str]) -> None:
    canvas = peer_module("reportlab.pdfgen.canvas").Canvas(str(path))
    lines = [line for text in texts for line in (*textwrap.wrap(text, 80), "")]
    for first in range(0, len(lines), _LINES_A_PAGE):
        page = canvas.beginText(60, 780)
        page.textLines(lines[first : first + _LINES_A_PAGE])
        canvas.drawText(page)
        canvas.showPage()
    canvas.save()


def _archive(path: Path, texts: list[str]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for first in range(0, len(texts), 1000):
            archive.writestr(f"{first}.txt", "\n\n".join(texts[first : first + 1000]))


def _message(text: str) -> str:
    header = "From: ann@mail.example\nSubject: Re: notes\nContent-Type: text/plain; charset=utf-8"
    return f"{header}\n\n{text}\n\nOn 3 May, Bo wrote:\n> Any news?\n\n"


def _email(path: Path, texts: list[str]) -> None:
    path.write_text(_message("\n\n".join(texts)), "utf8")


def _mailbox(path: Path, texts: list[str]) -> None:
    opening = "From ann@mail.example Fri May  3 10:00:00 2024\n"
    path.write_text("".join(opening + _message(text) for text in texts), "utf8")


def _subtitles(path: Path, texts: list[str]) -> None:
    lines = (line for text in texts for line in textwrap.wrap(text, 80))
    mark, opening = (".", "WEBVTT\n\n") if path.suffix == ".vtt" else (",", "")
    times = (f"{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}{mark}000" for n in count())
    cues = (
        f"{number}\n{start} --> {end}\n{escape(line, False)}\n\n"
        for number, (line, (start, end)) in enumerate(zip(lines, pairwise(times), strict=False), 1)
    )
    path.write_text(opening + "".join(cues), "utf8")


def _slack(path: Path, texts: list[str]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("channels.json", json.dumps([{"id": "C01", "name": "desk"}]))
        for first in range(0, len(texts), 100):
            day = [
                {"type": "message", "ts": "1714730400.1", "text": t}
                for t in texts[first : first + 100]
            ]
            archive.writestr(f"desk/{first}.json", json.dumps(day))


_WRITERS: dict[str, Callable[[Path, list[str]], None]] = {
    **{"md": _markdown, "csv": _csv, "json": _json, "jsonl": _json_lines, "parquet": _parquet},
    **{"xlsx": _workbook, "html": _page, "docx": _word, "pdf": _pdf, "zip": _archive},
    **{"eml": _email, "mbox": _mailbox, "vtt": _subtitles, "srt": _subtitles, "slack.zip": _slack},
}
