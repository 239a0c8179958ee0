"""What a search may return, and what it found."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag

from s2v.records.message import Message
from s2v.records.segment import Segment

MIN_SCORE = 0.4
"""Matches below this are dropped. docs/measurements.md shows what the cut keeps and drops."""

Entry = tuple[int, int, int, int, int, int, bytes | None, bytes | None, int]
"""What the index holds of a message part or a segment, in this order:

- its key, which is a message part's seq, or the negative of a segment's id
- the id of the message, or of a burst's first
- the id of its channel or thread
- the id of its access channel
- its author's id
- the id of its text, which its copies share
- its binary code, or None if another model made the vector
- its keyword terms
- its `Kind`

These are the database's own rows. Loading an index reads millions, so they are given no names.
"""


class Kind(IntFlag):
    """What a search may be limited to. A text can be both, or neither."""

    QUESTION = 1
    NOTICE = 2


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
    """Only messages under these channels and private threads, which the audience may read."""
    thread_id: int | None = None
    author_id: int | None = None
    after_id: int = 0
    without_ids: frozenset[int] = frozenset()
    """Messages to leave out, such as the one whose like is sought."""
    answered: Answered = Answered.NO
    """Only messages that are answered at least this far."""
    kind: Kind | None = None
    with_segments: bool = False
    """Bursts and the items of long messages too."""


@dataclass(frozen=True, slots=True)
class Match:
    """A text that a search found."""

    message: Message
    """The earliest copy in scope."""
    score: float
    copies: int
    """How many messages in scope have this text."""
    segment: Segment | None = None
    """The burst that the message is in, or all its parts, or the item of it that matched."""
    reading: int = 0
    """Which reading of the query it matches. The first is what was typed."""

    @property
    def is_burst(self) -> bool:
        return self.sources[0].id != self.sources[-1].id

    @property
    def sources(self) -> tuple[Message, ...]:
        """The stored messages that showing this match would quote."""
        return self.segment.pieces if self.segment else (self.message,)


@dataclass(frozen=True, slots=True)
class Results:
    """The outcome of one search."""

    matches: list[Match]
    partial: bool
    """Some messages were not searched, because their vectors are being rebuilt."""
