"""Plain lines, JSON Lines, JSON arrays, and the JSON that DiscordChatExporter writes."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from s2v.errors import InputError
from s2v.files.rows import Column, Fields, Listing, Row, no_column, text_column
from s2v.files.text_file import TextFile

_EXPORTED_KEYS = {"id", "type", "timestamp", "content", "author"}


def _as_fields(pairs: list[tuple[str, Any]]) -> Fields:
    return Fields(pairs, tuple(key for key, _ in pairs))


_DECODER = json.JSONDecoder(object_pairs_hook=_as_fields)


def read_lines(file: TextFile, column: str | None) -> Listing:
    return Listing(lambda: (Row(line.strip(), saved=line) for line in file.lines()))


def read_json_lines(file: TextFile, column: str | None) -> Listing:
    def items() -> Iterator[tuple[str, Any, str]]:
        lines = enumerate(file.lines(), start=1)
        return ((f"line {n}", _parse(line.strip(), n), line) for n, line in lines if line.strip())

    return Listing(lambda: _rows(items(), column))


def read_json(file: TextFile, column: str | None) -> Listing:
    document = _parse("".join(file.lines()), 1)
    if isinstance(document, list):

        def items() -> Iterator[tuple[str, Any, str]]:
            return ((f"item {n}", item, _dump(item)) for n, item in enumerate(document, start=1))

        return Listing(
            lambda: _rows(items(), column), lambda kept: json_array(r.saved for r in kept)
        )
    try:
        rows = _export(document)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError("it is neither an array nor a DiscordChatExporter export.") from error

    def export(kept: Iterable[Row]) -> Iterator[str]:
        messages = [row.fields for row in kept]
        yield _dump(document | {"messages": messages, "messageCount": len(messages)}) + "\n"

    return Listing(lambda: iter(rows), export, from_discord=_is_exporters(document))


def _is_exporters(document: Any) -> bool:
    """Tell the exporter's file, even a trimmed one, from other programs' lists of "messages"."""
    if "guild" in document:
        return True
    return all(message.keys() <= _EXPORTED_KEYS for message in document["messages"])


def json_array(items: Iterable[str]) -> Iterator[str]:
    yield "["
    separator = ""
    for item in items:
        yield f"{separator}\n  {item}"
        separator = ","
    yield "\n]\n"


def _dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _parse(text: str, first_line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        hint = ""
        if "Extra" in error.msg:
            hint = " A file of one JSON value a line must end in .jsonl."
        line = first_line + error.lineno - 1
        raise InputError(f"line {line} is not valid JSON ({error.msg}).{hint}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"the JSON from line {first_line} is too deep or too long.") from error


def _rows(items: Iterable[tuple[str, Any, str]], column: str | None) -> Iterator[Row]:
    """Read strings, or one key of objects. An object may lack it, but not all of them."""
    wanted = text_column(column)
    unread = None
    any_read = False
    for where, value, saved in items:
        fields = value if isinstance(value, Fields) else None
        if fields is not None:
            position = wanted.find(fields.header)
            if position is None:
                unread = unread or fields.header
                continue
            key = fields.header[position]
            if not wanted.typed:
                wanted = Column((key,))  # later objects are read by the same key
            value = fields[key]
        if isinstance(value, dict | list):
            raise InputError(f"{where} holds a list or an object where a text should be.")
        if value is not None:
            any_read = True
            yield Row(str(value), None, fields, saved)
    if unread and not any_read:
        raise no_column(unread, column)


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
            known = {key: str(value) for key, value in details.items() if value}
            rows.append(Row(text, known, message))
    return rows
