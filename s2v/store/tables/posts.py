"""Which of the bot's posts quote which messages, so that a quote can follow its message."""

from collections.abc import Collection, Iterable, Sequence

from s2v.records.message import Message
from s2v.records.post import OutdatedPost, QuotePost, QuotingLine
from s2v.store.backends.database import ANY_OF, Database, Session, storable
from s2v.store.tables.case_rows import NO_CARD

_NO_MESSAGE_SEQ = 0
"""The seq of a line that quotes no stored message. NULL would mean that the line has to go."""

_OUTDATED_OF_EACH_KIND = (
    "SELECT 'stray', id, guild_id, 0, channel_id, id FROM strays",
    # A reply's version is the number of its lines whose message was erased or edited.
    """
    SELECT 'reply', id, guild_id, count(*), channel_id, id FROM quotes JOIN posts ON id = post_id
    WHERE seq IS NULL GROUP BY id
    """,
    # A case that has no card belongs in the server's present log.
    f"""
    SELECT 'case', id, guild_id, version,
        CASE WHEN card_id > {NO_CARD} THEN card_channel_id
            ELSE (SELECT channel_id FROM review_logs WHERE guild_id = cases.guild_id) END,
        card_id
    FROM cases WHERE version > shown
    """,
    # A suggestion's request for approval is dealt with before its post.
    """
    SELECT 'suggestion', id, guild_id, version,
        CASE WHEN card_id IS NOT NULL OR state = 'pending' THEN card_channel_id ELSE place_id END,
        coalesce(card_id, post_id)
    FROM suggestions WHERE version > shown
    """,
)
"""Each query gives the fields of `OutdatedPost`."""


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
            await _record_lines(session, post.id, quotes)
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
        """Return the posts of every kind that have to be sent, edited or deleted.

        It is one query because it runs after every commit.
        """
        rows = await self._database.read(" UNION ALL ".join(_OUTDATED_OF_EACH_KIND))
        return [OutdatedPost(*row) for row in rows]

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


async def _record_lines(session: Session, post_id: int, lines: Sequence[QuotingLine]) -> None:
    seq_of = await _seqs_of_unchanged(session, [each for line in lines for each in line.sources])
    quotes: list[tuple[int, int, int | None, str | None]] = []
    further_sources: list[tuple[int, int, int]] = []
    for position, line in enumerate(lines):
        if any(source not in seq_of for source in line.sources):
            quotes.append((post_id, position, None, None))
            continue
        seqs = [seq_of[source] for source in line.sources]
        first_seq, *further_seqs = dict.fromkeys(seqs or [_NO_MESSAGE_SEQ])
        quotes.append((post_id, position, first_seq, storable(line.text)))
        further_sources += [(post_id, position, seq) for seq in further_seqs]
    await session.run_many("INSERT INTO quotes VALUES (?, ?, ?, ?)", quotes)
    await session.run_many("INSERT INTO further_sources VALUES (?, ?, ?)", further_sources)


async def _seqs_of_unchanged(session: Session, messages: Sequence[Message]) -> dict[Message, int]:
    """Return the seq of each message that was neither erased nor edited since it was read."""
    sql = f"SELECT id, part, text, seq FROM messages WHERE id {ANY_OF}"
    rows = await session.run(sql, [message.id for message in messages])
    stored = {(id, part, text): seq for id, part, text, seq in rows}
    return {
        message: stored[key]
        for message in messages
        if (key := (message.id, message.part, message.text)) in stored
    }
