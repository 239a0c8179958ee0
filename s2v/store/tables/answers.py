"""Answers with their questions and votes. What members wrote is kept only as message ids."""

from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from typing import Any

from s2v.records.answer import Offer, Trust
from s2v.records.ids import time_of
from s2v.records.message import Message, Part, PartKey
from s2v.store.backends.database import ANY_OF, Database, Session, id_list, storable
from s2v.store.tables.messages import Encoded, Messages
from s2v.store.tables.opt_outs import storable_id
from s2v.store.tables.places import access_channel_of

_PAGE = 1000
_FAILURES_TO_RETIRE = 3
_OFFERS = """
    SELECT a.id, q.id, q.text, a.text, trust, a.author_id, a.author_name, created_at,
        (SELECT count(*) FROM votes WHERE answer_id = a.id AND helped = 1),
        (SELECT count(*) FROM votes WHERE answer_id = a.id AND helped = 0),
        retired, q.message_id, a.message_id
    FROM questions q JOIN answers a ON a.id = answer_id
"""
_LEVEL = "max(CASE WHEN retired = 0 AND trust > 0 THEN 2 WHEN retired = 0 THEN 1 ELSE 0 END)"


class Answers:
    def __init__(self, database: Database, messages: Messages, model: str) -> None:
        self._database = database
        self._read = database.read
        self._read_in_bulk = database.read_in_bulk
        self._messages = messages
        self._model = model

    async def offers(self, question_ids: Iterable[int]) -> list[Offer]:
        return await self._offers(f"q.id {ANY_OF}", id_list(question_ids))

    async def of_answer(self, guild_id: int, answer_id: int) -> list[Offer]:
        return await self._offers("a.guild_id = ? AND a.id = ? ORDER BY q.id", guild_id, answer_id)

    async def of_message(self, message_id: int) -> list[Offer]:
        return await self._offers("a.message_id = ? ORDER BY q.id", message_id)

    async def to_texts(self, text_ids: Iterable[int], least: Trust) -> list[tuple[int, int]]:
        """Return the latest questions that were put in these words, with their text's id."""
        return await self._read(
            f"""
            SELECT q.id, text_id FROM messages m JOIN questions q ON q.message_id = m.id
                JOIN answers a ON a.id = answer_id
            WHERE text_id {ANY_OF} AND retired = 0 AND trust >= ? ORDER BY q.id DESC LIMIT 300
            """,
            *(id_list(text_ids), int(least)),
        )

    async def latest(self, guild_id: int, before_id: int, count: int) -> list[Offer]:
        """Return trusted answers, each with its first question, latest first."""
        return await self._offers(
            """
            q.id IN (
                SELECT min(id) FROM questions WHERE guild_id = ? AND trust > 0 AND answer_id < ?
                GROUP BY answer_id ORDER BY answer_id DESC LIMIT ?
            ) ORDER BY a.id DESC
            """,
            *(guild_id, before_id, count),
        )

    async def levels(self, message_ids: Iterable[int]) -> list[tuple[int, int]]:
        """Return each message's seq, with 2 if it has a trusted answer and 1 for a plain reply."""
        return await self._read(
            f"""
            SELECT seq, {_LEVEL} FROM messages m LEFT JOIN questions q ON q.message_id = m.id
                LEFT JOIN answers a ON a.id = answer_id
            WHERE m.id {ANY_OF} GROUP BY seq
            """,
            id_list(message_ids),
        )

    async def answered_copies(self, message_ids: Sequence[int]) -> list[tuple[int, int]]:
        """Pair messages with the questions that have the same text."""
        return await self._read(
            f"""
            SELECT DISTINCT m.id, same.id FROM messages m
                JOIN messages same ON same.text_id = m.text_id
                JOIN questions q ON q.message_id = same.id
            WHERE m.id {ANY_OF}
            """,
            id_list(message_ids),
        )

    async def levels_by_id(
        self, ids: Sequence[int], access_channel_ids: Iterable[int]
    ) -> dict[int, int]:
        """Return the level of each message that has an answer behind one of these gates."""
        found: dict[int, int] = {}
        for start in range(0, len(ids), _PAGE):
            found |= await self._read(
                f"""
                SELECT q.message_id, {_LEVEL} FROM questions q JOIN answers a ON a.id = answer_id
                    JOIN messages m ON m.id = a.message_id JOIN places p ON p.id = place_id
                WHERE q.message_id {ANY_OF} AND retired = 0
                    AND {access_channel_of()} {ANY_OF}
                GROUP BY q.message_id
                """,
                *(id_list(ids[start : start + _PAGE]), id_list(access_channel_ids)),
            )
        return found

    async def all_levels(self, guild_id: int) -> AsyncIterator[list[tuple[int, int]]]:
        sql = "SELECT message_id FROM questions WHERE guild_id = ? AND message_id > ? ORDER BY 1"
        last = 0
        while rows := await self._read_in_bulk(f"{sql} LIMIT {_PAGE}", guild_id, last):
            yield await self.levels(id for (id,) in rows)
            last = rows[-1][0]

    async def approved(self, message_ids: Iterable[int], kind: str) -> set[int]:
        """Return those of some messages that have an approval of a kind."""
        sql = f"SELECT message_id FROM approvals WHERE message_id {ANY_OF} AND kind = ?"
        return {id for (id,) in await self._read(sql, list(message_ids), kind)}

    async def staff_codes(self, guild_id: int) -> list[tuple[int, bytes]]:
        rows = await self._read(
            """
            SELECT q.id, code, model FROM questions q JOIN answers a ON a.id = answer_id
            WHERE q.guild_id = ? AND q.message_id IS NULL AND retired = 0
            """,
            guild_id,
        )
        return [(id, code) for id, code, model in rows if model == self._model]

    async def staff_vectors(self, question_ids: Iterable[int]) -> dict[int, bytes]:
        sql = f"SELECT question_id, vector FROM question_vectors WHERE question_id {ANY_OF}"
        return dict(await self._read(sql, id_list(question_ids)))

    async def staff_pairs(self, guild_id: int) -> list[tuple[str, str, int]]:
        """Return each question that staff wrote, with its answer and that answer's id."""
        return await self._read(
            """
            SELECT q.text, a.text, a.id FROM questions q JOIN answers a ON a.id = answer_id
            WHERE q.guild_id = ? AND q.message_id IS NULL
            """,
            guild_id,
        )

    async def stale(self, guild_ids: Iterable[int], limit: int) -> list[tuple[int, int, str]]:
        """Return the server, id and text of staff's questions that another model encoded."""
        return await self._read(
            f"""
            SELECT guild_id, id, text FROM questions
            WHERE (model < ? OR model > ?) AND guild_id + 0 {ANY_OF} LIMIT ?
            """,
            *(self._model, self._model, id_list(guild_ids), limit),
        )

    async def written_by(self, user_id: int) -> list[tuple[int, str, float]]:
        sql = "SELECT guild_id, text, created_at FROM answers WHERE author_id = ? ORDER BY id"
        return await self._read(sql, user_id)

    async def guild_ids(self) -> set[int]:
        return {id for (id,) in await self._read("SELECT DISTINCT guild_id FROM answers")}

    async def add_answer(
        self, session: Session, guild_id: int, text: str, author: tuple[int | None, str], at: float
    ) -> int:
        author_id, author_name = await _credited(session, author)
        ((id,),) = await session.run(
            """
            INSERT INTO answers (guild_id, text, author_id, author_name, created_at)
            VALUES (?, ?, ?, ?, ?) RETURNING id
            """,
            *(guild_id, storable(text), author_id, author_name, at),
        )
        return int(id)

    async def add_question(
        self, session: Session, guild_id: int, answer_id: int, text: str, encoded: Encoded
    ) -> None:
        ((id,),) = await session.run(
            """
            INSERT INTO questions (guild_id, answer_id, trust, text, model, code)
            VALUES (?, ?, ?, ?, ?, ?) RETURNING id
            """,
            *(guild_id, answer_id, int(Trust.STAFF), storable(text), self._model, encoded.code),
        )
        await session.run("INSERT INTO question_vectors VALUES (?, ?)", id, encoded.vector)

    async def rewrite_question(self, session: Session, id: int, text: str, new: Encoded) -> None:
        sql = "UPDATE questions SET text = ?, model = ?, code = ? WHERE id = ?"
        await session.run(sql, storable(text), self._model, new.code, id)
        sql = "UPDATE question_vectors SET vector = ? WHERE question_id = ?"
        await session.run(sql, new.vector, id)

    async def refresh_question(self, session: Session, id: int, text: str, new: Encoded) -> None:
        """Store a new vector, unless the question was edited while that was made."""
        if await session.run("SELECT 1 FROM questions WHERE id = ? AND text = ?", id, text):
            await self.rewrite_question(session, id, text, new)

    async def rewrite(
        self, session: Session, answer_id: int, text: str, author: tuple[int | None, str], at: float
    ) -> None:
        author_id, author_name = await _credited(session, author)
        await session.run(
            """
            UPDATE answers SET text = ?, author_id = ?, author_name = ?, created_at = ?
            WHERE id = ?
            """,
            *(storable(text), author_id, author_name, at, answer_id),
        )

    async def set_retired(self, session: Session, answer_id: int, retired: bool) -> None:
        """An answer that is brought back starts without the votes against it."""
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
            *(user_id, helped, answer_id),
        )
        votes = await session.run("SELECT helped FROM votes WHERE answer_id = ?", answer_id)
        failed = sum(not each for (each,) in votes)
        return failed >= _FAILURES_TO_RETIRE and failed > len(votes) - failed

    async def erased(
        self, session: Session, message_ids: Collection[int], *, for_good: bool
    ) -> set[int]:
        """Drop what rested on erased messages. Return the questions that lost an answer.

        Of a retired answer that may be stored again, the id stays, so that it is still retired.
        """
        # A forum post's title and body share an id, and one may be left.
        left = await session.run(f"SELECT id FROM messages WHERE id {ANY_OF}", id_list(message_ids))
        ids = id_list(set(message_ids) - {id for (id,) in left})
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
            await session.run(f"DELETE FROM answers WHERE message_id {ANY_OF} AND retired = 0", ids)
            retired = await session.run(
                f"""
                UPDATE answers SET text = NULL, author_id = NULL, author_name = ''
                WHERE message_id {ANY_OF} RETURNING id
                """,
                ids,
            )
            for table in ("questions", "votes"):
                await session.run_many(f"DELETE FROM {table} WHERE answer_id = ?", retired)
        for table in ("questions", "approvals"):
            await session.run(f"DELETE FROM {table} WHERE message_id {ANY_OF}", ids)
        return {id for (id,) in rows}

    async def drop_retired(self, session: Session, message_ids: Collection[int]) -> None:
        sql = f"DELETE FROM answers WHERE message_id {ANY_OF} AND retired = 1"
        await session.run(sql, list(message_ids))

    async def drop(self, session: Session, message_ids: Collection[int]) -> None:
        await session.run(f"DELETE FROM answers WHERE message_id {ANY_OF}", id_list(message_ids))

    async def forget(self, session: Session, user_id: int) -> list[int]:
        """What a member wrote as staff is the server's, and loses their name. Return those."""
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
        rows = await self._read(f"{_OFFERS} WHERE {condition}", *values)
        ids = {id for row in rows for id in row[-2:] if id}
        found = {m.key: m for m in await self._messages.by_id(list(ids))}
        return [offer for row in rows if (offer := _offer(row, found))]


async def _credited(session: Session, author: tuple[int | None, str]) -> tuple[int | None, str]:
    """Return the id and name to store with what staff wrote."""
    user_id, name = author
    if await storable_id(session, user_id) is None:
        return None, ""
    return user_id, storable(name)


def _offer(row: Sequence[Any], found: Mapping[PartKey, Message]) -> Offer | None:
    answer_id, question_id, question, answer, trust, author_id, name, at = row[:8]
    *tally, retired, asked_id, answered_id = row[8:]
    asked = [found[key] for key in [(asked_id, Part.TITLE), (asked_id, Part.BODY)] if key in found]
    answered = found.get((answered_id, Part.TITLE if trust == Trust.SOLVED else Part.BODY))
    if asked_id and not (asked and answered):
        return None  # it was erased between the two reads
    if answered and answer is None:
        answer = "" if trust == Trust.SOLVED else answered.text
        author_id, name, at = answered.author_id, answered.author_name, time_of(answered.id)
    question = question or "\n".join(message.text for message in asked)
    return Offer(
        *(answer_id, question_id, question, answer, Trust(trust), author_id, name, at),
        helped=tally[0],
        failed=tally[1],
        retired=bool(retired),
        asked_in=tuple(asked),
        answered_in=answered,
    )
