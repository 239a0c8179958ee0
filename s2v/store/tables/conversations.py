"""Keep the pairs of questions and answers true to the stored messages.

History arrives newest first, so a thank-you is often stored before the answer, and that before
its question. Whenever a message changes, every answer that it bears on is worked out afresh.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from s2v.answers import pairing
from s2v.answers.pairing import Question
from s2v.records.answer import Trust
from s2v.records.conversation import Act, Line
from s2v.records.message import Approval, Part
from s2v.store.backends.database import ANY_OF, Session, id_list
from s2v.store.tables import opt_outs

_LINES = """
    SELECT m.id, place_id, parent_id != place_id, author_id, reply_to, act, length(text), part
    FROM messages m JOIN places p ON p.id = place_id
"""
_THREAD = 500
_LOOK_BACK = 30
_REPLIES = 2000
_ANONYMOUS = 0
"""Stands for the id of a moderator who has opted out."""


async def lines(session: Session, ids: Iterable[int]) -> list[Line]:
    wanted = id_list(ids)
    return await _where(session, f"m.id {ANY_OF}", wanted) if wanted else []


async def approve(session: Session, approvals: Sequence[tuple[int, Approval]]) -> None:
    """Store approvals by message id. An opted-out moderator's counts, without their id."""
    if not approvals:
        return
    opted_out = await opt_outs.opted_out_among(session, {each.user_id for _, each in approvals})
    rows = []
    for message_id, approval in approvals:
        is_out = approval.user_id in opted_out
        if approval.by_moderator or not is_out:
            user_id = _ANONYMOUS if is_out else approval.user_id
            rows.append(
                (user_id, approval.kind, approval.by_moderator, approval.witnessed, message_id)
            )
    await session.run_many(
        """
        INSERT INTO approvals
        SELECT DISTINCT id, CAST(? AS INTEGER), CAST(? AS TEXT), CAST(? AS INTEGER),
            CAST(? AS INTEGER)
        FROM messages WHERE id = ?
        ON CONFLICT (message_id, user_id, kind) DO UPDATE SET by_moderator = excluded.by_moderator,
            witnessed = max(approvals.witnessed, excluded.witnessed)
        """,
        rows,
    )


async def withdraw(session: Session, message_id: int, approval: Approval) -> bool:
    """Take back a member's approval, and return whether they had given one.

    A moderator who has none under their id may have given the anonymous one.
    """
    sql = "DELETE FROM approvals WHERE message_id = ? AND kind = ? AND user_id = ? RETURNING 1"
    if await session.run(sql, message_id, approval.kind, approval.user_id):
        return True
    if not approval.by_moderator:
        return False
    return bool(await session.run(sql, message_id, approval.kind, _ANONYMOUS))


async def withdraw_all(
    session: Session, message_id: int, kind: str, but_for: Collection[int]
) -> bool:
    """Take back every approval of a kind but some members', and return whether there were any."""
    kept = list(but_for)
    if await opt_outs.opted_out_among(session, kept):
        kept.append(_ANONYMOUS)
    rows = await session.run(
        f"""
        DELETE FROM approvals WHERE message_id = ? AND kind = ? AND NOT (user_id {ANY_OF})
        RETURNING 1
        """,
        message_id,
        kind,
        kept,
    )
    return bool(rows)


async def note_edits(session: Session, message_ids: Collection[int]) -> None:
    """Void what was said for edited answers, and for the answers to edited questions."""
    ids = id_list(message_ids)
    rows = await session.run(
        f"""
        SELECT a.id, a.message_id FROM questions q JOIN answers a ON a.id = answer_id
        WHERE q.message_id {ANY_OF}
        UNION SELECT id, message_id FROM answers WHERE message_id {ANY_OF}
        """,
        ids,
        ids,
    )
    judged = [*ids, *(message_id for _, message_id in rows)]
    await session.run(f"UPDATE approvals SET witnessed = 0 WHERE message_id {ANY_OF}", judged)
    answer_ids = [answer_id for answer_id, _ in rows]
    await session.run(f"DELETE FROM votes WHERE helped = 1 AND answer_id {ANY_OF}", answer_ids)


