"""Keep the pairs of questions and answers true to the stored messages.

History arrives newest first, so a thank-you is often stored before the answer, and that before
its question. Whenever a message changes, every answer that it bears on is worked out afresh.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from s2v.answers import pairing
from s2v.answers.asking import Act
from s2v.answers.pairing import Line
from s2v.answers.records import Trust
from s2v.records import Approval
from s2v.store.database import ANY_OF, Session, id_list

_LINES = """
    SELECT m.id, place_id, parent_id != place_id, author_id, reply_to, act, length(text), is_title
    FROM messages m JOIN places p ON p.id = place_id
"""
_THREAD, _LOOK_BACK, _REPLIES = 500, 30, 2000


async def lines(session: Session, ids: Iterable[int]) -> list[Line]:
    wanted = id_list(ids)
    return await _where(session, f"m.id {ANY_OF}", wanted) if wanted else []


async def approve(session: Session, approvals: Sequence[tuple[int, Approval]]) -> None:
    await session.run_many(
        """
        INSERT INTO approvals
        SELECT DISTINCT id, CAST(? AS INTEGER), CAST(? AS TEXT), CAST(? AS INTEGER)
        FROM messages WHERE id = ?
        ON CONFLICT (message_id, user_id, kind) DO UPDATE SET by_moderator = excluded.by_moderator
        """,
        [(each.user_id, each.kind, each.by_moderator, id) for id, each in approvals],
    )


async def withdraw(session: Session, message_id: int, kind: str, user_id: int | None) -> bool:
    sql = (
        "DELETE FROM approvals WHERE message_id = ? AND kind = ? AND user_id = coalesce(?, user_id)"
    )
    return bool(await session.run(f"{sql} RETURNING 1", message_id, kind, user_id))


async def forget(session: Session, user_id: int) -> None:
    """A moderator's approvals stand, without their id. An asker's go with their questions."""
    await session.run(
        """
        INSERT INTO approvals SELECT message_id, 0, kind, 1 FROM approvals
        WHERE user_id = ? AND by_moderator = 1 ON CONFLICT DO NOTHING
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
        f"SELECT message_id, user_id, kind, by_moderator FROM approvals WHERE message_id {ANY_OF}",
        id_list(line.id for line in answers),
    ):
        approvals[message_id].append(Approval(*rest))
    by_id: dict[int, Line] = {}
    level = answers
    for _ in range(pairing.CHAIN):
        parents = {line.reply_to for line in level if line.reply_to} - by_id.keys()
        level = await lines(session, parents) if parents else []
        by_id |= {line.id: line for line in sorted(level, key=lambda line: -line.is_title)}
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
        if line.is_title and "solved" in kinds:
            pairs[line.id, line.id] = Trust.SOLVED
        elif question := pairing.question_of(line, *context, is_marked="mark" in kinds):
            questions[line] = question
    thanked = await _thanked(session, questions, {q.asker_id for q in questions.values()})
    for line, question in questions.items():
        if (trust := pairing.trust_in(line, question, approvals[line.id], thanked)) is not None:
            pairs |= {(line.id, id): trust for id in question.ids}
    return pairs


async def _thanked(
    session: Session, answers: Collection[Line], askers: Collection[int]
) -> dict[int, set[int]]:
    thanked: dict[int, set[int]] = defaultdict(set)
    if not answers:
        return thanked
    for thanks in await _where(
        session,
        f"act = {Act.THANKS:d} AND place_id {ANY_OF} AND author_id {ANY_OF} AND m.id > ?",
        *(id_list({a.place_id for a in answers}), id_list(askers), min(a.id for a in answers)),
    ):
        if thanks.reply_to:
            thanked[thanks.reply_to].add(thanks.author_id)
        elif any(pairing.may_thank(thanks, answer) for answer in answers) and (
            meant := pairing.thanked_by(thanks, await _before(session, thanks))
        ):
            thanked[meant.id].add(thanks.author_id)
    return thanked


async def _before(session: Session, line: Line) -> list[Line]:
    order = f"ORDER BY m.id DESC LIMIT {_LOOK_BACK}"
    return await _where(session, f"place_id = ? AND m.id < ? {order}", line.place_id, line.id)


async def _opening(session: Session, place_id: int, count: int) -> list[Line]:
    return await _where(
        session, "place_id = ? AND is_title = 0 ORDER BY m.id LIMIT ?", place_id, count
    )
