"""Write, find and erase stored messages.

A row is one part of a message. Its key, `seq`, numbers the rows in the order they were stored.
"""

from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

from s2v.records.conversation import ASKING, Role
from s2v.records.ids import IDS_A_MILLISECOND
from s2v.records.message import Message, Part, PartKey, Place, Sender
from s2v.records.search import Entry
from s2v.store.backends.database import ANY_OF, Database, Session, storable
from s2v.store.tables import message_edits
from s2v.store.tables.message_rows import (
    IS_SAID_BY_MEMBER,
    MESSAGE_COLUMNS,
    MESSAGES_WITH_PLACES,
    NOTICE_KIND,
    CodedMessage,
    ErasedRow,
    LongText,
    LongTextPage,
    message_from,
)
from s2v.store.tables.message_vectors import Encoded, MessageVectors
from s2v.store.tables.places import access_channel_of

__all__ = ["Encoded", "Messages"]

_PAGE_ROWS = 2000
_SWEPT_AT_ONCE = 1000
_EXPIRED_AT_ONCE = 1000
_LOOKED_BACK_AT = 200

_SELECT = f"SELECT {MESSAGE_COLUMNS} FROM {MESSAGES_WITH_PLACES}"
_SELECT_WITH_SEQ = f"SELECT seq, {MESSAGE_COLUMNS} FROM {MESSAGES_WITH_PLACES}"
_ASKING_ACTS = ", ".join(f"{act:d}" for act in ASKING)
_SELECT_ENTRIES = f"""
    SELECT seq, m.id, place_id, {access_channel_of()}, author_id, text_id,
        iif(model = ?, code, NULL), terms,
        iif({IS_SAID_BY_MEMBER} AND (part = {Part.TITLE:d} OR act IN ({_ASKING_ACTS})), 1, 0)
            + {NOTICE_KIND}
    FROM {MESSAGES_WITH_PLACES} JOIN texts t ON t.id = text_id
"""
# Two ranges can use the index on model, and "!=" can't. The sum keeps SQLite off the other index.
_STALE_TEXTS = f"SELECT id FROM texts WHERE (model < ? OR model > ?) AND guild_id + 0 {ANY_OF}"
_FROM_OLDER = "FROM places p JOIN messages m ON place_id = p.id WHERE p.guild_id = ? AND m.id < ?"

_IS_BODY = f"{IS_SAID_BY_MEMBER} AND part = {Part.BODY:d}"
_IS_QUESTION = f"""{IS_SAID_BY_MEMBER} AND (
    part = {Part.TITLE:d}
    OR role = {Role.QUESTION:d} AND reply_to IS NULL
        AND place_id = (SELECT parent_id FROM places WHERE id = place_id)
)"""
"""Holds for a forum post's title, and for a question outside a thread that replies to nothing."""

# Discord times an edit to the millisecond, so `edit_id` moves only for one in a later millisecond.
_UPSERT = f"""
    INSERT INTO messages
        (id, part, guild_id, place_id, author_id, seen, author_name, text,
            reply_to, act, edit_id, sender, notice, has_picture, text_id)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?14, ?15, ?16,
        (SELECT id FROM texts WHERE guild_id = ?3 AND model = ?12 AND digest = ?13))
    ON CONFLICT (id, part) DO UPDATE
    SET seen = excluded.seen, author_name = excluded.author_name, text = excluded.text,
        reply_to = excluded.reply_to, act = excluded.act, text_id = excluded.text_id,
        sender = excluded.sender, notice = excluded.notice,
        has_picture = max(excluded.has_picture, iif(excluded.edit_id > 0, 0, messages.has_picture)),
        role = iif(
            excluded.text = messages.text
                AND coalesce(excluded.reply_to, 0) = coalesce(messages.reply_to, 0),
            messages.role, NULL
        ),
        answer_percent = iif(excluded.text = messages.text, messages.answer_percent, 0),
        edit_id = CASE WHEN excluded.edit_id - messages.edit_id >= {IDS_A_MILLISECOND}
            THEN excluded.edit_id ELSE messages.edit_id END
"""


