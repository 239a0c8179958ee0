"""Which of the bot's posts quote which messages, so that a quote can follow its message."""

from collections.abc import Iterable, Sequence

from s2v.records import Message, Post
from s2v.store.database import ANY_OF, Database, Session, id_list, storable

_NO_MESSAGE = 0


class Posts:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def record(self, post: Post, quotes: Sequence[tuple[Message | None, str]]) -> None:
        """Note each line that a post shows. One whose message has changed since is outdated."""
        async with self._database.write() as session:
            await self.erase(session, [post.id])
            await session.run(
                "INSERT INTO posts VALUES (?, ?, ?, ?, ?, ?, ?)",
                *(post.id, post.guild_id, post.channel_id),
                *(post.private, post.language, post.footer, post.title),
            )
            for position, (message, line) in enumerate(quotes):
                seqs = [(_NO_MESSAGE,)]
                if message:
                    sql = "SELECT seq FROM messages WHERE id = ? AND is_title = ? AND text = ?"
                    seqs = await session.run(sql, message.id, message.is_title, message.text)
                shown = (seqs[0][0], storable(line)) if seqs else (None, None)
                await session.run(
                    "INSERT INTO quotes VALUES (?, ?, ?, ?)", post.id, position, *shown
                )

    async def outdated(self) -> list[Post]:
        """Return the posts that still show a message that was erased or edited."""
        rows = await self._database.read(
            "SELECT * FROM posts WHERE id IN (SELECT post_id FROM quotes WHERE seq IS NULL)"
        )
        return [Post(*row) for row in rows]

    async def lines(self, post_id: int) -> dict[int, str | None]:
        """Return a post's lines by position, with None for each that has to go."""
        sql = "SELECT position, line FROM quotes WHERE post_id = ? ORDER BY position"
        return dict(await self._database.read(sql, post_id))

    async def drop_lines(self, post_id: int, positions: Sequence[int]) -> None:
        async with self._database.write() as session:
            await session.run_many(
                "DELETE FROM quotes WHERE post_id = ? AND position = ?",
                [(post_id, position) for position in positions],
            )

    async def erase(self, session: Session, post_ids: Iterable[int]) -> None:
        await session.run(f"DELETE FROM posts WHERE id {ANY_OF}", id_list(post_ids))

    async def drop(self, post_ids: Iterable[int]) -> None:
        async with self._database.write() as session:
            await self.erase(session, post_ids)

    async def private(self) -> list[tuple[int, int]]:
        """Return the id and the server of each private post."""
        return await self._database.read("SELECT id, guild_id FROM posts WHERE private = 1")

    async def drop_guild(self, guild_id: int) -> None:
        async with self._database.write() as session:
            await session.run("DELETE FROM posts WHERE guild_id = ?", guild_id)
