"""Keep the stored pairs of questions and answers true to the stored messages.

History arrives newest first, so a thank-you is often stored before the answer, and that before
its question. Whenever a message changes, every answer that it bears on is worked out afresh.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from s2v.answers import pairing
from s2v.answers.pairing import Question
from s2v.records.answer import Trust
from s2v.records.conversation import Act, Line
from s2v.records.message import Approval, Part
from s2v.store.backends.database import Session
from s2v.store.tables import approvals, conversations
from s2v.store.tables.conversations import Pair

_THREAD_MESSAGES_READ = 500
_NEIGHBOURS_READ = 30
_REPLIES_READ = 2000


async def pair_around(session: Session, guild_id: int, changed: Sequence[Line]) -> set[int]:
    """Pair anew all that some lines bear on. Return the questions whose answers changed."""
    affected = await _affected(session, changed) if changed else []
    if not affected:
        return set()
    pairs = await _pairs(session, affected)
    return await conversations.replace_pairs(session, guild_id, [a.id for a in affected], pairs)


def _could_answer(line: Line) -> bool:
    return bool(line.reply_to or line.in_thread)


async def _affected(session: Session, changed: Sequence[Line]) -> list[Line]:
    """Return the stored messages whose standing as answers these changes bear on."""
    helping = [line for line in changed if _could_answer(line)]
    thanks = [line for line in changed if line.act == Act.THANKS]
    helping_ids = {line.id for line in helping}
    thanked_ids = {line.reply_to for line in thanks if line.reply_to}
    found = set(await conversations.lines(session, helping_ids | thanked_ids))
    found.update(await _descendants(session, changed))

    # A second helper makes a later thank-you with no link ambiguous.
    for place_id in {line.place_id for line in helping}:
        latest_id = max(line.id for line in helping if line.place_id == place_id)
        following = await conversations.after(session, place_id, latest_id, _NEIGHBOURS_READ)
        thanks += [line for line in following if line.act == Act.THANKS]
    for line in thanks:
        if not line.reply_to:
            found.update(await conversations.before(session, line, _NEIGHBOURS_READ))

    for thread_id in await _threads_with_new_question(session, changed):
        found.update(await conversations.opening(session, thread_id, _THREAD_MESSAGES_READ))
    return [line for line in found if _could_answer(line)]


async def _descendants(session: Session, lines: Sequence[Line]) -> list[Line]:
    """Return the replies to some lines, and theirs, as deep as an answer may lie."""
    found: list[Line] = []
    for _ in range(pairing.MAX_CHAIN_REPLIES):
        lines = await conversations.replies_to(session, [each.id for each in lines], _REPLIES_READ)
        if not lines:
            break
        found += lines
    return found


async def _threads_with_new_question(session: Session, changed: Sequence[Line]) -> set[int]:
    """A thread's question is the message that it was started from, or else its first."""
    threads = await conversations.threads_started_from(session, [line.id for line in changed])
    for thread_id in {line.place_id for line in changed if line.in_thread} - threads:
        earliest_changed_id = min(line.id for line in changed if line.place_id == thread_id)
        first = await conversations.opening(session, thread_id, 1)
        if first and earliest_changed_id <= first[0].id:
            threads.add(thread_id)
    return threads


async def _pairs(session: Session, answers: Sequence[Line]) -> dict[Pair, Trust]:
    """Return the questions that some lines answer, with the trust in each pair."""
    approved = await approvals.of_messages(session, [line.id for line in answers])
    titles = [line for line in answers if line.part == Part.TITLE]
    solved_ids = await _solved_posts(session, titles, approved)
    pairs = {Pair(post_id, post_id): Trust.SOLVED for post_id in solved_ids}

    bodies = [line for line in answers if line.part == Part.BODY]
    questions = await _questions(session, bodies, approved)
    thanks = await _thanks(session, questions)
    judged_ids = {id for line, question in questions.items() for id in (line.id, *question.ids)}
    edit_ids = await conversations.edit_ids(session, judged_ids)
    for line, question in questions.items():
        # Trust belongs to the texts that were judged, so only what followed the last edit counts.
        edit_id = max(edit_ids.get(id, 0) for id in (line.id, *question.ids))
        standing = _standing(approved[line.id], is_edited=edit_id > 0)
        thankers = {each.author_id for each in thanks[line.id] if each.id > edit_id}
        trust = pairing.trust_in(line, question, standing, {line.id: thankers})
        if trust is not None:
            pairs |= {Pair(line.id, question_id): trust for question_id in question.ids}
    return pairs


