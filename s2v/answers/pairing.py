"""Work out which question an utterance answers, and how far to trust it."""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from s2v.answers.utterances import ANSWER_PERCENT, Utterance
from s2v.records.answer import Trust
from s2v.records.conversation import ASKING, Act, Line, Role
from s2v.records.ids import time_of
from s2v.records.message import Approval, Part
from s2v.store.tables.conversations import Standing

MAX_CHAIN_REPLIES = 4
"""How many responses may lie between a question and its answer."""
OPENING_MESSAGES = 20
"""How many of a thread's first messages count as plain replies to its question."""
THREAD_THANKS_SECONDS = timedelta(days=7).total_seconds()
CHANNEL_THANKS_SECONDS = timedelta(minutes=30).total_seconds()
REPLY_PERCENT = 20
"""From this, a message with no reply link counts as a plain reply to what it is linked to."""

_ACKNOWLEDGED_BONUS = 15
_REPLY_LINK_BONUS = 20
"""The networks learned from chat without reply links, where each link is in some doubt."""


class Question(NamedTuple):
    """The question that an utterance may be answering."""

    ids: tuple[int, ...]
    """The messages to pair with. A thread's title and its first message may be two."""
    asker_id: int
    is_plain_reply: bool
    """The utterance is placed so that it would answer this, even if nobody said that it does."""
    is_inferred: bool = False
    """Only a guessed link puts it there."""
    pieces: tuple[Line, ...] = ()
    """Of the burst that asks."""
    is_clear_cut: bool = True
    """It opens its conversation, and that hasn't yet wandered on from an earlier answer."""


class Signs(NamedTuple):
    """What others made of an utterance."""

    approvals: Mapping[int, Collection[Approval]]
    """Those that stand, by the id of the message that has them."""
    thanks: Collection[Line]
    """The asker's, for the texts as they now are."""
    responses: Collection[Line]
    """The asker's."""
    is_edited: bool
    """It or its question has changed since it was posted."""


def question_of(
    said: Utterance,
    ancestors: Sequence[Utterance],
    heads: Sequence[Line],
    opening: Sequence[Line],
    *,
    is_marked: bool,
) -> Question | None:
    """Return the question that an utterance responds to: one up its chain, or its thread's.

    `ancestors` are that chain, nearest first. `heads` share the id of the utterance's thread: a
    forum post's title and body, or the message that the thread was started from. `opening` are
    the thread's first messages. `is_marked` says that someone marked it as an answer.
    """
    thread_question = _thread_question(said, heads, opening, is_marked)
    # In a thread, replies to its asker, and to whoever asks them for details, serve the thread.
    if thread_question and any(each.author_id == thread_question.asker_id for each in ancestors):
        return thread_question
    if not ancestors:
        return thread_question

    parent = ancestors[0]
    asking = [
        (each, piece) for each in _in_exchange(said, ancestors) if (piece := each.asking_piece)
    ]
    if asking:
        asked, asking_piece = asking[-1]
    elif is_marked and said.reply_to and not thread_question:
        # The mark shows that the parent was a question, though it doesn't read as one.
        asked = parent
        asking_piece = next(piece for piece in parent.pieces if piece.id == said.reply_to)
    else:
        return thread_question

    chain = [said, *ancestors[: ancestors.index(asked)]]
    is_inferred = not all(each.reply_to for each in chain)
    if asked.author_id == said.author_id and not is_marked:
        return thread_question
    if thread_question and is_inferred and asking_piece.role != Role.QUESTION:
        return thread_question
    return Question(
        ids=(asking_piece.id,),
        asker_id=asked.author_id,
        is_plain_reply=parent.author_id == asked.author_id,
        is_inferred=is_inferred,
        pieces=asked.pieces,
        is_clear_cut=_is_clear_cut(asked, between=chain[1:]),
    )


def _in_exchange(said: Utterance, ancestors: Sequence[Utterance]) -> Sequence[Utterance]:
    """Return the ancestors up to another member's question that only a guess links any further."""
    for count, ancestor in enumerate(ancestors, start=1):
        asks = any(piece.act == Act.ASKS for piece in ancestor.pieces)
        if asks and not ancestor.reply_to and ancestor.author_id != said.author_id:
            is_asked_back = ancestor.has_role(Role.DETAILS) and count > 1
            if not is_asked_back:
                return ancestors[:count]
    return ancestors


