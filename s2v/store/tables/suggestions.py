"""Store the suggestions that the bot has made, what each offers, and how it was received.

Nothing here talks to Discord. A change raises a suggestion's `version` above the one `shown`,
and the post updater then sends, edits or deletes its messages.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from s2v.records.answer import Offer, State, Suggestion, Trust
from s2v.records.message import Message, Place
from s2v.store.backends.database import ANY_OF, Database, Session, storable
from s2v.store.tables import opt_outs
from s2v.store.tables.places import access_channel_of

_PENDING_SECONDS = timedelta(days=1).total_seconds()
"""How long a suggestion waits for approval."""
_COUNTED_SECONDS = timedelta(days=366).total_seconds()
"""How long one without a post is kept for reports."""
_SELECT = """
    SELECT id, guild_id, place_id, parent_id, private_thread, asked_id, asker_id, asked_text,
        language, state, post_id, posted_by, card_channel_id, card_id, version, shown
    FROM suggestions
"""
_TOUCH = "UPDATE suggestions SET version = version + 1"
_HAS_PIECE = f"""
    (suggestion_id, position) IN (
        SELECT suggestion_id, position FROM offer_pieces WHERE message_id {ANY_OF}
    )
"""
_WITH_UNSTORED_QUESTION = """
    FROM suggestions
    WHERE asked_id IS NOT NULL AND coalesce(post_id, card_id) IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM messages WHERE messages.id = asked_id)
"""


class Outcome(NamedTuple):
    """What became of a suggestion, for a report."""

    access_channel_id: int
    asked_id: int | None
    state: State


class UnstoredQuestion(NamedTuple):
    """A message that has a suggestion, but isn't stored: its channel may not be indexed."""

    suggestion_id: int
    place: Place
    message_id: int
    suggested_at: float
    is_pending: bool


