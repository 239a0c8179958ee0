"""Answers, and the bot's suggestions of them."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from s2v.records.message import Message, Place

State = Literal["pending", "posted", "solved", "rejected", "dismissed", "withdrawn"]
"""What has become of a suggestion. It is "pending" while it waits for approval."""


class Trust(IntEnum):
    """Why a message counts as an answer. The values are stored."""

    REPLY = 0
    """Shown on request, and never posted unasked."""
    SOLVED = 1
    """No one message is known to be the answer, but its forum post is tagged as solved."""
    THANKED = 2
    """It earned the asker's thanks."""
    MARKED = 3
    """The asker or a moderator marked it as the answer."""
    STAFF = 4
    """Staff wrote it as an answer."""


@dataclass(frozen=True)
class Offer:
    """An answer, with one of the questions that it answered."""

    answer_id: int
    question_id: int
    question: str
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
    asked_in: tuple[Message, ...]
    """A message, or a post's title and body. What staff wrote has no messages."""
    answered_in: Message | None

    @property
    def sources(self) -> list[Message]:
        """The stored messages that showing this offer would quote."""
        messages = list(self.asked_in)
        if self.answered_in:
            messages.append(self.answered_in)
        return messages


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
