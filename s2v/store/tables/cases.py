"""Cases, their copies, and what moderators decided.

A case's evidence is the text of one of its copies. It outlasts an edit or deletion of that copy
only if a moderator deleted the copy, or confirmed the case as spam. Of the other copies only ids
are kept here, and the few words by which each differs.
"""

import asyncio
import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from s2v.records.case import CASE_KEPT, MAX_COPIES, SPAM_KEPT, Case, Change, Copy, Kind, Verdict
from s2v.records.message import Message, Place
from s2v.records.post import OutdatedPost
from s2v.store.backends.database import ANY_OF, Database, Session, id_list, storable
from s2v.store.tables.opt_outs import storable_id
from s2v.store.tables.places import access_channel_of

_REMEMBERED = 500
_CASES = """
    SELECT id, guild_id, kind, last_at, expires_at, verdict, judged_by, handled,
        card_channel_id, card_id, version
    FROM cases
"""
_WITH_STORED = """
    copies c LEFT JOIN messages m ON m.id = c.message_id AND m.part = 0 AND c.edited = 0
"""
_DROP_EVIDENCE = """
    UPDATE copies SET evidence = NULL WHERE evidence IS NOT NULL AND removed = 0
        AND NOT EXISTS (SELECT 1 FROM cases WHERE id = case_id AND verdict = 'spam')
"""
"""Erases the evidence that no moderator has acted on. A further condition says whose."""


class NewCopy(NamedTuple):
    message: Message
    changes: Change
    added: str
    is_evidence: bool = False
    is_original: bool = False


class StoredHashes(NamedTuple):
    """One-way hashes, by which a case is known again where it has no text."""

    keys: Collection[int] = ()
    hooks: Collection[int] = ()

    def saved(self) -> str:
        return json.dumps([sorted(self.keys), sorted(self.hooks)])


class Remembered(NamedTuple):
    case: Case
    text: str
    marks: StoredHashes


