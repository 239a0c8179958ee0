"""A message, and where it was written."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal


class Part(IntEnum):
    """Which of a message's texts this is. The values are stored."""

    BODY = 0
    TITLE = 1
    """Of the forum post that the message opens."""
    EMBEDS = 2
    """All the text in a webhook's or a bot's embeds."""
    POLL = 3
    """The question and its answers."""
    FILES = 4
    """The names of the attached files."""

    @property
    def is_said(self) -> bool:
        """Whether it is a turn in the conversation. The other parts are only searched."""
        return self in (Part.BODY, Part.TITLE)


class Sender(IntEnum):
    """Who sent a message. The values are stored."""

    MEMBER = 0
    ANNOUNCER = 1
    """A manager's webhook, a followed channel, or a bot when pinned or in a read-only channel."""
    BOT = 2
    """Any other bot or application, which is stored only where a manager has asked for that."""


PartKey = tuple[int, Part]
"""A message's id with one of its parts."""


@dataclass(frozen=True, slots=True)
class Place:
    """A channel or a thread."""

    guild_id: int
    id: int
    parent_id: int
    """The channel that a thread is in. A channel is its own parent."""
    private_thread: bool = False

    @property
    def access_channel_id(self) -> int:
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
    """One part of a message. Its parts share an id, and are searched apart."""

    id: int
    place: Place
    author_id: int
    author_name: str
    text: str
    read_at: int
    """The archive's clock just before this text was read from Discord."""
    part: Part = Part.BODY
    reply_to: int | None = None
    approvals: tuple[Approval, ...] = ()
    """Those to store with it. They are not read back."""
    edited_at: float | None = None
    """When Discord says that it was last edited. This is not read back either."""
    sender: Sender = Sender.MEMBER

    @property
    def key(self) -> PartKey:
        return self.id, self.part
