"""JSON Lines, JSON arrays, and the JSON that DiscordChatExporter writes."""

import json
from collections.abc import Iterable
from typing import Any

from s2v.errors import InputError
from s2v.files.rows import Row, find_column, lines_of, no_column


def read_json_lines(content: str, column: str | None) -> list[Row]:
    lines = enumerate(lines_of(content), start=1)
    return _rows(((f"line {n}", _parse(line, n)) for n, line in lines if line.strip()), column)


def read_json(content: str, column: str | None) -> list[Row]:
    document = _parse(content, 1)
    if isinstance(document, list):
        return _rows(((f"item {n}", item) for n, item in enumerate(document, start=1)), column)
    try:
        return _export(document)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError("it is neither an array nor a DiscordChatExporter export.") from error


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        hint = " A file of one JSON value a line must end in .jsonl." * ("Extra" in error.msg)
        line = first_line + error.lineno - 1
        raise InputError(f"line {line} is not valid JSON ({error.msg}).{hint}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"the JSON from line {first_line} is too deep or too long.") from error


def _rows(items: Iterable[tuple[str, Any]], column: str | None) -> list[Row]:
    """Read strings, or one key of objects. An object may lack it, but not all of them."""
    rows = []
    unread = None
    for where, value in items:
        if isinstance(value, dict):
            keys = list(value)
            position = find_column(keys, column)
            if position is None:
                unread = unread or keys
                continue
            column = keys[position]
            value = value[column]
        if isinstance(value, dict | list):
            raise InputError(f"{where} holds a list or an object where a text should be.")
        if value is not None:
            rows.append(Row(str(value)))
    if unread and not rows:
        raise no_column(unread, column)
    return rows


def _export(export: Any) -> list[Row]:
    """Keep what members wrote. The exporter makes up a text for system messages."""
    rows = []
    for message in export["messages"]:
        author = message.get("author") or {}
        if message.get("type", "Default") in ("Default", "Reply") and not author.get("isBot"):
            details = {
                "author": author.get("nickname") or author.get("name"),
                "date": message.get("timestamp"),
            }
            ids = [
                each.get("id")
                for each in (export.get("guild", {}), export.get("channel", {}), message)
            ]
            if all(ids):
                details["link"] = "https://discord.com/channels/{}/{}/{}".format(*ids)
            text = str(message["content"] or "")
            rows.append(Row(text, {key: str(value) for key, value in details.items() if value}))
    return rows