class Suggestions:
    """The queries on suggestions. One is a post, or first a card that asks staff to approve it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._read = database.read

    async def get(self, id: int) -> Suggestion | None:
        rows = await self._read(f"{_SELECT} WHERE id = ?", id)
        return _suggestion(rows[0]) if rows else None

    async def offered(self, id: int) -> list[tuple[int, int]]:
        """Return the question's id and the item of each of a suggestion's offers, as shown."""
        sql = "SELECT question_id, item FROM offers WHERE suggestion_id = ? ORDER BY position"
        return await self._read(sql, id)

    async def since(self, guild_id: int, at: float) -> list[Outcome]:
        """Return what became of a server's suggestions since a time."""
        rows = await self._read(
            f"""
            SELECT {access_channel_of()}, asked_id, state
            FROM suggestions WHERE guild_id = ? AND created_at >= ?
            """,
            guild_id,
            at,
        )
        return [Outcome._make(row) for row in rows]

    async def guild_ids_with_unstored_questions(self) -> set[int]:
        rows = await self._read(f"SELECT DISTINCT guild_id {_WITH_UNSTORED_QUESTION}")
        return {guild_id for (guild_id,) in rows}

    async def unstored_questions(
        self, guild_id: int, before_suggestion_id: int, limit: int
    ) -> list[UnstoredQuestion]:
        """Return the unstored questions whose suggestions are on Discord, latest first."""
        rows = await self._read(
            f"""
            SELECT id, place_id, parent_id, private_thread, asked_id, created_at, state
            {_WITH_UNSTORED_QUESTION} AND guild_id = ? AND id < ? ORDER BY id DESC LIMIT ?
            """,
            guild_id,
            before_suggestion_id,
            limit,
        )
        return [
            UnstoredQuestion(
                suggestion_id=id,
                place=Place(guild_id, place_id, parent_id, bool(private_thread)),
                message_id=asked_id,
                suggested_at=created_at,
                is_pending=state == "pending",
            )
            for id, place_id, parent_id, private_thread, asked_id, created_at, state in rows
        ]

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
        """File a suggestion, which waits for approval if it has a `card_channel_id`.

        Returns its id, or None if the question has a suggestion or an offer has changed.
        """
        place = asked.place
        state: State = "pending" if card_channel_id else "posted"
        async with self._database.write() as session:
            if await _has_suggestion(session, asked.id) or not await _are_unchanged(
                session, offers
            ):
                return None
            may_keep_text = card_channel_id and await opt_outs.storable_messages(session, [asked])
            await _dismiss_request(session, asked.id)
            ((id,),) = await session.run(
                """
                INSERT INTO suggestions (guild_id, place_id, parent_id, private_thread, asked_id,
                    asker_id, asked_text, language, state, created_at, card_channel_id, posted_by)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id
                """,
                place.guild_id,
                place.id,
                place.parent_id,
                place.private_thread,
                asked.id,
                await opt_outs.storable_id(session, asked.author_id),
                storable(asked.text) if may_keep_text else "",
                language,
                state,
                at,
                card_channel_id,
                await opt_outs.storable_id(session, posted_by),
            )
            await _add_offers(session, id, offers)
        return int(id)

    async def move(self, session: Session, id: int, before: State, after: State) -> bool:
        """Change a state, and return whether it was still as expected."""
        sql = f"{_TOUCH}, state = ?, asked_text = '' WHERE id = ? AND state = ? RETURNING id"
        return bool(await session.run(sql, after, id, before))

    async def decide(self, id: int, before: State, after: State) -> bool:
        """Do `move` in a transaction of its own."""
        async with self._database.write() as session:
            return await self.move(session, id, before, after)

    async def record(self, shown: Suggestion) -> None:
        """Note a suggestion's messages, and the version that they show.

        One that is left with no message, and none to send, counts as withdrawn.
        """
        async with self._database.write() as session:
            await session.run(
                "UPDATE suggestions SET post_id = ?, card_id = ?, shown = ? WHERE id = ?",
                shown.post_id,
                shown.card_id,
                shown.shown,
                shown.id,
            )
            messages = [(shown.place.id, shown.post_id), (shown.card_channel_id, shown.card_id)]
            for channel_id, message_id in messages:
                if message_id:
                    ledger = self._database.ledger
                    await ledger.record("post", shown.place.guild_id, channel_id, message_id)
            has_message = shown.post_id or shown.card_id
            has_steps_left = shown.shown < shown.version
            if has_message or has_steps_left:
                return
            await session.run(
                """
                UPDATE suggestions SET state = 'withdrawn', asked_text = ''
                WHERE id = ? AND state IN ('pending', 'posted')
                """,
                shown.id,
            )
            await session.run("DELETE FROM offers WHERE suggestion_id = ?", shown.id)

    async def tidy(self, now: float) -> None:
        """Drop the requests that nobody approved in time, and what reports no longer count."""
        async with self._database.write() as session:
            await _detach_question(
                session, "state = 'pending' AND created_at < ?", now - _PENDING_SECONDS
            )
            await session.run(
                """
                DELETE FROM suggestions WHERE post_id IS NULL AND version = shown AND created_at < ?
                """,
                now - _COUNTED_SECONDS,
            )

    async def questions_edited(self, session: Session, message_ids: Collection[int]) -> None:
        """Drop the requests for edited questions: staff would judge words that are gone."""
        await _detach_question(
            session, f"asked_id {ANY_OF} AND state = 'pending'", list(message_ids)
        )

    async def question_renamed(self, thread_id: int, title: str) -> None:
        """Drop the request for a forum post, if it was made under another title."""
        sql = "SELECT asked_text FROM suggestions WHERE asked_id = ? AND state = 'pending'"
        for (text,) in await self._read(sql, thread_id):
            asked_title, _, _ = text.partition("\n")
            if text and asked_title != storable(title).strip():
                async with self._database.write() as session:
                    await self.questions_edited(session, [thread_id])

    async def changed(self, session: Session, message_ids: Collection[int], *, gone: bool) -> None:
        """Withdraw the offers of edited or erased messages: nobody has judged a new text.

        If the messages are `gone`, the suggestions that were made to them go too.
        """
        if not message_ids:
            return
        ids = list(message_ids)
        for condition in (f"asked_id {ANY_OF}", f"answered_id {ANY_OF}", _HAS_PIECE):
            sql = f"DELETE FROM offers WHERE {condition} RETURNING suggestion_id"
            rows = await session.run(sql, ids)
            await _touch(session, [id for (id,) in rows])
        if gone:
            await _detach_question(session, f"asked_id {ANY_OF}", ids)

    async def withdraw_unjudged(self, session: Session, edit_times: Mapping[int, float]) -> None:
        """Withdraw the offers that show an edit which the store has only now heard of.

        `edit_times` says when each message was edited.
        An offer that was made after the edit stays if a member chose it, or if it is still trusted.
        """
        if not edit_times:
            return
        rows = await session.run(
            f"""
            SELECT suggestion_id, position, o.asked_id, answered_id, created_at, posted_by, trust
            FROM offers o JOIN suggestions s ON s.id = suggestion_id
                LEFT JOIN questions q ON q.id = question_id
            WHERE o.asked_id {ANY_OF} OR answered_id {ANY_OF}
            """,
            list(edit_times),
            list(edit_times),
        )
        withdrawn = []
        for suggestion_id, position, asked_id, answered_id, created_at, posted_by, trust in rows:
            edited_at = max(edit_times.get(asked_id, 0), edit_times.get(answered_id, 0))
            is_trusted = trust is not None and Trust(trust).is_confirmed
            if edited_at > created_at or not (posted_by or is_trusted):
                withdrawn.append((suggestion_id, position))
        sql = "DELETE FROM offers WHERE suggestion_id = ? AND position = ?"
        await session.run_many(sql, withdrawn)
        await _touch(session, [suggestion_id for suggestion_id, _ in withdrawn])

    async def answers_changed(self, session: Session, answer_ids: Iterable[int]) -> None:
        """Have the suggestions that offer these answers drawn again."""
        sql = f"SELECT suggestion_id FROM offers WHERE answer_id {ANY_OF}"
        rows = await session.run(sql, list(answer_ids))
        await _touch(session, [id for (id,) in rows])

    async def forget(self, session: Session, user_id: int) -> None:
        """Take down the suggestions made to a member, and their name off those they posted."""
        await _detach_question(session, "asker_id = ?", user_id)
        await session.run(f"{_TOUCH}, posted_by = NULL WHERE posted_by = ?", user_id)

    async def drop_channel(self, session: Session, guild_id: int, channel_id: int) -> None:
        """Let go of the questions in a deleted thread, or a deleted channel and its threads."""
        await _detach_question(
            session, "guild_id = ? AND ? IN (place_id, parent_id)", guild_id, channel_id
        )


