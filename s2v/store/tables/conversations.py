"""Read messages as lines of a conversation, and store which of them answers which."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from s2v.records.answer import Trust
from s2v.records.conversation import Act, Line
from s2v.records.message import Part
from s2v.store.backends.database import ANY_OF, Session
from s2v.store.tables import suggestions
from s2v.store.tables.message_rows import IS_SAID_BY_MEMBER
from s2v.store.tables.notices import IS_NOTICE

_LINES = """
    SELECT m.id, place_id, parent_id != place_id, author_id, reply_to, act, length(text), part,
        iif(text LIKE '%://%' OR text LIKE '%.gg/%', 1, 0), edit_id,
        role, linked_to, burst_id, answer_percent
    FROM messages m JOIN places p ON p.id = place_id
"""


class Pair(NamedTuple):
    """The message ids of an answer and of a question that it answers."""

    answer_id: int
    question_id: int


class Standing(NamedTuple):
    """All that is stored about a pair."""

    trust: Trust
    sureness: int = 0
    asked_ids: tuple[int, ...] = ()
    """The messages of the question's burst, if it is one."""
    answered_ids: tuple[int, ...] = ()


class _StoredPair(NamedTuple):
    """A pair's row in `questions`."""

    row_id: int
    standing: Standing


async def lines(session: Session, ids: Iterable[int]) -> list[Line]:
    """Return the lines of some messages. A forum post has two: its title and its body."""
    wanted = list(ids)
    return await _where(session, f"m.id {ANY_OF}", wanted) if wanted else []


async def in_bursts(session: Session, first_ids: Iterable[int]) -> list[Line]:
    """Return the lines that continue the bursts which some messages begin."""
    wanted = list(first_ids)
    return await _where(session, f"burst_id {ANY_OF}", wanted) if wanted else []


async def responses_to(session: Session, ids: Iterable[int], limit: int) -> list[Line]:
    """Return the direct responses to some messages, by a reply link or an inferred one."""
    wanted = list(ids)
    if not wanted:
        return []
    replies = await _where(session, f"reply_to {ANY_OF} LIMIT ?", wanted, limit)
    return replies + await _where(session, f"linked_to {ANY_OF} LIMIT ?", wanted, limit)


async def marked_for(session: Session, question_ids: Iterable[int]) -> list[Line]:
    """Return the messages that someone marked as answers to these very questions."""
    # Given this as a subquery, PostgreSQL would walk every message.
    sql = f"SELECT message_id FROM approvals WHERE question_id {ANY_OF}"
    marked = await session.run(sql, list(question_ids))
    return await lines(session, {id for (id,) in marked})


async def after(session: Session, place_id: int, message_id: int, limit: int) -> list[Line]:
    """Return the lines that follow a message in its place, earliest first."""
    condition = "place_id = ? AND m.id > ? ORDER BY m.id LIMIT ?"
    return await _where(session, condition, place_id, message_id, limit)


async def before(session: Session, line: Line, limit: int) -> list[Line]:
    """Return the lines ahead of one in its place, latest first."""
    condition = "place_id = ? AND m.id < ? ORDER BY m.id DESC LIMIT ?"
    return await _where(session, condition, line.place_id, line.id, limit)


async def opening(session: Session, thread_id: int, limit: int) -> list[Line]:
    """Return a thread's first messages."""
    condition = f"place_id = ? AND part = {Part.BODY:d} ORDER BY m.id LIMIT ?"
    return await _where(session, condition, thread_id, limit)


async def thanks_within(
    session: Session, place_ids: Iterable[int], author_ids: Iterable[int], ids: range
) -> list[Line]:
    """Return some members' thank-yous in some places, within a range of ids."""
    condition = f"""
        act = {Act.THANKS:d} AND place_id = ? AND author_id {ANY_OF} AND m.id BETWEEN ? AND ?
    """
    thankers = list(author_ids)
    found = []
    # Given a list of places, PostgreSQL would walk every server's messages in that range.
    for place_id in place_ids:
        found += await _where(session, condition, place_id, thankers, ids.start, ids.stop)
    return found


async def threads_started_from(session: Session, message_ids: Iterable[int]) -> set[int]:
    """Return the threads that share an id with one of these messages."""
    sql = f"SELECT id FROM places WHERE id {ANY_OF} AND id != parent_id"
    return {id for (id,) in await session.run(sql, list(message_ids))}


