"""What can happen to stored messages. Every feature is told of each, and follows it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from s2v.records.conversation import Line
from s2v.records.message import Message, PartKey, Place
from s2v.records.search import Entry


@dataclass(frozen=True)
class Differences:
    """How the messages that are being stored differ from what was stored of them."""

    former: Sequence[Line]
    """Those that were edited, as they were before."""
    edit_times: Mapping[int, float]
    """When Discord says that each was last edited, by id, where the store didn't know that.

    The text may be the same as before: format 2 stored edits without their time.
    """
    gained_parts: Collection[PartKey]
    """Titles and bodies that were edited into a stored forum post, which had none to match."""
    untagged_forum_post_ids: Collection[int]
    """The forum posts that were found without a solved tag, after events were missed."""


@dataclass(frozen=True)
class Stored:
    """Messages were written, for the first time or again."""

    guild_id: int
    messages: Sequence[Message]
    entries: Sequence[Entry]
    """What the search index needs of each."""
    differences: Differences
    has_more_history: bool = False
    """They are a page of history, and an earlier one is to follow."""


@dataclass(frozen=True)
class Edited:
    """Messages now say something else. They need not be stored ones."""

    texts: Mapping[int, str]
    """What each says now, by id."""
    seqs: Collection[int] = ()
    """The rows that held the earlier texts."""
    renamed_forum_post_ids: Collection[int] = ()


@dataclass(frozen=True)
class Deleted:
    """Messages were deleted on Discord. Those that are stored are erased next."""

    message_ids: Collection[int]
    by_moderator: bool


@dataclass(frozen=True)
class Erased:
    """Messages have left the store, for whatever reason."""

    message_ids: Collection[int]
    seqs: Mapping[int, Sequence[int]]
    """Their rows, by server."""
    untitled_forum_post_ids: Collection[int]
    """The forum posts whose titles were among them."""
    former: Sequence[Line]
    """What they were, if their neighbours are left."""
    for_good: bool
    """They can never be stored again."""


@dataclass(frozen=True)
class Forgotten:
    """A member opted out. Their messages are erased next."""

    user_id: int


@dataclass(frozen=True)
class PlacesErased:
    """Channels or threads were turned off, deleted or lost."""

    guild_id: int
    covers: Callable[[Place], bool]
    deleted_id: int | None
    """The channel or thread, if it was deleted on Discord."""


@dataclass(frozen=True)
class Expired:
    """A server's messages before an id are past its retention."""

    guild_id: int
    before_id: int


@dataclass(frozen=True)
class GuildErased:
    """The bot has left a server."""

    guild_id: int


Change = Stored | Edited | Deleted | Erased | Forgotten | PlacesErased | Expired | GuildErased
