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
