"""Work out which question a message answers, and how far to trust it."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from s2v.records.answer import Trust
from s2v.records.conversation import ASKING, Act, Line
from s2v.records.ids import time_of
from s2v.records.message import Approval, Part

CHAIN = 4
"""How many replies may lie between a question and its answer."""
OPENING = 20
"""How many of a thread's first messages count as plain replies to its question."""
_THANKS_WITHIN, _THREAD_THANKS_WITHIN = 1800, 7 * 86_400


class Question(NamedTuple):
    ids: tuple[int, ...]
    asker_id: int
    is_plain_reply: bool
    """The message is placed so that it would answer this, even if nobody said that it does."""


def question_of(
    line: Line,
    ancestors: Sequence[Line],
    heads: Sequence[Line],
    opening: Sequence[Line],
    *,
    is_marked: bool,
) -> Question | None:
    """`heads` share the id of the line's thread: a post's title and body, or its starter."""
    thread = _thread_question(line, heads, opening, is_marked)
    asking = [each for each in ancestors if each.act in ASKING]
    if is_marked and not asking and not thread:
        asking = list(ancestors[:1])
    # In a thread, replies to its asker, and to whoever asks them for details, serve the thread.
    is_aside = asking and not (thread and any(a.author_id == thread.asker_id for a in ancestors))
    if is_aside and ((top := asking[-1]).author_id != line.author_id or is_marked):
        return Question((top.id,), top.author_id, ancestors[0].author_id == top.author_id)
    return thread


def _thread_question(
    line: Line, heads: Sequence[Line], opening: Sequence[Line], is_marked: bool
) -> Question | None:
    has_body = any(head.part != Part.TITLE for head in heads)
    if not has_body and opening and all(h.author_id == opening[0].author_id for h in heads):
        heads = [*heads, opening[0]]
    ids = tuple(dict.fromkeys(head.id for head in heads))
    if not heads or line.id in ids:
        return None
    if not is_marked and not any(head.part == Part.TITLE or head.act in ASKING for head in heads):
        return None
    return Question(ids, heads[0].author_id, line in opening)


def trust_in(
    line: Line, question: Question, approvals: Collection[Approval], thanked: Mapping[int, set[int]]
) -> Trust | None:
    """`thanked` gives the authors who thanked each message."""
    if any(each.by_moderator or each.user_id == question.asker_id for each in approvals):
        is_answer = line.author_id != question.asker_id or line.act not in ASKING
        return Trust.MARKED if is_answer else None
    if line.author_id == question.asker_id or line.act in (Act.ASKS, Act.NO_ANSWER):
        return None
    if question.asker_id in thanked.get(line.id, ()):
        return Trust.THANKED
    # Only the asker's thanks show that "it doesn't work" was the answer, and no new complaint.
    if line.act in (Act.THANKS, Act.ASKS_OR_ANSWERS):
        return None
    return Trust.REPLY if question.is_plain_reply else None


def may_thank(thanks: Line, line: Line) -> bool:
    within = _THREAD_THANKS_WITHIN if thanks.in_thread else _THANKS_WITHIN
    return (
        thanks.place_id == line.place_id
        and line.id < thanks.id
        and time_of(thanks.id) - time_of(line.id) < within
    )


def thanked_by(thanks: Line, before: Sequence[Line]) -> Line | None:
    """Return what a thank-you with no reply link is for, if only one helper can be meant.

    `before` are the messages ahead of it in its channel, latest first.
    """
    own = [each.id for each in before if each.author_id == thanks.author_id]
    since = [each for each in before if each.id > max(own, default=0) and may_thank(thanks, each)]
    helping = [each for each in since if thanks.in_thread or each.reply_to in own]
    helping = [each for each in helping if each.act not in (Act.NO_ANSWER, Act.THANKS)]
    if len({each.author_id for each in helping}) != 1:
        return None
    return max(helping, key=lambda each: (each.act != Act.ASKS, each.length))
