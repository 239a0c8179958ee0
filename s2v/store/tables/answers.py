"""Store answers, the questions that they answer, and members' votes on them.

A question or an answer is either a member's message or a text that staff wrote.
A message is kept here only as its id. An answer has one row in `questions` for each question.
"""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from typing import NamedTuple

from s2v.records.answer import Offer, Trust
from s2v.records.message import Message
from s2v.records.search import Answered
from s2v.store.backends.database import ANY_OF, Database, Session, storable
from s2v.store.tables.message_rows import IS_SAID_BY_MEMBER
from s2v.store.tables.messages import Encoded, Messages
from s2v.store.tables.notices import IS_NOTICE
from s2v.store.tables.offer_rows import SELECT_OFFERS, OfferRow, offer_from
from s2v.store.tables.opt_outs import storable_id
from s2v.store.tables.places import access_channel_of

_IDS_A_QUERY = 1000
_MOST_ANSWERS_A_TEXT = 8
_VOTES_AGAINST_TO_RETIRE = 3
_IS_TRUSTED = f"(trust >= {Trust.SOLVED:d} AND NOT {IS_NOTICE})"
_LEVEL = f"""
    max(CASE
        WHEN retired = 0 AND {_IS_TRUSTED} THEN {Answered.TRUSTED:d}
        WHEN retired = 0 AND NOT {IS_NOTICE} THEN {Answered.REPLIED:d}
        ELSE {Answered.NO:d}
    END)
"""
"""A question's level: how far its best answer goes, as a value of `Answered`."""

Author = tuple[int | None, str]
"""The id and the name of whoever wrote an answer as staff."""


class StaffPair(NamedTuple):
    """A question that staff wrote, with its answer."""

    question: str
    answer: str
    answer_id: int


class StaleQuestion(NamedTuple):
    """A question by staff whose vector another model made."""

    guild_id: int
    id: int
    text: str


class WrittenAnswer(NamedTuple):
    """An answer that a member wrote as staff."""

    guild_id: int
    text: str
    at: float


class NewQuestion(NamedTuple):
    """A question that staff wrote for a stored answer."""

    answer_id: int
    text: str
    encoded: Encoded


