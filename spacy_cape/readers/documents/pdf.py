"""A PDF's lines with their places and type, as PDFium finds them."""

import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_ushort, cast, create_string_buffer
from itertools import groupby, pairwise
from typing import IO, Any

from ..._util.progress import log
from ...errors import require
from ..records import MAX_RECORD_CHARS, InputFile, Unreadable, too_long
from ..streams import unreadable
from .layout import laid_out
from .pages import Line, in_reading_order

Box = tuple[float, float, float, float]  # left, bottom, right and top
_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe.
_LINE = re.compile(
    r"[^\s\x02\ufffe][^\r\n\x02\ufffe]*([\x02\ufffe])?"
)  # Those two are soft hyphens.
_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_WORD, _NUMBER = re.compile(r"\S+"), re.compile(r"[-−+]?\d+")
_SLANT = 15  # degrees. A scan may lean this much.
_GAP = 1.5  # times the type's size, between two columns or cells
_ANSWER_SIZE = 10
_BOLD, _SHOWN_PAGES = 600, 10
_FEWEST_LETTERS = 20  # A scanner may stamp a page with a few.


def pdf_text(file: IO[bytes], source: InputFile) -> str:
    text, scanned = read_pdf(file, source.name)
    if scanned:
        log.warning(
            "%s: %d page(s) are scanned or pictures, and give no text: %s.",
            *(source.name, len(scanned), ", ".join(map(str, scanned[:_SHOWN_PAGES]))),
        )
    return text


def read_pdf(file: IO[bytes], name: str) -> tuple[str, list[int]]:
    """Its text, and the numbers of its scanned pages."""
    pdfium = require("pypdfium2", "documents", name)
    pages, scanned, size = [], [], 0
    try:
        with _ONE_AT_A_TIME, pdfium.PdfDocument(file) as document:
            document.init_forms()
            for number, page in enumerate(document, 1):
                lines, angle = _lines(pdfium.raw, page.get_textpage(), page.get_bbox())
                pages.append(in_reading_order(lines, list(_answers(pdfium.raw, page, angle))))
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
    return laid_out(pages), scanned


