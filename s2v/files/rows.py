"""A text from a file, and which of a file's columns holds it."""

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


@dataclass(frozen=True)
class Column:
    """A column to read, known by its name in any letter case."""

    names: tuple[str, ...]
    """The first of these that the file has is used."""
    typed: bool = False
    """Whether the user gave the name. Only then does its exact spelling pick "Text" over "text"."""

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
        if column.typed and wanted in header:
            return tuple(n for n, name in enumerate(header) if name == wanted)
        if (key := fold(wanted)) and key in folded:
            return tuple(n for n, name in enumerate(folded) if name == key)
    return ()


def typed_column(name: str) -> Column:
    return Column((name,), typed=True)


def text_column(name: str | None) -> Column:
    """Return the column that the user named, or else the usual one for texts."""
    return typed_column(name) if name else Column(_TEXT_COLUMNS)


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
    text: str
    details: Mapping[str, str | bool] | None = None
    """That it is from Discord, and its author, date and link where the file gives them."""
    fields: Fields | None = None
    """All the columns or keys of the row."""
    saved: str = ""
    """The row as the file has it."""


def one_a_line(rows: Iterable[Row]) -> Iterator[str]:
    return (row.saved.rstrip("\r\n") + "\n" for row in rows)


@dataclass(frozen=True)
class Listing:
    rows: Callable[[], Iterator[Row]]
    """Reads the file from its start."""
    rewrite: Callable[[Iterable[Row]], Iterator[str]] = one_a_line
    """Gives the pieces of a file of the same kind that holds only these rows."""
    from_discord: bool = False


class MissingColumn(InputError):
    """The column that was named, or a usual one, is not there."""


def no_column(names: Sequence[str], wanted: str | None) -> MissingColumn:
    listed = ", ".join(repr(name[:30]) for name in names[:20])
    problem = f"there is no column {wanted!r}" if wanted else "it is unclear which column to read"
    return MissingColumn(f"{problem}. Choose one with --column: {listed}.")
