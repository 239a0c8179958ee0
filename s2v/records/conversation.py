"""A message as a turn in a conversation: what it does, and what it replies to."""

from enum import IntEnum
from typing import NamedTuple


class Act(IntEnum):
    """What a message does in a conversation. The values are stored."""

    SAYS = 0
    ASKS = 1
    THANKS = 2
    INSTRUCTS = 3
    NO_ANSWER = 4
    """It is of no help: it has the same problem or no idea, gives up, or is only polite."""
    ASKS_OR_ANSWERS = 5
    """Alone it asks, and as a reply it may answer: "the map doesn't load on phones"."""


ASKING = (Act.ASKS, Act.ASKS_OR_ANSWERS)
"""The acts of a message that others may answer."""


class Role(IntEnum):
    """What a message does in the light of those before it. The values are stored."""

    OTHER = 0
    QUESTION = 1
    """It stands alone, and its answer would help the next member too."""
    ASIDE = 2
    """It asks, but about the moment or the company, or means nothing by itself."""
    DETAILS = 3
    """It asks the asker for more."""
    ANSWER = 4
    SHRUG = 5
    """Its writer has the same problem, or no idea."""
    CONFIRM = 6
    """The asker gives thanks, or says that it worked."""
    OKAY = 7
    FAILED = 8
    """The asker says that it didn't work."""
    FRAGMENT = 9
    """Its writer's next message completes it."""


ASKING_ROLES = (Role.QUESTION, Role.ASIDE)


class Turn(NamedTuple):
    """What linking needs to know of a message."""

    id: int
    author_id: int
    reply_to: int | None
    act: int
    text: str
    terms: bytes
    """As the keyword index stores them."""
    code: bytes | None
    """Of its vector, unless that is another model's."""


class Inferred(NamedTuple):
    """What a message's neighbours suggest about it."""

    role: int
    linked_to: int | None = None
    """What it responds to, if it has no reply link and that leads back to a question."""
    burst_id: int | None = None
    """The first message of the burst that it continues."""
    answer_percent: int = 0
    """How likely it is to answer what it responds to."""


class Line(NamedTuple):
    """What pairing needs to know of a message."""

    id: int
    place_id: int
    in_thread: bool
    author_id: int
    reply_to: int | None
    act: int
    """An `Act`, as it is stored."""
    length: int
    part: int
    """A `Part`, as it is stored."""
    has_link: bool
    edit_id: int
    """Where its last edit falls among Discord's ids, or 0."""
    role: int | None
    linked_to: int | None
    burst_id: int | None
    answer_percent: int

    @property
    def parent_id(self) -> int | None:
        return self.reply_to or self.linked_to

    @property
    def first_id(self) -> int:
        """The id of its burst's first message, which may be its own."""
        return self.burst_id or self.id
