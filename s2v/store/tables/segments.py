"""Store segments: the texts that are searched as one, but are not one part of one message.

A segment has no text of its own. It names its pieces, and is erased with any of them. A burst has
no `start`. An item has a `start` and a `stop`, and all the parts of a message have only a `start`.
"""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from s2v.records.message import Message, Part
from s2v.records.search import Entry
from s2v.records.segment import Segment
from s2v.store.backends.database import ANY_OF, Database, Session
from s2v.store.tables.message_rows import (
    MESSAGE_COLUMNS,
    MESSAGES_WITH_PLACES,
    NOTICE_KIND,
    message_from,
)
from s2v.store.tables.message_vectors import Encoded, MessageVectors
from s2v.store.tables.places import access_channel_of

_PAGE_ROWS = 2000
_SELECT_ENTRIES = f"""
    SELECT s.id, m.id, place_id, {access_channel_of()}, author_id, s.text_id,
        iif(model = ?, code, NULL), terms, asks + {NOTICE_KIND}
    FROM segments s JOIN messages m ON m.seq = first_seq JOIN places p ON p.id = place_id
        JOIN texts t ON t.id = s.text_id
"""
# Two ranges can use the index on model, and "!=" can't.
_FROM_STALE = "FROM texts t JOIN segments s ON s.text_id = t.id WHERE (model < ?1 OR model > ?1)"
_TITLE_FIRST = f"iif(part = {Part.TITLE:d}, -1, part)"
_SELECT_STORED = f"SELECT m.seq, act, {MESSAGE_COLUMNS} FROM {MESSAGES_WITH_PLACES}"


class StoredMessage(NamedTuple):
    """A message part with its row's key, and its `Act`."""

    seq: int
    act: int
    message: Message


class Unsegmented(NamedTuple):
    """Some messages whose segments have yet to be worked out."""

    row_ids: list[int]
    """In `unsegmented`. A message that changes again meanwhile gets another."""
    messages: list[StoredMessage]
    """Every part of each, with its title first."""


class NewSegment(NamedTuple):
    """A segment as it is written."""

    seqs: tuple[int, ...]
    start: int | None
    stop: int | None
    asks: bool
    encoded: Encoded


class Dropped(NamedTuple):
    """What went with some segments."""

    keys: dict[int, list[int]]
    """Their keys in the index, by server."""
    seqs: set[int]
    """Of their pieces."""


