"""The suggestions that the bot has made, what each shows, and how it was received."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from s2v.answers.records import Offer, State, Suggestion
from s2v.records import Message, Place
from s2v.store.database import ANY_OF, Database, Session, id_list, storable
from s2v.store.places import gate_of

_PENDING_FOR, _COUNTED_FOR = 86_400, 366 * 86_400
_SELECT = """
    SELECT id, guild_id, place_id, parent_id, private_thread, asked_id, asker_id, asked_text,
        language, state, post_id, posted_by, card_channel_id, card_id, version, shown
    FROM suggestions
"""
_TOUCH = "UPDATE suggestions SET version = version + 1"


class Suggestions:
    """A suggestion's version rises whenever its messages need to be edited or deleted."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._read = database.read

    async def get(self, id: int) -> Suggestion | None:
        return next(map(_suggestion, await self._read(f"{_SELECT} WHERE id = ?", id)), None)

    async def behind(self) -> list[Suggestion]:
        return [_suggestion(row) for row in await self._read(f"{_SELECT} WHERE version > shown")]

    async def question_ids(self, id: int) -> list[int]:
        sql = "SELECT question_id FROM offers WHERE suggestion_id = ? ORDER BY position"
        return [question_id for (question_id,) in await self._read(sql, id)]

    async def since(self, guild_id: int, at: float) -> list[tuple[int, int | None, State]]:
        """Return the gate, the question's id and the state of each."""
        return await self._read(
            f"""
            SELECT {gate_of()}, asked_id, state
            FROM suggestions WHERE guild_id = ? AND created_at >= ?
            """,
            *(guild_id, at),
        )

    async def create(
        self,
        asked: Message,
        offers: Sequence[Offer],
        language: str,
        at: float,
        *,
        card_channel_id: int | None = None,
        posted_by: int | None = None,
    ) -> int | None:
        """Return its id, or None if the question has a suggestion already."""
        place, state = asked.place, "pending" if card_channel_id else "posted"
        async with self._database.write() as session:
            sql = "SELECT 1 FROM suggestions WHERE asked_id = ? AND state IN ('posted', 'solved')"
            if await session.run(sql, asked.id):
                return None
            sql = f"{_TOUCH}, state = 'dismissed', asked_text = '' WHERE asked_id = ? AND state = ?"
            await session.run(sql, asked.id, "pending")
            ((id,),) = await session.run(
                """
                INSERT INTO suggestions (guild_id, place_id, parent_id, private_thread, asked_id,
                    asker_id, asked_text, language, state, created_at, card_channel_id, posted_by)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id
                """,
                *(place.guild_id, place.id, place.parent_id, place.private_thread, asked.id),
                *(asked.author_id, storable(asked.text) if card_channel_id else ""),
                *(language, state, at, card_channel_id, posted_by),
            )
            await session.run_many(
                "INSERT INTO offers VALUES (?, ?, ?, ?, ?, ?)",
                [
                    (
                        *(id, position, offer.question_id, offer.answer_id),
                        offer.asked_in[0].id if offer.asked_in else None,
                        offer.answered_in.id if offer.answered_in else None,
                    )
                    for position, offer in enumerate(offers)
                ],
            )
        return int(id)

    async def move(self, session: Session, id: int, before: State, after: State) -> bool:
        """Change a state, and return whether it was still as expected."""
        sql = f"{_TOUCH}, state = ?, asked_text = '' WHERE id = ? AND state = ? RETURNING id"
        return bool(await session.run(sql, after, id, before))

    async def decide(self, id: int, before: State, after: State) -> bool:
        async with self._database.write() as session:
            return await self.move(session, id, before, after)

    async def record(self, shown: Suggestion) -> None:
        async with self._database.write() as session:
            await session.run(
                "UPDATE suggestions SET post_id = ?, card_id = ?, shown = ? WHERE id = ?",
                *(shown.post_id, shown.card_id, shown.version, shown.id),
            )
            if not shown.post_id and shown.state not in ("pending", "posted"):
                await session.run("DELETE FROM offers WHERE suggestion_id = ?", shown.id)

    async def tidy(self, now: float) -> None:
        async with self._database.write() as session:
            await _unask(session, "state = 'pending' AND created_at < ?", now - _PENDING_FOR)
            sql = "DELETE FROM suggestions WHERE post_id IS NULL AND version = shown"
            await session.run(f"{sql} AND created_at < ?", now - _COUNTED_FOR)

    async def question_edited(self, message_id: int) -> None:
        """Staff must not approve an answer to words that are no longer there."""
        async with self._database.write() as session:
            await _unask(session, "asked_id = ? AND state = 'pending'", message_id)

    async def changed(self, session: Session, message_ids: Collection[int], *, gone: bool) -> None:
        """An edited answer is shown anew. An edited question may ask something else."""
        if not message_ids:
            return
        ids = id_list(message_ids)
        rows = await session.run(
            f"SELECT suggestion_id FROM offers WHERE answered_id {ANY_OF}", ids
        )
        sql = f"DELETE FROM offers WHERE asked_id {ANY_OF} RETURNING suggestion_id"
        await self._touch(session, rows + await session.run(sql, ids))
        if gone:
            await session.run(f"DELETE FROM offers WHERE answered_id {ANY_OF}", ids)
            await _unask(session, f"asked_id {ANY_OF}", ids)

    async def answers_changed(self, session: Session, answer_ids: Iterable[int]) -> None:
        sql = f"SELECT suggestion_id FROM offers WHERE answer_id {ANY_OF}"
        await self._touch(session, await session.run(sql, id_list(answer_ids)))

    async def forget(self, session: Session, user_id: int) -> None:
        await _unask(session, "asker_id = ?", user_id)
        await session.run(f"{_TOUCH}, posted_by = NULL WHERE posted_by = ?", user_id)

    async def drop_channel(self, session: Session, guild_id: int, channel_id: int) -> None:
        await _unask(session, "guild_id = ? AND ? IN (place_id, parent_id)", guild_id, channel_id)

    async def _touch(self, session: Session, rows: Sequence[Any]) -> None:
        if rows:
            await session.run(f"{_TOUCH} WHERE id {ANY_OF}", id_list(id for (id,) in rows))


async def _unask(session: Session, condition: str, *values: object) -> None:
    """Part suggestions from their questions, which takes them down."""
    sql = f"{_TOUCH}, asked_id = NULL, asker_id = NULL, asked_text = '' WHERE {condition}"
    session.erases |= bool(await session.run(f"{sql} RETURNING id", *values))


def _suggestion(row: Sequence[Any]) -> Suggestion:
    return Suggestion(row[0], Place(row[1], row[2], row[3], bool(row[4])), *row[5:])