def _is_clear_cut(asked: Utterance, between: Sequence[Utterance]) -> bool:
    if asked.reply_to or not asked.has_role(Role.QUESTION):
        return False
    helpers = [each for each in between if each.author_id != asked.author_id]
    return all(each.answer_percent < ANSWER_PERCENT for each in helpers)


def picked_question(asked: Utterance, message_id: int) -> Question:
    """Return the question that someone named when they marked an answer."""
    return Question((message_id,), asked.author_id, is_plain_reply=False, pieces=asked.pieces)


def _thread_question(
    said: Utterance, heads: Sequence[Line], opening: Sequence[Line], is_marked: bool
) -> Question | None:
    """Return the question that a thread opens with, unless the utterance is part of it."""
    parts = list(heads)
    has_body = any(head.part != Part.TITLE for head in heads)
    if not has_body and opening:
        # Whoever opened the thread may have put the question in its first message.
        first = opening[0]
        if all(head.author_id == first.author_id for head in heads):
            parts.append(first)

    ids = tuple(dict.fromkeys(part.id for part in parts))
    if not parts or said.first.id in ids:
        return None
    rest_of_burst = [line for line in opening if line.burst_id == ids[-1]]
    # A forum post has a title, and asks whatever its form.
    asks = any(
        each.part == Part.TITLE or each.act in ASKING or each.role == Role.QUESTION
        for each in parts + rest_of_burst
    )
    if not asks and not is_marked:
        return None
    return Question(
        ids=ids,
        asker_id=parts[0].author_id,
        is_plain_reply=said.first in opening,
        pieces=tuple({line.id: line for line in parts + rest_of_burst}.values()),
    )


def judge(said: Utterance, question: Question, signs: Signs) -> tuple[Line, Standing] | None:
    """Return an answer's main message and its standing, or None if the utterance is no answer."""
    trust = _trust_in(said, question, signs)
    if trust is None:
        return None
    approved_ids = [id for id, given in signs.approvals.items() if _vouches(given, question)]
    pieces = said.pieces
    if trust == Trust.THANKED and signs.thanks:
        last_thanks_id = max(thanks.id for thanks in signs.thanks)
        pieces = tuple(piece for piece in pieces if piece.id < last_thanks_id) or pieces
    marked = [piece for piece in pieces if trust == Trust.MARKED and piece.id in approved_ids]
    main = max(marked or pieces, key=_answer_merit)

    # An approval has no time, so it can't vouch for a link that came after its message.
    last_approved_id = max(approved_ids, default=pieces[-1].id)
    kept = [piece for piece in pieces if piece.id <= last_approved_id or not piece.has_link]
    if main not in kept:
        main = max(kept, key=_answer_merit)
    standing = Standing(
        trust=trust,
        sureness=_sureness(said, signs),
        asked_ids=_unedited_ids(question.pieces, question.ids),
        answered_ids=_unedited_ids(kept, [main.id]),
    )
    return main, standing


def _trust_in(said: Utterance, question: Question, signs: Signs) -> Trust | None:
    approvals = [each for given in signs.approvals.values() for each in given]
    is_by_asker = said.author_id == question.asker_id
    if _is_marked(approvals, question):
        is_follow_up_question = is_by_asker and all(each.act in ASKING for each in said.pieces)
        return None if is_follow_up_question else Trust.MARKED
    if is_by_asker or _is_no_answer(said):
        return None

    reads_as_answer = _sureness(said, signs) >= ANSWER_PERCENT
    is_placed = not question.is_inferred or said.answer_percent >= REPLY_PERCENT
    is_singled_out = _vouches(approvals, question) or any(each.reply_to for each in signs.thanks)
    if is_singled_out or (signs.thanks and is_placed):
        return Trust.THANKED
    if not is_placed or not (question.is_plain_reply or reads_as_answer):
        return None

    is_refuted = any(_refutes(response) for response in signs.responses)
    if reads_as_answer and not is_refuted:
        by_moderator = any(each.kind == "wrote" for each in approvals)
        if by_moderator:
            return Trust.MODERATOR
        # An edit could put anything where an exchange once made sense.
        return Trust.LIKELY if question.is_clear_cut and not signs.is_edited else Trust.REPLY
    # Only its context shows that "it doesn't work" was the answer, and no new complaint.
    is_doubtful = all(each.act in (Act.THANKS, Act.ASKS_OR_ANSWERS) for each in said.pieces)
    return None if is_doubtful and not reads_as_answer else Trust.REPLY


