"""A text from a file, and which of a file's columns holds it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from s2v.errors import InputError
from s2v.text.folding import fold

_TEXT_COLUMNS = (
    *("text", "content", "message", "내용", "메시지", "본문", "텍스트"),
    *("sentence", "문장", "comment", "댓글", "document", "body", "question", "q", "질문"),
)
"""Tried in this order when no column is named."""


@dataclass(frozen=True, slots=True)
class Row:
    text: str
    details: Mapping[str, str] | None = None
    """What a Discord export says about the message: its author, date and link."""
    fields: Mapping[str, Any] | None = None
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


def find_column(names: Sequence[str], wanted: str | None) -> int | None:
    if wanted in names:
        return names.index(wanted)
    folded = [fold(name) for name in names]
    for name in [fold(wanted)] if wanted else _TEXT_COLUMNS:
        if name and name in folded:
            return folded.index(name)
    return None


class MissingColumn(InputError):
    """The column that was named, or a usual one, is not there."""


def no_column(names: Sequence[str], wanted: str | None) -> MissingColumn:
    listed = ", ".join(repr(name[:30]) for name in names[:20])
    problem = f"there is no column {wanted!r}" if wanted else "it is unclear which column to read"
    return MissingColumn(f"{problem}. Choose one with --column: {listed}.")
