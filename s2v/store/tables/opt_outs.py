"""Who has opted out. Every member's id passes through here on its way into the store."""

from collections.abc import Awaitable, Callable, Iterable, Sequence

from s2v.records.message import Message
from s2v.store.backends.database import ANY_OF, Database, Session


async def opted_out_among(session: Session, user_ids: Iterable[int]) -> set[int]:
    """Return those of the members who have opted out.

    This asks inside the transaction, since another process may have changed it a moment ago.
    """
    sql = f"SELECT user_id FROM opt_outs WHERE user_id {ANY_OF}"
    return {user_id for (user_id,) in await session.run(sql, list(user_ids))}


async def storable_id(session: Session, user_id: int | None) -> int | None:
    """Return a member's id if it may be stored, and None if they have opted out."""
    if user_id is None or await opted_out_among(session, [user_id]):
        return None
    return user_id


async def storable_messages(session: Session, messages: Sequence[Message]) -> set[int]:
    """Return the ids of the messages whose authors let their text be stored."""
    author_ids = list({message.author_id for message in messages})
    opted_out = await opted_out_among(session, author_ids)
    sql = f"SELECT user_id, from_id FROM resumptions WHERE user_id {ANY_OF}"
    resumed = dict(await session.run(sql, author_ids))
    return {message.id for message in messages if _is_allowed(message, opted_out, resumed)}


class OptOuts:
    """Begins and ends opt-outs, and keeps a copy of them in memory.

    The copy spares the work on messages that the store would refuse. It may lag behind another
    process, so the functions above have the last word.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self.user_ids: set[int] = set()
        self._resumed: dict[int, int] = {}
        """For each member who ended an opt-out, the id from which their messages may be stored."""
        self._loaded_version: int | None = None
        """How many changes the store had counted when it was last read."""
        self.on_opted_out: Callable[[set[int]], Awaitable[None]] = _ignore
        """Told of the members whom another process has opted out."""

    def allow(self, message: Message) -> bool:
        """Whether a message's author lets it be stored, as far as this process knows."""
        return _is_allowed(message, self.user_ids, self._resumed)

    async def begin(self, session: Session, user_id: int) -> None:
        """Opt a member out."""
        await session.run("INSERT INTO opt_outs VALUES (?) ON CONFLICT DO NOTHING", user_id)
        await session.run("DELETE FROM resumptions WHERE user_id = ?", user_id)
        await _count_change(session)

    async def end(self, session: Session, user_id: int, from_id: int) -> bool:
        """Let a member's messages be stored from an id on. Return whether they had opted out."""
        if not await session.run("DELETE FROM opt_outs WHERE user_id = ? RETURNING 1", user_id):
            return False
        await session.run("INSERT INTO resumptions VALUES (?, ?)", user_id, from_id)
        await _count_change(session)
        return True

    async def reload(self) -> None:
        """Take in the opt-outs that any process has made or ended since the last call."""
        read = self._database.read
        rows = await read("SELECT value FROM meta WHERE key = 'opt_outs'")
        version = rows[0][0] if rows else 0
        if version == self._loaded_version:
            return
        user_ids = {user_id for (user_id,) in await read("SELECT user_id FROM opt_outs")}
        self._resumed = dict(await read("SELECT user_id, from_id FROM resumptions"))
        newly_out = user_ids - self.user_ids
        self.user_ids = user_ids
        self._loaded_version = version
        if newly_out:
            await self.on_opted_out(newly_out)


async def _ignore(user_ids: set[int]) -> None:
    pass


def _is_allowed(message: Message, opted_out: set[int], resumed: dict[int, int]) -> bool:
    if message.author_id in opted_out:
        return False
    return message.id >= resumed.get(message.author_id, 0)


async def _count_change(session: Session) -> None:
    """Tell other processes to reload."""
    await session.run(
        """
        INSERT INTO meta VALUES ('opt_outs', 1)
        ON CONFLICT (key) DO UPDATE SET value = meta.value + 1
        """
    )
