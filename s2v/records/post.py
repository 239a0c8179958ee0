"""The bot's own messages on Discord, which have to follow the messages that they quote."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from s2v.records.message import Message

KindName = Literal["stray", "reply", "case", "suggestion"]
"""The kinds of post that the store keeps track of."""


class QuotingLine(NamedTuple):
    """A line of a post, which goes when any of the messages that it rests on does."""

    sources: Sequence[Message]
    text: str

    @classmethod
    def of(cls, quoted: Message | None, text: str) -> Self:
        """Return a line that quotes one message, or none."""
        return cls([quoted] if quoted else [], text)


@dataclass(frozen=True, slots=True)
class QuotePost:
    """One of the bot's own messages that quotes stored ones."""

    id: int
    guild_id: int
    channel_id: int
    private: bool
    """Only the member who asked can see it."""
    language: str
    footer: str
    title: str = "results"
    """The key of its title's sentence."""


class OutdatedPost(NamedTuple):
    """A reply, case or suggestion whose message on Discord has to be sent, edited or deleted."""

    kind: KindName
    id: int
    guild_id: int
    version: int
    """Differs after each further change."""
    channel_id: int | None
    """Where its message is or belongs."""
    message_id: int | None
    """None if it has not been sent."""
