"""Cases of similar posts, their copies, and what moderators decided.

A case keeps one copy's text as its evidence. Of the other copies it keeps only ids, and the few
words by which each differs.
"""

import asyncio
from collections.abc import Collection, Iterable, Sequence

from s2v.records.case import CASE_KEPT, MAX_COPIES, SPAM_KEPT, Case, Copy, Kind, Verdict
from s2v.records.message import Message, Part, Place, Sender
from s2v.store.backends.database import ANY_OF, Database, Session
from s2v.store.tables import case_changes, case_evidence
from s2v.store.tables.case_changes import case_ids_in, mark_outdated
from s2v.store.tables.case_evidence import COPIES_WITH_MESSAGES
from s2v.store.tables.case_rows import (
    CASE_COLUMNS,
    COPY_COLUMNS,
    NO_CARD,
    CaseText,
    ClearedText,
    Grounds,
    NewCopy,
    RememberedCase,
    StoredHashes,
    case_from,
    copy_from,
    remembered_case_from,
)
from s2v.store.tables.opt_outs import storable_id
from s2v.store.tables.places import access_channel_of

_MAX_REMEMBERED_CASES = 500
_EXAMPLES_PER_CLEARED_CASE = 3


class Cases:
    """Reads and writes the tables `cases`, `copies` and `cleared`."""

    # How cases follow a change to their messages, inside that change's transaction.
    stored = staticmethod(case_changes.stored)
    edited = staticmethod(case_changes.edited)
    removed = staticmethod(case_changes.removed)
    deleted = staticmethod(case_changes.deleted)
    unlink_cleared = staticmethod(case_changes.unlink_cleared)
    forget = staticmethod(case_changes.forget)
    erase_places = staticmethod(case_changes.erase_places)
    expire_copies = staticmethod(case_changes.expire_copies)
    drop_guild = staticmethod(case_changes.drop_guild)

    def __init__(self, database: Database) -> None:
        self._database = database
        self._read = database.read

    async def get(self, case_id: int) -> Case | None:
        rows = await self._read(f"SELECT {CASE_COLUMNS} FROM cases WHERE id = ?", case_id)
        return case_from(rows[0]) if rows else None

    async def is_cleared(self, case_id: int) -> bool:
        """Whether a case was judged not to be spam, or is gone."""
        case = await self.get(case_id)
        return not case or case.verdict == "not_spam"

    async def waiting(self, guild_id: int, now: float) -> list[Case]:
        """Return the cases that no moderator has dealt with, latest first.

        A cleaned case is among them for as long as a copy that was not spared is left.
        """
        rows = await self._read(
            f"""
            SELECT {CASE_COLUMNS} FROM cases
            WHERE guild_id = ? AND expires_at > ? AND (
                verdict IS NULL AND handled = 0
                    AND EXISTS (SELECT 1 FROM copies WHERE case_id = cases.id)
                OR is_cleaned = 1 AND EXISTS (
                    SELECT 1 FROM copies WHERE case_id = cases.id
                        AND message_id IS NOT NULL AND deleted = 0 AND spared = 0
                )
            )
            ORDER BY id DESC
            """,
            guild_id,
            now,
        )
        return [case_from(row) for row in rows]

    async def cases_of(self, message_ids: Iterable[int]) -> dict[int, int]:
        """Return, for each of these messages that is in a case, the id of its latest one."""
        sql = f"SELECT message_id, case_id FROM copies WHERE message_id {ANY_OF} ORDER BY case_id"
        return dict(await self._read(sql, list(message_ids)))

    async def count(self, case_id: int) -> int:
        """Return how many copies a case has."""
        sql = "SELECT count(message_id) FROM copies WHERE case_id = ?"
        ((count,),) = await self._read(sql, case_id)
        return int(count)

    async def copies(self, case: Case) -> list[Copy]:
        """Return a case's copies, earliest first."""
        rows = await self._read(
            f"""
            SELECT {COPY_COLUMNS} FROM copies
            WHERE case_id = ? AND message_id IS NOT NULL ORDER BY number
            """,
            case.id,
        )
        return await asyncio.to_thread(lambda: [copy_from(case.guild_id, row) for row in rows])

    async def text(self, case_id: int, access_channel_ids: Iterable[int] | None = None) -> CaseText:
        """Return the evidence, or else the text of a copy that is still stored.

        Given `access_channel_ids`, only the copies under those channels count.
        """
        anywhere = access_channel_ids is None
        rows = await self._read(
            f"""
            SELECT coalesce(evidence, m.text), evidence IS NOT NULL FROM {COPIES_WITH_MESSAGES}
            WHERE case_id = ? AND coalesce(evidence, m.text) IS NOT NULL
                AND (? = 1 OR {access_channel_of("c.place_id")} {ANY_OF})
            ORDER BY 2 DESC, number LIMIT 1
            """,
            case_id,
            anywhere,
            list(access_channel_ids or ()),
        )
        if not rows:
            return CaseText("", is_evidence=False)
        text, is_evidence = rows[0]
        return CaseText(text, bool(is_evidence))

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
        return [
            Message(
                id=message_id,
                place=Place(guild_id, place_id, parent_id, bool(private_thread)),
                author_id=user_id,
                author_name="",
                text=text,
                read_at=0,
            )
            for guild_id, place_id, parent_id, private_thread, message_id, text in rows
        ]

    async def remembered(self, guild_id: int, now: float, since: float) -> list[RememberedCase]:
        """Return confirmed spam, and the unjudged cases with a copy after `since`."""
        rows = await self._read(
            f"""
            SELECT coalesce(evidence, ''), marks, {CASE_COLUMNS}
            FROM cases LEFT JOIN copies ON case_id = id AND evidence IS NOT NULL
            WHERE guild_id = ? AND expires_at > ?
                AND (verdict = 'spam' OR verdict IS NULL AND last_at >= ?)
            ORDER BY id DESC LIMIT {_MAX_REMEMBERED_CASES}
            """,
            guild_id,
            now,
            since,
        )
        return [remembered_case_from(row) for row in rows]

    async def cleared(self, guild_id: int) -> list[ClearedText]:
        """Return the latest examples of what moderators judged not to be spam."""
        limit = _EXAMPLES_PER_CLEARED_CASE * _MAX_REMEMBERED_CASES
        rows = await self._read(
            f"""
            SELECT coalesce(m.text, ''), marks
            FROM cleared LEFT JOIN messages m ON m.id = message_id AND m.part = {Part.BODY:d}
            WHERE cleared.guild_id = ? ORDER BY case_id DESC LIMIT {limit}
            """,
            guild_id,
        )
        return [ClearedText(text, StoredHashes.from_json(marks)) for text, marks in rows]

    async def open(self, session: Session, guild_id: int, kind: Kind) -> int:
        """Start a case without copies, and return its id."""
        sql = "INSERT INTO cases (guild_id, kind) VALUES (?, ?) RETURNING id"
        ((case_id,),) = await session.run(sql, guild_id, kind)
        return int(case_id)

    async def add(
        self,
        session: Session,
        case_id: int,
        copies: Sequence[NewCopy],
        hashes: StoredHashes,
        grounds: Grounds,
        at: float,
    ) -> None:
        """Add as many copies as a case has room for, and put it before the moderators again."""
        ((count,),) = await session.run("SELECT count(*) FROM copies WHERE case_id = ?", case_id)
        room = MAX_COPIES - count
        await session.run_many(
            """
            INSERT INTO copies (case_id, message_id, place_id, parent_id, private_thread,
                author_id, changes, added, file_names, picture_url, is_certain, evidence,
                is_original, spared, is_webhook)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (message_id, case_id) DO UPDATE SET changes = excluded.changes,
                added = excluded.added, file_names = excluded.file_names,
                picture_url = excluded.picture_url, is_certain = excluded.is_certain, edited = 0,
                evidence = coalesce(copies.evidence, excluded.evidence)
            """,
            [_copy_parameters(case_id, copy) for copy in copies[:room]],
        )
        await session.run(
            f"""
            UPDATE cases SET last_at = ?, marks = ?, reasons = ?, is_sure = ?, handled = 0,
                expires_at = CASE WHEN verdict = 'spam' THEN expires_at ELSE ? END,
                filings = filings + 1, version = version + 1, card_id = nullif(card_id, {NO_CARD})
            WHERE id = ?
            """,
            at,
            hashes.to_json(),
            int(grounds.reasons),
            grounds.is_sure,
            at + CASE_KEPT,
            case_id,
        )

    async def judge(self, case: Case, verdict: Verdict | None, by: int | None, now: float) -> None:
        """Give a verdict, or take one back with None.

        `case.is_cleaned` is stored with a verdict of spam, if it may be stored whose that is:
        late copies are removed under that moderator's permissions.
        """
        expires_at = now + SPAM_KEPT if verdict == "spam" else case.last_at + CASE_KEPT
        async with self._database.write() as session:
            judged_by = await storable_id(session, by)
            await session.run(
                """
                UPDATE cases SET verdict = ?, judged_by = ?, is_cleaned = ?, expires_at = ?,
                    last_judged_number =
                        (SELECT coalesce(max(number), 0) FROM copies WHERE case_id = cases.id)
                WHERE id = ?
                """,
                verdict,
                judged_by,
                case.is_cleaned and verdict == "spam" and judged_by is not None,
                expires_at,
                case.id,
            )
            if case.is_cleaned:  # copies may have come while the moderator was choosing
                await session.run("UPDATE cases SET filings = filings + 1 WHERE id = ?", case.id)
            await self._database.ledger.record("verdict", case.guild_id, case.id, verdict, now)
            await session.run("DELETE FROM cleared WHERE case_id = ?", case.id)
            if verdict == "spam":
                await case_evidence.keep(session, case.id)
            elif verdict == "not_spam":
                await case_evidence.drop_all(session, case.id)
                await _remember_as_cleared(session, case.id)
            else:
                await case_evidence.drop_kept_by_verdict(session, case.id)
            await mark_outdated(session, [case.id])

    async def removing(self, message_ids: Collection[int]) -> None:
        """Keep the evidence in copies that a moderator is about to delete."""
        async with self._database.write() as session:
            await case_changes.removed(session, message_ids)

    async def not_removed(self, message_ids: Collection[int]) -> None:
        """Note that a moderator's deletion failed, so that these are their authors' again."""
        async with self._database.write() as session:
            sql = f"UPDATE copies SET removed = 0 WHERE message_id {ANY_OF} AND deleted = 0"
            await session.run(sql, list(message_ids))

    async def record_reporter(self, case_id: int, user_id: int) -> None:
        """Note who reported one of a case's copies, unless someone else did so first."""
        async with self._database.write() as session:
            rows = await session.run(
                """
                UPDATE cases SET reported_by = ? WHERE id = ? AND reported_by IS NULL RETURNING id
                """,
                await storable_id(session, user_id),
                case_id,
            )
            await mark_outdated(session, case_ids_in(rows))

    async def set_spared(self, case_id: int, numbers: Iterable[int], *, spared: bool) -> None:
        """Deselect some of a case's copies, given by their numbers, or select them again."""
        async with self._database.write() as session:
            rows = await session.run(
                f"""
                UPDATE copies SET spared = ? WHERE case_id = ? AND number {ANY_OF}
                RETURNING case_id
                """,
                spared,
                case_id,
                list(numbers),
            )
            await mark_outdated(session, case_ids_in(rows))

    async def mark_handled(self, case_id: int, last_number: int) -> None:
        """Take a case off the waiting list, unless a copy came after the moderator looked."""
        async with self._database.write() as session:
            await session.run(
                """
                UPDATE cases SET handled = 1, version = version + 1 WHERE id = ?
                    AND NOT EXISTS (SELECT 1 FROM copies WHERE case_id = cases.id AND number > ?)
                """,
                case_id,
                last_number,
            )

    async def record_card(self, case: Case, channel_id: int | None, card_id: int | None) -> None:
        """Note the message that shows this version of a case, or with None that there is none."""
        async with self._database.write() as session:
            await session.run(
                "UPDATE cases SET card_channel_id = ?, card_id = ?, shown = ? WHERE id = ?",
                channel_id,
                card_id or NO_CARD,
                case.version,
                case.id,
            )
            if card_id:
                await session.run("UPDATE cases SET was_posted = 1 WHERE id = ?", case.id)
                await self._database.ledger.record("post", case.guild_id, channel_id, card_id)

    async def expire(self, now: float) -> None:
        """Empty the cases whose time is up.

        The row of one stays until its message in the log has been emptied too. Until then,
        empty `marks` tell it from a live case.
        """
        async with self._database.write() as session:
            await session.run("DELETE FROM cases WHERE marks = '' AND version = shown")
            rows = await session.run(
                """
                UPDATE cases SET marks = '', judged_by = NULL, reported_by = NULL, is_cleaned = 0,
                    version = version + 1
                WHERE expires_at <= ? AND marks != '' RETURNING id
                """,
                now,
            )
            await session.run_many("DELETE FROM copies WHERE case_id = ?", rows)
            session.has_erased = bool(rows)


async def _remember_as_cleared(session: Session, case_id: int) -> None:
    """Keep a case's hashes, and a few of its messages' ids, as examples of what is not spam."""
    await session.run(
        f"""
        INSERT INTO cleared SELECT id, guild_id, marks, message_id
        FROM cases LEFT JOIN copies ON case_id = id
        WHERE id = ? ORDER BY deleted, number LIMIT {_EXAMPLES_PER_CLEARED_CASE}
        """,
        case_id,
    )


def _copy_parameters(case_id: int, copy: NewCopy) -> tuple[object, ...]:
    message = copy.message
    evidence = message.text if copy.is_evidence else None
    spared = copy.is_original or copy.is_spared
    is_webhook = message.sender != Sender.MEMBER
    return (
        case_id,
        message.id,
        message.place.id,
        message.place.parent_id,
        message.place.private_thread,
        message.author_id,
        int(copy.changes),
        copy.added,
        "\n".join(copy.file_names),
        copy.picture_url,
        copy.is_certain,
        evidence,
        copy.is_original,
        spared,
        is_webhook,
    )