class Answers:
    """The queries on answers. They see only the vectors of one model."""

    def __init__(self, database: Database, messages: Messages, model: str) -> None:
        self._database = database
        self._read = database.read
        self._read_pages = database.read_pages
        self._messages = messages
        self._model = model

    async def offers(self, question_ids: Iterable[int]) -> list[Offer]:
        """Return these questions, each with its answer."""
        return await self._offers(f"q.id {ANY_OF}", list(question_ids))

    async def of_answer(self, guild_id: int, answer_id: int) -> list[Offer]:
        """Return an answer once for each of its questions, earliest first."""
        return await self._offers("a.guild_id = ? AND a.id = ? ORDER BY q.id", guild_id, answer_id)

    async def of_burst(self, message_id: int) -> list[Offer]:
        """Return a message or its burst as the answer to each of its questions, earliest first."""
        offers = await self._offers(
            f"""
            NOT {IS_NOTICE} AND a.message_id IN (
                SELECT coalesce(burst_id, id) FROM messages WHERE id = ?1
                UNION SELECT id FROM messages
                WHERE burst_id = (SELECT max(coalesce(burst_id, id)) FROM messages WHERE id = ?1)
            ) ORDER BY q.id
            """,
            message_id,
        )
        return [each for each in offers if message_id in [m.id for m in each.answer_pieces]]

    async def to_copies_of(
        self, messages: Sequence[Message], least: Trust, access_channel_ids: Iterable[int]
    ) -> list[Offer]:
        """Return the best and latest answers to some questions, and to others in their words."""
        return await self._offers(
            f"""
            q.id IN (
                SELECT id FROM (
                    SELECT q.id, row_number() OVER (
                        PARTITION BY same.text_id ORDER BY trust DESC, q.message_id DESC
                    ) AS place_in_line
                    FROM messages same JOIN questions q ON q.message_id = same.id
                        JOIN answers a ON a.id = answer_id JOIN places p ON p.id = same.place_id
                    WHERE same.text_id IN (SELECT text_id FROM messages WHERE id {ANY_OF})
                        AND retired = 0 AND trust >= ? AND NOT {IS_NOTICE}
                        AND {access_channel_of()} {ANY_OF}
                ) ranked WHERE place_in_line <= {_MOST_ANSWERS_A_TEXT}
            )
            """,
            list({message.id for message in messages}),
            int(least),
            list(access_channel_ids),
        )

    async def to_questions(self, message_ids: Iterable[int]) -> list[Offer]:
        """Return every answer to some members' questions, retired or not."""
        return await self._offers(f"q.message_id {ANY_OF} AND NOT {IS_NOTICE}", list(message_ids))

    async def notices(self, message_ids: Iterable[int]) -> list[Offer]:
        """Return those of some messages that are notices, each as a whole."""
        return await self._offers(f"q.message_id {ANY_OF} AND {IS_NOTICE}", list(message_ids))

    async def unchecked(self, guild_id: int, limit: int) -> tuple[list[int], list[Offer]]:
        """Return the ids of the pairs that Discord has yet to be asked about, and their offers."""
        sql = "SELECT id FROM questions WHERE guild_id = ? AND unchecked = 1 LIMIT ?"
        ids = [id for (id,) in await self._read(sql, guild_id, limit)]
        return ids, await self.offers(ids) if ids else []

    async def guild_ids_with_unchecked(self) -> set[int]:
        rows = await self._read("SELECT DISTINCT guild_id FROM questions WHERE unchecked = 1")
        return {id for (id,) in rows}

    async def note_checked(self, session: Session, question_ids: Collection[int]) -> None:
        sql = f"UPDATE questions SET unchecked = 0 WHERE id {ANY_OF}"
        await session.run(sql, list(question_ids))

    async def latest(self, guild_id: int, before_id: int, count: int) -> list[Offer]:
        """Return the confirmed answers just below an id, each with its first question."""
        return await self._listed(guild_id, "answer_id < ?", "DESC", before_id, count)

    async def earliest(self, guild_id: int, from_id: int, count: int) -> list[Offer]:
        """Return the confirmed answers from an id up, each with its first question."""
        return await self._listed(guild_id, "answer_id >= ?", "ASC", from_id, count)

    async def _listed(
        self, guild_id: int, condition: str, order: str, bound: int, count: int
    ) -> list[Offer]:
        """Return a run of confirmed answers but notices, latest first."""
        return await self._offers(
            f"""
            q.id IN (
                SELECT min(id) FROM questions WHERE guild_id = ? AND {_IS_TRUSTED} AND {condition}
                GROUP BY answer_id ORDER BY answer_id {order} LIMIT ?
            ) ORDER BY a.id DESC
            """,
            guild_id,
            bound,
            count,
        )

    async def confirmed(self, guild_id: int) -> AsyncIterator[list[Offer]]:
        """Yield, a page at a time, each confirmed answer in use with each of its questions."""
        sql = f"SELECT id FROM questions WHERE guild_id = ? AND {_IS_TRUSTED}"
        async for rows in self._read_pages(sql, guild_id, key="id", size=_IDS_A_QUERY):
            yield [each for each in await self.offers(id for (id,) in rows) if not each.retired]

    async def levels(self, message_ids: Iterable[int]) -> list[tuple[int, int]]:
        """Return the index's keys of some messages and their bursts, each with its level."""
        ids = list(message_ids)
        return await self._read(
            f"""
            SELECT seq, {_LEVEL} FROM messages m LEFT JOIN questions q ON q.message_id = m.id
                LEFT JOIN answers a ON a.id = answer_id
            WHERE m.id {ANY_OF} AND {IS_SAID_BY_MEMBER} GROUP BY seq
            UNION ALL
            SELECT -own.segment_id, {_LEVEL} FROM messages changed
                JOIN pieces own ON own.seq = changed.seq
                JOIN pieces other ON other.segment_id = own.segment_id
                JOIN messages m ON m.seq = other.seq
                LEFT JOIN questions q ON q.message_id = m.id LEFT JOIN answers a ON a.id = answer_id
            WHERE changed.id {ANY_OF} GROUP BY own.segment_id
            """,
            ids,
            ids,
        )

    async def answered_copies(self, message_ids: Sequence[int]) -> list[tuple[int, int]]:
        """Pair the id of each message with those of the known questions that have its text."""
        return await self._read(
            f"""
            SELECT DISTINCT m.id, same.id FROM messages m
                JOIN messages same ON same.text_id = m.text_id
                JOIN questions q ON q.message_id = same.id
            WHERE m.id {ANY_OF} AND NOT {IS_NOTICE}
            """,
            list(message_ids),
        )

    async def levels_by_id(
        self, ids: Sequence[int], access_channel_ids: Iterable[int]
    ) -> dict[int, int]:
        """Return the level of each message that has an answer in one of these access channels."""
        found: dict[int, int] = {}
        for start in range(0, len(ids), _IDS_A_QUERY):
            found |= await self._read(
                f"""
                SELECT q.message_id, {_LEVEL} FROM questions q JOIN answers a ON a.id = answer_id
                    JOIN messages m ON m.id = a.message_id JOIN places p ON p.id = place_id
                WHERE q.message_id {ANY_OF} AND retired = 0 AND NOT {IS_NOTICE}
                    AND {access_channel_of()} {ANY_OF}
                GROUP BY q.message_id
                """,
                list(ids[start : start + _IDS_A_QUERY]),
                list(access_channel_ids),
            )
        return found

    async def best_to(
        self, message_ids: Sequence[int], access_channel_ids: Iterable[int]
    ) -> list[Offer]:
        """Return each message's most trusted answer in one of these access channels, if any."""
        best: dict[int, int] = {}
        for start in range(0, len(message_ids), _IDS_A_QUERY):
            # The rows come worst first, so the last of each message stays.
            best |= await self._read(
                f"""
                SELECT q.message_id, q.id FROM questions q JOIN answers a ON a.id = answer_id
                    JOIN messages m ON m.id = a.message_id JOIN places p ON p.id = place_id
                WHERE q.message_id {ANY_OF} AND retired = 0 AND {IS_SAID_BY_MEMBER}
                    AND NOT {IS_NOTICE} AND {access_channel_of()} {ANY_OF}
                ORDER BY trust, sureness, length(m.text), m.id DESC
                """,
                list(message_ids[start : start + _IDS_A_QUERY]),
                list(access_channel_ids),
            )
        return await self.offers(best.values())

    async def all_levels(self, guild_id: int) -> AsyncIterator[list[tuple[int, int]]]:
        """Yield `levels` for all of a server's questions, a batch at a time."""
        sql = "SELECT message_id FROM questions WHERE guild_id = ?"
        async for rows in self._read_pages(sql, guild_id, key="message_id", size=_IDS_A_QUERY):
            yield await self.levels(id for (id,) in rows)

    async def approved(self, message_ids: Iterable[int], kind: str) -> set[int]:
        """Return those of some messages that have an approval of a kind."""
        sql = f"SELECT message_id FROM approvals WHERE message_id {ANY_OF} AND kind = ?"
        return {id for (id,) in await self._read(sql, list(message_ids), kind)}

    async def staff_codes(self, guild_id: int) -> list[tuple[int, bytes]]:
        """Return the id and the search code of each question by staff that is on offer."""
        rows = await self._read(
            """
            SELECT q.id, code, model FROM questions q JOIN answers a ON a.id = answer_id
            WHERE q.guild_id = ? AND q.message_id IS NULL AND retired = 0
            """,
            guild_id,
        )
        return [(id, code) for id, code, model in rows if model == self._model]

    async def staff_vectors(self, question_ids: Iterable[int]) -> dict[int, bytes]:
        """Return the stored vectors of some questions by staff, by id."""
        sql = f"SELECT question_id, vector FROM question_vectors WHERE question_id {ANY_OF}"
        return dict(await self._read(sql, list(question_ids)))

    async def staff_pairs(self, guild_id: int) -> list[StaffPair]:
        """Return each question that a server's staff wrote, retired or not."""
        rows = await self._read(
            """
            SELECT q.text, a.text, a.id FROM questions q JOIN answers a ON a.id = answer_id
            WHERE q.guild_id = ? AND q.message_id IS NULL
            """,
            guild_id,
        )
        return [StaffPair._make(row) for row in rows]

    async def stale(self, guild_ids: Iterable[int], limit: int) -> list[StaleQuestion]:
        """Return some of the questions by staff that another model encoded."""
        # Two ranges can use the index on model, and "!=" can't.
        # The sum keeps SQLite off the index on guild_id.
        rows = await self._read(
            f"""
            SELECT guild_id, id, text FROM questions
            WHERE (model < ? OR model > ?) AND guild_id + 0 {ANY_OF} LIMIT ?
            """,
            self._model,
            self._model,
            list(guild_ids),
            limit,
        )
        return [StaleQuestion._make(row) for row in rows]

    async def written_by(self, user_id: int) -> list[WrittenAnswer]:
        """Return the answers that a member wrote as staff, in every server."""
        sql = "SELECT guild_id, text, created_at FROM answers WHERE author_id = ? ORDER BY id"
        return [WrittenAnswer._make(row) for row in await self._read(sql, user_id)]

    async def guild_ids(self) -> set[int]:
        return {id for (id,) in await self._read("SELECT DISTINCT guild_id FROM answers")}

    async def add_answers(
        self, session: Session, guild_id: int, texts: Sequence[str], author: Author, at: float
    ) -> list[int]:
        """Store answers that staff wrote, and return their ids."""
        author_id, author_name = await _credited(session, author)
        return await _insert_by_staff(
            session,
            "answers",
            guild_id,
            ["text", "author_id", "author_name", "created_at"],
            [(storable(text), author_id, author_name, at) for text in texts],
        )

    async def add_questions(
        self, session: Session, guild_id: int, questions: Sequence[NewQuestion]
    ) -> None:
        """Store questions that staff wrote."""
        rows = [
            (answer_id, int(Trust.STAFF), storable(text), self._model, encoded.code)
            for answer_id, text, encoded in questions
        ]
        columns = ["answer_id", "trust", "text", "model", "code"]
        ids = await _insert_by_staff(session, "questions", guild_id, columns, rows)
        await session.run_many(
            "INSERT INTO question_vectors VALUES (?, ?)",
            [(id, each.encoded.vector) for id, each in zip(ids, questions, strict=True)],
        )

    async def rewrite_question(self, session: Session, id: int, text: str, new: Encoded) -> None:
        """Replace the text and the vector of a question by staff."""
        sql = "UPDATE questions SET text = ?, model = ?, code = ? WHERE id = ?"
        await session.run(sql, storable(text), self._model, new.code, id)
        sql = "UPDATE question_vectors SET vector = ? WHERE question_id = ?"
        await session.run(sql, new.vector, id)

    async def refresh_question(self, session: Session, id: int, text: str, new: Encoded) -> None:
        """Store a new vector, unless the question was edited while that was made."""
        if await session.run("SELECT 1 FROM questions WHERE id = ? AND text = ?", id, text):
            await self.rewrite_question(session, id, text, new)

    async def rewrite(
        self, session: Session, answer_id: int, text: str, author: Author, at: float
    ) -> None:
        """Replace an answer's text, and credit it to the member of staff who did that."""
        author_id, author_name = await _credited(session, author)
        await session.run(
            """
            UPDATE answers SET text = ?, author_id = ?, author_name = ?, created_at = ?
            WHERE id = ?
            """,
            storable(text),
            author_id,
            author_name,
            at,
            answer_id,
        )

    async def set_retired(self, session: Session, answer_id: int, retired: bool) -> None:
        """Stop offering an answer, or bring it back without the votes against it."""
        sql = "UPDATE answers SET retired = ? WHERE id = ? RETURNING guild_id, message_id"
        for guild_id, message_id in await session.run(sql, retired, answer_id):
            if retired:
                await self._database.ledger.record("retire", guild_id, answer_id, message_id)
            else:
                sql = "DELETE FROM votes WHERE answer_id = ? AND helped = 0"
                await session.run(sql, answer_id)

    async def id_of_message(self, session: Session, guild_id: int, message_id: int) -> int:
        """Return a message's number as an answer, which it is given if it has none."""
        sql = "INSERT INTO answers (guild_id, message_id) VALUES (?, ?) ON CONFLICT DO NOTHING"
        await session.run(sql, guild_id, message_id)
        ((id,),) = await session.run("SELECT id FROM answers WHERE message_id = ?", message_id)
        return int(id)

    async def vote(self, session: Session, answer_id: int, user_id: int, helped: bool) -> bool:
        """Count each member's latest vote, and return whether the answer is to be retired."""
        if await storable_id(session, user_id) is None:
            return False
        await session.run(
            """
            INSERT INTO votes SELECT id, CAST(? AS INTEGER), CAST(? AS INTEGER) FROM answers
            WHERE id = ? ON CONFLICT (answer_id, user_id) DO UPDATE SET helped = excluded.helped
            """,
            user_id,
            helped,
            answer_id,
        )
        votes = await session.run("SELECT helped FROM votes WHERE answer_id = ?", answer_id)
        votes_for = sum(did_help for (did_help,) in votes)
        votes_against = len(votes) - votes_for
        return votes_against >= _VOTES_AGAINST_TO_RETIRE and votes_against > votes_for

    async def erased(
        self, session: Session, message_ids: Collection[int], *, for_good: bool
    ) -> set[int]:
        """Drop what rested on erased messages. Return the questions that lost an answer.

        Of a retired answer that may be stored again, the id stays, so that it is still retired.
        """
        # A forum post's title and body share an id, and one may be left.
        sql = f"SELECT id FROM messages WHERE id {ANY_OF} AND {IS_SAID_BY_MEMBER}"
        left = await session.run(sql, list(message_ids))
        ids = list(set(message_ids) - {id for (id,) in left})
        rows = await session.run(
            f"""
            SELECT q.message_id FROM answers a JOIN questions q ON answer_id = a.id
            WHERE a.message_id {ANY_OF}
            """,
            ids,
        )
        if for_good:
            await self.drop(session, ids)
        else:
            await _drop_but_for_retirement(session, ids)
        for table in ("questions", "approvals"):
            await session.run(f"DELETE FROM {table} WHERE message_id {ANY_OF}", ids)
        await session.run(f"DELETE FROM approvals WHERE question_id {ANY_OF}", ids)
        return {id for (id,) in rows}

    async def drop_retired(self, session: Session, message_ids: Collection[int]) -> None:
        """Drop what `erased` kept of retired answers, once their messages are deleted."""
        sql = f"DELETE FROM answers WHERE message_id {ANY_OF} AND retired = 1"
        await session.run(sql, list(message_ids))

    async def drop(self, session: Session, message_ids: Collection[int]) -> None:
        """Drop some messages as answers, with their questions and votes."""
        await session.run(f"DELETE FROM answers WHERE message_id {ANY_OF}", list(message_ids))

    async def forget(self, session: Session, user_id: int) -> list[int]:
        """Erase a member's votes, and take their name off what they wrote as staff.

        Those answers are the server's, and stay. Returns their ids.
        """
        await session.run("DELETE FROM votes WHERE user_id = ?", user_id)
        rows = await session.run(
            """
            UPDATE answers SET author_id = NULL, author_name = '' WHERE author_id = ? RETURNING id
            """,
            user_id,
        )
        return [id for (id,) in rows]

    async def drop_guild(self, session: Session, guild_id: int) -> None:
        for table in ("answers", "suggestions"):
            await session.run(f"DELETE FROM {table} WHERE guild_id = ?", guild_id)

    async def _offers(self, condition: str, *values: object) -> list[Offer]:
        selected = await self._read(f"{SELECT_OFFERS} WHERE {condition}", *values)
        rows = [OfferRow._make(row) for row in selected]
        messages = await self._messages.by_key({id for row in rows for id in row.message_ids})
        return [offer for row in rows if (offer := offer_from(row, messages))]


