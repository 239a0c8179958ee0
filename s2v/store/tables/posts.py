"""Which of the bot's posts quote which messages, so that a quote can follow its message."""

from collections.abc import Collection, Iterable, Sequence

from s2v.records.message import Message
from s2v.records.post import OutdatedPost, QuotePost, QuotingLine
from s2v.store.backends.database import ANY_OF, Database, Session, storable

_NO_MESSAGE_SEQ = 0
"""The seq of a line that quotes no stored message. NULL would mean that the line has to go."""


class Posts:
    """Reads and writes the tables `posts`, `quotes`, `further_sources` and `strays`.

    A stray is a post of the bot's whose content is unknown, so that it has to be deleted.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    async def record(self, post: QuotePost, quotes: Sequence[QuotingLine]) -> None:
        """Note each line that a post shows. One with a source that has changed is outdated."""
        async with self._database.write() as session:
            await self.erase(session, [post.id])
            await session.run(
                "INSERT INTO posts VALUES (?, ?, ?, ?, ?, ?, ?)",
                post.id,
                post.guild_id,
                post.channel_id,
                post.private,
                post.language,
                post.footer,
                post.title,
            )
            for position, line in enumerate(quotes):
                await _record_line(session, post.id, position, line)
            if not post.private:
                await self._database.ledger.record("post", post.guild_id, post.channel_id, post.id)

    async def get(self, post_id: int) -> QuotePost | None:
        sql = (
            "SELECT guild_id, channel_id, private, language, footer, title FROM posts WHERE id = ?"
        )
        rows = await self._database.read(sql, post_id)
        if not rows:
            return None
        guild_id, channel_id, private, language, footer, title = rows[0]
        return QuotePost(
            id=post_id,
            guild_id=guild_id,
            channel_id=channel_id,
            private=bool(private),
            language=language,
            footer=footer,
            title=title,
        )

    async def outdated(self) -> list[OutdatedPost]:
        """Return the posts that still show a message that was erased or edited."""
        rows = await self._database.read(
            """
            SELECT id, guild_id, channel_id, count(*) FROM quotes JOIN posts ON id = post_id
            WHERE seq IS NULL GROUP BY id
            """
        )
        return [
            OutdatedPost(id, guild_id, version=lines_to_go, channel_id=channel_id, message_id=id)
            for id, guild_id, channel_id, lines_to_go in rows
        ]

    async def unquote(self, session: Session, seqs: Iterable[int]) -> None:
        """Erase the lines that quote these messages, which marks their posts as outdated."""
        seqs = list(seqs)
        erase = "UPDATE quotes SET seq = NULL, line = NULL"
        await session.run(f"{erase} WHERE seq {ANY_OF}", seqs)
        sql = f"DELETE FROM further_sources WHERE seq {ANY_OF} RETURNING post_id, position"
        if lines := await session.run(sql, seqs):
            await session.run_many(f"{erase} WHERE post_id = ? AND position = ?", lines)

    async def unquote_spelled_out_titles(
        self, session: Session, forum_post_ids: Collection[int]
    ) -> None:
        """Erase the lines that show these forum posts' titles as text.

        Replies that were recorded in format 2 read "alice · #the title · <t:…>". Later ones
        mention the post instead, and each reader's client fills in its present title.
        """
        if not forum_post_ids:
            return
        rows = await session.run(
            f"""
            SELECT m.seq FROM messages m JOIN quotes q ON q.seq = m.seq
            WHERE place_id {ANY_OF} AND line LIKE '% · #% · <t:%'
            """,
            list(forum_post_ids),
        )
        await self.unquote(session, [seq for (seq,) in rows])

    async def lines(self, post_id: int) -> dict[int, str | None]:
        """Return a post's lines by position, with None for each that has to go."""
        sql = "SELECT position, line FROM quotes WHERE post_id = ? ORDER BY position"
        return dict(await self._database.read(sql, post_id))

    async def drop_lines(self, post_id: int, positions: Sequence[int]) -> None:
        """Note that a post no longer shows these lines."""
        async with self._database.write() as session:
            await session.run_many(
                "DELETE FROM quotes WHERE post_id = ? AND position = ?",
                [(post_id, position) for position in positions],
            )

    async def erase(self, session: Session, post_ids: Iterable[int]) -> None:
        """Erase the record of posts, inside the caller's transaction."""
        ids = list(post_ids)
        for table in ("posts", "strays"):
            await session.run(f"DELETE FROM {table} WHERE id {ANY_OF}", ids)

    async def drop(self, post_ids: Iterable[int]) -> None:
        """Erase the record of posts, in a transaction of its own."""
        async with self._database.write() as session:
            await self.erase(session, post_ids)

    async def drop_private(self, before_id: int) -> None:
        """Let go of old private replies, which Discord no longer lets the bot edit."""
        async with self._database.write() as session:
            await session.run("DELETE FROM posts WHERE private = 1 AND id < ?", before_id)

    async def drop_guild(self, session: Session, guild_id: int) -> None:
        for table in ("posts", "strays"):
            await session.run(f"DELETE FROM {table} WHERE guild_id = ?", guild_id)

    async def recorded(self, guild_id: int, message_ids: Iterable[int]) -> set[int]:
        """Return those of the bot's messages that are a known reply, case or suggestion."""
        rows = await self._database.read(
            f"""
            SELECT id FROM (
                SELECT id FROM posts WHERE guild_id = ?
                UNION ALL SELECT card_id FROM cases WHERE guild_id = ?
                UNION ALL SELECT card_id FROM suggestions WHERE guild_id = ?
                UNION ALL SELECT post_id FROM suggestions WHERE guild_id = ?
            ) known WHERE id {ANY_OF}
            """,
            guild_id,
            guild_id,
            guild_id,
            guild_id,
            list(message_ids),
        )
        return {id for (id,) in rows}

    async def disown(self, guild_id: int, channel_id: int, message_id: int) -> None:
        """Note that one of the bot's messages may show what the store has no record of.

        A case or a suggestion is drawn afresh. Anything else is a stray, and will be deleted.
        """
        async with self._database.write() as session:
            cases = await session.run(
                """
                UPDATE cases SET version = version + 1 WHERE guild_id = ? AND card_id = ?
                RETURNING id
                """,
                guild_id,
                message_id,
            )
            suggestions = await session.run(
                """
                UPDATE suggestions SET version = version + 1
                WHERE guild_id = ? AND ? IN (post_id, card_id) RETURNING id
                """,
                guild_id,
                message_id,
            )
            if not cases and not suggestions:
                await self.erase(session, [message_id])
                sql = "INSERT INTO strays VALUES (?, ?, ?)"
                await session.run(sql, message_id, guild_id, channel_id)

    async def strays(self) -> list[OutdatedPost]:
        """Return the posts that have to be deleted."""
        rows = await self._database.read("SELECT id, guild_id, channel_id FROM strays")
        return [
            OutdatedPost(id, guild_id, version=0, channel_id=channel_id, message_id=id)
            for id, guild_id, channel_id in rows
        ]


async def _record_line(session: Session, post_id: int, position: int, line: QuotingLine) -> None:
    seqs = [await _seq_if_unchanged(session, source) for source in line.sources]
    sql = "INSERT INTO quotes VALUES (?, ?, ?, ?)"
    if None in seqs:
        await session.run(sql, post_id, position, None, None)
        return
    first_seq, *further_seqs = dict.fromkeys(seqs or [_NO_MESSAGE_SEQ])
    await session.run(sql, post_id, position, first_seq, storable(line.text))
    for seq in further_seqs:
        await session.run("INSERT INTO further_sources VALUES (?, ?, ?)", post_id, position, seq)


async def _seq_if_unchanged(session: Session, message: Message) -> int | None:
    """Return a message's seq, or None if it was erased or edited since it was read."""
    sql = "SELECT seq FROM messages WHERE id = ? AND part = ? AND text = ?"
    rows = await session.run(sql, message.id, message.part, message.text)
    if not rows:
        return None
    ((seq,),) = rows
    return int(seq)
