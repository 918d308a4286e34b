"""Where a paragraph's sentences start."""

def starts_after_stops(paragraph: str, abbreviations: frozenset[str]) -> list[int]:
    """0, and what follows each stop, its closing marks and a space; wide stops need no space.

    A small letter starts no sentence, and no full stop ends one after a letter or an abbreviation.
    """

def cut_at(text: str, starts: list[int]) -> list[str]:
    """Pieces that join to the text exactly."""
