"""What segmenting gives back."""

from typing import NamedTuple


class Segment(NamedTuple):
    """A piece of a text about one topic.

    Attributes:
        start: The offset of its first character.
        end: The offset after its last.
        text: The input's [start:end].
        probability: That a topic starts at `start`.

    Example:
        >>> Cape.load().segment("One topic.")
        [Segment(start=0, end=10, text='One topic.', probability=1.0)]
    """

    start: int
    end: int
    text: str
    probability: float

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