def _sureness(said: Utterance, signs: Signs) -> int:
    """Return out of 100 how much an utterance reads as the answer, with how the asker took it."""
    is_acknowledged = any(each.role in (Role.OKAY, Role.CONFIRM) for each in signs.responses)
    bonus = _ACKNOWLEDGED_BONUS * is_acknowledged + _REPLY_LINK_BONUS * bool(said.reply_to)
    return min(said.answer_percent + bonus, 100)


def _is_no_answer(said: Utterance) -> bool:
    """Whether it asks back, shrugs or shares the problem, and does no more than that."""
    unhelpful = [piece for piece in said.pieces if piece.act in (Act.ASKS, Act.NO_ANSWER)]
    others = [piece for piece in said.pieces if piece not in unhelpful]
    return bool(unhelpful) and all(piece.answer_percent < ANSWER_PERCENT for piece in others)


def _refutes(response: Line) -> bool:
    """Whether the asker says that it failed, gives up, or still has a question."""
    return response.role == Role.FAILED or response.act in (Act.NO_ANSWER, *ASKING)


def _is_marked(approvals: Collection[Approval], question: Question) -> bool:
    return any(
        each.kind in ("mark", "tick") and (each.by_moderator or each.user_id == question.asker_id)
        for each in approvals
    )


def _vouches(approvals: Collection[Approval], question: Question) -> bool:
    """Whether any of these approvals confirms an answer to the question."""
    return _is_marked(approvals, question) or any(
        each.kind == "helped" or (each.kind == "thumb" and each.user_id == question.asker_id)
        for each in approvals
    )


def _answer_merit(line: Line) -> tuple[bool, bool, int]:
    return line.act != Act.ASKS, line.answer_percent >= ANSWER_PERCENT, line.length


def _unedited_ids(pieces: Sequence[Line], main_ids: Collection[int]) -> tuple[int, ...]:
    """Return a burst's ids, or none if one is left. Nobody judged an edit to a side piece."""
    ids = tuple(piece.id for piece in pieces if piece.id in main_ids or not piece.edit_id)
    return ids if len(ids) > 1 else ()


def is_thanks(line: Line) -> bool:
    """Whether a message thanks, or says that it worked. The patterns know resigned thanks best."""
    return line.act == Act.THANKS or (line.role == Role.CONFIRM and line.act == Act.SAYS)


def may_thank(thanks: Line, line: Line) -> bool:
    """Whether a thank-you follows a message closely enough, in the same place, to be for it."""
    if thanks.place_id != line.place_id or thanks.id <= line.id:
        return False
    max_seconds = THREAD_THANKS_SECONDS if thanks.in_thread else CHANNEL_THANKS_SECONDS
    return time_of(thanks.id) - time_of(line.id) < max_seconds


def thanked_by(thanks: Line, before: Sequence[Line]) -> Line | None:
    """Return what a thank-you with no reply link is for, if only one helper can be meant.

    `before` are the messages ahead of it in its channel, latest first.
    """
    own = [line for line in before if line.author_id == thanks.author_id]
    own_ids = {line.id for line in own}
    last_own_id = max((line.id for line in own if line.first_id != thanks.first_id), default=0)
    recent = [
        line
        for line in before
        if line.id > last_own_id and line.id not in own_ids and may_thank(thanks, line)
    ]
    # A channel has several conversations at once, so there only a response to them is meant.
    answer_like_ids = {line.first_id for line in recent if line.answer_percent >= REPLY_PERCENT}
    addressed_ids: set[int] = set()
    for line in reversed(recent):
        is_linked = line.linked_to in own_ids | addressed_ids and line.first_id in answer_like_ids
        if line.reply_to in own_ids or is_linked:
            addressed_ids.add(line.first_id)
    helpful = [
        line
        for line in recent
        if (thanks.in_thread or line.first_id in addressed_ids)
        and line.act not in (Act.NO_ANSWER, Act.THANKS)
    ]
    if len({line.author_id for line in helpful}) != 1:
        return None
    return max(helpful, key=_answer_merit)