class Cases:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._read = database.read

    async def get(self, case_id: int) -> Case | None:
        rows = await self._read(f"{_CASES} WHERE id = ?", case_id)
        return Case(*rows[0]) if rows else None

    async def waiting(self, guild_id: int, now: float) -> list[Case]:
        """Return the cases that no moderator has dealt with, latest first."""
        rows = await self._read(
            f"""
            {_CASES} WHERE guild_id = ? AND verdict IS NULL AND handled = 0 AND expires_at > ?
                AND EXISTS (SELECT 1 FROM copies WHERE case_id = cases.id)
            ORDER BY id DESC
            """,
            *(guild_id, now),
        )
        return [Case(*row) for row in rows]

    async def count(self, case_id: int) -> int:
        sql = "SELECT count(message_id) FROM copies WHERE case_id = ?"
        return int((await self._read(sql, case_id))[0][0])

    async def copies(self, case: Case) -> list[Copy]:
        rows = await self._read(
            """
            SELECT place_id, parent_id, private_thread, changes, number, message_id, author_id,
                added, is_original, spared, deleted, timed_out
            FROM copies WHERE case_id = ? AND message_id IS NOT NULL ORDER BY number
            """,
            case.id,
        )
        return await asyncio.to_thread(lambda: [_copy(case.guild_id, row) for row in rows])

    async def text(
        self, case_id: int, access_channel_ids: Iterable[int] | None = None
    ) -> tuple[str, bool]:
        """Return the evidence, or else a copy that is still stored, and which of the two."""
        rows = await self._read(
            f"""
            SELECT coalesce(evidence, m.text), evidence IS NOT NULL FROM {_WITH_STORED}
            WHERE case_id = ? AND coalesce(evidence, m.text) IS NOT NULL
                AND (? = 1 OR {access_channel_of("c.place_id")} {ANY_OF})
            ORDER BY 2 DESC, number LIMIT 1
            """,
            *(case_id, access_channel_ids is None, id_list(access_channel_ids or ())),
        )
        return (rows[0][0], bool(rows[0][1])) if rows else ("", False)

    async def of_member(self, user_id: int) -> list[Message]:
        """Return a member's copies, with whatever is kept of their text."""
        rows = await self._read(
            """
            SELECT guild_id, place_id, parent_id, private_thread, message_id,
                coalesce(evidence, added)
            FROM copies JOIN cases ON id = case_id WHERE author_id = ? ORDER BY number
            """,
            user_id,
        )
        return [Message(row[4], Place(*row[:4]), user_id, "", row[5], 0) for row in rows]

    async def remembered(self, guild_id: int, now: float, since: float) -> list[Remembered]:
        """Return confirmed spam, and the unjudged cases with a copy after `since`."""
        rows = await self._read(
            f"""
            {_CASES.replace("FROM", ", coalesce(evidence, ''), marks FROM")}
                LEFT JOIN copies ON case_id = id AND evidence IS NOT NULL
            WHERE guild_id = ? AND expires_at > ?
                AND (verdict = 'spam' OR verdict IS NULL AND last_at >= ?)
            ORDER BY id DESC LIMIT {_REMEMBERED}
            """,
            *(guild_id, now, since),
        )
        return [
            Remembered(Case(*row[:-2]), row[-2], StoredHashes(*json.loads(row[-1]))) for row in rows
        ]

    async def cleared(self, guild_id: int) -> list[tuple[str, StoredHashes]]:
        """Return what is not spam. Its text is known for as long as a copy of it is stored."""
        rows = await self._read(
            f"""
            SELECT coalesce(m.text, ''), marks
            FROM cleared LEFT JOIN messages m ON m.id = message_id AND m.part = 0
            WHERE cleared.guild_id = ? ORDER BY case_id DESC LIMIT {3 * _REMEMBERED}
            """,
            guild_id,
        )
        return [(text, StoredHashes(*json.loads(marks))) for text, marks in rows]

    async def open(self, session: Session, guild_id: int, kind: Kind) -> int:
        sql = "INSERT INTO cases (guild_id, kind) VALUES (?, ?) RETURNING id"
        return int((await session.run(sql, guild_id, kind))[0][0])

    async def add(
        self,
        session: Session,
        case_id: int,
        copies: Sequence[NewCopy],
        marks: StoredHashes,
        at: float,
    ) -> None:
        ((count,),) = await session.run("SELECT count(*) FROM copies WHERE case_id = ?", case_id)
        await session.run_many(
            """
            INSERT INTO copies (case_id, message_id, place_id, parent_id, private_thread,
                author_id, changes, added, evidence, is_original, spared)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (message_id, case_id) DO UPDATE SET changes = excluded.changes,
                added = excluded.added, edited = 0,
                evidence = coalesce(copies.evidence, excluded.evidence)
            """,
            [
                (
                    *(case_id, m.id, m.place.id, m.place.parent_id, m.place.private_thread),
                    *(m.author_id, int(changes), added, m.text if is_evidence else None),
                    *(is_original, is_original),
                )
                for m, changes, added, is_evidence, is_original in copies[: MAX_COPIES - count]
            ],
        )
        await session.run(
            """
            UPDATE cases SET last_at = ?, expires_at = ?, marks = ?, handled = 0,
                version = version + 1, card_id = nullif(card_id, 0)
            WHERE id = ?
            """,
            *(at, at + CASE_KEPT, marks.saved(), case_id),
        )

    async def judge(self, case: Case, verdict: Verdict | None, by: int | None, now: float) -> None:
        """Give a verdict, or take one back with None."""
        expires_at = now + SPAM_KEPT if verdict == "spam" else case.last_at + CASE_KEPT
        async with self._database.write() as session:
            await session.run(
                "UPDATE cases SET verdict = ?, judged_by = ?, expires_at = ? WHERE id = ?",
                verdict,
                await storable_id(session, by),
                expires_at,
                case.id,
            )
            await self._database.ledger.record("verdict", case.guild_id, case.id, verdict, now)
            await session.run("DELETE FROM cleared WHERE case_id = ?", case.id)
            if verdict == "spam":
                await self._keep_evidence(session, case.id)
            elif verdict:
                session.erases = True
                await session.run(
                    "DELETE FROM copies WHERE case_id = ? AND message_id IS NULL", case.id
                )
                await session.run(
                    "UPDATE copies SET evidence = NULL, added = '' WHERE case_id = ?", case.id
                )
                await session.run(
                    """
                    INSERT INTO cleared SELECT id, guild_id, marks, message_id
                    FROM cases LEFT JOIN copies ON case_id = id
                    WHERE id = ? ORDER BY deleted, number LIMIT 3
                    """,
                    case.id,
                )
            else:
                session.erases = True
                await session.run(
                    f"{_DROP_EVIDENCE} AND case_id = ? AND (deleted = 1 OR edited = 1)", case.id
                )
                await session.run(
                    f"{_DROP_EVIDENCE} AND case_id = ? AND message_id IS NULL", case.id
                )
            await self._touch(session, [(case.id,)])

    async def removing(self, message_ids: Collection[int]) -> None:
        """Keep the evidence in copies that a moderator is about to delete."""
        async with self._database.write() as session:
            await self.removed(session, message_ids)

    async def not_removed(self, message_ids: Collection[int]) -> None:
        """Note that a moderator's deletion failed, so that these are their authors' again."""
        async with self._database.write() as session:
            sql = f"UPDATE copies SET removed = 0 WHERE message_id {ANY_OF} AND deleted = 0"
            await session.run(sql, id_list(message_ids))

    async def removed(self, session: Session, message_ids: Collection[int]) -> None:
        """Note that a moderator deletes these messages. Call it while they are still stored."""
        rows = await session.run(
            f"""
            UPDATE copies SET removed = 1 WHERE message_id {ANY_OF} AND deleted = 0
                AND NOT EXISTS (SELECT 1 FROM cases WHERE id = case_id AND verdict = 'not_spam')
            RETURNING case_id
            """,
            id_list(message_ids),
        )
        for (case_id,) in set(rows):
            await self._keep_evidence(session, case_id)

    async def mark(
        self,
        case_id: int,
        column: Literal["spared", "deleted", "timed_out"],
        numbers: Iterable[int],
        value: bool = True,
    ) -> None:
        async with self._database.write() as session:
            rows = await session.run(
                f"""
                UPDATE copies SET {column} = ? WHERE case_id = ? AND number {ANY_OF}
                RETURNING case_id
                """,
                *(value, case_id, id_list(numbers)),
            )
            await self._touch(session, rows)

    async def mark_handled(self, case_id: int, last_number: int) -> None:
        """A copy that came after the moderator looked keeps the case waiting."""
        async with self._database.write() as session:
            await session.run(
                """
                UPDATE cases SET handled = 1, version = version + 1 WHERE id = ?
                    AND NOT EXISTS (SELECT 1 FROM copies WHERE case_id = cases.id AND number > ?)
                """,
                *(case_id, last_number),
            )

    async def outdated(self) -> list[OutdatedPost]:
        """Return the cases whose message in the log is missing or out of date."""
        rows = await self._read(
            """
            SELECT id, guild_id, version,
                CASE WHEN card_id > 0 THEN card_channel_id
                    ELSE (SELECT channel_id FROM review_logs WHERE guild_id = cases.guild_id) END,
                card_id
            FROM cases WHERE version > shown
            """
        )
        return [OutdatedPost(*row) for row in rows]

    async def record_card(self, case: Case, channel_id: int | None, card_id: int | None) -> None:
        """Note the message that shows this version of a case, or with None that there is none."""
        async with self._database.write() as session:
            await session.run(
                "UPDATE cases SET card_channel_id = ?, card_id = ?, shown = ? WHERE id = ?",
                channel_id,
                card_id or 0,
                case.version,
                case.id,
            )
            if card_id:
                await self._database.ledger.record("post", case.guild_id, channel_id, card_id)

    async def expire(self, now: float) -> None:
        """Empty the cases whose time is up.

        The row of one stays until its message in the log has been emptied too.
        """
        async with self._database.write() as session:
            await session.run("DELETE FROM cases WHERE marks = '' AND version = shown")
            rows = await session.run(
                """
                UPDATE cases SET marks = '', judged_by = NULL, version = version + 1
                WHERE expires_at <= ? AND marks != '' RETURNING id
                """,
                now,
            )
            await session.run_many("DELETE FROM copies WHERE case_id = ?", rows)
            session.erases = bool(rows)

    async def stored(self, session: Session, message_ids: Iterable[int]) -> None:
        """A copy may reach its case before its text reaches the store."""
        sql = f"SELECT case_id FROM copies WHERE message_id {ANY_OF}"
        await self._touch(session, await session.run(sql, id_list(message_ids)))

    async def deleted(self, session: Session, message_ids: Iterable[int]) -> None:
        """Erase the words of copies that were deleted."""
        ids = id_list(message_ids)
        sql = (
            f"UPDATE copies SET added = '', deleted = 1 WHERE message_id {ANY_OF} RETURNING case_id"
        )
        if rows := await session.run(sql, ids):
            session.erases = True
            await session.run(f"{_DROP_EVIDENCE} AND message_id {ANY_OF}", ids)
            await self._touch(session, rows)

    async def unlink_cleared(self, session: Session, message_ids: Iterable[int]) -> None:
        """Let go of erased messages as examples of what is not spam. Their hashes stay."""
        sql = f"UPDATE cleared SET message_id = NULL WHERE message_id {ANY_OF}"
        await session.run(sql, list(message_ids))

    async def edited(self, session: Session, texts: Mapping[int, str]) -> None:
        """Erase the earlier words of copies that were edited, given what each says now."""
        rows = await session.run(
            f"""
            UPDATE copies SET added = '', edited = 1 WHERE message_id {ANY_OF}
            RETURNING case_id, message_id
            """,
            id_list(texts),
        )
        session.erases |= bool(rows)
        await session.run_many(
            f"{_DROP_EVIDENCE} AND message_id = ? AND evidence != ?",
            [(message_id, storable(texts[message_id])) for _, message_id in rows],
        )
        await self._touch(session, [(case_id,) for case_id, _ in rows])

    async def forget(self, session: Session, user_id: int) -> None:
        """Confirmed spam stays, with nothing to say whose it was."""
        unlinked = await session.run(
            """
            UPDATE copies SET message_id = NULL, author_id = NULL, added = ''
            WHERE author_id = ? AND evidence IS NOT NULL
                AND case_id IN (SELECT id FROM cases WHERE verdict = 'spam')
            RETURNING case_id
            """,
            user_id,
        )
        gone = await session.run(
            "DELETE FROM copies WHERE author_id = ? RETURNING case_id", user_id
        )
        judged = await session.run(
            "UPDATE cases SET judged_by = NULL WHERE judged_by = ? RETURNING id", user_id
        )
        await self._touch(session, unlinked + gone + judged)

    async def erase_places(
        self, session: Session, guild_id: int, erase: Callable[[Place], bool], thread_id: int | None
    ) -> list[int]:
        """Return the places that had copies. Those in a deleted public thread count as deleted."""
        rows = await session.run(
            """
            SELECT DISTINCT place_id, parent_id, private_thread
            FROM copies JOIN cases ON id = case_id WHERE guild_id = ?
            """,
            guild_id,
        )
        places = list(filter(erase, (Place(guild_id, *row) for row in rows)))
        for place in places:
            session.erases = True
            change = "DELETE FROM copies"
            if place.id == thread_id != place.access_channel_id:
                change = "UPDATE copies SET added = '', deleted = 1"
                await session.run(f"{_DROP_EVIDENCE} AND place_id = ?", place.id)
            sql = f"{change} WHERE place_id = ? RETURNING case_id"
            await self._touch(session, await session.run(sql, place.id))
        return [place.id for place in places]

    async def expire_copies(self, session: Session, guild_id: int, before_id: int) -> None:
        rows = await session.run(
            """
            DELETE FROM copies WHERE message_id < ?
                AND case_id IN (SELECT id FROM cases WHERE guild_id = ?)
            RETURNING case_id
            """,
            *(before_id, guild_id),
        )
        session.erases |= bool(rows)
        await self._touch(session, rows)

    async def drop_guild(self, session: Session, guild_id: int) -> None:
        for table in ("cases", "cleared"):
            await session.run(f"DELETE FROM {table} WHERE guild_id = ?", guild_id)

    async def _keep_evidence(self, session: Session, case_id: int) -> None:
        """Make one copy's text the case's evidence: one that a moderator removed, if any is."""
        rows = await session.run(
            f"""
            SELECT coalesce(evidence, m.text), number FROM {_WITH_STORED}
            WHERE case_id = ? AND coalesce(evidence, m.text) IS NOT NULL AND is_original = 0
            ORDER BY removed DESC, CASE WHEN evidence IS NULL THEN 1 ELSE 0 END, number LIMIT 1
            """,
            case_id,
        )
        for text, number in rows:
            sql = "UPDATE copies SET evidence = NULL WHERE case_id = ? AND evidence IS NOT NULL"
            session.erases |= bool(
                await session.run(f"{sql} AND number != ? RETURNING 1", case_id, number)
            )
            await session.run("UPDATE copies SET evidence = ? WHERE number = ?", text, number)

    async def _touch(self, session: Session, rows: Sequence[Any]) -> None:
        if rows:
            sql = f"UPDATE cases SET version = version + 1 WHERE id {ANY_OF}"
            await session.run(sql, id_list({case_id for (case_id,) in rows}))


def _copy(guild_id: int, row: Any) -> Copy:
    return Copy(Place(guild_id, row[0], row[1], bool(row[2])), Change(row[3]), *row[4:])
