"""Cases of similar posts for moderators to review, and how long they are kept, in seconds."""

from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, IntFlag, auto
from typing import Literal, NamedTuple

from s2v.records.enforcement import Penalty
from s2v.records.message import Message, Place

Level = Literal["off", "low", "normal", "high"]
"""How readily review opens a case."""
Kind = Literal[
    "accounts",  # copies from several accounts
    "channels",  # one account in several channels
    "flood",  # one account, again and again
    "domain",  # one unfamiliar domain under different texts
    "reworded",  # one advert in different words
    "advert",  # a single post that is plainly a scam
    "repost",  # an old post again
    "spam",  # like confirmed spam
    "report",  # someone reported it
]
"""What opened a case. The values are stored."""
Verdict = Literal["spam", "not_spam"]

WINDOW = timedelta(minutes=10).total_seconds()
"""How long a post is held in memory, to be compared with later ones."""
SLOW_WINDOW = timedelta(days=1).total_seconds()
"""How long instead, if it could be part of a slow raid and its author has not opted out."""
GROWS_FOR = timedelta(hours=3).total_seconds()
"""How long after its last copy a case takes in another."""
CLEANS_FOR = timedelta(days=1).total_seconds()
"""How long instead, once a moderator has cleaned the case up."""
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


class Reason(IntFlag):
    """What told against a case's posts. The values are stored."""

    NEWCOMERS = auto()
    """They came from members who joined lately, or from young accounts."""
    WEBHOOK = auto()
    ADVERT = auto()
    """They read as adverts: they ask their readers to click, buy, join or get in touch."""
    PINGS_ALL = auto()
    UNFAMILIAR_LINK = auto()
    MASKED_LINK = auto()
    """A link's label names another site than it leads to."""
    DISGUISED = auto()
    SAME_PICTURES = auto()
    FAST = auto()
    """One account posted faster than people do by hand."""
    SLOW = auto()
    """They were spread over more than `WINDOW`."""
    CONFIRMED_TEXT = auto()
    CONFIRMED_DOMAIN = auto()
    CONFIRMED_PICTURE = auto()


NO_REASON = Reason(0)


class Standing(Enum):
    """Who posted, as Discord showed them at that moment. It is never stored."""

    NEWCOMER = auto()
    REGULAR = auto()
    STAFF = auto()
    WEBHOOK = auto()


class File(NamedTuple):
    """An attachment, or a picture on Discord's CDN that a post links to."""

    name: str
    signature: str
    """What tells it from other files without opening it, such as its size and type."""
    picture_url: str = ""
    """Where a case can show it from. Empty for a spoiler, and for what is no picture."""
    picture_hashes: tuple[int, ...] = ()
    """Its perceptual hashes, if it is a picture that could be read."""


@dataclass(frozen=True, slots=True)
class Sighting:
    """A post as it was at one moment."""

    message: Message
    at: float
    level: Level = "normal"
    standing: Standing = Standing.NEWCOMER
    files: tuple[File, ...] = ()
    forwarded: bool = False
    edited: bool = False
    is_private: bool = False
    """Its author opted out, or it forwards another's words. It is held for minutes only."""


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
    file_names: tuple[str, ...]
    picture_url: str
    """The address of one of its pictures on Discord's CDN, or empty."""
    is_certain: bool
    """It is beyond doubt one of the raid. Nothing automatic touches any other copy."""
    is_original: bool
    spared: bool
    """A moderator deselected it. The original of a repost starts so."""
    deleted: bool
    is_webhook: bool
    """Its author is no account, so no penalty can reach it."""
    penalty: Penalty
    """What was last done to its author."""
    timed_out_until: float | None
    """The end of the time-out that the bot gave for it. A moderator's own has another."""
    auto_deleted: bool
    auto_timed_out: bool


@dataclass(frozen=True, slots=True)
class Case:
    """A group of similar posts that is put before the moderators."""

    id: int
    guild_id: int
    kind: Kind
    reasons: Reason
    is_sure: bool
    """It is one of the surest cases, on which a manager may have the bot act by itself."""
    is_cleaned: bool
    """A moderator cleaned it up, so later copies join it and are removed."""
    last_at: float
    """When its last copy came."""
    expires_at: float
    verdict: Verdict | None
    judged_by: int | None
    """If it is cleaned, this moderator did that too."""
    last_judged_number: int
    """The number of its last copy when it was judged. Higher ones are late."""
    reported_by: int | None
    """The first member who reported one of its copies."""
    filings: int
    """How often it gained copies or was cleaned up. Each time may call for automatic action."""
    was_posted: bool
    """It has had a card in the log, even if that is now deleted."""
    handled: bool
    """A moderator has deleted or timed out since the last copy came."""
    card_channel_id: int | None
    card_id: int | None
    """The case's message in the log: None until it is sent, and 0 once someone deleted it."""
    version: int
    """How often it has changed, so that its card knows when it is behind."""
