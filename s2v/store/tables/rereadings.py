"""Decide anew, after an upgrade, which stored messages ask, thank or instruct.

A migration lists the servers in `rereadings` whenever the rules for asking or pairing change.
Each server's messages are then gone through from the last stored, and `last_seq` counts down.
"""

from collections.abc import Sequence
from typing import NamedTuple

from s2v.records.conversation import Line
from s2v.store.backends.database import Database, Session
from s2v.store.tables import conversations

_TEXTS_AT_ONCE = 200


class StoredText(NamedTuple):
    """The text of a message part that is to be reread."""

    seq: int
    id: int
    text: str


async def guild_ids(database: Database) -> set[int]:
    """Return the servers that have messages left to reread."""
    return {guild_id for (guild_id,) in await database.read("SELECT guild_id FROM rereadings")}


async def next_texts(database: Database, guild_id: int) -> list[StoredText]:
    """Return a server's next batch, which is empty once it is through."""
    rows = await database.read(
        f"""
        SELECT seq, id, text FROM messages
        WHERE guild_id = ?1 AND seq <= (SELECT last_seq FROM rereadings WHERE guild_id = ?1)
        ORDER BY seq DESC LIMIT {_TEXTS_AT_ONCE}
        """,
        guild_id,
    )
    return [StoredText(seq, id, text) for seq, id, text in rows]


async def store_acts(
    session: Session, guild_id: int, texts: Sequence[StoredText], acts: Sequence[int]
) -> list[Line]:
    """Store the acts of texts that are unchanged. Return their lines, as they were and are."""
    ids = [each.id for each in texts]
    before = await conversations.lines(session, ids)
    await session.run_many(
        "UPDATE messages SET act = ?1 WHERE seq = ?2 AND text = ?3 AND act != ?1",
        [(int(act), each.seq, each.text) for each, act in zip(texts, acts, strict=True)],
    )
    sql = "UPDATE rereadings SET last_seq = ? WHERE guild_id = ?"
    await session.run(sql, texts[-1].seq - 1, guild_id)
    after = await conversations.lines(session, ids)
    return list(set(before).union(after))


async def finish(database: Database, guild_id: int) -> None:
    """Take a server off the list."""
    async with database.write() as session:
        await session.run("DELETE FROM rereadings WHERE guild_id = ?", guild_id)
