"""Read a day of a Slack export: a JSON array of one channel's messages."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from s2v.errors import InputError
from s2v.files.rows import Row, message_details
from s2v.files.source import MAX_BYTES, Source, errors_naming

_WRITTEN_SUBTYPES = (None, "thread_broadcast", "file_share", "file_comment", "me_message")
"""The others are from bots, or are notices such as "has joined the channel"."""
_REFERENCE = re.compile(r"<(?P<sign>[@#!]|(?=\w+:))(?P<target>[^<>|]*)(?:\|(?P<label>[^<>]*))?>")
_ESCAPES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}
"""Slack escapes only these. The ampersand must be undone last."""


def is_day(items: list[Any]) -> bool:
    """Say whether a JSON array holds Slack messages."""
    if not items or not all(isinstance(item, dict) and "ts" in item for item in items):
        return False
    return any(item.get("type") == "message" for item in items)


def rows_of(messages: list[Any], users: Source | None) -> Iterator[Row]:
    """Yield what members wrote, with names in place of their ids."""
    names = _names_in(users) if users else {}
    for message in messages:
        # A member who posts through an app has a `bot_id` too, but also a `client_msg_id`.
        is_bot = message.get("bot_id") and not message.get("client_msg_id")
        if is_bot or message.get("subtype") not in _WRITTEN_SUBTYPES:
            continue
        user_id = str(message.get("user", ""))
        author = _name_in(message.get("user_profile")) or names.get(user_id, user_id)
        yield Row(
            text=_as_shown(str(message.get("text") or ""), names),
            details=message_details(author=author, date=_date(message["ts"])),
            saved=json.dumps(message, ensure_ascii=False),
        )


@lru_cache(maxsize=1)  # every day of an export asks for the same
def _names_in(users: Source) -> dict[str, str]:
    """Return the members' names by id. If the file is damaged, ids will do."""
    faults = (InputError, ValueError, KeyError, TypeError, AttributeError, RecursionError)
    with suppress(*faults), errors_naming(users.name):
        users.require_at_most(MAX_BYTES)
        listed = json.loads(users.read())
        return {user["id"]: _name_in(user.get("profile")) or user["name"] for user in listed}
    return {}


def _name_in(profile: Any) -> str:
    if not isinstance(profile, dict):
        return ""
    return str(profile.get("display_name") or profile.get("real_name") or "")


def _as_shown(text: str, names: Mapping[str, str]) -> str:
    """Write mentions and links as Slack shows them, keeping each link's address."""

    def shown(reference: re.Match[str]) -> str:
        sign, target, label = reference.group("sign", "target", "label")
        if sign == "!":  # "@here", a group or a date
            return label or f"@{target}"
        if sign:
            return f"{sign}{label or names.get(target, target)}"
        if label and label not in target:
            return f"{label} ({target})"
        return target.removeprefix("mailto:")

    text = _REFERENCE.sub(shown, text)
    for escape, character in _ESCAPES.items():
        text = text.replace(escape, character)
    return text


def _date(timestamp: Any) -> str | None:
    with suppress(ValueError, TypeError, OverflowError, OSError):
        return datetime.fromtimestamp(float(timestamp), UTC).isoformat(timespec="seconds")
    return None
