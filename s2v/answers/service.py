"""What members and staff do to answers: approve, write, edit, retire and vote."""

import asyncio
from collections.abc import Collection, Sequence
from functools import partial

from s2v.answers.asking import act_of
from s2v.answers.pair_updates import pair_around
from s2v.answers.staff_questions import StaffQuestionIndex
from s2v.archive.change_pipeline import ChangePipeline, Transaction
from s2v.errors import InputError
from s2v.isolation import isolated
from s2v.records.answer import NOTICES, Offer, State, Suggestion
from s2v.records.conversation import Act, Line
from s2v.records.message import Approval
from s2v.search.encode_queue import EncodeQueue
from s2v.search.index_cache import IndexCache
from s2v.store.backends.database import Database, storable
from s2v.store.tables import Tables, approvals, conversations, rereadings
from s2v.store.tables.answers import Author as Author
from s2v.store.tables.answers import NewQuestion

MAX_QUESTIONS = 50_000
"""That the staff of one server may write."""
_QUESTIONS_AT_ONCE = 200


class AnswerService:
    """Changes a server's answers, and keeps the indexes in step."""

    def __init__(
        self,
        database: Database,
        tables: Tables,
        changes: ChangePipeline,
        indexes: IndexCache,
        staff_questions: StaffQuestionIndex,
        encode_queue: EncodeQueue,
    ) -> None:
        self._database = database
        self._answers = tables.answers
        self._suggestions = tables.suggestions
        self._changes = changes
        self._indexes = indexes
        self._staff_questions = staff_questions
        self._encode_queue = encode_queue
        self._adding = asyncio.Lock()

    async def approve(self, guild_id: int, message_id: int, approval: Approval) -> None:
        async with self._changes.transaction() as transaction:
            await approvals.approve(transaction.session, [(message_id, approval)])
            await self._pair_messages(transaction, guild_id, [message_id])

    async def note_checked(
        self,
        guild_id: int,
        offer_ids: Collection[int],
        found: Sequence[tuple[int, Approval]],
        read_ids: Collection[int],
    ) -> None:
        """Store what Discord said of some pairs' answers: approvals, by their message's id.

        `read_ids` are the messages whose reactions were fetched.
        """
        async with self._changes.transaction() as transaction:
            session = transaction.session
            for message_id in read_ids:
                await approvals.withdraw_all(session, message_id, "unread", but_for=())
            await approvals.approve(session, found)
            await self._pair_messages(transaction, guild_id, {id for id, _ in found})
            await self._answers.note_checked(session, offer_ids)

    async def withdraw(self, guild_id: int, message_id: int, approval: Approval) -> bool:
        """Take back one member's approval, and return whether they had given one."""
        async with self._changes.transaction() as transaction:
            was_given = await approvals.withdraw(transaction.session, message_id, approval)
            if was_given:
                await self._pair_messages(transaction, guild_id, [message_id])
                await self._database.ledger.record("withdraw", guild_id, message_id, approval.kind)
        return was_given

    async def withdraw_all(
        self, guild_id: int, message_id: int, kind: str, but_for: Collection[int] = ()
    ) -> None:
        """Take back everyone's approval of a kind, but for some members'."""
        async with self._changes.transaction() as transaction:
            if await approvals.withdraw_all(transaction.session, message_id, kind, but_for):
                await self._pair_messages(transaction, guild_id, [message_id])

    async def add(
        self, guild_id: int, pairs: Sequence[tuple[str, str]], author: Author, at: float
    ) -> list[int]:
        """Add staff's questions and answers. Return the answer's id for each pair that was new.

        Questions with the very same answer share it. What was added stays if this is cut short.
        """
        async with self._adding:
            known = await self._answers.staff_pairs(guild_id)
            answer_ids = {pair.answer: pair.answer_id for pair in known}
            known_pairs = {(pair.question, pair.answer) for pair in known}
            cleaned = dict.fromkeys((storable(q), storable(a)) for q, a in pairs)
            new = [pair for pair in cleaned if pair not in known_pairs]
            if len(known) + len(new) > MAX_QUESTIONS:
                raise InputError(f"A server can have {MAX_QUESTIONS:,} questions from staff.")
            for start in range(0, len(new), _QUESTIONS_AT_ONCE):
                batch = new[start : start + _QUESTIONS_AT_ONCE]
                await self._add_batch(guild_id, batch, answer_ids, author, at)
            return [answer_ids[answer] for _, answer in new]

    async def edit(
        self, guild_id: int, offer: Offer, question: str, answer: str, author: Author, at: float
    ) -> None:
        """Change the texts that aren't empty. Editing brings a retired answer back."""
        encoded = await self._encode_queue.each([question] if question else [])
        async with self._changes.transaction() as transaction:
            session = transaction.session
            if question:
                await self._answers.rewrite_question(
                    session, offer.question_id, question, encoded[0]
                )
            if answer:
                await self._answers.rewrite(session, offer.answer_id, answer, author, at)
            await self._set_retired(transaction, guild_id, offer.answer_id, retired=False)

    async def retire(self, guild_id: int, answer_id: int) -> None:
        async with self._changes.transaction() as transaction:
            await self._set_retired(transaction, guild_id, answer_id, retired=True)

    async def retire_again(self, guild_id: int, answer_id: int, message_id: int | None) -> None:
        """Retire in a restored store, where a message may have another number or none."""
        async with self._changes.transaction() as transaction:
            if message_id:
                session = transaction.session
                answer_id = await self._answers.id_of_message(session, guild_id, message_id)
            elif not await self._answers.of_answer(guild_id, answer_id):
                return
            await self._set_retired(transaction, guild_id, answer_id, retired=True)

    async def vote(
        self, suggestion: Suggestion, offers: Sequence[Offer], user_id: int, helped: bool
    ) -> bool:
        """Settle a suggestion, and return whether it was still open.

        An answer that helped is confirmed, unless its own author says so.
        """
        guild_id = suggestion.place.guild_id
        state: State = "solved" if helped else "rejected"
        async with self._changes.transaction() as transaction:
            if not await self._suggestions.move(
                transaction.session, suggestion.id, "posted", state
            ):
                return False
            session = transaction.session
            for offer in offers:
                if offer.trust in NOTICES:  # a vote on one item says nothing of the others
                    continue
                if await self._answers.vote(session, offer.answer_id, user_id, helped):
                    await self._set_retired(transaction, guild_id, offer.answer_id, retired=True)
                answer = offer.answered_in
                if (
                    helped
                    and answer
                    and not offer.trust.is_confirmed
                    and answer.author_id != user_id
                ):
                    await approvals.approve(session, [(answer.id, Approval(user_id, "helped"))])
                    await self._pair_messages(transaction, guild_id, [answer.id])
        return True

    async def reencode(self, guild_ids: Collection[int]) -> None:
        """Give new vectors to the questions of staff that another model encoded."""
        while stale := await self._answers.stale(guild_ids, _QUESTIONS_AT_ONCE):
            encoded = await self._encode_queue.each([question.text for question in stale])
            async with self._changes.transaction() as transaction:
                for question, new in zip(stale, encoded, strict=True):
                    await self._answers.refresh_question(
                        transaction.session, question.id, question.text, new
                    )
                transaction.after_commit(self._staff_questions.drop_all)

    async def reread(self, guild_ids: Collection[int]) -> None:
        """Pair anew the messages that older rules read. Safe to interrupt."""
        for guild_id in await rereadings.guild_ids(self._database) & set(guild_ids):
            while texts := await rereadings.next_texts(self._database, guild_id):
                acts = await asyncio.to_thread(_acts_of, texts)
                async with self._changes.transaction() as transaction:
                    lines = await rereadings.store_acts(transaction.session, guild_id, texts, acts)
                    await self._pair(transaction, guild_id, lines)
            await rereadings.finish(self._database, guild_id)

    async def _add_batch(
        self,
        guild_id: int,
        pairs: Sequence[tuple[str, str]],
        answer_ids: dict[str, int],
        author: Author,
        at: float,
    ) -> None:
        """Store some new pairs, and note the id of each new answer in `answer_ids`."""
        encoded = await self._encode_queue.each([question for question, _ in pairs])
        new_answers = list(dict.fromkeys(answer for _, answer in pairs if answer not in answer_ids))
        async with self._changes.transaction() as transaction:
            session = transaction.session
            new_ids = await self._answers.add_answers(session, guild_id, new_answers, author, at)
            answer_ids.update(zip(new_answers, new_ids, strict=True))
            questions = [
                NewQuestion(answer_ids[answer], question, vector)
                for (question, answer), vector in zip(pairs, encoded, strict=True)
            ]
            await self._answers.add_questions(session, guild_id, questions)
            transaction.after_commit(partial(self._staff_questions.drop, guild_id))

    async def _pair_messages(
        self, transaction: Transaction, guild_id: int, ids: Collection[int]
    ) -> None:
        lines = await conversations.lines(transaction.session, ids)
        await self._pair(transaction, guild_id, lines)

    async def _pair(self, transaction: Transaction, guild_id: int, lines: Sequence[Line]) -> None:
        question_ids = await pair_around(transaction.session, guild_id, lines)
        transaction.after_commit(partial(self._indexes.note_answers, guild_id, question_ids))

    async def _set_retired(
        self, transaction: Transaction, guild_id: int, answer_id: int, *, retired: bool
    ) -> None:
        await self._answers.set_retired(transaction.session, answer_id, retired)
        await self._suggestions.answers_changed(transaction.session, [answer_id])
        offers = await self._answers.of_answer(guild_id, answer_id)
        question_ids = {message.id for offer in offers for message in offer.asked_in}
        transaction.after_commit(partial(self._indexes.note_answers, guild_id, question_ids))
        transaction.after_commit(partial(self._staff_questions.drop, guild_id))


def _acts_of(texts: Sequence[rereadings.StoredText]) -> list[Act]:
    read = isolated(act_of, Act.SAYS)
    return [read(each.text) for each in texts]
