"""Store the signs that a message is an answer, such as a mark, a ✅ or a post's solved tag.

An approval is witnessed if the bot saw it being given to the text as it now stands.
After an edit, only witnessed ones count.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from s2v.records.message import Approval
from s2v.store.backends.database import ANY_OF, Session
from s2v.store.tables import opt_outs
from s2v.store.tables.conversations import ids_in
from s2v.store.tables.message_rows import IS_SAID_BY_MEMBER

_ANONYMOUS = 0
"""Stands for the id of a moderator who has opted out."""


async def approve(session: Session, approvals: Sequence[tuple[int, Approval]]) -> None:
    """Store approvals by message id.

    An opted-out moderator's counts, without their id.
    Discord repeats a post's tags with every change to it, so a stored tag is never witnessed anew.
    """
    if not approvals:
        return
    opted_out = await opt_outs.opted_out_among(session, {each.user_id for _, each in approvals})
    rows = []
    for message_id, approval in approvals:
        is_out = approval.user_id in opted_out
        if is_out and not approval.by_moderator:
            continue
        user_id = _ANONYMOUS if is_out else approval.user_id
        facts = (approval.kind, approval.by_moderator, approval.witnessed, approval.question_id)
        rows.append((user_id, *facts, message_id))
    # Selecting from `messages` leaves out the approvals of messages that aren't stored.
    await session.run_many(
        f"""
        INSERT INTO approvals (message_id, user_id, kind, by_moderator, witnessed, question_id)
        SELECT DISTINCT id, CAST(? AS INTEGER), CAST(? AS TEXT), CAST(? AS INTEGER),
            CAST(? AS INTEGER), CAST(? AS INTEGER)
        FROM messages WHERE id = ? AND {IS_SAID_BY_MEMBER}
        ON CONFLICT (message_id, user_id, kind) DO UPDATE SET by_moderator = excluded.by_moderator,
            witnessed = max(approvals.witnessed, excluded.witnessed),
            question_id = excluded.question_id
        WHERE approvals.kind != 'solved'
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
    """Void the approvals and good votes of edited answers, and of answers to edited questions."""
    ids = list(message_ids)
    answers = await session.run(
        f"""
        SELECT a.id, a.message_id, answered_ids FROM questions q JOIN answers a ON a.id = answer_id
        WHERE q.message_id {ANY_OF}
        UNION SELECT id, message_id, '' FROM answers WHERE message_id {ANY_OF}
        """,
        ids,
        ids,
    )
    judged_ids = ids + [id for _, main_id, pieces in answers for id in (main_id, *ids_in(pieces))]
    await session.run(f"UPDATE approvals SET witnessed = 0 WHERE message_id {ANY_OF}", judged_ids)
    answer_ids = [answer_id for answer_id, _, _ in answers]
    await session.run(f"DELETE FROM votes WHERE helped = 1 AND answer_id {ANY_OF}", answer_ids)


async def forget(session: Session, user_id: int) -> None:
    """Erase a member's approvals. Those that they gave as a moderator stand, without their id."""
    await session.run(
        f"""
        INSERT INTO approvals (message_id, user_id, kind, by_moderator, witnessed, question_id)
        SELECT message_id, {_ANONYMOUS}, kind, by_moderator, witnessed, question_id FROM approvals
        WHERE user_id = ? AND by_moderator = 1
        ON CONFLICT (message_id, user_id, kind)
        DO UPDATE SET witnessed = max(approvals.witnessed, excluded.witnessed)
        """,
        user_id,
    )
    await session.run("DELETE FROM approvals WHERE user_id = ?", user_id)


async def of_messages(session: Session, message_ids: Iterable[int]) -> dict[int, list[Approval]]:
    """Return the approvals of some messages by id, with an empty list for any other id."""
    rows = await session.run(
        f"""
        SELECT message_id, user_id, kind, by_moderator, witnessed, question_id FROM approvals
        WHERE message_id {ANY_OF}
        """,
        list(message_ids),
    )
    approvals: dict[int, list[Approval]] = defaultdict(list)
    for message_id, user_id, kind, by_moderator, witnessed, question_id in rows:
        approval = Approval(user_id, kind, bool(by_moderator), bool(witnessed), question_id)
        approvals[message_id].append(approval)
    return approvals
