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


class Notice(IntEnum):
    """Why a message may answer questions by itself. The values are stored."""

    NONE = 0
    ANNOUNCED = 1
    """A bot sent it, or a webhook in a channel where members write too."""
    POSTED = 2
    """It is where only staff write, or came from a followed channel."""
    PINNED = 3


ApprovalKind = Literal["mark", "tick", "solved", "thumb", "helped", "wrote", "unread"]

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
    """A sign that a message is an answer.

    It was given by the menu ("mark"), a ✅ ("tick"), a post's tag ("solved"), a 👍 ("thumb") or
    **Solved it** ("helped"), or a moderator "wrote" it. "unread" stands for reactions whose
    givers have not been fetched.
    """

    user_id: int
    kind: ApprovalKind
    by_moderator: bool = False
    witnessed: bool = True
    """It was given just now. One found in history may be older than an edit of its message."""
    question_id: int | None = None
    """The message that it answers, if whoever marked it said so."""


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
    notice: Notice = Notice.NONE
    has_picture: bool = False
    """It came with a picture, or its author sent one by itself just before or after."""

    @property
    def key(self) -> PartKey:
        return self.id, self.part
