"""What every reader returns, rows in a listing, and how a column is found by its name."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from s2v.errors import InputError
from s2v.text.folding import fold

_TEXT_COLUMNS = (
    "text",
    "content",
    "message",
    "내용",
    "메시지",
    "본문",
    "텍스트",
    "sentence",
    "문장",
    "comment",
    "댓글",
    "document",
    "body",
    "question",
    "q",
    "질문",
    "contents",
)
"""Tried in this order when no column is named."""
_MAX_LISTED_COLUMNS = 20
_MAX_LISTED_NAME_CHARACTERS = 30


@dataclass(frozen=True)
class Column:
    """A column to read, known by its name in any letter case."""

    names: tuple[str, ...]
    """The first of these that the file has is used."""
    named_by_user: bool = False
    """If so, the exact spelling picks "Text" over "text". Otherwise the two are duplicates."""

    def positions(self, header: Sequence[str]) -> tuple[int, ...]:
        """Return every place in the header that could be this column."""
        return _positions(self, tuple(header))

    def find(self, header: Sequence[str]) -> int | None:
        """Return the column's place, if it has one. Two places are an error."""
        positions = self.positions(header)
        if len(positions) > 1:
            listed = " and ".join(f"{header[n]!r} (column {n + 1})" for n in positions)
            raise InputError(
                f"it has duplicate column names: {listed}. Rename or delete all but one."
            )
        return positions[0] if positions else None


@lru_cache(maxsize=256)  # every row of a file asks the same
def _positions(column: Column, header: tuple[str, ...]) -> tuple[int, ...]:
    folded = [fold(name) for name in header]
    for wanted in column.names:
        if column.named_by_user and wanted in header:
            return tuple(position for position, name in enumerate(header) if name == wanted)
        key = fold(wanted)
        if key and key in folded:
            return tuple(position for position, name in enumerate(folded) if name == key)
    return ()


def user_column(name: str) -> Column:
    """Return the column that the user named."""
    return Column((name,), named_by_user=True)


def text_column(name: str | None) -> Column:
    """Return the column that the user named, or else the usual one for texts."""
    return user_column(name) if name else Column(_TEXT_COLUMNS)


class Fields(dict[str, Any]):
    """A row's values by name. It remembers the duplicate names that a plain dict would hide."""

    __slots__ = ("header",)

    def __init__(self, pairs: Iterable[tuple[str, Any]] = (), header: Sequence[str] = ()) -> None:
        super().__init__(pairs)
        self.header = header

    def value(self, column: Column) -> Any:
        """Return what the row has in the column, or None."""
        position = column.find(self.header)
        return None if position is None else self.get(self.header[position])


@dataclass(frozen=True, slots=True)
class Row:
    """One text from a file, with what is needed to show it or write it back."""

    text: str
    details: Mapping[str, str | bool] | None = None
    """For a chat message: any author, date and link, and a mark if it is from Discord."""
    fields: Fields | None = None
    """All the columns or keys of the row."""
    saved: str = ""
    """The row as the file has it."""
    file: str = ""
    """The name of the file that it is in."""


def message_details(author: object, date: object, link: object = None) -> dict[str, str | bool]:
    """Return a chat message's details, without those that its export lacks."""
    details = {"author": author, "date": date, "link": link}
    return {key: str(value) for key, value in details.items() if value}


def as_json_lines(rows: Iterable[Row]) -> Iterator[str]:
    """Yield an object for each row, where the rows have no format to be written back in."""
    for row in rows:
        fields = {"text": row.text, "file": row.file, **(row.details or {})}
        yield json.dumps(fields, ensure_ascii=False) + "\n"


def one_a_line(rows: Iterable[Row]) -> Iterator[str]:
    """Yield the rows as they were saved, each ending in a line break."""
    return (row.saved.rstrip("\r\n") + "\n" for row in rows)


@dataclass(frozen=True)
class Listing:
    """An opened file, whose rows can be streamed any number of times."""

    rows: Callable[[], Iterator[Row]]
    """Reads the file from its start."""
    rewrite: Callable[[Iterable[Row]], Iterator[str]] = one_a_line
    """Gives the pieces of a file of the same kind that holds only these rows."""
    from_discord: bool = False


class NoText(InputError):
    """A file is empty, or has only rows with nothing written in them."""


class MissingColumn(InputError):
    """The column that was named, or a usual one, is not there."""


def missing_column_error(names: Sequence[str], wanted: str | None) -> MissingColumn:
    """Return the error that offers a file's columns to choose from."""
    shortened = [name[:_MAX_LISTED_NAME_CHARACTERS] for name in names[:_MAX_LISTED_COLUMNS]]
    listed = ", ".join(map(repr, shortened))
    problem = f"there is no column {wanted!r}" if wanted else "it is unclear which column to read"
    return MissingColumn(f"{problem}. Choose one with --column: {listed}.")
