"""Word documents, by way of the HTML that mammoth makes of them."""

import io
import zipfile
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ...errors import require
from ..records import MAX_DOCX_BYTES, InputFile
from ..streams import unreadable
from ..zips import check_unpacked_size
from .html import markdown_of

_STYLES = "p[style-name='Title'] => h1:fresh"
_PARTS = (".xml", ".rels")
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_SIGNS = {"den": "/", "sup": "^", "sub": "_", "lim": "_", "num": "", "deg": ""}


def docx_text(file: IO[bytes], source: InputFile) -> str:
    mammoth = require("mammoth", "documents", source.name)
    check_unpacked_size(file, source.name, MAX_DOCX_BYTES, _PARTS)
    try:
        page = mammoth.convert_to_html(
            _as_it_is_seen(file),
            style_map=_STYLES,
            include_embedded_style_map=False,
            convert_image=lambda _: [],
        )
    except Exception as error:  # It lets its XML and zip parsers' errors through.
        raise unreadable(source.name, error) from error
    return markdown_of(page.value.replace(">↑</a>", "></a>"), whole=True)  # a footnote's link back


def _as_it_is_seen(file: IO[bytes]) -> IO[bytes]:
    """mammoth would drop equations and keep hidden text."""
    with zipfile.ZipFile(file) as given, zipfile.ZipFile(copy := io.BytesIO(), "w") as out:
        for name in (name for name in given.namelist() if name.endswith(_PARTS)):
            data = given.read(name)
            if b"oMath" in data or b":vanish" in data:
                root = ElementTree.fromstring(data)
                _mend(root)
                data = ElementTree.tostring(root)
            out.writestr(name, data)
    return copy


def _mend(root: Element) -> None:
    for element in list(root.iter()):
        hiding = element.find(f"{_W}rPr/{_W}vanish") if element.tag == f"{_W}r" else None
        if hiding is not None and hiding.get(f"{_W}val") not in ("0", "false", "off"):
            element.clear()
        elif element.tag in (f"{_M}oMathPara", f"{_M}oMath"):
            text = " ".join(map(_spelt, element.iter(f"{_M}oMath")))
            element.clear()
            element.tag = f"{_W}r"
            SubElement(element, f"{_W}t").text = text


def _spelt(element: Element) -> str:
    """An equation on one line, as in (a+b)/2 and x^2."""

    def sign(name: str, default: str) -> str:
        found = element.find(f"*/{_M}{name}")
        return default if found is None else found.get(f"{_M}val", "")

    kind = element.tag.removeprefix(_M)
    parts = [_spelt(child) for child in element if not child.tag.endswith("Pr")]
    text = (element.text or "") if kind == "t" else "".join(parts)
    if kind in _SIGNS:
        return text and _SIGNS[kind] + (text if text.isalnum() else f"({text})")
    if kind == "d":
        return sign("begChr", "(") + sign("sepChr", "|").join(parts) + sign("endChr", ")")
    if kind == "rad":
        return f"{''.join(parts[:-1])}√({''.join(parts[-1:])})"
    if kind in ("nary", "func", "m", "mr", "eqArr"):
        return (sign("chr", "∫") if kind == "nary" else "") + " ".join(filter(None, parts))
    return text
