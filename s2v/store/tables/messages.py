"""Messages and their cached vectors."""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from s2v.records.conversation import ASKING
from s2v.records.ids import IDS_A_MILLISECOND, id_at
from s2v.records.message import Message, Part, PartKey, Place
from s2v.records.search import Entry
from s2v.store.backends.database import ANY_OF, Database, Session, id_list, storable
from s2v.store.tables.places import access_channel_of

_PAGE = 2000
_SWEPT_AT_ONCE = 1000
_COLUMNS = """
    seq, m.id, m.guild_id, place_id, parent_id, private_thread,
    author_id, author_name, text, seen, part, reply_to
"""
_PLACED = "messages m JOIN places p ON p.id = place_id"
_SELECT = f"SELECT {_COLUMNS} FROM {_PLACED}"
# Two ranges can use the index on model, and "!=" can't. The sum keeps SQLite off the other index.
_STALE_TEXTS = f"SELECT id FROM texts WHERE (model < ? OR model > ?) AND guild_id + 0 {ANY_OF}"
_OLDER = "FROM places p JOIN messages m ON place_id = p.id WHERE p.guild_id = ? AND m.id < ?"
_ENTRIES = f"""
    SELECT seq, m.id, place_id, {access_channel_of()}, author_id, text_id,
        iif(model = ?, code, NULL)
    FROM messages m JOIN places p ON p.id = place_id JOIN texts t ON t.id = text_id
"""


class ErasedRow(NamedTuple):
    """What is known of a message part that has just been erased."""

    guild_id: int
    seq: int
    message_id: int
    part: int
    text_id: int


@dataclass(frozen=True, slots=True)
class Encoded:
    digest: bytes
    code: bytes
    vector: bytes


