"""Zip archives, and the Office files that are zips too."""

import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from .folders import holds_no_text
from .records import Unreadable
from .streams import too_large, unreadable

_KINDS = {"word/document": "docx", "xl/workbook.xml": "xlsx"}
_OTHER_OFFICE_FILES = ("ppt/", "xl/workbook.bin", "META-INF/manifest.xml", "META-INF/container.xml")


def opened_zip(file: IO[bytes], name: str) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except Exception as error:  # zipfile lets struct's and the codecs' errors through.
        raise unreadable(name, error) from error


def kind_of_zip(file: IO[bytes], name: str) -> str:
    """docx, xlsx, zip, or other for a document of a format that is not read."""
    names = opened_zip(file, name).namelist()
    for mark, kind in (*_KINDS.items(), *((mark, "other") for mark in _OTHER_OFFICE_FILES)):
        packaged = "[Content_Types].xml" in names or "mimetype" in names
        if packaged and any(member.startswith(mark) for member in names):
            return kind
    return "zip"


def check_unpacked_size(
    file: IO[bytes], name: str, limit: int, suffixes: tuple[str, ...] = ("",)
) -> int:
    """The declared sizes can be trusted, since zipfile reads no further than they say."""
    members = opened_zip(file, name).infolist()
    size = sum(member.file_size for member in members if member.filename.endswith(suffixes))
    if size > limit:
        raise too_large(name, limit)
    return size


def members(
    file: IO[bytes], name: str, left_out: list[str]
) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Each file that may hold text, in name order: its name, and a call that opens it."""
    archive = opened_zip(file, name)
    files = [member for member in archive.infolist() if not member.is_dir()]
    names = {member.filename for member in files}
    for member in sorted(files, key=lambda member: PurePosixPath(member.filename)):
        place = f"{name}/{member.filename}"
        if holds_no_text(PurePosixPath(member.filename), lambda path: str(path) in names):
            left_out.append(place)
        else:
            yield place, partial(_opened_member, archive, member, place)


def _opened_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, place: str) -> Any:
    if member.flag_bits & 1:
        raise Unreadable(f"{place} is encrypted. Unpack the archive with its password.")
    try:
        return archive.open(member)
    except NotImplementedError as error:
        raise Unreadable(f"{place} is packed in a way that is not read. Unpack it.") from error
    except (ValueError, OverflowError) as error:
        raise unreadable(place, error) from error
