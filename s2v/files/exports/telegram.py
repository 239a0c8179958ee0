"""Read the JSON that Telegram Desktop exports, of one chat or of a whole account."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from s2v.errors import InputError
from s2v.files.rows import Listing, Row, message_details

_CHAT_LISTS = ("chats", "left_chats")
_CHAT_KEYS = {"type", "id", "messages"}


def is_export(document: Any) -> bool:
    """Say whether a parsed JSON file is an export."""
    if not isinstance(document, dict):
        return False
    return _is_one_chat(document) or any(_chats_under(document, key) for key in _CHAT_LISTS)


def read_export(export: Any) -> Listing:
    """List what people wrote in a parsed export."""
    chats = [chat for key in _CHAT_LISTS for chat in _chats_under(export, key)] or [export]
    try:
        rows = [_row(each) for chat in chats for each in chat["messages"] if _is_written(each)]
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError("it starts as a Telegram export, but has a damaged message.") from error

    def rewrite(kept: Iterable[Row]) -> Iterator[str]:
        messages = [row.fields for row in kept]
        if _is_one_chat(export):
            trimmed = export | {"messages": messages}
        else:
            trimmed = {"chats": {"list": _chats_with_only(chats, messages)}}
        yield json.dumps(trimmed, ensure_ascii=False) + "\n"

    return Listing(rows=lambda: iter(rows), rewrite=rewrite)


def _is_one_chat(document: Any) -> bool:
    if not document.keys() >= _CHAT_KEYS or not isinstance(document["messages"], list):
        return False
    return not any(isinstance(each, dict) and "content" in each for each in document["messages"])


def _chats_under(document: Any, key: str) -> list[Any]:
    section = document.get(key)
    chats = section.get("list") if isinstance(section, dict) else None
    return chats if isinstance(chats, list) else []


def _chats_with_only(chats: list[Any], messages: list[Any]) -> list[Any]:
    """Return the chats that have some of these messages, without their others."""
    identities = set(map(id, messages))  # a message's own id is unique only in its chat
    trimmed = []
    for chat in chats:
        if kept := [message for message in chat["messages"] if id(message) in identities]:
            trimmed.append(chat | {"messages": kept})
    return trimmed


def _is_written(message: Any) -> bool:
    """Tell a message from a "service" notice, such as that someone joined."""
    return bool(message.get("type") == "message")


def _row(message: Any) -> Row:
    text = message.get("text") or ""
    if isinstance(text, list):  # plain pieces are strings, and links or bold ones are objects
        text = "".join(piece if isinstance(piece, str) else piece["text"] for piece in text)
    details = message_details(author=message.get("from"), date=message.get("date"))
    return Row(str(text), details, fields=message)