async def _drop_but_for_retirement(session: Session, message_ids: list[int]) -> None:
    """Drop some messages as answers. Of a retired one, only the fact that it is retired stays."""
    sql = f"DELETE FROM answers WHERE message_id {ANY_OF} AND retired = 0"
    await session.run(sql, message_ids)
    retired = await session.run(
        f"""
        UPDATE answers SET text = NULL, author_id = NULL, author_name = ''
        WHERE message_id {ANY_OF} RETURNING id
        """,
        message_ids,
    )
    for table in ("questions", "votes"):
        await session.run_many(f"DELETE FROM {table} WHERE answer_id = ?", retired)


async def _insert_by_staff(
    session: Session,
    table: str,
    guild_id: int,
    columns: Sequence[str],
    rows: Sequence[Sequence[object]],
) -> list[int]:
    """Insert a server's answers or questions that are no message, and return their ids in order."""
    ((last_id,),) = await session.run(f"SELECT coalesce(max(id), 0) FROM {table}")
    placeholders = ", ".join("?" for _ in columns)
    await session.run_many(
        f"INSERT INTO {table} (guild_id, {', '.join(columns)}) VALUES (?, {placeholders})",
        [(guild_id, *row) for row in rows],
    )
    inserted = await session.run(
        f"SELECT id FROM {table} WHERE id > ? AND guild_id = ? AND message_id IS NULL ORDER BY id",
        last_id,
        guild_id,
    )
    return [id for (id,) in inserted]


async def _credited(session: Session, author: Author) -> Author:
    """Return the id and name to store with what staff wrote: none, if they opted out."""
    user_id, name = author
    if await storable_id(session, user_id) is None:
        return None, ""
    return user_id, storable(name)