class Messages:
    """Sees only the vectors of one model, so that two models never meet in a comparison."""

    def __init__(self, database: Database, model: str) -> None:
        self._read = database.read
        self._read_in_bulk = database.read_in_bulk
        self._model = model

    async def write(
        self, session: Session, guild_id: int, rows: Sequence[tuple[Message, Encoded, int]]
    ) -> list[Entry]:
        """Store messages with their vectors and acts. Return the rows as they stand."""
        if not rows:
            return []
        ids = id_list(message.id for message, _, _ in rows)
        replaced = await session.run(f"SELECT text_id FROM messages WHERE id {ANY_OF}", ids)
        ((last_text,),) = await session.run("SELECT coalesce(max(id), 0) FROM texts")
        texts = {encoded.digest: encoded for _, encoded, _ in rows}
        await session.run_many(
            """
            INSERT INTO texts (guild_id, model, digest, code) VALUES (?, ?, ?, ?)
            ON CONFLICT DO NOTHING
            """,
            [(guild_id, self._model, text.digest, text.code) for text in texts.values()],
        )
        added = await session.run(
            "SELECT id, digest FROM texts WHERE id > ? AND guild_id = ? ORDER BY 1",
            last_text,
            guild_id,
        )
        await session.run_many(
            "INSERT INTO vectors VALUES (?, ?)", [(id, texts[key].vector) for id, key in added]
        )
        await session.run_many(
            f"""
            INSERT INTO messages
                (id, part, guild_id, place_id, author_id, seen, author_name, text,
                    reply_to, act, edit_id, text_id)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?11, ?12, ?13,
                (SELECT id FROM texts WHERE guild_id = ?3 AND model = ?9 AND digest = ?10))
            ON CONFLICT (id, part) DO UPDATE
            SET seen = ?6, author_name = ?7, text = ?8, reply_to = ?11, act = ?12,
                text_id = excluded.text_id,
                edit_id = CASE WHEN excluded.edit_id - messages.edit_id >= {IDS_A_MILLISECOND}
                    THEN excluded.edit_id ELSE messages.edit_id END
            """,
            [
                (
                    *(m.id, m.part, guild_id, m.place.id, m.author_id, m.read_at),
                    *(storable(m.author_name), storable(m.text), self._model, encoded.digest),
                    *(m.reply_to, int(act), _last_id_of_edit(m)),
                )
                for m, encoded, act in rows
            ],
        )
        await _drop_unused(session, [text_id for (text_id,) in replaced])
        return await session.run(f"{_ENTRIES} WHERE m.id {ANY_OF} ORDER BY seq", self._model, ids)

    async def note_edits(self, session: Session, messages: Sequence[Message]) -> dict[int, Message]:
        """Return, by seq, those that are stored with another text, and note when they changed."""
        new = {message.key: message for message in messages}
        rows = await session.run(
            f"SELECT seq, id, part, text FROM messages WHERE id {ANY_OF}",
            id_list(message.id for message in messages),
        )
        edited = {
            seq: message
            for seq, id, part, text in rows
            if (message := new.get((id, part))) and storable(message.text) != text
        }
        for seq, message in edited.items():
            edit_id = await _id_of_edit(session, message)
            await session.run("UPDATE messages SET edit_id = ? WHERE seq = ?", edit_id, seq)
        return edited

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
                WHERE {column} {ANY_OF} AND part = coalesce(?, part) LIMIT {_PAGE}
            ) RETURNING guild_id, seq, id, part, text_id
            """,
            list(values),
            part,
        )
        erased = [ErasedRow(*row) for row in rows]
        await _drop_unused(session, [row.text_id for row in erased])
        return erased

    async def cached(self, guild_id: int, digests: Collection[bytes]) -> dict[bytes, Encoded]:
        if not digests:
            return {}
        # Padded to one of a few lengths, since each is a statement to translate and prepare.
        padded = [*digests, *[b""] * ((1 << (len(digests) - 1).bit_length()) - len(digests))]
        rows = await self._read(
            f"""
            SELECT digest, code, vector FROM texts JOIN vectors ON text_id = id
            WHERE model = ? AND guild_id = ? AND digest IN ({",".join("?" * len(padded))})
            """,
            *(self._model, guild_id, *padded),
        )
        return {row[0]: Encoded(*row) for row in rows}

    async def vectors(self, text_ids: Iterable[int]) -> dict[int, bytes]:
        sql = f"SELECT text_id, vector FROM vectors WHERE text_id {ANY_OF}"
        return dict(await self._read(sql, id_list(text_ids)))

    async def vectors_of(self, message_ids: Iterable[int]) -> dict[int, bytes]:
        rows = await self._read(
            f"""
            SELECT m.id, vector, model FROM messages m JOIN texts t ON t.id = m.text_id
                JOIN vectors v ON v.text_id = t.id
            WHERE m.id {ANY_OF} AND part = 0
            """,
            id_list(message_ids),
        )
        # Given the model in SQL, SQLite would walk all of that model's texts.
        return {id: vector for id, vector, model in rows if model == self._model}

    async def text_ids(self, messages: Sequence[Message]) -> list[int]:
        rows = await self._read(
            f"""
            SELECT m.id, part, text_id, model FROM messages m JOIN texts t ON t.id = text_id
            WHERE m.id {ANY_OF}
            """,
            id_list(m.id for m in messages),
        )
        found = {(id, title): text_id for id, title, text_id, model in rows if model == self._model}
        return [found[m.id, m.part] for m in messages if m.key in found]

    async def places_of_copies(self, messages: Iterable[Message]) -> set[int]:
        """Return the ids of the places that hold the same text as one of these messages."""
        rows = await self._read(
            f"""
            SELECT DISTINCT same.place_id FROM messages m
                JOIN messages same ON same.text_id = m.text_id
            WHERE m.id {ANY_OF}
            """,
            id_list(message.id for message in messages),
        )
        return {place_id for (place_id,) in rows}

    async def get(self, message_id: int, *, part: Part = Part.BODY) -> Message | None:
        rows = await self._read(f"{_SELECT} WHERE m.id = ? AND part = ?", message_id, part)
        return _message(rows[0]) if rows else None

    async def by_key(self, ids: Collection[int]) -> dict[PartKey, Message]:
        """Return every stored part of some messages."""
        return {message.key: message for message in await self.by_id(list(ids))}

    async def by_id(self, ids: Sequence[int]) -> list[Message]:
        found: list[Message] = []
        for start in range(0, len(ids), _PAGE):
            some = id_list(ids[start : start + _PAGE])
            found += map(_message, await self._read(f"{_SELECT} WHERE m.id {ANY_OF}", some))
        return found

    async def by_seq(self, seqs: Iterable[int]) -> dict[int, Message]:
        rows = await self._read(f"{_SELECT} WHERE seq {ANY_OF}", id_list(seqs))
        return {row[0]: _message(row) for row in rows}

    async def by_author(self, author_id: int) -> AsyncIterator[list[Message]]:
        async for rows in self._pages(f"{_SELECT} WHERE author_id = ?", "seq", author_id):
            yield [_message(row) for row in rows]

    async def stale(self, guild_ids: Iterable[int], limit: int) -> list[Message]:
        """Return some of these servers' messages whose vectors another model made."""
        rows = await self._read(
            f"{_SELECT} WHERE text_id IN ({_STALE_TEXTS} LIMIT ?) LIMIT ?",
            *(self._model, self._model, id_list(guild_ids), limit, limit),
        )
        return [_message(row) for row in rows]

    async def has_stale(self, guild_id: int) -> bool:
        sql = f"{_STALE_TEXTS} LIMIT 1"
        return bool(await self._read(sql, self._model, self._model, id_list([guild_id])))

    async def older(self, guild_id: int, before_id: int) -> list[int]:
        """Return the ids of some of a server's messages before one."""
        rows = await self._read(f"SELECT m.id {_OLDER} LIMIT 1000", guild_id, before_id)
        return [id for (id,) in rows]

    async def count_older(self, guild_id: int, before_id: int) -> int:
        sql = f"SELECT count(DISTINCT m.id) {_OLDER}"
        return int((await self._read(sql, guild_id, before_id))[0][0])

    async def before(self, guild_id: int, place_id: int, message_id: int) -> list[Message]:
        """Return a server's next messages, going down by place and within each by id."""
        rows = await self._read(
            f"{_SELECT} WHERE place_id = ? AND m.id < ? ORDER BY m.id DESC LIMIT {_SWEPT_AT_ONCE}",
            place_id,
            message_id,
        )
        rows = rows or await self._read(
            f"""
            {_SELECT} WHERE place_id IN (SELECT id FROM places WHERE guild_id = ? AND id < ?)
            ORDER BY place_id DESC, m.id DESC LIMIT {_SWEPT_AT_ONCE}
            """,
            guild_id,
            place_id,
        )
        return [_message(row) for row in rows]

    async def quoted(self, guild_id: int) -> list[Message]:
        """Return the latest of a server's messages that the bot's own posts show."""
        rows = await self._read(
            f"""
            {_SELECT} WHERE seq IN (
                SELECT q.seq FROM quotes q JOIN posts ON posts.id = post_id
                WHERE posts.guild_id = ?1 AND private = 0
                UNION
                SELECT shown.seq FROM suggestions s JOIN offers ON suggestion_id = s.id
                    JOIN messages shown ON shown.id IN (offers.asked_id, answered_id)
                WHERE s.guild_id = ?1
                UNION
                SELECT shown.seq FROM cases JOIN copies ON case_id = cases.id
                    JOIN messages shown ON shown.id = message_id
                WHERE cases.guild_id = ?1
            ) ORDER BY m.id DESC LIMIT {_SWEPT_AT_ONCE}
            """,
            guild_id,
        )
        return [_message(row) for row in rows]

    def entries(self, guild_id: int) -> AsyncIterator[list[Entry]]:
        return self._pages(f"{_ENTRIES} WHERE m.guild_id = ?", "seq", self._model, guild_id)

    async def long_texts(
        self, guild_id: int, after_seq: int, after_id: int, least_bytes: int
    ) -> AsyncIterator[tuple[int, list[tuple[int, int, str]]]]:
        """Yield the last seq of each step, with the seq, id and text of its long messages."""
        sql = """
            SELECT seq, id, iif(id > ? AND octet_length(text) >= ?, text, NULL)
            FROM messages WHERE guild_id = ?
        """
        async for rows in self._pages(sql, "seq", after_id, least_bytes, guild_id, last=after_seq):
            yield rows[-1][0], [row for row in rows if row[2]]

    async def latest(
        self, places: Iterable[Place], after_id: int, limit: int, *, asking: bool = False
    ) -> list[tuple[Message, bytes | None]]:
        """Return the latest messages of some places, earliest first, with their codes.

        With `asking`, only the questions that reply to nothing, and of a forum post its title.
        """
        kind = "part = 0"
        if asking:
            acts = ", ".join(f"{act:d}" for act in ASKING)
            kind = f"""(part = 1 OR act IN ({acts}) AND reply_to IS NULL
                AND place_id = (SELECT parent_id FROM places WHERE id = place_id))"""
        ids: list[int] = []
        for place in places:
            rows = await self._read(
                f"""
                SELECT id FROM messages WHERE place_id = ? AND id > ? AND {kind}
                ORDER BY id DESC LIMIT ?
                """,
                *(place.id, after_id, limit),
            )
            ids += [id for (id,) in rows]
            if len(ids) > 2 * limit:
                ids = sorted(ids)[-limit:]
        ids, found = sorted(set(ids))[-limit:], []
        for start in range(0, len(ids), _PAGE):
            rows = await self._read(
                f"""
                SELECT {_COLUMNS}, (SELECT code FROM texts WHERE id = text_id AND model = ?)
                FROM {_PLACED} WHERE m.id {ANY_OF} AND {kind} ORDER BY m.id
                """,
                *(self._model, id_list(ids[start : start + _PAGE])),
            )
            found += [(_message(row[:-1]), row[-1]) for row in rows]
        return found

    async def _pages(
        self, sql: str, key: str, *parameters: object, last: int = 0
    ) -> AsyncIterator[list[Any]]:
        """Run a query in steps, so that searches get their turn. `key` is its first column."""
        while rows := await self._read_in_bulk(
            f"{sql} AND {key} > ? ORDER BY {key} LIMIT {_PAGE}", *parameters, last
        ):
            yield rows
            last = rows[-1][0]


