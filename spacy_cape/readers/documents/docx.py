"""Word documents, by way of the HTML that mammoth makes of them."""

from types import SimpleNamespace
from typing import IO

from ...errors import require
from ..records import MAX_DOCX_BYTES
from ..streams import unreadable
from ..zips import check_unpacked_size
from .html import page_text

_STYLES = "p[style-name='Title'] => h1:fresh"


def docx_text(file: IO[bytes], name: str) -> str:
    mammoth = require("mammoth", "documents", name)
    check_unpacked_size(file, name, MAX_DOCX_BYTES, (".xml", ".rels"))
    # mammoth takes a file's name for a path, which a temporary file's is not.
    nameless = SimpleNamespace(
        read=file.read, seek=file.seek, tell=file.tell, seekable=file.seekable
    )
    try:
        page = mammoth.convert_to_html(
            nameless,
            style_map=_STYLES,
            include_embedded_style_map=False,
            convert_image=lambda _: [],
        )
    except Exception as error:  # It lets its XML and zip parsers' errors through.
        raise unreadable(name, error) from error
    return page_text([page.value.replace(">↑</a>", "></a>")], name)  # a footnote's link back