async def forget(session: Session, user_id: int) -> None:
    """A moderator's approvals stand, without their id. An asker's go with their questions."""
    await session.run(
        f"""
        INSERT INTO approvals SELECT message_id, {_ANONYMOUS}, kind, 1, witnessed FROM approvals
        WHERE user_id = ? AND by_moderator = 1
        ON CONFLICT (message_id, user_id, kind)
        DO UPDATE SET witnessed = max(approvals.witnessed, excluded.witnessed)
        """,
        user_id,
    )
    await session.run("DELETE FROM approvals WHERE user_id = ?", user_id)


async def pair_around(session: Session, guild_id: int, changed: Sequence[Line]) -> set[int]:
    """Return the ids of the questions whose answers may now differ."""
    affected = await _affected(session, changed) if changed else []
    if not affected:
        return set()
    wanted = await _pairs(session, affected)
    stored = await session.run(
        f"""
        SELECT a.message_id, q.message_id, trust, q.id
        FROM answers a JOIN questions q ON answer_id = a.id WHERE a.message_id {ANY_OF}
        """,
        id_list(line.id for line in affected),
    )
    gone = [(q, row) for a, q, _, row in stored if (a, q) not in wanted]
    await session.run_many("DELETE FROM questions WHERE id = ?", [(row,) for _, row in gone])
    known = {(a, q): trust for a, q, trust, _ in stored}
    new = [(a, q, trust) for (a, q), trust in wanted.items() if known.get((a, q)) != trust]
    await session.run_many(
        "INSERT INTO answers (guild_id, message_id) VALUES (?, ?) ON CONFLICT DO NOTHING",
        [(guild_id, a) for a, _, _ in new],
    )
    await session.run_many(
        """
        INSERT INTO questions (guild_id, message_id, trust, answer_id)
        VALUES (?, ?, ?, (SELECT id FROM answers WHERE message_id = ?))
        ON CONFLICT (message_id, answer_id) DO UPDATE SET trust = excluded.trust
        """,
        [(guild_id, q, int(trust), a) for a, q, trust in new],
    )
    return {q for q, _ in gone} | {q for _, q, _ in new}


async def _where(session: Session, condition: str, *values: object) -> list[Line]:
    return [Line(*row) for row in await session.run(f"{_LINES} WHERE {condition}", *values)]


async def _affected(session: Session, changed: Sequence[Line]) -> list[Line]:
    """Return the stored messages whose standing as answers these changes bear on."""
    ids = {line.id for line in changed if line.reply_to or line.in_thread}
    thanks = [line for line in changed if line.act == Act.THANKS]
    ids |= {line.reply_to for line in thanks if line.reply_to}
    found = set(await lines(session, ids))
    level = changed
    for _ in range(pairing.CHAIN):
        parents = id_list(line.id for line in level)
        if not (level := await _where(session, f"reply_to {ANY_OF} LIMIT {_REPLIES}", parents)):
            break
        found.update(level)
    # A second helper makes a thank-you with no link ambiguous.
    helping = [line for line in changed if line.reply_to or line.in_thread]
    for place_id in {line.place_id for line in helping}:
        here = [line.id for line in helping if line.place_id == place_id]
        following = await _where(
            session,
            f"place_id = ? AND m.id > ? ORDER BY m.id LIMIT {_LOOK_BACK}",
            place_id,
            max(here),
        )
        thanks += [line for line in following if line.act == Act.THANKS]
    for line in thanks:
        if not line.reply_to:
            found.update(await _before(session, line))
    # A thread's question is the message that it was started from, or else its first.
    started = await session.run(
        f"SELECT id FROM places WHERE id {ANY_OF} AND id != parent_id",
        id_list(line.id for line in changed),
    )
    threads = {id for (id,) in started}
    for place_id in {line.place_id for line in changed if line.in_thread} - threads:
        first = await _opening(session, place_id, 1)
        if first and any(c.place_id == place_id and c.id <= first[0].id for c in changed):
            threads.add(place_id)
    for place_id in threads:
        found.update(await _opening(session, place_id, _THREAD))
    return [line for line in found if line.reply_to or line.in_thread]


