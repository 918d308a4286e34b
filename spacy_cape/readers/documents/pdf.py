"""A PDF's lines with their places and type, as PDFium finds them."""

import re
import threading
from collections.abc import Iterator
from ctypes import create_string_buffer
from typing import IO, Any

from ..._util.progress import log
from ...errors import require
from ..records import MAX_RECORD_CHARS, Unreadable, too_long
from ..streams import unreadable
from .layout import Line, laid_out

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe.
_LINE = re.compile(
    r"[^\s\x02\ufffe][^\r\n\x02\ufffe]*([\x02\ufffe])?"
)  # Those two are soft hyphens.
_BOLD, _SHOWN_PAGES = 600, 10
_FEWEST_LETTERS = 20  # A scanner may stamp a page with a few.


def pdf_text(file: IO[bytes], name: str) -> str:
    pdfium = require("pypdfium2", "documents", name)
    pages, scanned, size = [], [], 0
    try:
        with _ONE_AT_A_TIME, pdfium.PdfDocument(file) as document:
            for number, page in enumerate(document, 1):
                pages.append(list(_lines(pdfium.raw, page.get_textpage())))
                letters = sum(len(line.text) for line in pages[-1])
                images = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
                if letters < _FEWEST_LETTERS and next(images, None) is not None:
                    scanned.append(number)
                page.close()
                if (size := size + letters) > MAX_RECORD_CHARS:
                    raise too_long(name)
    except pdfium.PdfiumError as error:
        locks = pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY
        if error.err_code in locks:
            raise Unreadable(f"{name} is encrypted. Save a copy with no password.") from error
        raise unreadable(name, error) from error
    if len(scanned) == len(pages) or not any(pages):
        looks = "is scanned: its pages are images" if scanned else "is blank or scanned"
        raise Unreadable(f"{name} {looks}, with no text to read. Run OCR on it first.")
    if scanned:
        shown = ", ".join(map(str, scanned[:_SHOWN_PAGES]))
        log.warning(
            "%s: %d page(s) are scanned or pictures, and give no text: %s.",
            name,
            len(scanned),
            shown,
        )
    return laid_out(pages)


def _lines(raw: Any, page: Any) -> Iterator[Line]:
    # One character at a time, so that a place in the text is also PDFium's index.
    codes = (raw.FPDFText_GetUnicode(page, at) for at in range(page.count_chars()))
    text = "".join(chr(code) if 0 < code < 0x110000 else " " for code in codes)
    for match in _LINE.finditer(text):
        words = text[match.start() : match.start(1) if match[1] else match.end()].rstrip()
        ends = match.start(), match.start() + len(words) - 1
        first, last = (page.get_charbox(at, loose=True) for at in ends)
        middle = next(at for at in range(sum(ends) // 2, ends[1] + 1) if not text[at].isspace())
        _, bottom, _, top = page.get_charbox(middle, loose=True)
        size = raw.FPDFText_GetFontSize(page, middle)
        yield Line(
            " ".join(words.encode("utf-16", "surrogatepass").decode("utf-16", "replace").split()),
            left=first[0],
            right=last[2],
            bottom=bottom,
            size=round(size if 0.5 < size / max(top - bottom, 1e-3) < 2 else top - bottom, 1),
            bold=all(_is_bold(raw, page, at) for at in (*ends, middle)),
            broken=bool(match[1]),
        )


def _is_bold(raw: Any, page: Any, at: int) -> bool:
    font = create_string_buffer(128)
    raw.FPDFText_GetFontInfo(page, at, font, len(font), None)
    return b"bold" in font.value.lower() or raw.FPDFText_GetFontWeight(page, at) >= _BOLD
