"""Segments as a web page: coloured, with their key words and boundary probabilities."""

from collections import Counter
from html import escape

import numpy as np

from .._util.vectors import unit_rows
from ..text.vectors import TextVectors
from ..text.words import split_words
from .results import Segment

PAGE_START = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Segments</title>
<style>
body { font: 16px/1.55 system-ui, sans-serif; max-width: 50rem; margin: 2rem auto; padding: 0 1rem }
section { margin: .6rem 0; padding: .6rem 1rem; border-left: 5px solid hsl(var(--hue) 55% 45%);
  background: hsl(var(--hue) 60% 95%) }
header { display: flex; flex-wrap: wrap; gap: 0 1rem; justify-content: space-between }
header span { color: #444; font-size: .85rem }
p { margin: .4rem 0 0; white-space: pre-wrap; overflow-wrap: anywhere }
</style>
"""
_KEY_WORDS = 5


def document_html(model: TextVectors, title: str, segments: list[Segment]) -> str:
    parts = [f"<h2>{escape(title)}</h2>"]
    for number, (start, end, text, probability) in enumerate(segments):
        parts.append(
            f'<section style="--hue: {(210 + 137 * number) % 360}"><header>'
            f"<b>{escape(', '.join(key_words(model, text)))}</b>"
            f'<span>{start:,}–{end:,} · new topic <meter value="{probability:.2f}"></meter> '
            f'{probability:.0%}</span></header><p dir="auto">{escape(text.strip())}</p></section>'
        )
    return "\n".join(parts) + "\n"


def key_words(model: TextVectors, text: str) -> list[str]:
    """The words that add most to the text's vector."""
    counts = Counter(split_words(text))
    words = list(counts)
    shares = model.encode(words) @ unit_rows(model.encode([text]))[0] * list(counts.values())
    return [words[at] for at in np.argsort(-shares)[:_KEY_WORDS] if shares[at] > 0]
