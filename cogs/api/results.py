"""What the cog's `search` and `suggest` return.

Their texts are members' own words, with each spoiler blanked. Markup and mentions are as typed.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Match:
    """An earlier message that says the same thing as the text that was searched for."""

    message_id: int
    channel_id: int
    """Its channel or thread."""
    author_id: int
    text: str = field(repr=False)  # so that logging a result logs no message text
    """The message with the rest of its burst, or the item of a long one that matched."""
    score: float
    """Up to 1, for the same text."""
    jump_url: str


@dataclass(frozen=True, kw_only=True)
class Answer:
    """An earlier answer to a question like the one that was asked."""

    message_id: int | None
    """None for an answer that staff added by command."""
    text: str = field(repr=False)
    """Empty for a solved forum post in which no one message is known to be the answer."""
    question: str = field(repr=False)
    """What it answered then. Empty for most notices."""
    score: float
    """How alike the two questions are, up to 1."""
    jump_url: str | None
    is_confirmed: bool
    """Someone vouched for it. If not, the links in its texts are cut to their host."""
