"""What a feature tells the updater about its posts."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

import discord

from s2v.records.post import KindName, OutdatedPost


@dataclass(frozen=True)
class Look:
    """What a post shows."""

    embed: discord.Embed
    view: discord.ui.View | None = None
    """None leaves its buttons as they are."""
    reply_to: int | None = None
    ping: discord.Role | None = None
    """Is pinged when the post is sent, and not when it is edited."""


@dataclass(frozen=True)
class Revision:
    """One step that brings a message on Discord up to date."""

    channel_id: int
    message_id: int | None
    """None if it has not been sent."""
    look: Look | None
    """None if there should be no message."""
    record: Callable[[int | None], Awaitable[None]]
    """Stores that the step is done, given the message's id, or None if there is no message."""
    is_urgent: bool = False
    """It would be no help if it came late, so a failure to send it is final."""

    @classmethod
    def record_only(cls, record: Callable[[int | None], Awaitable[None]]) -> "Revision":
        """Return a step that changes no public message."""
        return cls(channel_id=0, message_id=None, look=None, record=record)


class PostKind(Protocol):
    """Replies with quotes, cases, suggestions or strays. `Posts.outdated` lists them."""

    name: KindName
    seconds_apart: float
    """The pause between two writes in one server."""

    async def revise(self, guild: discord.Guild, post: OutdatedPost, /) -> Revision | None:
        """Return the next step for a post, or None if it is no longer as it was listed."""