async def edit_ids(session: Session, message_ids: Collection[int]) -> dict[int, int]:
    """Return where the last edit of each edited message falls among Discord's ids."""
    if not message_ids:
        return {}
    sql = f"SELECT id, max(edit_id) FROM messages WHERE id {ANY_OF} AND edit_id > 0 GROUP BY id"
    return dict(await session.run(sql, list(message_ids)))


async def share_edits(session: Session, message_ids: Collection[int]) -> None:
    """Note a forum post's last edit on both its title and its body, since either may be erased."""
    await session.run(
        f"""
        UPDATE messages
        SET edit_id = (SELECT max(edit_id) FROM messages parts WHERE parts.id = messages.id)
        WHERE id {ANY_OF} AND id = place_id
        """,
        list(message_ids),
    )


async def note_renamed(session: Session, post_ids: Collection[int]) -> None:
    """Note that forum posts were renamed after all that is stored of them."""
    await session.run(
        f"""
        UPDATE messages
        SET edit_id = (SELECT max(id) FROM messages said WHERE said.place_id = messages.id)
        WHERE id {ANY_OF} AND part = {Part.TITLE:d}
        """,
        list(post_ids),
    )


async def replace_pairs(
    session: Session, guild_id: int, answer_ids: Iterable[int], wanted: Mapping[Pair, Standing]
) -> set[int]:
    """Give some answers exactly these questions. Return the questions whose answers changed.

    A pair that is now made of other messages gets a new row, so that no suggestion shows those.
    """
    stored = await _stored_pairs(session, answer_ids)
    gone = [
        pair
        for pair, (_, old) in stored.items()
        if pair not in wanted or _pieces(old) != _pieces(wanted[pair])
    ]
    changed = {
        pair: new for pair, new in wanted.items() if pair not in stored or stored[pair][1] != new
    }
    unpaired = [(pair.question_id, pair.answer_id) for pair in gone if pair not in wanted]
    await suggestions.withdraw_unpaired(session, unpaired)
    await session.run_many(
        "DELETE FROM questions WHERE id = ?", [(stored[pair].row_id,) for pair in gone]
    )
    await session.run_many(
        "INSERT INTO answers (guild_id, message_id) VALUES (?, ?) ON CONFLICT DO NOTHING",
        [(guild_id, pair.answer_id) for pair in changed],
    )
    await session.run_many(
        """
        INSERT INTO questions
            (guild_id, message_id, trust, sureness, asked_ids, answered_ids, unchecked, answer_id)
        VALUES (?, ?, ?, ?, ?, ?, ?, (SELECT id FROM answers WHERE message_id = ?))
        ON CONFLICT (message_id, answer_id) DO UPDATE
        SET trust = excluded.trust, sureness = excluded.sureness, unchecked = excluded.unchecked
        """,
        [
            (
                guild_id,
                pair.question_id,
                int(new.trust),
                new.sureness,
                *(" ".join(map(str, ids)) for ids in _pieces(new)),
                not new.trust.is_confirmed,
                pair.answer_id,
            )
            for pair, new in changed.items()
        ],
    )
    return {pair.question_id for pair in [*gone, *changed]}


def ids_in(column: str) -> tuple[int, ...]:
    """Read `asked_ids` or `answered_ids`."""
    return tuple(map(int, column.split()))


def _pieces(standing: Standing) -> tuple[tuple[int, ...], tuple[int, ...]]:
    return standing.asked_ids, standing.answered_ids


async def _stored_pairs(session: Session, answer_ids: Iterable[int]) -> dict[Pair, _StoredPair]:
    rows = await session.run(
        f"""
        SELECT a.message_id, q.message_id, q.id, trust, sureness, asked_ids, answered_ids
        FROM answers a JOIN questions q ON answer_id = a.id
        WHERE a.message_id {ANY_OF} AND NOT {IS_NOTICE}
        """,
        list(answer_ids),
    )
    return {
        Pair(answer_id, question_id): _StoredPair(
            row_id, Standing(Trust(trust), sureness, ids_in(asked_ids), ids_in(answered_ids))
        )
        for answer_id, question_id, row_id, trust, sureness, asked_ids, answered_ids in rows
    }


async def _where(session: Session, condition: str, *values: object) -> list[Line]:
    sql = f"{_LINES} WHERE {IS_SAID_BY_MEMBER} AND {condition}"
    return [Line(*row) for row in await session.run(sql, *values)]
