"""Keep the stored pairs of questions and answers true to the stored messages.

History arrives newest first, so a thank-you is often stored before the answer, and that before
its question. Whenever a message changes, every answer that it bears on is worked out afresh.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from s2v.answers import pairing
from s2v.answers.pairing import Question, Signs
from s2v.answers.utterances import Utterance, Utterances
from s2v.records.answer import Trust
from s2v.records.conversation import Line
from s2v.records.ids import id_at, time_of
from s2v.records.message import Approval, Part
from s2v.store.backends.database import Session
from s2v.store.tables import approvals, conversations
from s2v.store.tables.conversations import Pair, Standing

_THREAD_MESSAGES_READ = 500
_NEIGHBOURS_READ = 30
_RESPONSES_READ = 5000

_Approvals = Mapping[int, list[Approval]]


async def pair_around(session: Session, guild_id: int, changed: Sequence[Line]) -> set[int]:
    """Pair anew all that some lines bear on. Return the questions whose answers changed."""
    if not changed:
        return set()
    utterances = Utterances(session, known={})
    affected = await _affected(utterances, changed)
    title_ids = [line.id for line in changed if line.id == line.place_id]
    answer_ids = [id for said in affected for id in said.ids] + title_ids
    approved = await approvals.of_messages(session, answer_ids)
    pairs = await _solved_posts(session, title_ids, approved)
    pairs |= await _pairs(utterances, affected, approved)
    return await conversations.replace_pairs(session, guild_id, answer_ids, pairs)


async def _affected(utterances: Utterances, changed: Sequence[Line]) -> set[Utterance]:
    """Return the stored utterances whose standing as answers these changes bear on."""
    session = utterances.session
    # The lines may be as they were before an edit or an erasure, so they are read again.
    found = await utterances.with_ids(id for line in changed for id in (line.id, line.first_id))
    found |= await utterances.around(
        await conversations.in_bursts(
            session, {line.first_id for line in changed} - utterances.known.keys()
        )
    )
    ids = {line.id for line in changed} | {id for said in found for id in said.ids}
    found |= await utterances.around(await conversations.marked_for(session, ids))
    for _ in range(pairing.MAX_CHAIN_REPLIES):
        responses = await conversations.responses_to(session, ids, _RESPONSES_READ)
        new = await utterances.around(responses) - found
        found |= new
        ids = {id for said in new for id in said.ids}
    found |= await utterances.with_ids(line.parent_id for line in changed)

    thanks = [line for line in changed if pairing.is_thanks(line)]
    # A second helper makes a later thank-you with no link ambiguous.
    helping = [line for line in changed if line.parent_id or line.in_thread]
    for place_id in {line.place_id for line in helping}:
        latest_id = max(line.id for line in helping if line.place_id == place_id)
        following = await conversations.after(session, place_id, latest_id, _NEIGHBOURS_READ)
        thanks += filter(pairing.is_thanks, following)
    unlinked_thanks = [line for line in thanks if not line.reply_to]
    for earlier in (await _before_each(session, unlinked_thanks)).values():
        found |= await utterances.around(earlier)

    for thread_id in await _threads_with_new_question(session, changed):
        opening = await conversations.opening(session, thread_id, _THREAD_MESSAGES_READ)
        found |= await utterances.around(opening)
    return found


async def _before_each(session: Session, lines: Collection[Line]) -> dict[Line, list[Line]]:
    return {line: await conversations.before(session, line, _NEIGHBOURS_READ) for line in lines}


async def _threads_with_new_question(session: Session, changed: Sequence[Line]) -> set[int]:
    """A thread's question is the message that it was started from, or else its first."""
    threads = await conversations.threads_started_from(session, [line.first_id for line in changed])
    for thread_id in {line.place_id for line in changed if line.in_thread} - threads:
        earliest_changed_id = min(line.first_id for line in changed if line.place_id == thread_id)
        first = await conversations.opening(session, thread_id, 1)
        if first and earliest_changed_id <= first[0].id:
            threads.add(thread_id)
    return threads


async def _solved_posts(
    session: Session, post_ids: Sequence[int], approved: _Approvals
) -> dict[Pair, Standing]:
    """Pair with itself each forum post that was tagged as solved as it now reads."""
    edit_ids = await conversations.edit_ids(session, post_ids)
    return {
        Pair(line.id, line.id): Standing(Trust.SOLVED)
        for line in await conversations.lines(session, post_ids)
        if line.part == Part.TITLE
        and any(each.kind == "solved" for each in _standing(approved[line.id], line.id in edit_ids))
    }


