"""Read the messages that have yet to be linked, and store what was inferred about them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from s2v.records.conversation import Inferred, Turn
from s2v.records.message import Message, Part, Sender
from s2v.store.backends.database import Database, Session
from s2v.store.tables.message_rows import MESSAGE_COLUMNS, MESSAGES_WITH_PLACES, message_from

_IS_TURN = f"part = {Part.BODY:d} AND sender = {Sender.MEMBER:d}"
_IS_UNLINKED = f"role IS NULL AND {_IS_TURN}"
_SELECT = f"""
    SELECT seq, act, terms, iif(model = ?, code, NULL), role, linked_to, burst_id, answer_percent,
        {MESSAGE_COLUMNS}
    FROM {MESSAGES_WITH_PLACES} JOIN texts t ON t.id = text_id
"""


class StoredTurn(NamedTuple):
    """A member's message, with what was inferred about it, if anything yet."""

    seq: int
    message: Message
    turn: Turn
    inferred: Inferred | None


class Links:
    """The queries on the columns `role`, `linked_to`, `burst_id` and `answer_percent`."""

    def __init__(self, database: Database, model: str) -> None:
        self._read = database.read
        self._model = model

    async def guild_ids_with_unlinked(self) -> set[int]:
        rows = await self._read(f"SELECT DISTINCT guild_id FROM messages WHERE {_IS_UNLINKED}")
        return {id for (id,) in rows}

    async def unlinked(self, guild_id: int, limit: int) -> list[tuple[int, int]]:
        """Return the place's id and the own id of some messages, in that order."""
        return await self._read(
            f"""
            SELECT place_id, id FROM messages WHERE guild_id = ? AND {_IS_UNLINKED}
            ORDER BY place_id, id LIMIT ?
            """,
            guild_id,
            limit,
        )

    async def before(self, place_id: int, message_id: int, limit: int) -> list[StoredTurn]:
        """Return the turns ahead of a message, earliest first."""
        condition = f"{_IS_TURN} AND place_id = ? AND m.id < ? ORDER BY m.id DESC LIMIT ?"
        return (await self._where(condition, place_id, message_id, limit))[::-1]

    async def starting_at(self, place_id: int, message_id: int, limit: int) -> list[StoredTurn]:
        condition = f"{_IS_TURN} AND place_id = ? AND m.id >= ? ORDER BY m.id LIMIT ?"
        return await self._where(condition, place_id, message_id, limit)

    async def title_of(self, thread_id: int) -> str:
        """Return a forum post's title, or nothing for any other thread."""
        sql = f"SELECT text FROM messages WHERE id = ? AND part = {Part.TITLE:d}"
        return "".join(text for (text,) in await self._read(sql, thread_id))

    async def write(self, session: Session, results: Sequence[tuple[StoredTurn, Inferred]]) -> None:
        """Store what was inferred, for the messages that still say what was read."""
        await session.run_many(
            """
            UPDATE messages SET role = ?, linked_to = ?, burst_id = ?, answer_percent = ?
            WHERE seq = ? AND text = ?
            """,
            [(*inferred, stored.seq, stored.message.text) for stored, inferred in results],
        )

    async def _where(self, condition: str, *values: object) -> list[StoredTurn]:
        rows = await self._read(f"{_SELECT} WHERE {condition}", self._model, *values)
        return list(map(_stored_turn, rows))


def _stored_turn(row: Sequence[Any]) -> StoredTurn:
    seq, act, terms, code, role, linked_to, burst_id, answer_percent, *columns = row
    message = message_from(columns)
    turn = Turn(
        id=message.id,
        author_id=message.author_id,
        reply_to=message.reply_to,
        act=act,
        text=message.text,
        terms=terms or b"",
        code=code,
    )
    inferred = None if role is None else Inferred(role, linked_to, burst_id, answer_percent)
    return StoredTurn(seq, message, turn, inferred)
