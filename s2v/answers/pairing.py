"""Work out which question a message answers, and how far to trust it."""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from s2v.records.answer import Trust
from s2v.records.conversation import ASKING, Act, Line
from s2v.records.ids import time_of
from s2v.records.message import Approval, Part

MAX_CHAIN_REPLIES = 4
"""How many replies may lie between a question and its answer."""
OPENING_MESSAGES = 20
"""How many of a thread's first messages count as plain replies to its question."""
_CHANNEL_THANKS_SECONDS = timedelta(minutes=30).total_seconds()
_THREAD_THANKS_SECONDS = timedelta(days=7).total_seconds()


class Question(NamedTuple):
    """The question that a message may be answering."""

    ids: tuple[int, ...]
    """The messages that make it up. A thread's title and its first message may be two."""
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
    """Return the question that a message responds to: one up its reply chain, or its thread's.

    `ancestors` are that chain, nearest first. `heads` share the id of the message's thread: a forum
    post's title and body, or the message that the thread was started from. `opening` are the
    thread's first messages. `is_marked` says that someone marked the message as an answer.
    """
    thread_question = _thread_question(line, heads, opening, is_marked)
    # In a thread, replies to its asker, and to whoever asks them for details, serve the thread.
    if thread_question and any(each.author_id == thread_question.asker_id for each in ancestors):
        return thread_question
    if not ancestors:
        return thread_question

    parent = ancestors[0]
    asking = [ancestor for ancestor in ancestors if ancestor.act in ASKING]
    if asking:
        asked = asking[-1]
    elif is_marked and not thread_question:
        # The mark shows that the parent was a question, though it doesn't read as one.
        asked = parent
    else:
        return thread_question

    if asked.author_id == line.author_id and not is_marked:
        return thread_question
    return Question(
        ids=(asked.id,),
        asker_id=asked.author_id,
        is_plain_reply=parent.author_id == asked.author_id,
    )


def _thread_question(
    line: Line, heads: Sequence[Line], opening: Sequence[Line], is_marked: bool
) -> Question | None:
    """Return the question that a message's thread opens with, unless the message is part of it."""
    parts = list(heads)
    has_body = any(head.part != Part.TITLE for head in heads)
    if not has_body and opening:
        # Whoever opened the thread may have put the question in its first message.
        first = opening[0]
        if all(head.author_id == first.author_id for head in heads):
            parts.append(first)

    ids = tuple(dict.fromkeys(part.id for part in parts))
    if not parts or line.id in ids:
        return None
    # A forum post has a title, and asks whatever its form.
    asks = any(each.part == Part.TITLE or each.act in ASKING for each in parts)
    if not asks and not is_marked:
        return None
    return Question(ids=ids, asker_id=parts[0].author_id, is_plain_reply=line in opening)


def trust_in(
    line: Line, question: Question, approvals: Collection[Approval], thanked: Mapping[int, set[int]]
) -> Trust | None:
    """Return how far to trust a message as the answer to a question, or None if it is no answer.

    `thanked` gives the ids of the authors who thanked each message.
    """
    is_by_asker = line.author_id == question.asker_id
    if any(each.by_moderator or each.user_id == question.asker_id for each in approvals):
        is_follow_up_question = is_by_asker and line.act in ASKING
        return None if is_follow_up_question else Trust.MARKED
    if is_by_asker or line.act in (Act.ASKS, Act.NO_ANSWER):
        return None
    if question.asker_id in thanked.get(line.id, ()):
        return Trust.THANKED
    # Only the asker's thanks show that "it doesn't work" was the answer, and no new complaint.
    if line.act in (Act.THANKS, Act.ASKS_OR_ANSWERS):
        return None
    return Trust.REPLY if question.is_plain_reply else None


def may_thank(thanks: Line, line: Line) -> bool:
    """Whether a thank-you follows a message closely enough, in the same place, to be for it."""
    if thanks.place_id != line.place_id or thanks.id <= line.id:
        return False
    max_seconds = _THREAD_THANKS_SECONDS if thanks.in_thread else _CHANNEL_THANKS_SECONDS
    return time_of(thanks.id) - time_of(line.id) < max_seconds


def thanked_by(thanks: Line, before: Sequence[Line]) -> Line | None:
    """Return what a thank-you with no reply link is for, if only one helper can be meant.

    `before` are the messages ahead of it in its channel, latest first.
    """
    own_ids = [line.id for line in before if line.author_id == thanks.author_id]
    last_own_id = max(own_ids, default=0)
    helpful = []
    for line in before:
        if line.id <= last_own_id or not may_thank(thanks, line):
            continue
        # A channel has several conversations at once, so there only a reply is surely to them.
        is_addressed_to_them = thanks.in_thread or line.reply_to in own_ids
        if is_addressed_to_them and line.act not in (Act.NO_ANSWER, Act.THANKS):
            helpful.append(line)

    helper_ids = {line.author_id for line in helpful}
    if len(helper_ids) != 1:
        return None
    # Of that helper's messages, the answer is likeliest to be the longest that doesn't ask.
    return max(helpful, key=lambda line: (line.act != Act.ASKS, line.length))
