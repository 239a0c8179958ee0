"""Keep cases in step with their messages, as those are stored, edited, deleted or forgotten.

Each function runs inside the transaction that changes the messages.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from s2v.records.message import Place
from s2v.store.backends.database import ANY_OF, Session, storable
from s2v.store.tables import case_evidence
from s2v.store.tables.case_evidence import DROP_UNCONFIRMED
from s2v.store.tables.case_rows import ERASE_CONTENT

_MARK_DELETED = f"UPDATE copies SET {ERASE_CONTENT}, deleted = 1"


async def mark_outdated(session: Session, case_ids: Iterable[int]) -> None:
    """Raise the version of cases, so that their cards in the log are drawn again."""
    if distinct_ids := set(case_ids):
        sql = f"UPDATE cases SET version = version + 1 WHERE id {ANY_OF}"
        await session.run(sql, list(distinct_ids))


def case_ids_in(rows: Sequence[tuple[int]]) -> set[int]:
    """Read the rows of a statement that returns only case ids."""
    return {case_id for (case_id,) in rows}


async def stored(session: Session, message_ids: Iterable[int]) -> None:
    """Redraw the cases of these messages, since a copy may reach its case before the store."""
    sql = f"SELECT case_id FROM copies WHERE message_id {ANY_OF}"
    rows = await session.run(sql, list(message_ids))
    await mark_outdated(session, case_ids_in(rows))


async def edited(session: Session, texts: Mapping[int, str]) -> None:
    """Erase the earlier words of copies that were edited, given what each says now.

    Such a copy is no longer certain, until the raid check has seen its new words.
    """
    rows = await session.run(
        f"""
        UPDATE copies SET {ERASE_CONTENT}, edited = 1, is_certain = 0 WHERE message_id {ANY_OF}
        RETURNING case_id, message_id
        """,
        list(texts),
    )
    if not rows:
        return
    session.has_erased = True
    await session.run_many(
        f"{DROP_UNCONFIRMED} AND message_id = ? AND evidence != ?",
        [(message_id, storable(texts[message_id])) for _, message_id in rows],
    )
    await mark_outdated(session, [case_id for case_id, _ in rows])


async def removed(session: Session, message_ids: Collection[int]) -> None:
    """Note that a moderator deletes these messages. Call it while they are still stored."""
    rows = await session.run(
        f"""
        UPDATE copies SET removed = 1 WHERE message_id {ANY_OF} AND deleted = 0
            AND NOT EXISTS (SELECT 1 FROM cases WHERE id = case_id AND verdict = 'not_spam')
        RETURNING case_id
        """,
        list(message_ids),
    )
    for case_id in case_ids_in(rows):
        await case_evidence.keep(session, case_id)


async def deleted(session: Session, message_ids: Iterable[int]) -> None:
    """Erase the words of copies that were deleted."""
    ids = list(message_ids)
    sql = f"{_MARK_DELETED} WHERE message_id {ANY_OF} RETURNING case_id"
    if rows := await session.run(sql, ids):
        session.has_erased = True
        await session.run(f"{DROP_UNCONFIRMED} AND message_id {ANY_OF}", ids)
        await mark_outdated(session, case_ids_in(rows))


async def unlink_cleared(session: Session, message_ids: Iterable[int]) -> None:
    """Let go of erased messages as examples of what is not spam. Their hashes stay."""
    sql = f"UPDATE cleared SET message_id = NULL WHERE message_id {ANY_OF}"
    await session.run(sql, list(message_ids))


async def forget(session: Session, user_id: int) -> None:
    """Take a member out of every case. Confirmed spam stays, with nothing to say whose it was."""
    unlinked = await session.run(
        f"""
        UPDATE copies SET message_id = NULL, author_id = NULL, {ERASE_CONTENT}
        WHERE author_id = ? AND evidence IS NOT NULL
            AND case_id IN (SELECT id FROM cases WHERE verdict = 'spam')
        RETURNING case_id
        """,
        user_id,
    )
    erased = await session.run("DELETE FROM copies WHERE author_id = ? RETURNING case_id", user_id)
    judged = await session.run(
        "UPDATE cases SET judged_by = NULL, is_cleaned = 0 WHERE judged_by = ? RETURNING id",
        user_id,
    )
    reported = await session.run(
        "UPDATE cases SET reported_by = NULL WHERE reported_by = ? RETURNING id", user_id
    )
    await mark_outdated(session, case_ids_in(unlinked + erased + judged + reported))


async def erase_places(
    session: Session, guild_id: int, erase: Callable[[Place], bool], thread_id: int | None
) -> list[int]:
    """Erase the copies in the chosen places, and return the ids of the places that had any.

    `thread_id` names a place that was deleted on Discord. If that is a public thread, its copies
    stay as deleted ones, since its channel still says who may see them.
    """
    rows = await session.run(
        """
        SELECT DISTINCT place_id, parent_id, private_thread
        FROM copies JOIN cases ON id = case_id WHERE guild_id = ?
        """,
        guild_id,
    )
    places = [Place(guild_id, id, parent_id, bool(private)) for id, parent_id, private in rows]
    erased_places = [place for place in places if erase(place)]
    for place in erased_places:
        session.has_erased = True
        is_public_thread = place.id != place.access_channel_id
        if is_public_thread and place.id == thread_id:
            await session.run(f"{DROP_UNCONFIRMED} AND place_id = ?", place.id)
            sql = f"{_MARK_DELETED} WHERE place_id = ? RETURNING case_id"
        else:
            sql = "DELETE FROM copies WHERE place_id = ? RETURNING case_id"
        changed = await session.run(sql, place.id)
        await mark_outdated(session, case_ids_in(changed))
    return [place.id for place in erased_places]


async def expire_copies(session: Session, guild_id: int, before_id: int) -> None:
    """Erase the copies that are past a server's retention."""
    rows = await session.run(
        """
        DELETE FROM copies WHERE message_id < ?
            AND case_id IN (SELECT id FROM cases WHERE guild_id = ?)
        RETURNING case_id
        """,
        before_id,
        guild_id,
    )
    if rows:
        session.has_erased = True
        await mark_outdated(session, case_ids_in(rows))


async def drop_guild(session: Session, guild_id: int) -> None:
    """Erase a server's cases, with their copies and verdicts."""
    for table in ("cases", "cleared"):
        await session.run(f"DELETE FROM {table} WHERE guild_id = ?", guild_id)