async def _pairs(session: Session, answers: Sequence[Line]) -> dict[tuple[int, int], Trust]:
    """Return the trust in each pair of an answer's and a question's message id."""
    approvals: dict[int, list[Approval]] = defaultdict(list)
    for message_id, *rest in await session.run(
        f"""
        SELECT message_id, user_id, kind, by_moderator, witnessed FROM approvals
        WHERE message_id {ANY_OF}
        """,
        id_list(line.id for line in answers),
    ):
        approvals[message_id].append(Approval(*rest))
    by_id: dict[int, Line] = {}
    level = answers
    for _ in range(pairing.CHAIN):
        parents = {line.reply_to for line in level if line.reply_to} - by_id.keys()
        level = await lines(session, parents) if parents else []
        by_id |= {line.id: line for line in sorted(level, key=lambda line: -line.part)}
    threads = {line.place_id for line in answers if line.in_thread}
    heads: dict[int, list[Line]] = defaultdict(list)
    for head in await lines(session, threads):
        heads[head.id].append(head)
    openings = {id: await _opening(session, id, pairing.OPENING) for id in threads}

    pairs, questions = {}, {}
    for line in answers:
        ancestors = [line]
        while len(ancestors) <= pairing.CHAIN and ancestors[-1].reply_to in by_id:
            ancestors.append(by_id[ancestors[-1].reply_to or 0])
        kinds = {approval.kind for approval in approvals[line.id]}
        context = (ancestors[1:], heads[line.place_id], openings.get(line.place_id, []))
        if line.part == Part.TITLE and "solved" in kinds:
            pairs[line.id, line.id] = Trust.SOLVED
        elif question := pairing.question_of(line, *context, is_marked="mark" in kinds):
            questions[line] = question
    thanks = await _thanks(session, questions, {q.asker_id for q in questions.values()})
    edit_ids = await _edit_ids(session, questions)
    for line, question in questions.items():
        # Trust belongs to the texts that were judged, so only what followed the last edit counts.
        edit_id = max(edit_ids.get(id, 0) for id in (line.id, *question.ids))
        approved = [each for each in approvals[line.id] if each.witnessed or not edit_id]
        thanked = {line.id: {each.author_id for each in thanks[line.id] if each.id > edit_id}}
        if (trust := pairing.trust_in(line, question, approved, thanked)) is not None:
            pairs |= {(line.id, id): trust for id in question.ids}
    return pairs


async def _edit_ids(session: Session, questions: Mapping[Line, Question]) -> dict[int, int]:
    """Return where the last edit of each edited answer or question falls among Discord's ids."""
    ids = {id for line, question in questions.items() for id in (line.id, *question.ids)}
    if not ids:
        return {}
    sql = f"SELECT id, max(edit_id) FROM messages WHERE id {ANY_OF} AND edit_id > 0 GROUP BY id"
    return dict(await session.run(sql, id_list(ids)))


async def _thanks(
    session: Session, answers: Collection[Line], askers: Collection[int]
) -> dict[int, list[Line]]:
    """Return the askers' thank-yous, by the id of the message that each is for."""
    found: dict[int, list[Line]] = defaultdict(list)
    if not answers:
        return found
    for thanks in await _where(
        session,
        f"act = {Act.THANKS:d} AND place_id {ANY_OF} AND author_id {ANY_OF} AND m.id > ?",
        *(id_list({a.place_id for a in answers}), id_list(askers), min(a.id for a in answers)),
    ):
        if thanks.reply_to:
            found[thanks.reply_to].append(thanks)
        elif any(pairing.may_thank(thanks, answer) for answer in answers) and (
            meant := pairing.thanked_by(thanks, await _before(session, thanks))
        ):
            found[meant.id].append(thanks)
    return found


async def _before(session: Session, line: Line) -> list[Line]:
    order = f"ORDER BY m.id DESC LIMIT {_LOOK_BACK}"
    return await _where(session, f"place_id = ? AND m.id < ? {order}", line.place_id, line.id)


async def _opening(session: Session, place_id: int, count: int) -> list[Line]:
    return await _where(session, "place_id = ? AND part = 0 ORDER BY m.id LIMIT ?", place_id, count)
