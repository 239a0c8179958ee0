"""Cases of similar posts for moderators to review, and how long they are kept, in seconds."""

from dataclasses import dataclass
from datetime import timedelta
from enum import IntFlag, auto
from typing import Literal

from s2v.records.message import Message, Place

Level = Literal["off", "low", "normal", "high"]
"""How readily review opens a case."""
Kind = Literal["accounts", "channels", "repost", "spam"]
"""Why a case was opened: many accounts, many channels, an old post again, or known spam."""
Verdict = Literal["spam", "not_spam"]

WINDOW = timedelta(minutes=10).total_seconds()
"""How long a post is held in memory, to be compared with later ones."""
GROWS_FOR = timedelta(minutes=30).total_seconds()
"""How long after its last copy a case takes in another."""
CASE_KEPT = timedelta(days=7).total_seconds()
"""How long a case is kept after its last copy."""
SPAM_KEPT = timedelta(days=30).total_seconds()
"""How long a case is kept after it is confirmed as spam."""
REPOST_AFTER = timedelta(hours=20).total_seconds()
"""The least age of a post whose repetition is a repost."""
REPOST_WITHIN = timedelta(days=30).total_seconds()
"""The greatest age of such a post."""
MAX_COPIES = 5000
"""The most copies that one case holds."""


class Change(IntFlag):
    """How a copy differs from its case's text. The values are stored."""

    SPACING = auto()
    INVISIBLE = auto()
    LOOK_ALIKES = auto()
    JAMO = auto()
    LINKS = auto()
    WORDING = auto()
    EDITED = auto()
    FORWARDED = auto()
    ATTACHMENT = auto()


@dataclass(frozen=True, slots=True)
class Sighting:
    """A post as it was at one moment."""

    message: Message
    at: float
    level: Level = "normal"
    attachments: tuple[str, ...] = ()
    forwarded: bool = False
    edited: bool = False


@dataclass(frozen=True, slots=True)
class Copy:
    """One message in a case."""

    place: Place
    changes: Change
    number: int
    """Later copies have higher numbers."""
    message_id: int
    author_id: int
    added: str
    """Its words that the case's text lacks."""
    is_original: bool
    spared: bool
    """A moderator deselected it. The original of a repost starts so."""
    deleted: bool
    timed_out: bool


@dataclass(frozen=True, slots=True)
class Case:
    """A group of similar posts that is put before the moderators."""

    id: int
    guild_id: int
    kind: Kind
    last_at: float
    """When its last copy came."""
    expires_at: float
    verdict: Verdict | None
    judged_by: int | None
    handled: bool
    """A moderator has deleted or timed out since the last copy came."""
    card_channel_id: int | None
    card_id: int | None
    """The case's message in the log: None until it is sent, and 0 once someone deleted it."""
    version: int
    """How often it has changed, so that its card knows when it is behind."""
