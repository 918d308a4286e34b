"""Where identifiers may lie."""

def unusual_tokens(text: str) -> list[str]:
    """The stretches between ASCII spaces that are more than plain ASCII words or short numbers."""
