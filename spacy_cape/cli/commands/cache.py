"""`cache`."""

from typing import Annotated

from typer import Argument, Option

from ..._util.cache import cache_folder
from ..._util.progress import log
from ...errors import check_choice
from ..application import command
from ..output import show


@command("Explore")
def cache(
    parts: Annotated[list[str] | None, Argument(help="Only these parts of it.")] = None,
    clear: Annotated[bool, Option("--clear", help="Delete them. All can be made again.")] = False,
) -> None:
    """Show what the cache holds, which includes your texts, or clear it."""
    from ...store import cache as stored

    for part in parts or ():
        check_choice("The part", part, stored.PARTS)
    used = {part: stored.usage(part) for part in parts or stored.PARTS}
    show(str(cache_folder("")))
    for part, (files, size) in used.items():
        show(f"{size / 1e6:10,.1f} MB {files:7,} files  {part:10} {stored.PARTS[part]}")
    if clear:
        for part in used:
            stored.clear(part)
        log.info("Cleared %.1f MB.", sum(size for _, size in used.values()) / 1e6)