async def withdraw_unpaired(session: Session, pairs: Iterable[tuple[int, int]]) -> None:
    """Withdraw the offers of pairs that are no more, by their question's and answer's messages."""
    sql = "DELETE FROM offers WHERE asked_id = ? AND answered_id = ? RETURNING suggestion_id"
    for asked_id, answered_id in pairs:
        await _touch(session, [id for (id,) in await session.run(sql, asked_id, answered_id)])


async def _touch(session: Session, suggestion_ids: list[int]) -> None:
    """Have the messages of some suggestions drawn again."""
    if suggestion_ids:
        await session.run(f"{_TOUCH} WHERE id {ANY_OF}", suggestion_ids)


async def _has_suggestion(session: Session, asked_id: int) -> bool:
    sql = "SELECT 1 FROM suggestions WHERE asked_id = ? AND state IN ('posted', 'solved')"
    return bool(await session.run(sql, asked_id))


async def _dismiss_request(session: Session, asked_id: int) -> None:
    """Dismiss the suggestion for a question that still waits for approval, if there is one."""
    sql = f"{_TOUCH}, state = 'dismissed', asked_text = '' WHERE asked_id = ? AND state = 'pending'"
    await session.run(sql, asked_id)


async def _add_offers(session: Session, suggestion_id: int, offers: Sequence[Offer]) -> None:
    for position, offer in enumerate(offers):
        answered_id = offer.answered_in.id if offer.answered_in else None
        await session.run(
            """
            INSERT INTO offers
                (suggestion_id, position, question_id, answer_id, asked_id, answered_id, item)
            VALUES (?, ?, ?, ?, ?, ?, ?)
            """,
            suggestion_id,
            position,
            offer.question_id,
            offer.answer_id,
            offer.asked_id,
            answered_id,
            offer.item,
        )
        further_ids = {message.id for message in offer.sources} - {offer.asked_id, answered_id}
        await session.run_many(
            "INSERT INTO offer_pieces VALUES (?, ?, ?)",
            [(suggestion_id, position, message_id) for message_id in further_ids],
        )


async def _are_unchanged(session: Session, offers: Sequence[Offer]) -> bool:
    """Whether the offers' messages are still stored as they were when the offers were chosen."""
    sql = "SELECT 1 FROM messages WHERE id = ? AND part = ? AND text = ?"
    for offer in offers:
        for message in offer.sources:
            if not await session.run(sql, message.id, message.part, message.text):
                return False
    return True


async def _detach_question(session: Session, condition: str, *values: object) -> None:
    """Part suggestions from their questions, which takes them down."""
    sql = f"{_TOUCH}, asked_id = NULL, asker_id = NULL, asked_text = '' WHERE {condition}"
    if await session.run(f"{sql} RETURNING id", *values):
        session.has_erased = True


def _suggestion(row: Sequence[Any]) -> Suggestion:
    """Read a row of `_SELECT`, whose columns after the place are in the record's own order."""
    id, guild_id, place_id, parent_id, private_thread, *other_fields = row
    place = Place(guild_id, place_id, parent_id, bool(private_thread))
    return Suggestion(id, place, *other_fields)
