"""WebVTT and SRT as a transcript, which remembers when each cue starts."""

import html
import io
import re
from collections.abc import Iterable

from ..records import InputFile, MarkedText, Marks, Unreadable, joined

OPENING = re.compile(r"WEBVTT\b|\d+ *\n\d\d?:\d\d:\d\d[,.]\d+ *-->")
_TIMING = re.compile(r"(?m)^ *([\d:.,]+) *--> *([\d:.,]+).*")
_STYLE = re.compile(r"\{\\[^{}]*\}")  # such as {\an8}
_PAUSE = 3  # seconds, which end a paragraph


def transcript(lines: Iterable[str], source: InputFile) -> str:
    import webvtt

    # SRT is WebVTT with no first line, and with commas in its times.
    try:
        text = _TIMING.sub(_as_in_webvtt, joined(lines, source.name).lstrip())
        captions = webvtt.from_buffer(io.StringIO(f"WEBVTT\n\n{text.removeprefix('WEBVTT')}"))
    except (ValueError, webvtt.errors.MalformedCaptionError) as error:
        raise Unreadable(
            f"{source.name}: a cue's times cannot be read ({error}). Correct them."
        ) from error
    parts, cues, size, said, voice, ended = list[str](), [], 0, list[str](), None, 0.0
    for caption in captions.captions:
        own = list(
            filter(None, map(str.strip, html.unescape(_STYLE.sub("", caption.text)).split("\n")))
        )
        start = _seconds(caption.start)
        # Automatic captions roll, so that each repeats the last line of the one before.
        new = own[1:] if own[:1] == said[-1:] and start <= ended else own
        if new:
            turns = caption.voice not in (None, voice)
            voice = caption.voice or voice
            gap = ("\n\n" if turns or start > ended + _PAUSE else "\n") * bool(parts)
            parts.append(gap + f"{voice}: " * turns + " ".join(new))
            cues.append((size + len(gap), start))
            size += len(parts[-1])
        said, ended = own or said, _seconds(caption.end)
    whole = MarkedText("".join(parts))
    whole.marks = Marks(cues=cues)
    return whole


def _as_in_webvtt(timing: re.Match[str]) -> str:
    def spelt(time: str) -> str:
        minutes, seconds = divmod(_seconds(time), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"

    return " --> ".join(map(spelt, timing.groups()))


def _seconds(time: str) -> float:
    parts = reversed(time.replace(",", ".").split(":"))
    return round(sum(float(part) * 60**place for place, part in enumerate(parts)), 3)
