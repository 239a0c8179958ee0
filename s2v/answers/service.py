"""A server's answers: finding those that fit a question, and changing them."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from s2v.answers.asking import act_of
from s2v.answers.decision import CANDIDATES, LEAST_SCORE, Candidate, decide
from s2v.errors import InputError
from s2v.isolation import isolated
from s2v.models.vectors import Floats
from s2v.records.answer import Offer, State, Suggestion, Trust
from s2v.records.conversation import Act
from s2v.records.message import Approval
from s2v.records.search import Match, Scope
from s2v.search import encode_queue, stored_vectors
from s2v.search.cache import Indexes
from s2v.search.quantize import Codes
from s2v.store.backends.database import Database, Session, storable
from s2v.store.tables import conversations, rereadings
from s2v.store.tables.answers import Answers
from s2v.store.tables.messages import Messages
from s2v.store.tables.suggestions import Suggestions

MAX_QUESTIONS = 50_000
"""That the staff of one server may write."""
_BATCH, _SHORTLIST = 200, 150

Author = tuple[int | None, str]
Found = dict[Candidate, Offer]


class _Shelf(NamedTuple):
    """The codes of the questions that staff wrote."""

    ids: NDArray[np.int64]
    codes: Codes


_has_terms = isolated(lambda candidate: bool(candidate.terms), False)


def _acts_of(texts: Sequence[rereadings.StoredText]) -> list[Act]:
    read = isolated(act_of, Act.SAYS)
    return [read(each.text) for each in texts]


class AnswerService:
    def __init__(
        self,
        database: Database,
        messages: Messages,
        answers: Answers,
        indexes: Indexes,
        encoder: encode_queue.EncodeQueue,
    ) -> None:
        self._database, self._messages, self._indexes = database, messages, indexes
        self._encoder = encoder
        self._shelves: dict[int, _Shelf] = {}
        self._adding = asyncio.Lock()
        self.answers = answers
        self.suggestions = Suggestions(database)

    async def suggest(
        self,
        guild_id: int,
        parts: Sequence[str],
        access_channel_ids: frozenset[int],
        *,
        is_post: bool = False,
    ) -> list[Offer]:
        """Return the answers that are safe to offer unasked. A post's parts are title and body."""
        found = await self.candidates(guild_id, parts, access_channel_ids, Trust.SOLVED)
        legible = await asyncio.to_thread(lambda: list(filter(_has_terms, found)))
        chosen = await asyncio.to_thread(decide, "\n".join(parts), legible, is_post=is_post)
        return [found[candidate] for candidate in chosen]

    async def candidates(
        self, guild_id: int, parts: Sequence[str], access_channel_ids: frozenset[int], least: Trust
    ) -> Found:
        """Return the answers to the nearest questions, where both may be shown."""
        near: dict[int, tuple[float, Floats]] = {}
        for part in parts:
            if (vector := await self._encoder.query(part)).any():
                stored = await self._asked_by_members(guild_id, vector, access_channel_ids, least)
                stored |= await self._written_by_staff(guild_id, vector)
                vectors = stored_vectors.unpack(list(stored.values()), len(vector))
                for id, known, score in zip(stored, vectors, vectors @ vector, strict=True):
                    if score >= near.get(id, (LEAST_SCORE,))[0]:
                        near[id] = (min(float(score), 1), known)
        offers = [
            offer
            for offer in await self.answers.offers(near)
            if not offer.retired
            and all(m.place.access_channel_id in access_channel_ids for m in offer.sources)
        ]
        # A solved post is worth linking only until one of its messages is known as the answer.
        answered = {o.asked_in[0].id for o in offers if o.asked_in and o.trust > Trust.SOLVED}
        offers = [o for o in offers if o.trust != Trust.SOLVED or o.asked_in[0].id not in answered]
        said = await self._messages.vectors_of(o.answered_in.id for o in offers if o.answered_in)
        dimensions = self._encoder.model.dimensions
        vectors_said = dict(
            zip(said, stored_vectors.unpack(list(said.values()), dimensions), strict=True)
        )
        return {
            Candidate(
                *(offer.answer_id, offer.question, *near[offer.question_id]),
                answer_vector=vectors_said.get(offer.answered_in.id if offer.answered_in else 0),
                merit=(offer.helped - offer.failed, offer.trust, offer.at),
            ): offer
            for offer in offers
        }

    async def answered(
        self, matches: Sequence[Match], access_channel_ids: frozenset[int]
    ) -> dict[int, int]:
        """Return each match's level, as in `Scope.answered`. An answer to any copy of it counts."""
        copies = await self.answers.answered_copies([match.message.id for match in matches])
        levels = await self.answers.levels_by_id([copy for _, copy in copies], access_channel_ids)
        return {
            id: levels[c]
            for id, c in sorted(copies, key=lambda x: levels.get(x[1], 0))
            if c in levels
        }

    async def approve(self, guild_id: int, message_id: int, approval: Approval) -> None:
        async with self._changing(guild_id) as (session, questions):
            await conversations.approve(session, [(message_id, approval)])
            questions |= await self._pair(session, guild_id, [message_id])

    async def withdraw(self, guild_id: int, message_id: int, approval: Approval) -> bool:
        """Take back one member's approval, and return whether they had given one."""
        async with self._changing(guild_id) as (session, questions):
            was_given = await conversations.withdraw(session, message_id, approval)
            if was_given:
                questions |= await self._pair(session, guild_id, [message_id])
                await self._database.ledger.record("withdraw", guild_id, message_id, approval.kind)
        return was_given

    async def withdraw_all(
        self, guild_id: int, message_id: int, kind: str, but_for: Collection[int] = ()
    ) -> None:
        """Take back everyone's approval of a kind, but for some members'."""
        async with self._changing(guild_id) as (session, questions):
            if await conversations.withdraw_all(session, message_id, kind, but_for):
                questions |= await self._pair(session, guild_id, [message_id])

    async def add(
        self, guild_id: int, pairs: Sequence[tuple[str, str]], author: Author, at: float
    ) -> list[int]:
        """Add staff's questions and answers. Return the answer's id for each pair that was new.

        Questions with the very same answer share it. What was added stays if this is cut short.
        """
        async with self._adding:
            known = await self.answers.staff_pairs(guild_id)
            answer_ids = {answer: id for _, answer, id in known}
            old = {(question, answer) for question, answer, _ in known}
            cleaned = dict.fromkeys((storable(q), storable(a)) for q, a in pairs)
            new, added = [pair for pair in cleaned if pair not in old], []
            if len(known) + len(new) > MAX_QUESTIONS:
                raise InputError(f"A server can have {MAX_QUESTIONS:,} questions from staff.")
            for start in range(0, len(new), _BATCH):
                batch = new[start : start + _BATCH]
                encoded = await self._encoder.each([question for question, _ in batch])
                async with self._changing(guild_id, by_staff=True) as (session, _):
                    for (question, answer), vector in zip(batch, encoded, strict=True):
                        if answer not in answer_ids:
                            answer_ids[answer] = await self.answers.add_answer(
                                session, guild_id, answer, author, at
                            )
                        added.append(answer_ids[answer])
                        await self.answers.add_question(
                            session, guild_id, added[-1], question, vector
                        )
            return added

    async def edit(
        self, guild_id: int, offer: Offer, question: str, answer: str, author: Author, at: float
    ) -> None:
        """An empty text is left as it was. Editing brings a retired answer back."""
        encoded = await self._encoder.each([question] if question else [])
        async with self._changing(guild_id, by_staff=True) as (session, questions):
            if question:
                await self.answers.rewrite_question(
                    session, offer.question_id, question, encoded[0]
                )
            if answer:
                await self.answers.rewrite(session, offer.answer_id, answer, author, at)
            questions |= await self._set_retired(session, guild_id, offer.answer_id, False)

    async def retire(self, guild_id: int, answer_id: int) -> None:
        async with self._changing(guild_id, by_staff=True) as (session, questions):
            questions |= await self._set_retired(session, guild_id, answer_id, True)

    async def retire_again(self, guild_id: int, answer_id: int, message_id: int | None) -> None:
        """Retire in a restored store, where a message may have another number or none."""
        async with self._changing(guild_id, by_staff=True) as (session, questions):
            if message_id:
                answer_id = await self.answers.id_of_message(session, guild_id, message_id)
            elif not await self.answers.of_answer(guild_id, answer_id):
                return
            questions |= await self._set_retired(session, guild_id, answer_id, True)

    async def vote(
        self, suggestion: Suggestion, answer_ids: Collection[int], user_id: int, helped: bool
    ) -> bool:
        """Settle a suggestion, and return whether it was still open."""
        guild_id = suggestion.place.guild_id
        state: State = "solved" if helped else "rejected"
        async with self._changing(guild_id, by_staff=not helped) as (session, questions):
            if not await self.suggestions.move(session, suggestion.id, "posted", state):
                return False
            for id in answer_ids:
                if await self.answers.vote(session, id, user_id, helped):
                    questions |= await self._set_retired(session, guild_id, id, True)
        return True

    async def rebuild(self, guild_ids: Collection[int]) -> None:
        """Give new vectors to the questions of staff that another model encoded."""
        while stale := await self.answers.stale(guild_ids, _BATCH):
            encoded = await self._encoder.each([text for _, _, text in stale])
            async with self._indexes.changing(), self._database.write() as session:
                for (_, id, text), new in zip(stale, encoded, strict=True):
                    await self.answers.refresh_question(session, id, text, new)
                self._shelves.clear()

    async def reread(self, guild_ids: Collection[int]) -> None:
        """Pair anew the messages that older rules read. Safe to interrupt."""
        for guild_id in await rereadings.guild_ids(self._database) & set(guild_ids):
            while texts := await rereadings.next_texts(self._database, guild_id):
                acts = await asyncio.to_thread(_acts_of, texts)
                async with self._changing(guild_id) as (session, questions):
                    lines = await rereadings.store_acts(session, guild_id, texts, acts)
                    questions |= await conversations.pair_around(session, guild_id, lines)
            await rereadings.finish(self._database, guild_id)

    async def forget(self, session: Session, user_id: int) -> None:
        await conversations.forget(session, user_id)
        await self.suggestions.forget(session, user_id)
        await self.suggestions.answers_changed(session, await self.answers.forget(session, user_id))

    async def drop_guild(self, guild_id: int) -> None:
        async with self._changing(guild_id, by_staff=True) as (session, _):
            await self.answers.drop_guild(session, guild_id)

    def close(self, guild_id: int) -> None:
        self._shelves.pop(guild_id, None)

    def tidy(self) -> None:
        self._shelves.clear()

    @asynccontextmanager
    async def _changing(
        self, guild_id: int, *, by_staff: bool = False
    ) -> AsyncIterator[tuple[Session, set[int]]]:
        """Run a transaction, which adds the ids of the questions that it bears on to a set."""
        questions: set[int] = set()
        async with self._indexes.changing():
            async with self._database.write() as session:
                yield session, questions
            if by_staff:
                self.close(guild_id)
            await self._indexes.note_answers(guild_id, questions)

    async def _pair(self, session: Session, guild_id: int, ids: Sequence[int]) -> set[int]:
        changed = await conversations.lines(session, ids)
        return await conversations.pair_around(session, guild_id, changed)

    async def _set_retired(
        self, session: Session, guild_id: int, answer_id: int, retired: bool
    ) -> set[int]:
        await self.answers.set_retired(session, answer_id, retired)
        await self.suggestions.answers_changed(session, [answer_id])
        offers = await self.answers.of_answer(guild_id, answer_id)
        return {message.id for offer in offers for message in offer.asked_in}

    async def _asked_by_members(
        self, guild_id: int, vector: Floats, access_channel_ids: frozenset[int], least: Trust
    ) -> dict[int, bytes]:
        scope = Scope(access_channel_ids, answered=2 if least else 1)
        results = await self._indexes.search(guild_id, vector, scope, LEAST_SCORE, CANDIDATES)
        text_ids = await self._messages.text_ids([match.message for match in results.matches])
        vectors = await self._messages.vectors(text_ids)
        # A post's title and its body may both be near. The nearer, which comes first, counts.
        rank = {id: position for position, id in enumerate(text_ids)}
        rows = sorted(await self.answers.to_texts(vectors, least), key=lambda row: -rank[row[1]])
        return {question_id: vectors[text_id] for question_id, text_id in rows}

    async def _written_by_staff(self, guild_id: int, vector: Floats) -> dict[int, bytes]:
        if not (shelf := self._shelves.get(guild_id)):
            async with self._indexes.changing():
                rows = await self.answers.staff_codes(guild_id)
                codes = np.frombuffer(b"".join(code for _, code in rows), np.uint8)
                ids = np.array([id for id, _ in rows], np.int64)
                shelf = _Shelf(ids, codes.reshape(-1, self._encoder.quantizer.size))
                self._shelves[guild_id] = shelf

        def nearest() -> list[int]:
            distances = self._encoder.quantizer.query(vector).distances(shelf.codes)
            return list(shelf.ids[np.argsort(distances)[:_SHORTLIST]].tolist())

        return (
            await self.answers.staff_vectors(await asyncio.to_thread(nearest))
            if len(shelf.ids)
            else {}
        )