async def _solved_posts(
    session: Session, titles: Sequence[Line], approved: Mapping[int, list[Approval]]
) -> list[int]:
    """Return the ids of the forum posts that were tagged as solved as they now read."""
    post_ids = [title.id for title in titles]
    edit_ids = await conversations.edit_ids(session, post_ids)
    return [
        id
        for id in post_ids
        if _has_kind(_standing(approved[id], is_edited=id in edit_ids), "solved")
    ]


def _standing(given: Collection[Approval], *, is_edited: bool) -> list[Approval]:
    """Return the approvals that are known to be for the present text."""
    return [approval for approval in given if approval.witnessed or not is_edited]


def _has_kind(given: Collection[Approval], kind: str) -> bool:
    return any(approval.kind == kind for approval in given)


async def _questions(
    session: Session, answers: Sequence[Line], approved: Mapping[int, list[Approval]]
) -> dict[Line, Question]:
    """Return the question of each line that answers one."""
    replied_to = await _replied_to(session, answers)
    thread_ids = {line.place_id for line in answers if line.in_thread}
    heads: dict[int, list[Line]] = defaultdict(list)
    for head in await conversations.lines(session, thread_ids):
        heads[head.id].append(head)
    openings = {
        id: await conversations.opening(session, id, pairing.OPENING_MESSAGES) for id in thread_ids
    }

    questions = {}
    for line in answers:
        question = pairing.question_of(
            line,
            _ancestors(line, replied_to),
            heads[line.place_id],
            openings.get(line.place_id, []),
            is_marked=_has_kind(approved[line.id], "mark"),
        )
        if question:
            questions[line] = question
    return questions


async def _replied_to(session: Session, lines: Sequence[Line]) -> dict[int, Line]:
    """Return, by id, what some lines reply to, and so on up their chains."""
    found: dict[int, Line] = {}
    for _ in range(pairing.MAX_CHAIN_REPLIES):
        parent_ids = {line.reply_to for line in lines if line.reply_to} - found.keys()
        lines = await conversations.lines(session, parent_ids)
        for line in lines:
            # A reply to a forum post is to its body, if that is stored.
            if line.part == Part.BODY or line.id not in found:
                found[line.id] = line
    return found


def _ancestors(line: Line, replied_to: Mapping[int, Line]) -> list[Line]:
    """Return what a line replies to, what that replies to, and so on."""
    ancestors: list[Line] = []
    while (
        len(ancestors) < pairing.MAX_CHAIN_REPLIES and line.reply_to and line.reply_to in replied_to
    ):
        line = replied_to[line.reply_to]
        ancestors.append(line)
    return ancestors


async def _thanks(session: Session, questions: Mapping[Line, Question]) -> dict[int, list[Line]]:
    """Return the askers' thank-yous, by the id of the message that each is for."""
    found: dict[int, list[Line]] = defaultdict(list)
    if not questions:
        return found
    answers = list(questions)
    for thanks in await conversations.thanks_after(
        session,
        place_ids={answer.place_id for answer in answers},
        author_ids={question.asker_id for question in questions.values()},
        message_id=min(answer.id for answer in answers),
    ):
        if thanks.reply_to:
            found[thanks.reply_to].append(thanks)
        elif any(pairing.may_thank(thanks, answer) for answer in answers):
            earlier = await conversations.before(session, thanks, _NEIGHBOURS_READ)
            if meant := pairing.thanked_by(thanks, earlier):
                found[meant.id].append(thanks)
    return found
