"""A Slack export: which of its files and items are messages, and their text without markup."""

import html
import re
from pathlib import PurePath
from typing import Any

from ..records import Record

_LISTS = {"channels", "groups", "dms", "mpims", "users", "org_users"}  # of things that have ids
_LOGS = {
    "integration_logs",
    "canvases",
    "file_conversations",
    "huddle_transcripts",
    "content_flags",
    "lists",
}
_ID = re.compile(r"[CDGUW][0-9A-Z]+")
_NOTICE = re.compile(r"(?:channel|group)_\w+|bot_(?:add|remove)|(?:un)?pinned_item|tombstone")
_MARKUP = re.compile(r"<([@#]?)!?([^<>|]*)(?:\|([^<>]*))?>")  # a mention, a channel or a link


def is_side_file(value: Any, name: str) -> bool:
    stem = PurePath(name).stem
    if stem not in _LISTS | _LOGS or not isinstance(value, list):
        return False
    return all(
        isinstance(item, dict)
        and "text" not in item
        and (stem in _LOGS or _ID.fullmatch(str(item.get("id"))))
        for item in value
    )


def is_notice(item: Any) -> bool:
    """Such as that someone has joined."""
    return _is_message(item) and bool(_NOTICE.fullmatch(str(item.get("subtype"))))


def as_shown(record: Record) -> Record:
    if not (_is_message(record.fields) and "ts" in (record.fields or ())):
        return record
    text = _MARKUP.sub(lambda found: found[1] + (found[3] or found[2]), record.text)
    return record._replace(text=html.unescape(text))


def _is_message(item: Any) -> bool:
    return isinstance(item, dict) and item.get("type") == "message"
