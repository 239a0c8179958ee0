"""Read the JSON that DiscordChatExporter writes: an object with a list of "messages"."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from s2v.errors import InputError
from s2v.files.rows import Listing, Row, message_details

_MESSAGE_KEYS = {"id", "type", "timestamp", "content", "author"}
_WRITTEN_TYPES = ("Default", "Reply")
"""The other types are system messages, for which the exporter makes up a text."""


def read_export(export: Any) -> Listing:
    """List what members wrote in a parsed export."""
    try:
        rows = [_row(message, export) for message in export["messages"] if _is_by_member(message)]
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            "it is neither an array nor an export of Telegram or DiscordChatExporter."
        ) from error

    def rewrite(kept: Iterable[Row]) -> Iterator[str]:
        messages = [row.fields for row in kept]
        trimmed = export | {"messages": messages, "messageCount": len(messages)}
        yield json.dumps(trimmed, ensure_ascii=False) + "\n"

    return Listing(rows=lambda: iter(rows), rewrite=rewrite, from_discord=_is_from_exporter(export))


def _is_from_exporter(export: Any) -> bool:
    """Tell the exporter's file, even a trimmed one, from other programs' lists of "messages"."""
    if "guild" in export:
        return True
    return all(message.keys() <= _MESSAGE_KEYS for message in export["messages"])


def _is_by_member(message: Any) -> bool:
    author = message.get("author") or {}
    return message.get("type", "Default") in _WRITTEN_TYPES and not author.get("isBot")


def _row(message: Any, export: Any) -> Row:
    author = message.get("author") or {}
    details = message_details(
        author=author.get("nickname") or author.get("name"),
        date=message.get("timestamp"),
        link=_link(message, export),
    )
    return Row(text=str(message["content"] or ""), details=details, fields=message)


def _link(message: Any, export: Any) -> str | None:
    guild_id = export.get("guild", {}).get("id")
    channel_id = export.get("channel", {}).get("id")
    message_id = message.get("id")
    if not (guild_id and channel_id and message_id):
        return None
    return f"https://discord.com/channels/{guild_id}/{channel_id}/{message_id}"