class Messages:
    """Reads and writes the stored messages, with their vectors.

    It sees only the vectors of one model, so that two models never meet in a comparison.
    """

    note_edits = staticmethod(message_edits.note_edits)

    def __init__(self, database: Database, model: str) -> None:
        self._read = database.read
        self._read_in_bulk = database.read_in_bulk
        self._pages = partial(database.read_pages, key="seq", size=_PAGE_ROWS)
        self._model = model
        self._vectors = MessageVectors(database, model)

    async def write(
        self, session: Session, guild_id: int, rows: Sequence[tuple[Message, Encoded, int]]
    ) -> list[Entry]:
        """Store messages, each with its vector and its act. Return their entries for the index."""
        if not rows:
            return []
        ids = [message.id for message, _, _ in rows]
        replaced = await session.run(f"SELECT text_id FROM messages WHERE id {ANY_OF}", ids)
        await self._vectors.add(session, guild_id, [encoded for _, encoded, _ in rows])
        await session.run_many(
            _UPSERT,
            [
                (
                    message.id,
                    message.part,
                    guild_id,
                    message.place.id,
                    message.author_id,
                    message.read_at,
                    storable(message.author_name),
                    storable(message.text),
                    message.reply_to,
                    int(act),
                    message_edits.last_id_of_edit(message),
                    self._model,
                    encoded.digest,
                    message.sender,
                    message.notice,
                    message.has_picture,
                )
                for message, encoded, act in rows
            ],
        )
        await self._vectors.drop_unused(session, [text_id for (text_id,) in replaced])
        sql = f"{_SELECT_ENTRIES} WHERE m.id {ANY_OF} ORDER BY seq"
        return await session.run(sql, self._model, ids)

    async def note_pictures(
        self, session: Session, pictures: Sequence[Message], reach_ids: int
    ) -> None:
        """Note pictures that were sent without words on their authors' messages beside them."""
        await session.run_many(
            """
            UPDATE messages SET has_picture = 1
            WHERE place_id = ? AND id BETWEEN ? AND ? AND author_id + 0 = ?
            """,
            [
                (each.place.id, each.id - reach_ids, each.id + reach_ids, each.author_id)
                for each in pictures
            ],
        )

    async def confirm(self, session: Session, messages: Iterable[Message], read_at: int) -> None:
        """Note that messages were found on Discord as they are stored."""
        await session.run_many(
            "UPDATE messages SET seen = max(seen, ?) WHERE id = ? AND part = ? AND text = ?",
            [(read_at, message.id, message.part, message.text) for message in messages],
        )

    async def erase(
        self,
        session: Session,
        column: Literal["id", "author_id", "place_id"],
        values: Iterable[int],
        part: Part | None = None,
    ) -> list[ErasedRow]:
        """Erase some of the messages that match in one column, or only one part of each.

        Call it until it returns nothing.
        """
        rows = await session.run(
            f"""
            DELETE FROM messages WHERE seq IN (
                SELECT seq FROM messages
                WHERE {column} {ANY_OF} AND part = coalesce(?, part) LIMIT {_PAGE_ROWS}
            ) RETURNING guild_id, seq, id, part, text_id
            """,
            list(values),
            part,
        )
        erased = [
            ErasedRow(guild_id, seq, message_id, Part(erased_part), text_id)
            for guild_id, seq, message_id, erased_part, text_id in rows
        ]
        await self._vectors.drop_unused(session, [row.text_id for row in erased])
        return erased

    async def cached(self, guild_id: int, digests: Collection[bytes]) -> dict[bytes, Encoded]:
        """Return, by digest, the texts that a server has encoded already."""
        return await self._vectors.by_digest(guild_id, digests)

    async def vectors(self, text_ids: Iterable[int]) -> dict[int, bytes]:
        """Return vectors by the ids of their texts."""
        return await self._vectors.by_text_id(text_ids)

    async def vectors_of(self, message_ids: Iterable[int]) -> dict[int, bytes]:
        """Return the vectors of messages' bodies, by message id."""
        return await self._vectors.by_message_id(message_ids)

    async def places_of_copies(self, messages: Iterable[Message]) -> set[int]:
        """Return the ids of the places that hold the same text as one of these messages."""
        rows = await self._read(
            f"""
            SELECT DISTINCT same.place_id FROM messages m
                JOIN messages same ON same.text_id = m.text_id
            WHERE m.id {ANY_OF}
            """,
            [message.id for message in messages],
        )
        return {place_id for (place_id,) in rows}

    async def get(self, message_id: int, *, part: Part = Part.BODY) -> Message | None:
        rows = await self._read(f"{_SELECT} WHERE m.id = ? AND part = ?", message_id, part)
        return message_from(rows[0]) if rows else None

    async def questions_before(
        self, message: Message, author_id: int | None, limit: int
    ) -> list[Message]:
        """Return what a message may be answering in its place: questions first, latest first."""
        rows = await self._read(
            f"""
            {_SELECT} WHERE seq IN (
                SELECT seq FROM messages WHERE place_id = ?1 AND id < ?2 AND {_IS_BODY}
                ORDER BY id DESC LIMIT {_LOOKED_BACK_AT}
            ) AND author_id = coalesce(?3, author_id)
            ORDER BY iif(act IN ({_ASKING_ACTS}) OR role = {Role.QUESTION:d}, 0, 1), m.id DESC
            LIMIT ?4
            """,
            message.place.id,
            message.id,
            author_id,
            limit,
        )
        return [message_from(row) for row in rows]

    async def by_key(self, ids: Collection[int]) -> dict[PartKey, Message]:
        """Return every stored part of some messages, by id and part."""
        return {message.key: message for message in await self.by_id(list(ids))}

    async def by_id(self, ids: Sequence[int]) -> list[Message]:
        """Return every stored part of any number of messages."""
        found: list[Message] = []
        for page_ids in _in_pages(ids):
            rows = await self._read(f"{_SELECT} WHERE m.id {ANY_OF}", page_ids)
            found += [message_from(row) for row in rows]
        return found

    async def by_seq(self, seqs: Iterable[int]) -> dict[int, Message]:
        rows = await self._read(f"{_SELECT_WITH_SEQ} WHERE seq {ANY_OF}", list(seqs))
        return _messages_by_seq(rows)

    async def by_author(self, author_id: int) -> AsyncIterator[list[Message]]:
        """Yield a member's messages in every server, a page at a time."""
        async for rows in self._pages(f"{_SELECT_WITH_SEQ} WHERE author_id = ?", author_id):
            yield list(_messages_by_seq(rows).values())

    async def stale(self, guild_ids: Iterable[int], limit: int) -> list[Message]:
        """Return some of these servers' messages whose vectors another model made."""
        rows = await self._read(
            f"{_SELECT} WHERE text_id IN ({_STALE_TEXTS} LIMIT ?) LIMIT ?",
            self._model,
            self._model,
            list(guild_ids),
            limit,
            limit,
        )
        return [message_from(row) for row in rows]

    async def without_terms(self, guild_id: int) -> AsyncIterator[dict[int, str]]:
        """Yield, by id and a page at a time, a server's texts that were stored without keywords."""
        sql = """
            SELECT seq, text_id, iif(terms IS NULL, text, NULL)
            FROM messages m JOIN texts t ON t.id = text_id WHERE m.guild_id = ?
        """
        async for rows in self._pages(sql, guild_id):
            if texts := {text_id: text for _, text_id, text in rows if text is not None}:
                yield texts

    async def set_terms(self, session: Session, terms_by_text_id: Mapping[int, bytes]) -> None:
        await session.run_many(
            "UPDATE texts SET terms = ?2 WHERE id = ?1 AND terms IS NULL",
            list(terms_by_text_id.items()),
        )

    async def has_stale(self, guild_id: int) -> bool:
        """Whether any of a server's vectors are another model's."""
        sql = f"{_STALE_TEXTS} LIMIT 1"
        return bool(await self._read(sql, self._model, self._model, [guild_id]))

    async def of_bots(self, channel_ids: Collection[int]) -> list[int]:
        """Return the ids of the messages that some channels have only by `/s2v bots on`."""
        rows = await self._read_in_bulk(
            f"""
            SELECT DISTINCT m.id FROM places p JOIN messages m ON place_id = p.id
            WHERE parent_id {ANY_OF} AND sender = {Sender.BOT:d}
            """,
            list(channel_ids),
        )
        return [id for (id,) in rows]

    async def older(self, guild_id: int, before_id: int) -> list[int]:
        """Return the ids of some of a server's messages before one."""
        sql = f"SELECT m.id {_FROM_OLDER} LIMIT {_EXPIRED_AT_ONCE}"
        rows = await self._read(sql, guild_id, before_id)
        return [id for (id,) in rows]

    async def count_older(self, guild_id: int, before_id: int) -> int:
        """Return how many of a server's messages come before one."""
        sql = f"SELECT count(DISTINCT m.id) {_FROM_OLDER}"
        ((count,),) = await self._read(sql, guild_id, before_id)
        return int(count)

    async def before(self, guild_id: int, place_id: int, message_id: int) -> list[Message]:
        """Return the sweep's next messages, going down by place and within each by id."""
        rows = await self._read(
            f"{_SELECT} WHERE place_id = ? AND m.id < ? ORDER BY m.id DESC LIMIT {_SWEPT_AT_ONCE}",
            place_id,
            message_id,
        )
        if rows:
            return [message_from(row) for row in rows]
        rows = await self._read(
            f"""
            {_SELECT} WHERE place_id IN (SELECT id FROM places WHERE guild_id = ? AND id < ?)
            ORDER BY place_id DESC, m.id DESC LIMIT {_SWEPT_AT_ONCE}
            """,
            guild_id,
            place_id,
        )
        return [message_from(row) for row in rows]

    async def quoted(self, guild_id: int) -> list[Message]:
        """Return the latest of a server's messages that the bot's own posts show."""
        rows = await self._read(
            f"""
            {_SELECT} WHERE seq IN (
                SELECT q.seq FROM quotes q JOIN posts ON posts.id = post_id
                WHERE posts.guild_id = ?1 AND private = 0
                UNION
                SELECT f.seq FROM further_sources f JOIN posts ON posts.id = post_id
                WHERE posts.guild_id = ?1 AND private = 0
                UNION
                SELECT shown.seq FROM suggestions s JOIN offers ON suggestion_id = s.id
                    JOIN messages shown ON shown.id IN (offers.asked_id, answered_id)
                WHERE s.guild_id = ?1
                UNION
                SELECT shown.seq FROM suggestions s JOIN offer_pieces ON suggestion_id = s.id
                    JOIN messages shown ON shown.id = message_id
                WHERE s.guild_id = ?1
                UNION
                SELECT shown.seq FROM cases JOIN copies ON case_id = cases.id
                    JOIN messages shown ON shown.id = message_id
                WHERE cases.guild_id = ?1
            ) ORDER BY m.id DESC LIMIT {_SWEPT_AT_ONCE}
            """,
            guild_id,
        )
        return [message_from(row) for row in rows]

    def entries(self, guild_id: int) -> AsyncIterator[list[Entry]]:
        """Yield all that a server's index holds, a page at a time."""
        return self._pages(f"{_SELECT_ENTRIES} WHERE m.guild_id = ?", self._model, guild_id)

    async def long_texts(
        self, guild_id: int, after_seq: int, after_id: int, least_bytes: int
    ) -> AsyncIterator[LongTextPage]:
        """Yield members' long texts, stored after `after_seq` and posted after `after_id`."""
        sql = f"""
            SELECT seq, id,
                iif(id > ? AND octet_length(text) >= ? AND {IS_SAID_BY_MEMBER}, text, NULL)
            FROM messages WHERE guild_id = ?
        """
        async for rows in self._pages(sql, after_id, least_bytes, guild_id, after=after_seq):
            texts = [LongText(seq, id, text) for seq, id, text in rows if text]
            yield LongTextPage(_last_seq(rows), texts)

    async def latest(
        self, places: Iterable[Place], after_id: int, limit: int, *, asking: bool = False
    ) -> list[CodedMessage]:
        """Return members' latest messages in some places, earliest first, with their codes.

        With `asking`, only the questions that reply to nothing, and of a forum post its title.
        """
        condition = _IS_QUESTION if asking else _IS_BODY
        ids = await self._latest_ids(places, condition, after_id, limit)
        found: list[CodedMessage] = []
        for page_ids in _in_pages(ids):
            rows = await self._read(
                f"""
                SELECT (SELECT code FROM texts WHERE id = text_id AND model = ?), {MESSAGE_COLUMNS}
                FROM {MESSAGES_WITH_PLACES} WHERE m.id {ANY_OF} AND {condition} ORDER BY m.id
                """,
                self._model,
                page_ids,
            )
            found += [CodedMessage(code=row[0], message=message_from(row[1:])) for row in rows]
        return found

    async def latest_posts(
        self, places: Iterable[Place], after_id: int, limit: int
    ) -> list[Message]:
        """Return members' latest messages in some places, earliest first, without their codes."""
        return await self._latest_where(_IS_BODY, places, after_id, limit)

    async def with_links(self, places: Iterable[Place], after_id: int, limit: int) -> list[Message]:
        """Return what the latest messages with a link say, in some places."""
        return await self._latest_where("text LIKE '%://%'", places, after_id, limit)

    async def _latest_where(
        self, condition: str, places: Iterable[Place], after_id: int, limit: int
    ) -> list[Message]:
        sql = f"{_SELECT} WHERE m.id {ANY_OF} AND {condition} ORDER BY m.id"
        found: list[Message] = []
        for ids in _in_pages(await self._latest_ids(places, condition, after_id, limit)):
            found += map(message_from, await self._read(sql, ids))
        return found

    async def _latest_ids(
        self, places: Iterable[Place], condition: str, after_id: int, limit: int
    ) -> list[int]:
        """Return the highest ids, in rising order, of the messages that meet an SQL condition."""
        ids: list[int] = []
        for place in places:
            rows = await self._read(
                f"""
                SELECT id FROM messages WHERE place_id = ? AND id > ? AND {condition}
                ORDER BY id DESC LIMIT ?
                """,
                place.id,
                after_id,
                limit,
            )
            ids += [id for (id,) in rows]
            if len(ids) > 2 * limit:  # so that many places take no more memory than a few
                ids = sorted(ids)[-limit:]
        return sorted(set(ids))[-limit:]


def _in_pages(ids: Sequence[int]) -> list[list[int]]:
    return [list(ids[start : start + _PAGE_ROWS]) for start in range(0, len(ids), _PAGE_ROWS)]


def _last_seq(page: Sequence[Any]) -> int:
    return int(page[-1][0])


def _messages_by_seq(rows: Sequence[Any]) -> dict[int, Message]:
    """Read the rows of `_SELECT_WITH_SEQ`."""
    return {row[0]: message_from(row[1:]) for row in rows}
