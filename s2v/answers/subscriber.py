"""How answers and suggestions follow each change to the stored messages."""

from collections.abc import Collection
from functools import partial

from s2v.answers.pair_updates import pair_around
from s2v.answers.staff_questions import StaffQuestionIndex
from s2v.archive.change_pipeline import Transaction
from s2v.records.changes import (
    Change,
    Deleted,
    Edited,
    Erased,
    Forgotten,
    GuildErased,
    PlacesErased,
    Stored,
)
from s2v.records.message import Part, PartKey
from s2v.search.index_cache import IndexCache
from s2v.store.backends.database import Session
from s2v.store.tables import Tables, approvals, conversations, notices


class AnswerSubscriber:
    """Pairs new messages, and takes down whatever rested on an edited or erased one."""

    def __init__(
        self, tables: Tables, indexes: IndexCache, staff_questions: StaffQuestionIndex
    ) -> None:
        self._answers = tables.answers
        self._suggestions = tables.suggestions
        self._indexes = indexes
        self._staff_questions = staff_questions

    async def follow(self, change: Change, transaction: Transaction) -> None:
        session = transaction.session
        match change:
            case Stored():
                await self._stored(change, transaction)
            case Edited():
                await self._edited(session, change.texts)
            case Deleted():
                await self._suggestions.changed(session, change.message_ids, gone=True)
                await self._answers.drop_retired(session, change.message_ids)
            case Erased():
                await self._erased(change, transaction)
            case Forgotten():
                await approvals.forget(session, change.user_id)
                await self._suggestions.forget(session, change.user_id)
                uncredited = await self._answers.forget(session, change.user_id)
                await self._suggestions.answers_changed(session, uncredited)
            case PlacesErased() if change.deleted_id:
                await self._suggestions.drop_channel(session, change.guild_id, change.deleted_id)
            case GuildErased():
                await self._answers.drop_guild(session, change.guild_id)
                transaction.after_commit(partial(self._staff_questions.drop, change.guild_id))

    async def _edited(self, session: Session, message_ids: Collection[int]) -> None:
        await self._suggestions.changed(session, message_ids, gone=False)
        await self._suggestions.questions_edited(session, message_ids)
        await approvals.note_edits(session, message_ids)
        await conversations.share_edits(session, message_ids)

    async def _parts_gained(self, session: Session, parts: Collection[PartKey]) -> None:
        """Words that a forum post didn't have are an edit, though they replace none."""
        await conversations.note_renamed(session, [id for id, part in parts if part == Part.TITLE])
        await self._edited(session, {id for id, _ in parts})

    async def _stored(self, stored: Stored, transaction: Transaction) -> None:
        session = transaction.session
        differences = stored.differences
        if differences.gained_parts:
            await self._parts_gained(session, differences.gained_parts)
        for post_id in differences.untagged_forum_post_ids:
            await approvals.withdraw_all(session, post_id, "solved", but_for=())
        given = [(message.id, each) for message in stored.messages for each in message.approvals]
        await approvals.approve(session, given)
        await self._relist_notices(session, stored.guild_id, [each.id for each in stored.messages])
        # The linker pairs new messages. What follows from an edit or an approval can't wait for it.
        ids = {id for id, _ in given} | differences.edit_times.keys()
        ids.update(each.id for each in stored.messages if each.id == each.place.id)
        # An edit can take a thank-you back, so what a message was before counts too.
        lines = [*differences.former, *await conversations.lines(session, ids)]
        question_ids = await pair_around(session, stored.guild_id, lines)
        await self._suggestions.withdraw_unjudged(session, differences.edit_times)
        # A post's title may be stored after its body was answered.
        question_ids.update(line.id for line in lines if line.in_thread)
        transaction.after_commit(partial(self._indexes.note_answers, stored.guild_id, question_ids))

    async def _relist_notices(self, session: Session, guild_id: int, ids: Collection[int]) -> None:
        """A notice that was unpinned takes its suggestions with it."""
        if dropped_ids := await notices.relist(session, guild_id, ids):
            await self._suggestions.answers_changed(session, dropped_ids)

    async def _erased(self, erased: Erased, transaction: Transaction) -> None:
        session = transaction.session
        ids = erased.message_ids
        lost_answers = await self._answers.erased(session, ids, for_good=erased.for_good)
        await self._suggestions.changed(session, ids, gone=True)
        for guild_id in erased.seqs:
            await self._relist_notices(session, guild_id, ids)
            question_ids = lost_answers | await pair_around(session, guild_id, erased.former)
            left = question_ids.difference(ids)
            transaction.after_commit(partial(self._indexes.note_answers, guild_id, left))
