"""What segmenting gives back."""

from dataclasses import dataclass, replace
from typing import NamedTuple


@dataclass(frozen=True)
class Segment:
    """A piece of a text about one topic.

    Attributes:
        start: The offset of its first character.
        end: The offset after its last.
        text: The input's [start:end].
        probability: That a topic starts at `start`, or after the overlap if there is one.
        headings: The titles of the headings that it is under, the outermost first.

    Example:
        >>> Cape.load().segment("One topic.")
        [Segment(start=0, end=10, text='One topic.', probability=1.0, headings=())]
    """

    start: int
    end: int
    text: str
    probability: float
    headings: tuple[str, ...] = ()

    def stripped(self) -> "Segment":
        """Take the white space off its ends.

        Returns:
            The shorter segment, with its own offsets. Its text may be empty.

        Example:
            >>> Segment(0, 7, " Hello\\n", 1.0).stripped()
            Segment(start=1, end=6, text='Hello', probability=1.0, headings=())
        """
        start, text = self.end - len(self.text.lstrip()), self.text.strip()
        return replace(self, start=start, end=start + len(text), text=text)


class Change(NamedTuple):
    """A change of topic in a stream of sentences.

    Attributes:
        sentence: The new topic's first sentence, counted from 0.
        probability: That the topic starts there, or one sentence to either side.

    Example:
        >>> sentences = Path("assets/sample/newsletter.txt").read_text("utf8").split(". ")
        >>> next(Cape.load().segment_stream(sentences))
        Change(sentence=6, probability=...)
    """

    sentence: int
    probability: float