def _last_id_of_edit(message: Message) -> int:
    """Return the highest id that Discord could have given before a message's last edit."""
    if message.edited_at is None:
        return 0
    return id_at(message.edited_at) + IDS_A_MILLISECOND - 1


async def _id_of_edit(session: Session, message: Message) -> int:
    """Place among Discord's ids an edit that was just noticed, to tell which thanks came later.

    Discord gives no time for the renaming of a post, and times can't order one millisecond's
    events. There, whatever is stored already counts as earlier.
    """
    sql = "SELECT max(id) FROM messages WHERE place_id = ?"
    ((newest_id,),) = await session.run(sql, message.place.id)
    if message.edited_at is None:
        return int(newest_id)
    return max(id_at(message.edited_at), min(int(newest_id), _last_id_of_edit(message)))


async def _drop_unused(session: Session, text_ids: list[int]) -> None:
    if text_ids:
        unused = "NOT EXISTS (SELECT 1 FROM messages WHERE text_id = texts.id)"
        await session.run(f"DELETE FROM texts WHERE id {ANY_OF} AND {unused}", text_ids)


def _message(row: Any) -> Message:
    (
        _,
        id,
        guild_id,
        place_id,
        parent_id,
        private,
        author_id,
        name,
        text,
        read_at,
        title,
        reply_to,
    ) = row
    place = Place(guild_id, place_id, parent_id, bool(private))
    return Message(id, place, author_id, name, text, read_at, Part(title), reply_to)
