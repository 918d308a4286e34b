"""E-mail: each message's subject and own text, with its date and sender."""

import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.utils import parseaddr, parsedate_to_datetime
from functools import lru_cache
from itertools import chain
from typing import IO, Any

from .documents import html
from .records import InputFile, Record
from .streams import decoded
from .tables.columns import Row, read_rows

# The line before each message. Many programs leave a text's own "From " as it is.
MAILBOX = re.compile(rb"From \S+ +\w{3},? [\w ]{5,12} \d\d?:\d\d[\w :+-]*[\r\n]+")
HEADER = re.compile(
    rb"(?is)(?=[\w-]+:)(?=(?:.*\n)?From:)(?:(?!\n\r?\n).)*?^(?:Message-ID|MIME-Version|Received):",
    re.M,
)
# Otherwise a message's Content-Type is parsed eight times, which is most of the work.
_POLICY = policy.default.clone(header_factory=lru_cache(16)(policy.default.header_factory))
_PREFIXES = re.compile(
    r"^(?:(?:re|fwd?|aw|wg|sv|vs|tr|rv|res|odp|回复|答复)(?:\[\d+\])? ?[:：] *)+", re.I
)
_QUOTES = "blockquote[type=cite], .gmail_quote, .moz-cite-prefix, .yahoo_quoted, .protonmail_quote"
# Outlook quotes nothing. It repeats the earlier message under a rule, or under its header.
_EARLIER = re.compile(
    r"^(?:-{3,} ?(?i:original|forwarded|ursprüngliche|message|mensaje)\b.*-{3,}"
    r"|(?:_{10,}\s+)?\*{0,2}(?:From|Von|De|Da|Van|Od|Fra|Från|От|发件人) ?[:：].*"
    r"\n+\*{0,2}\w+ ?[:：].*\d.*)"
    r" *$",
    re.M,
)
_SAYS_WHO = re.compile(r"(?=.*\d).{10,300}[:：]")  # On 3 May 2024, Ann wrote:


def read_message(file: IO[bytes], source: InputFile) -> Iterator[Record]:
    return _records(_rows(file.read(), source.name, source), source)


def read_mailbox(file: IO[bytes], source: InputFile) -> Iterator[Record]:
    """It is streamed, which `mailbox` cannot do for a member of an archive."""

    def rows() -> Iterator[Row]:
        lines: list[bytes] = []
        number = 0
        for line in chain(chain.from_iterable(block.splitlines(True) for block in file), [b""]):
            if line and not MAILBOX.fullmatch(line):
                lines.append(line[1:] if line.startswith(b">From ") else line)
            elif data := b"".join(lines).strip():
                lines, number = [], number + 1
                yield from _rows(data, f"{source.name}, message {number}", source)

    return _records(rows(), source)


def _records(rows: Iterator[Row], source: InputFile) -> Iterator[Record]:
    columns = source.reading["text_column"] or ["subject", "text"]
    return read_rows(rows, source._replace(reading={**source.reading, "text_column": columns}))


def _rows(data: bytes, place: str, source: InputFile) -> Iterator[Row]:
    try:
        message = message_from_bytes(data.lstrip(b"\xef\xbb\xbf\r\n"), policy=_POLICY)
        if not message.keys():
            raise ValueError("it has no header")
        sender, subject = parseaddr(str(message["from"] or ""))[1], str(message["subject"] or "")
        subject = _PREFIXES.sub("", subject.strip())
        fields = {"date": _date(message), "sender": sender, "subject": subject}
        fields["text"] = _own_text(_body(message, source.reading["encoding"]))
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError) as error:
        source.problems.report(place, f"this is no e-mail that can be read ({error})")
    else:
        yield place, fields


def _date(message: Any) -> str:
    try:
        return parsedate_to_datetime(str(message["date"])).isoformat()
    except (ValueError, OverflowError):
        return ""


def _body(message: Any, encoding: str | None) -> str:
    if (part := message.get_body(("plain", "html"))) is None:
        return ""
    data = part.get_payload(decode=True)
    try:
        text = data.decode(encoding or part.get_content_charset() or "utf-8")
    except (UnicodeError, LookupError):  # Mailers often name none, or a wrong one.
        text = decoded(data)
    text = re.sub(r"\r\n?", "\n", text)
    if part.get_content_subtype() == "html":
        page = html.parsed(text)
        for node in reversed(page.css(_QUOTES)):
            node.decompose()
        return html.markdown_of(page.html, whole=True) or html.markdown_of(text, whole=True)
    if str(part.get_param("format")).lower() == "flowed":  # A space before a break joins lines.
        return re.sub(r"(?m)^(?!>|-- $)(.* )\n(?!>)", r"\1", text)
    return text


def _own_text(text: str) -> str:
    """Without the replies that it quotes. One that only passes a message on has that."""
    own: list[str] = []
    for line in _EARLIER.split(text, maxsplit=1)[0].split("\n"):
        if not line.startswith(">"):
            own.append(line)
            continue
        while own and not own[-1].strip():
            own.pop()
        for count in (1, 2):  # The line that says who wrote it may be wrapped.
            if _SAYS_WHO.fullmatch(" ".join(own[-count:]).strip()):
                del own[-count:]
                break
    return "\n".join(own).strip() or re.sub(r"(?m)^[> ]+", "", text).strip()
