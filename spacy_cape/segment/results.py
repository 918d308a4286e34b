"""What segmenting gives back."""

from typing import Any, NamedTuple, Self


class _Values(NamedTuple):
    start: int
    end: int
    text: str
    probability: float


class Segment(_Values):
    """A piece of a text about one topic. It is a tuple of its first four attributes.

    Attributes:
        start: The offset of its first character.
        end: The offset after its last.
        text: The input's [start:end].
        probability: That a topic starts at `start`, or after the overlap if there is one.
        headings: The titles of the headings that it is under, the outermost first.

    Example:
        >>> Cape.load().segment("One topic.")
        [Segment(start=0, end=10, text='One topic.', probability=1.0)]
    """

    headings: tuple[str, ...] = ()

    def _replace(self, **values: Any) -> Self:
        changed = super()._replace(**values)
        vars(changed).update(vars(self))
        return changed

    def stripped(self) -> "Segment":
        """Take the white space off its ends.

        Returns:
            The shorter segment, with its own offsets. Its text may be empty.

        Example:
            >>> Segment(0, 7, " Hello\\n", 1.0).stripped()
            Segment(start=1, end=6, text='Hello', probability=1.0)
        """
        start, text = self.end - len(self.text.lstrip()), self.text.strip()
        return self._replace(start=start, end=start + len(text), text=text)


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