def _lines(raw: Any, page: Any, sheet: Box) -> tuple[list[Line], int]:
    """They are turned by the angle at which most of the text stands, which is given too."""
    # One character at a time, so that a place in the text is also PDFium's index.
    codes = (raw.FPDFText_GetUnicode(page, at) for at in range(page.count_chars()))
    text = "".join(chr(code) if 0 < code < 0x110000 else " " for code in codes)
    runs, lines = list(_runs(raw, page, text)), []
    # By lines and not by words, of which a stamp in the margin may have more than the page.
    slants = Counter(round(angle / 90) * 90 % 360 for angle, _, _ in runs)
    upright = max(slants, key=lambda angle: (slants[angle], angle == 0), default=0)

    def box(at: int) -> Box:
        return _turned(page.get_charbox(at, loose=True), upright)

    # Each half of a spread may hold the other's text too, beyond its edges.
    sheet = _turned(sheet, upright)
    for angle, words, broken in runs:
        middle = words[len(words) // 2][0]
        (_, bottom, _, top), size = box(middle), raw.FPDFText_GetFontSize(page, middle)
        size = max(
            round(size if 0.5 < size / max(top - bottom, 1e-3) < 2 else top - bottom, 1), 0.1
        )
        edges = [(box(start)[0], box(end - 1)[2]) for start, end in words]
        cuts = [n for n in range(1, len(words)) if edges[n][0] - edges[n - 1][1] > _GAP * size]
        bold = all(_is_bold(raw, page, at) for at in (words[0][0], middle, words[-1][1] - 1))
        aside = _SLANT < (angle - upright) % 360 < 360 - _SLANT
        for first, end in pairwise([0, *([] if aside else cuts), len(words)]):
            part = _spelt(text, range(words[first][0], words[end - 1][1]), box)
            left, right, ends = edges[first][0], edges[end - 1][1], broken and end == len(words)
            if aside or (right > sheet[0] and left < sheet[2] and sheet[1] < top < sheet[3] + size):
                lines.append(Line(part, left, right, bottom, size, bold, ends, aside))
    return lines, upright


def _runs(raw: Any, page: Any, text: str) -> Iterator[tuple[int, list[tuple[int, int]], bool]]:
    """Each line's words that stand at one angle, and whether the last is broken."""

    def angle(word: tuple[int, int]) -> int:
        return round(math.degrees(raw.FPDFText_GetCharAngle(page, word[0])) / _SLANT) * _SLANT

    for line in _LINE.finditer(text):
        words = [m.span() for m in _WORD.finditer(text, line.start(), line.end() - bool(line[1]))]
        for slant, group in groupby(words, angle):
            own = list(group)
            yield slant, own, bool(line[1]) and own[-1] == words[-1]


def _spelt(text: str, span: range, box: Callable[[int], Box]) -> str:
    """TeX draws an accent apart, over its letter. A raised number is read as in 10^6."""
    letters = {at: text[at] for at in span}
    for number in _NUMBER.finditer(text, span.start, span.stop):
        for at in range(max(number.start(), span.start + 1), min(number.end() + 1, span.stop)):
            if text[at - 1 : at + 1].split() == [text[at - 1 : at + 1]]:
                if _is_raised(box(at), box(at - 1)) and at < number.end():
                    letters[at] = f"^{text[at]}"
                elif _is_raised(box(at - 1), box(at)) and text[at].isalnum():
                    letters[at] = f" {text[at]}"
    for at in (at for at in span if text[at] in _ACCENTS):
        centre = sum(box(at)[::2]) / 2
        near = (at + step * side for step in range(1, 20) for side in (1, -1))
        bases = (n for n in near if n in span and text[n].isalpha() and text[n] not in _ACCENTS)
        if (base := next((n for n in bases if box(n)[0] < centre < box(n)[2]), None)) is not None:
            marked = letters[base].replace("ı", "i") + _ACCENTS[text[at]]
            letters[base], letters[at] = unicodedata.normalize("NFC", marked), ""
    spelt = "".join(letters.values()).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return " ".join(spelt.split())


def _is_raised(box: Box, beside: Box) -> bool:
    height = beside[3] - beside[1]
    return box[3] - box[1] < 0.9 * height and box[1] - beside[1] > height / 5


def _turned(box: Box, angle: int) -> Box:
    left, bottom, right, top = box
    return _turned((-top, left, -bottom, right), angle - 90) if angle else box


def _answers(raw: Any, page: Any, angle: int) -> Iterator[Line]:
    """What was typed or ticked in a form's fields."""
    form = page.formenv.raw if page.formenv else None
    for number in range(raw.FPDFPage_GetAnnotCount(page) if form else 0):
        field, place = raw.FPDFPage_GetAnnot(page, number), raw.FS_RECTF()
        kind, text = raw.FPDFAnnot_GetFormFieldType(form, field), ""
        if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
            text = "[x]" if raw.FPDFAnnot_IsChecked(form, field) else "[ ]"
        elif kind > 0 and (size := raw.FPDFAnnot_GetFormFieldValue(form, field, None, 0)):
            value = create_string_buffer(size)
            raw.FPDFAnnot_GetFormFieldValue(form, field, cast(value, POINTER(c_ushort)), size)
            text = " ".join(value.raw[:-2].decode("utf-16-le", "replace").split())
        raw.FPDFAnnot_GetRect(field, place)
        raw.FPDFPage_CloseAnnot(field)
        left, bottom, right, top = _turned(
            (place.left, place.bottom, place.right, place.top), angle
        )
        if text:
            yield Line(
                text, left, right, max(bottom, top - 1.5 * _ANSWER_SIZE), _ANSWER_SIZE, False, False
            )


def _is_bold(raw: Any, page: Any, at: int) -> bool:
    font = create_string_buffer(128)
    raw.FPDFText_GetFontInfo(page, at, font, len(font), None)
    return b"bold" in font.value.lower() or raw.FPDFText_GetFontWeight(page, at) >= _BOLD