class Segments:
    """Reads and writes the tables `segments`, `pieces` and `unsegmented`."""

    def __init__(self, database: Database, model: str) -> None:
        self._database = database
        self._read = database.read
        self._model = model
        self._vectors = MessageVectors(database, model)

    async def mark(self, session: Session, seqs: Iterable[int]) -> set[int]:
        """Note that stored messages' segments are to be worked out anew. Return their servers."""
        rows = await session.run(
            f"""
            INSERT INTO unsegmented (guild_id, seq)
            SELECT guild_id, seq FROM messages WHERE seq {ANY_OF} ORDER BY place_id, id
            RETURNING guild_id
            """,
            list(seqs),
        )
        return {guild_id for (guild_id,) in rows}

    async def unmark(self, session: Session, row_ids: Collection[int]) -> None:
        await session.run(f"DELETE FROM unsegmented WHERE id {ANY_OF}", list(row_ids))

    async def unmark_erased(self, session: Session, seqs: Collection[int]) -> None:
        await session.run(f"DELETE FROM unsegmented WHERE seq {ANY_OF}", list(seqs))

    async def unsegmented(self, guild_id: int, limit: int) -> Unsegmented:
        sql = "SELECT id, seq FROM unsegmented WHERE guild_id = ? ORDER BY id LIMIT ?"
        marks = await self._read(sql, guild_id, limit)
        if not marks:
            return Unsegmented([], [])
        rows = await self._read(
            f"""
            {_SELECT_STORED} WHERE m.id IN (SELECT id FROM messages WHERE seq {ANY_OF})
            ORDER BY m.id, {_TITLE_FIRST}
            """,
            [seq for _, seq in marks],
        )
        return Unsegmented([id for id, _ in marks], list(map(_stored_from, rows)))

    async def guild_ids_with_unsegmented(self) -> set[int]:
        return {id for (id,) in await self._read("SELECT DISTINCT guild_id FROM unsegmented")}

    async def guild_ids_with_stale(self) -> set[int]:
        """Return the servers that have segments whose vectors another model made."""
        rows = await self._database.read_in_bulk(
            f"SELECT DISTINCT s.guild_id {_FROM_STALE}", self._model
        )
        return {id for (id,) in rows}

    async def authors_between(
        self, session: Session, place_id: int, first_id: int, last_id: int, limit: int
    ) -> list[tuple[int, int]]:
        """Return the author's id and the own id of a place's messages from one id to another."""
        return await session.run(
            f"""
            SELECT author_id, id FROM messages
            WHERE place_id = ? AND id BETWEEN ? AND ? AND part = {Part.BODY:d} LIMIT ?
            """,
            place_id,
            first_id,
            last_id,
            limit,
        )

    async def bodies_from(
        self, place_id: int, first_id: int, last_id: int, limit: int
    ) -> list[StoredMessage]:
        """Return a place's messages from one id towards another, which may be the lower."""
        order = "ASC" if first_id <= last_id else "DESC"
        rows = await self._read(
            f"""
            {_SELECT_STORED} WHERE place_id = ? AND m.id BETWEEN ? AND ? AND part = {Part.BODY:d}
            ORDER BY m.id {order} LIMIT ?
            """,
            place_id,
            min(first_id, last_id),
            max(first_id, last_id),
            limit,
        )
        return list(map(_stored_from, rows))

    async def unchanged(self, session: Session, messages: Collection[StoredMessage]) -> set[int]:
        """Return the seqs of those that still have the text that was read."""
        texts = {each.seq: each.message.text for each in messages}
        rows = await session.run(f"SELECT seq, text FROM messages WHERE seq {ANY_OF}", list(texts))
        return {seq for seq, text in rows if texts[seq] == text}

    async def write(
        self, session: Session, guild_id: int, segments: Sequence[NewSegment]
    ) -> list[Entry]:
        """Store segments, and return their entries for the index."""
        if not segments:
            return []
        await self._vectors.add(session, guild_id, [each.encoded for each in segments])
        ((last_id_before,),) = await session.run("SELECT coalesce(max(id), 0) FROM segments")
        await session.run_many(
            """
            INSERT INTO segments (guild_id, first_seq, asks, start, stop, text_id)
            VALUES (?1, ?2, ?3, ?4, ?5,
                (SELECT id FROM texts WHERE guild_id = ?1 AND model = ?6 AND digest = ?7))
            """,
            [
                (guild_id, seqs[0], asks, start, stop, self._model, encoded.digest)
                for seqs, start, stop, asks, encoded in segments
            ],
        )
        sql = f"{_SELECT_ENTRIES} WHERE s.guild_id = ? AND s.id > ? ORDER BY s.id"
        rows = await session.run(sql, self._model, guild_id, last_id_before)
        await session.run_many(
            "INSERT INTO pieces VALUES (?, ?)",
            [(row[0], seq) for row, new in zip(rows, segments, strict=True) for seq in new.seqs],
        )
        return _entries(rows)

    async def drop(
        self, session: Session, burst_seqs: Collection[int], item_seqs: Collection[int]
    ) -> Dropped:
        """Erase the bursts that some messages are in, and the other segments of some."""
        rows = await session.run(
            f"""
            SELECT id, seq, start FROM pieces JOIN segments ON id = segment_id WHERE seq {ANY_OF}
            """,
            list({*burst_seqs, *item_seqs}),
        )
        in_bursts = set(burst_seqs)
        with_items = set(item_seqs)
        ids = {id for id, seq, start in rows if seq in (in_bursts if start is None else with_items)}
        return await self._erase(session, list(ids))

    async def drop_stale(self, session: Session, guild_id: int) -> Dropped:
        """Erase some of a server's segments whose vectors another model made."""
        sql = f"SELECT s.id {_FROM_STALE} AND t.guild_id + 0 = ?2 LIMIT {_PAGE_ROWS}"
        rows = await session.run(sql, self._model, guild_id)
        return await self._erase(session, [id for (id,) in rows])

    async def entries(self, guild_id: int) -> AsyncIterator[list[Entry]]:
        """Yield what a server's index holds of its segments, a page at a time."""
        sql = f"{_SELECT_ENTRIES} WHERE s.guild_id = ?"
        pages = self._database.read_pages(sql, self._model, guild_id, key="s.id", size=_PAGE_ROWS)
        async for rows in pages:
            yield _entries(rows)

    async def by_key(self, keys: Collection[int]) -> dict[int, Segment]:
        """Return segments by their keys in the index."""
        return await self._where(f"s.id {ANY_OF}", [-key for key in keys]) if keys else {}

    async def bursts_with(self, message_ids: Collection[int]) -> dict[int, Segment]:
        """Return the burst that each of some messages is in, if any, by the message's id."""
        if not message_ids:
            return {}
        own_segments = f"""
            SELECT segment_id FROM messages own JOIN pieces ON pieces.seq = own.seq
            WHERE own.id {ANY_OF}
        """
        bursts = await self._where(f"s.id IN ({own_segments}) AND start IS NULL", [*message_ids])
        return {piece.id: burst for burst in bursts.values() for piece in burst.pieces}

    async def _where(self, condition: str, ids: list[int]) -> dict[int, Segment]:
        rows = await self._read(
            f"""
            SELECT s.id, start, stop, {MESSAGE_COLUMNS} FROM segments s
                JOIN pieces piece ON piece.segment_id = s.id JOIN messages m ON m.seq = piece.seq
                JOIN places p ON p.id = place_id
            WHERE {condition} ORDER BY m.id, {_TITLE_FIRST}
            """,
            ids,
        )
        segments: dict[int, Segment] = {}
        for id, start, stop, *message in rows:
            earlier = segments[-id].pieces if -id in segments else ()
            span = None if stop is None else (start, stop)
            segments[-id] = Segment((*earlier, message_from(message)), span)
        return segments

    async def _erase(self, session: Session, ids: list[int]) -> Dropped:
        if not ids:
            return Dropped({}, set())
        pieces = await session.run(f"SELECT seq FROM pieces WHERE segment_id {ANY_OF}", ids)
        sql = f"DELETE FROM segments WHERE id {ANY_OF} RETURNING guild_id, id, text_id"
        erased = await session.run(sql, ids)
        await self._vectors.drop_unused(session, [text_id for _, _, text_id in erased])
        keys = defaultdict(list)
        for guild_id, id, _ in erased:
            keys[guild_id].append(-id)
        return Dropped(keys, {seq for (seq,) in pieces})


def _stored_from(row: Sequence[Any]) -> StoredMessage:
    return StoredMessage(seq=row[0], act=row[1], message=message_from(row[2:]))


def _entries(rows: Iterable[Any]) -> list[Entry]:
    """Read the rows of `_SELECT_ENTRIES`, which start with an id where an entry has a key."""
    return [(-row[0], *row[1:]) for row in rows]
