"""What goes into the archive and what comes out."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

_DISCORD_EPOCH_MS = 1_420_070_400_000
IDS_A_MILLISECOND = 1 << 22


def id_at(seconds: float) -> int:
    """Return the lowest id that Discord could give at a Unix time."""
    return max(int(seconds * 1000) - _DISCORD_EPOCH_MS, 0) << 22


def time_of(id: int) -> float:
    return ((id >> 22) + _DISCORD_EPOCH_MS) / 1000


@dataclass(frozen=True, slots=True)
class Place:
    """A channel or a thread."""

    guild_id: int
    id: int
    parent_id: int
    """The channel that a thread is in. A channel is its own parent."""
    private_thread: bool = False

    @property
    def gate_id(self) -> int:
        """The channel or private thread whose readers are this place's readers."""
        return self.id if self.private_thread else self.parent_id


@dataclass(frozen=True, slots=True)
class Approval:
    """Someone's word that a message is an answer: by the menu, a ✅, or a post's solved tag."""

    user_id: int
    kind: Literal["mark", "tick", "solved"]
    by_moderator: bool = False
    witnessed: bool = True
    """It was given just now. One found in history may be older than an edit of its message."""


@dataclass(frozen=True, slots=True)
class Message:
    id: int
    place: Place
    author_id: int
    author_name: str
    text: str
    seen: int
    """The archive's clock just before this text was read from Discord."""
    is_title: bool = False
    """A forum post's title is searched apart from its body, with which it shares an id."""
    reply_to: int | None = None
    approvals: tuple[Approval, ...] = ()
    """Those to store with it. They are not read back."""
    edited_at: float | None = None
    """When Discord says that it was last edited. This is not read back either."""


@dataclass(frozen=True, slots=True)
class Tally:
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
    seen: int
    newest_id: int
    remaining: Gap | None = None
    """What is left of the gap that starts at this `after_id`. Equal ids mean nothing is."""


@dataclass(frozen=True, slots=True)
class Scope:
    """Which messages a search may return."""

    gate_ids: frozenset[int]
    thread_id: int | None = None
    author_id: int | None = None
    after_id: int = 0
    without_ids: frozenset[int] = frozenset()
    answered: int = 0
    """1 for only those with a reply or better, 2 for only those with a trusted answer."""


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


@dataclass(frozen=True, slots=True)
class Rule:
    """A manager's decision to index, or not to index, what a target covers."""

    kind: Literal["role", "category", "channel", "thread", "private_thread"]
    on: bool
    parent_id: int | None = None
    """The channel that a thread is in."""


@dataclass(frozen=True, slots=True)
class Post:
    """One of the bot's own messages that quotes stored ones."""

    id: int
    guild_id: int
    channel_id: int
    private: bool
    language: str
    footer: str
    title: str = "results"
    """The key of its title's sentence."""


class OutdatedPost(NamedTuple):
    """A reply, case or suggestion whose message on Discord has to be sent, edited or deleted."""

    id: int
    guild_id: int
    version: int
    """Differs after each further change."""
    channel_id: int | None
    """Where its message is or belongs."""
    message_id: int | None
    """None if it has not been sent."""
