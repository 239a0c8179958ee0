"""What a host's listeners are given.

An event has no audience, so it holds no text and names no member. Its link opens only for those
who may read the post.
"""

from dataclasses import dataclass

from s2v.records.case import Kind


@dataclass(frozen=True, kw_only=True)
class CaseOpened:
    """Given to `on_s2v_case_opened`, once, when a case's card first appears in the review log."""

    guild_id: int
    case_id: int
    kind: Kind
    channel_id: int
    """The log."""
    message_id: int
    """The card."""
    jump_url: str


@dataclass(frozen=True, kw_only=True)
class SuggestionPosted:
    """Given to `on_s2v_suggestion_posted`, once, when a suggestion appears under its question."""

    guild_id: int
    channel_id: int
    """The channel or thread in which the question was asked."""
    message_id: int
    """The suggestion."""
    question_id: int
    """The message that it replies to."""
    jump_url: str
