"""Read the files that are not tables: plain lines, JSON Lines and JSON."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from s2v.errors import InputError
from s2v.files.exports import chat_exporter, slack, telegram
from s2v.files.exports.columns import with_message_details
from s2v.files.rows import Column, Fields, Listing, Row, missing_column_error, text_column
from s2v.files.text_file import TextFile


class _Item(NamedTuple):
    """One JSON value that should give a text."""

    place: str
    """Where it is, for an error: "line 3" or "item 3"."""
    value: Any
    saved: str


def _as_fields(pairs: list[tuple[str, Any]]) -> Fields:
    return Fields(pairs, header=tuple(key for key, _ in pairs))


_DECODER = json.JSONDecoder(object_pairs_hook=_as_fields)


def read_lines(file: TextFile, column: str | None) -> Listing:
    """List each line as a text. `column` is unused: every reader takes the same arguments."""

    def rows() -> Iterator[Row]:
        for line in file.lines():
            yield Row(line.strip(), saved=line)

    return Listing(rows)


def read_json_lines(file: TextFile, column: str | None) -> Listing:
    """List the texts in a file that has one JSON value a line."""

    def items() -> Iterator[_Item]:
        for number, line in enumerate(file.lines(), start=1):
            if line.strip():
                yield _Item(f"line {number}", _parse(line.strip(), number), saved=line)

    return Listing(rows=lambda: _rows(items(), column))


def read_json(file: TextFile, column: str | None) -> Listing:
    """List the texts in a JSON array, or in a chat export."""
    document = _parse(file.read(), first_line=1)
    if telegram.is_export(document):
        return telegram.read_export(document)
    if not isinstance(document, list):
        return chat_exporter.read_export(document)

    def items() -> Iterator[_Item]:
        for number, value in enumerate(document, start=1):
            yield _Item(f"item {number}", value, saved=json.dumps(value, ensure_ascii=False))

    def rewrite(kept: Iterable[Row]) -> Iterator[str]:
        return json_array(row.saved for row in kept)

    if slack.is_day(document) and not column:
        return Listing(lambda: slack.rows_of(document, file.source.slack_users), rewrite)
    return Listing(lambda: with_message_details(_rows(items(), column)), rewrite)


def json_array(items: Iterable[str]) -> Iterator[str]:
    """Yield the pieces of a JSON array of these JSON values, one a line."""
    yield "["
    separator = ""
    for item in items:
        yield f"{separator}\n  {item}"
        separator = ","
    yield "\n]\n"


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


def _rows(items: Iterable[_Item], column: str | None) -> Iterator[Row]:
    """Read each item as a string, or as an object with the text under one key.

    An object that lacks the key is skipped, but it is an error if nothing at all was read.
    """
    wanted = text_column(column)
    first_skipped_header = None
    any_read = False
    for item in items:
        value = item.value
        fields = value if isinstance(value, Fields) else None
        if fields is not None:
            position = wanted.find(fields.header)
            if position is None:
                first_skipped_header = first_skipped_header or fields.header
                continue
            key = fields.header[position]
            if not wanted.named_by_user:
                wanted = Column((key,))  # later objects are read by the same key
            value = fields[key]
        if isinstance(value, dict | list):
            raise InputError(f"{item.place} holds a list or an object where a text should be.")
        if value is not None:
            any_read = True
            yield Row(str(value), fields=fields, saved=item.saved)
    if first_skipped_header and not any_read:
        raise missing_column_error(first_skipped_header, column)
