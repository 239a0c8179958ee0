"""Gather all that is kept of one member, for `/mydata export`."""

from collections.abc import AsyncIterator

from s2v.records.ids import id_at
from s2v.records.message import Message, Place
from s2v.store.tables import Tables


async def written_by(tables: Tables, user_id: int) -> AsyncIterator[tuple[str, list[Message]]]:
    """Yield a member's texts in batches, each with the kind of text that it holds."""
    async for messages in tables.messages.by_author(user_id):
        yield "message", messages
    yield "copy in a case", await tables.cases.of_member(user_id)
    for guild_id, text, at in await tables.answers.written_by(user_id):
        nowhere = Place(guild_id, id=0, parent_id=0)
        answer = Message(id_at(at), nowhere, user_id, author_name="", text=text, read_at=0)
        yield "answer as staff", [answer]
