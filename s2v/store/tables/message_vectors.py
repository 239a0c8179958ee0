"""The vectors of stored messages, which all copies of a text in one server share.

`texts` has a row with a digest, a binary code and keyword terms for each distinct text. The vectors
are apart, in `vectors`, so that loading an index doesn't decrypt them.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from s2v.records.message import Part
from s2v.store.backends.database import ANY_OF, Database, Session


@dataclass(frozen=True, slots=True)
class Encoded:
    """What a model makes of a text, as it is stored."""

    digest: bytes
    """The hash by which a copy of the text finds this, and is spared encoding."""
    code: bytes
    """The short binary form of the vector, which the index holds."""
    vector: bytes
    terms: bytes
    """For the keyword index."""


class MessageVectors:
    """Reads and writes the vectors of one model, for `Messages` and `Segments`."""

    def __init__(self, database: Database, model: str) -> None:
        self._read = database.read
        self._model = model

    async def add(self, session: Session, guild_id: int, texts: Iterable[Encoded]) -> None:
        """Store those of the texts that a server doesn't have yet."""
        by_digest = {text.digest: text for text in texts}
        ((last_id_before,),) = await session.run("SELECT coalesce(max(id), 0) FROM texts")
        await session.run_many(
            """
            INSERT INTO texts (guild_id, model, digest, code, terms) VALUES (?, ?, ?, ?, ?)
            ON CONFLICT DO NOTHING
            """,
            [
                (guild_id, self._model, text.digest, text.code, text.terms)
                for text in by_digest.values()
            ],
        )
        # The sum keeps PostgreSQL from walking all of the server's texts.
        added = await session.run(
            "SELECT id, digest FROM texts WHERE id > ? AND guild_id + 0 = ? ORDER BY 1",
            last_id_before,
            guild_id,
        )
        await session.run_many(
            "INSERT INTO vectors VALUES (?, ?)",
            [(text_id, by_digest[digest].vector) for text_id, digest in added],
        )

    async def drop_unused(self, session: Session, text_ids: list[int]) -> None:
        """Erase those of the texts that no message or segment has any more, with their vectors."""
        if text_ids:
            await session.run(
                f"""
                DELETE FROM texts WHERE id {ANY_OF}
                    AND NOT EXISTS (SELECT 1 FROM messages WHERE text_id = texts.id)
                    AND NOT EXISTS (SELECT 1 FROM segments WHERE text_id = texts.id)
                """,
                text_ids,
            )

    async def by_digest(self, guild_id: int, digests: Collection[bytes]) -> dict[bytes, Encoded]:
        if not digests:
            return {}
        padded = _padded_to_power_of_two(digests)
        placeholders = ",".join("?" * len(padded))
        rows = await self._read(
            f"""
            SELECT digest, code, vector, terms FROM texts JOIN vectors ON text_id = id
            WHERE model = ? AND guild_id = ? AND digest IN ({placeholders})
            """,
            self._model,
            guild_id,
            *padded,
        )
        return {
            digest: Encoded(digest=digest, code=code, vector=vector, terms=terms)
            for digest, code, vector, terms in rows
        }

    async def by_text_id(self, text_ids: Iterable[int]) -> dict[int, bytes]:
        sql = f"SELECT text_id, vector FROM vectors WHERE text_id {ANY_OF}"
        return dict(await self._read(sql, list(text_ids)))

    async def by_message_id(self, message_ids: Iterable[int]) -> dict[int, bytes]:
        rows = await self._read(
            f"""
            SELECT m.id, vector, model FROM messages m JOIN texts t ON t.id = m.text_id
                JOIN vectors v ON v.text_id = t.id
            WHERE m.id {ANY_OF} AND part = {Part.BODY:d}
            """,
            list(message_ids),
        )
        # Given the model in SQL, SQLite would walk all of that model's texts.
        return {id: vector for id, vector, model in rows if model == self._model}


def _padded_to_power_of_two(digests: Collection[bytes]) -> list[bytes]:
    """Pad a list to one of a few lengths, since each is a statement to translate and prepare."""
    length = 1 << (len(digests) - 1).bit_length()
    padding = [b""] * (length - len(digests))
    return list(digests) + padding
