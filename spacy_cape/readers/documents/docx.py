"""Word documents, by way of the HTML that mammoth makes of them."""

import io
import re
import zipfile
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ..._util.progress import log
from ...errors import require
from ..records import MAX_DOCX_BYTES, InputFile
from ..streams import unreadable
from ..zips import check_unpacked_size
from .html import markdown_of
from .numbering import Numbering, W, value

_STYLES = "p[style-name='Title'] => h1:fresh"
_PARTS = (".xml", ".rels")
_WRAPPERS = ("fldSimple", "ruby", "rubyBase", "dir", "bdo")  # mammoth reads through a smartTag.
_READ_AS = {W + name: f"{W}smartTag" for name in _WRAPPERS} | {
    f"{W}cr": f"{W}br",
    f"{W}ptab": f"{W}tab",
}
_IGNORED = re.compile(r"An unrecognised element was ignored: w:(?!rt$|\w*(?:Pr|Ex|Start|End)$)")
_OFF = ("0", "false", "off")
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
    for message in {own.message for own in page.messages if _IGNORED.match(own.message)}:
        log.warning("%s may lack some text. %s", source.name, message)
    return markdown_of(page.value.replace(">↑</a>", "></a>"), whole=True)  # a footnote's link back


def _as_it_is_seen(file: IO[bytes]) -> IO[bytes]:
    """mammoth would drop equations, fields and numbers, and keep hidden text."""
    with zipfile.ZipFile(file) as given, zipfile.ZipFile(copy := io.BytesIO(), "w") as out:
        parts = {name: given.read(name) for name in given.namelist() if name.endswith(_PARTS)}
        lists = (parts.get(f"word/{name}.xml", b"<none/>") for name in ("numbering", "styles"))
        numbering = Numbering(*map(ElementTree.fromstring, lists))
        for name, data in parts.items():
            if re.fullmatch(r"word/(document\d*|footnotes|endnotes)\.xml", name):
                _mend(root := ElementTree.fromstring(data), numbering)
                data = ElementTree.tostring(root)
            out.writestr(name, data)
    return copy


def _mend(root: Element, numbering: Numbering) -> None:
    for element in list(root.iter()):
        if element.tag == f"{W}p" and (label := numbering.label(element)) is not None:
            properties = element.find(f"{W}pPr")
            assert properties is not None
            # List 0 is none, so that mammoth does not number it too.
            properties.insert(0, none := Element(f"{W}numPr"))
            for name in ("ilvl", "numId"):
                SubElement(none, W + name, {f"{W}val": "0"})
            element.insert(1, run := Element(f"{W}r"))
            SubElement(run, f"{W}t").text = f"{label} "
        elif element.tag in _READ_AS:
            element.tag = _READ_AS[element.tag]
        elif element.tag == f"{W}rt" or (
            element.tag == f"{W}r" and value(element, "rPr/vanish", "0") not in _OFF
        ):
            element.clear()
        elif element.tag in (f"{_M}oMathPara", f"{_M}oMath"):
            text = " ".join(map(_spelt, element.iter(f"{_M}oMath")))
            element.clear()
            element.tag = f"{W}r"
            SubElement(element, f"{W}t").text = text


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
