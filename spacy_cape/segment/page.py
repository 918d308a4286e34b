"""Segments as a web page: coloured, with their key words and boundary probabilities."""

from collections.abc import Collection
from dataclasses import astuple
from html import escape
from itertools import chain

import numpy as np

from ..corpus.analysed import Analysed
from ..corpus.keywords import keywords
from ..text.sentences import split_sentences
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


def document_html(title: str, segments: list[Segment], stop_words: Collection[str]) -> str:
    parts = [f"<h2>{escape(title)}</h2>"]
    sentences = [split_sentences(segment.text) for segment in segments]
    corpus, ends = Analysed.of(chain(*sentences)), np.cumsum(list(map(len, sentences)), dtype=int)
    groups = np.split(np.arange(len(corpus)), ends[:-1])
    key_words = keywords(corpus, groups, stop_words, _KEY_WORDS)
    for number, segment in enumerate(segments):
        start, end, text, probability, _ = astuple(segment)
        parts.append(
            f'<section style="--hue: {(210 + 137 * number) % 360}"><header>'
            f"<b>{escape(', '.join(key_words[number]))}</b>"
            f'<span>{start:,}–{end:,} · new topic <meter value="{probability:.2f}"></meter> '
            f'{probability:.0%}</span></header><p dir="auto">{escape(text.strip())}</p></section>'
        )
    return "\n".join(parts) + "\n"
