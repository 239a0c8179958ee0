"""A text from a file, and which of a file's columns holds it."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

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


def lines_of(content: str) -> Iterator[str]:
    """Unlike str.splitlines, break at line ends only."""
    return (line.rstrip("\n") for line in io.StringIO(content, newline=None))


def find_column(names: Sequence[str], wanted: str | None) -> int | None:
    if wanted in names:
        return names.index(wanted)
    folded = [fold(name) for name in names]
    for name in [fold(wanted)] if wanted else _TEXT_COLUMNS:
        if name and name in folded:
            return folded.index(name)
    return None


def no_column(names: Sequence[str], wanted: str | None) -> InputError:
    listed = ", ".join(repr(name[:30]) for name in names[:20])
    problem = f"there is no column {wanted!r}" if wanted else "it is unclear which column to read"
    return InputError(f"{problem}. Choose one with --column: {listed}.")
