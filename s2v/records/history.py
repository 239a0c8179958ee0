"""Which places are indexed, and how far the history of each has been read."""

from dataclasses import dataclass
from typing import Literal

from s2v.records.message import Place


@dataclass(frozen=True, slots=True)
class Tally:
    """How many messages are stored from one place."""

    place: Place
    messages: int
    unfinished: bool
    """Some of its history is still to be read."""


@dataclass(frozen=True, slots=True)
class Gap:
    """History between two message ids, both excluded, that is still to be read."""

    after_id: int
    before_id: int


@dataclass(frozen=True, slots=True)
class Cursor:
    """How far a place has been read: up to `newest_id`, but for its gaps (newest first)."""

    newest_id: int = 0
    gaps: tuple[Gap, ...] = ()


@dataclass(frozen=True, slots=True)
class Progress:
    """A step of reading, stored with the messages that it brought."""

    place: Place
    read_at: int
    """The archive's clock just before the step was read from Discord."""
    newest_id: int
    remaining: Gap | None = None
    """What is left of the gap that starts at this `after_id`. Equal ids mean nothing is."""

    @property
    def has_more(self) -> bool:
        return self.remaining is not None and self.remaining.after_id < self.remaining.before_id


@dataclass(frozen=True, slots=True)
class Rule:
    """A manager's decision to index, or not to index, what a target covers."""

    kind: Literal["role", "category", "channel", "thread", "private_thread"]
    on: bool
    parent_id: int | None = None
    """The channel that a thread is in."""
