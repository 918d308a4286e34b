"""Text that an export has garbled, such as `didnâ€™t`."""

import re

# Without these, ftfy need not even be imported.
_TWO_BYTES = re.compile(r"[^\0-\x7f](?:[^\0-\x7f]|(?<=[ÃÂ]) )")


def repaired(text: str) -> str:
    return text if text.isascii() else "\n".join(map(_repaired_line, text.split("\n")))


def _repaired_line(line: str) -> str:
    if line.isascii() or not _TWO_BYTES.search(line):
        return line
    from ftfy import fix_encoding

    return fix_encoding(line)
