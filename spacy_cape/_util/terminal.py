"""Showing users' text and file names, with nothing in them that a terminal would act on."""

import re

# Control codes but for tab and line feed, and the marks that turn a line's direction round.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda code: ascii(code[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))
