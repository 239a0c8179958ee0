"""What a search may return, and what it found."""

from dataclasses import dataclass
from enum import IntEnum

from s2v.records.message import Message

MIN_SCORE = 0.4
"""Matches below this are dropped. docs/measurements.md shows what the cut keeps and drops."""

Entry = tuple[int, int, int, int, int, int, bytes | None]
"""seq, message id, channel id, gate id, author id, text id, and a code if the model made one."""


class Answered(IntEnum):
    """How far a question is answered."""

    NO = 0
    REPLIED = 1
    """It has a plain reply."""
    TRUSTED = 2
    """It has a trusted answer."""


@dataclass(frozen=True, slots=True)
class Scope:
    """Which messages a search may return."""

    access_channel_ids: frozenset[int]
    thread_id: int | None = None
    author_id: int | None = None
    after_id: int = 0
    without_ids: frozenset[int] = frozenset()
    answered: Answered = Answered.NO
    """Only messages that are answered at least this far."""


@dataclass(frozen=True, slots=True)
class Match:
    message: Message
    """The earliest copy in scope."""
    score: float
    copies: int


@dataclass(frozen=True, slots=True)
class Results:
    matches: list[Match]
    partial: bool
    """Some messages were not searched, because their vectors are being rebuilt."""
