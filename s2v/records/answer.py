"""Answers, and the bot's suggestions of them."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, NamedTuple

from s2v.records.message import Message, Place

State = Literal["pending", "posted", "solved", "rejected", "dismissed", "withdrawn"]
"""What has become of a suggestion. It is "pending" while it waits for approval."""


class Trust(IntEnum):
    """Why a message counts as an answer. The values are stored."""

    REPLY = 0
    """Shown on request, and never posted unasked."""
    LIKELY = 1
    """It reads as the answer, and nobody has confirmed or refuted it."""
    ANNOUNCED = 2
    """A notice that staff may not have read: a webhook's, or a pin that a member edited."""
    SOLVED = 3
    """No one message is known to be the answer, but its forum post is tagged as solved."""
    THANKED = 4
    """The asker thanked it, said that it worked or gave it a 👍, or it solved a later asking."""
    MODERATOR = 5
    """It reads as the answer, and a moderator wrote it."""
    NOTICE = 6
    """It is pinned, or where only staff write."""
    MARKED = 7
    """The asker or a moderator marked it as the answer."""
    STAFF = 8
    """Staff wrote it as an answer."""

    @property
    def is_confirmed(self) -> bool:
        return self >= Trust.SOLVED


NOTICES = (Trust.ANNOUNCED, Trust.NOTICE)


class HelpChannel(NamedTuple):
    """How suggestions are made in a channel."""

    staff_channel_id: int | None
    """Where they wait for approval."""
    confirmed_only: bool


@dataclass(frozen=True)
class Offer:
    """An answer, with one of the questions that it answered."""

    answer_id: int
    question_id: int
    question: str
    """Empty for a notice, unless it is an item of an FAQ."""
    answer: str
    """Empty for a solved post."""
    trust: Trust
    author_id: int | None
    author_name: str
    at: float
    helped: int
    """How many members voted that it helped."""
    failed: int
    """How many voted that it didn't."""
    retired: bool
    """It is no longer suggested."""
    asked_id: int | None
    """The message that asks. What staff wrote has none, and nor has a notice."""
    asked_in: tuple[Message, ...]
    """That message with the rest of its burst, or a post's title and body."""
    answered_in: Message | None
    answer_pieces: tuple[Message, ...] = ()
    """That message with the rest of its burst, or a notice's parts."""
    sureness: int = 0
    """Out of 100, how much it reads as the answer."""
    has_picture: bool = False
    item: int = 0
    """Which item of a notice it is, from 1."""

    @property
    def sources(self) -> list[Message]:
        """The stored messages that showing this offer would quote."""
        return [*self.asked_in, *self.answer_pieces]


@dataclass(frozen=True)
class Suggestion:
    """The bot's reply to a new question, which offers earlier answers."""

    id: int
    place: Place
    asked_id: int | None
    """None once the question is deleted or its author forgotten."""
    asker_id: int | None
    asked_text: str
    """Kept only while it waits for approval."""
    language: str
    state: State
    post_id: int | None
    posted_by: int | None
    card_channel_id: int | None
    card_id: int | None
    """The request for approval."""
    version: int
    shown: int
    """The version that its messages show."""