async def _pairs(
    utterances: Utterances, candidates: Collection[Utterance], approved: _Approvals
) -> dict[Pair, Standing]:
    """Return the questions that some utterances answer, with the standing of each pair."""
    session = utterances.session
    questions = await _questions(utterances, candidates, approved)
    answer_ids = [id for said in questions for id in said.ids]
    responses = defaultdict(list)
    for response in await conversations.responses_to(session, answer_ids, _RESPONSES_READ):
        responses[response.parent_id].append(response)
    thanks = await _thanks(session, questions, [r for found in responses.values() for r in found])
    question_ids = {id for question in questions.values() for id in question.ids}
    edit_ids = await conversations.edit_ids(session, question_ids)

    pairs: dict[Pair, Standing] = {}
    for said, question in questions.items():
        # Trust belongs to the texts that were judged, so only what followed the last edit counts.
        question_edit_id = max(edit_ids.get(id, 0) for id in question.ids)
        edit_id = max(question_edit_id, *(piece.edit_id for piece in said.pieces))
        signs = Signs(
            approvals={id: _standing(approved[id], edit_id > 0) for id in said.ids},
            thanks=[
                each
                for id in said.ids
                for each in thanks[id]
                if each.author_id == question.asker_id and each.id > edit_id
            ],
            responses=[
                each
                for id in said.ids
                for each in responses[id]
                if each.author_id == question.asker_id
            ],
            is_edited=edit_id > 0,
        )
        if judged := pairing.judge(said, question, signs):
            main, standing = judged
            pairs |= {Pair(main.id, question_id): standing for question_id in question.ids}
    return pairs


def _standing(given: Collection[Approval], is_edited: bool) -> list[Approval]:
    """Return the approvals that are known to be for the present text."""
    return [approval for approval in given if approval.witnessed or not is_edited]


async def _questions(
    utterances: Utterances, candidates: Collection[Utterance], approved: _Approvals
) -> dict[Utterance, Question]:
    """Return the question of each utterance that responds to one."""
    session = utterances.session
    marks = {
        said: [each for id in said.ids for each in approved[id] if each.kind == "mark"]
        for said in candidates
    }
    candidates = [
        each for each in candidates if each.parent_id or each.first.in_thread or marks[each]
    ]
    await utterances.with_ids(mark.question_id for said in candidates for mark in marks[said])
    chain = set(candidates)
    for _ in range(pairing.MAX_CHAIN_REPLIES):
        chain = await utterances.with_ids(said.parent_id for said in chain)
    thread_ids = {said.first.place_id for said in candidates if said.first.in_thread}
    heads: dict[int, list[Line]] = defaultdict(list)
    for head in await conversations.lines(session, thread_ids):
        heads[head.id].append(head)
    openings = {
        id: await conversations.opening(session, id, pairing.OPENING_MESSAGES) for id in thread_ids
    }

    questions = {}
    for said in candidates:
        place_id = said.first.place_id
        question = _picked(marks[said], utterances.known) or pairing.question_of(
            said,
            _ancestors(said, utterances.known),
            heads[place_id],
            openings.get(place_id, []),
            is_marked=bool(marks[said]),
        )
        if question:
            questions[said] = question
    return questions


def _picked(marks: Collection[Approval], known: Mapping[int, Utterance]) -> Question | None:
    """Return the question that a mark names. A moderator's word goes first."""
    for mark in sorted(marks, key=lambda mark: not mark.by_moderator):
        if mark.question_id and (asked := known.get(mark.question_id)):
            return pairing.picked_question(asked, mark.question_id)
    return None


def _ancestors(said: Utterance, known: Mapping[int, Utterance]) -> list[Utterance]:
    """Return what an utterance responds to, what that responds to, and so on."""
    ancestors: list[Utterance] = []
    while len(ancestors) < pairing.MAX_CHAIN_REPLIES and said.parent_id and said.parent_id in known:
        said = known[said.parent_id]
        ancestors.append(said)
    return ancestors


async def _thanks(
    session: Session, questions: Mapping[Utterance, Question], responses: Collection[Line]
) -> dict[int, list[Line]]:
    """Return the askers' thank-yous, by the id of the message that each is for."""
    found: dict[int, list[Line]] = defaultdict(list)
    if not questions:
        return found
    answers_to = defaultdict(list)
    for said, question in questions.items():
        answers_to[question.asker_id].append(said.pieces[-1])
    answers = [line for lines in answers_to.values() for line in lines]
    in_thread = any(answer.in_thread for answer in answers)
    reach = pairing.THREAD_THANKS_SECONDS if in_thread else pairing.CHANNEL_THANKS_SECONDS
    last_id = id_at(time_of(max(answer.id for answer in answers)) + reach)
    all_thanks = await conversations.thanks_within(
        session,
        place_ids={answer.place_id for answer in answers},
        author_ids=answers_to,
        ids=range(min(answer.id for answer in answers), last_id),
    )
    unlinked = []
    for thanks in {*all_thanks, *filter(pairing.is_thanks, responses)}:
        if thanks.reply_to:
            found[thanks.reply_to].append(thanks)
        elif any(pairing.may_thank(thanks, each) for each in answers_to.get(thanks.author_id, ())):
            unlinked.append(thanks)
    for thanks, earlier in (await _before_each(session, unlinked)).items():
        if meant := pairing.thanked_by(thanks, earlier):
            found[meant.id].append(thanks)
    return found
