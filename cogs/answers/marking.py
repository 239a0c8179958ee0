"""**Mark as answer**: let the asker or a moderator say which message answered a question."""

from dataclasses import dataclass, replace

import discord

from s2v.answers.service import AnswerService
from s2v.records.answer import Offer, Trust
from s2v.records.message import Approval, Message
from s2v.records.post import QuotingLine
from s2v.store.tables.answers import Answers
from s2v.store.tables.messages import Messages
from s2v_cogs.access import channels
from s2v_cogs.access.indexed_places import IndexedPlaces
from s2v_cogs.answers.buttons import AnswerAction, AnswerButton, AnswerClick
from s2v_cogs.ingest import approvals, senders
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.posts.match_lines import jump_link
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.posts.quotes import Quotes
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.excerpts import excerpt
from s2v_cogs.ui.reply import Reply

_QUESTIONS_LISTED = 10
_QUESTION_CHARACTERS = 150


@dataclass(frozen=True)
class AnswerMarker:
    """Marks a stored message as an answer, asks which question if need be, and takes marks back."""

    messages: Messages
    answers: Answers
    service: AnswerService
    indexed: IndexedPlaces
    rechecker: Rechecker
    quotes: Quotes
    views: PrivateViews

    async def mark(self, reply: Reply, message: discord.Message) -> None:
        source = message.channel
        if not isinstance(source, channels.Source) or not senders.is_from_member(message):
            raise Refusal("mark_unindexed")
        if not (stored := await self.messages.get(message.id)):
            is_indexed = self.indexed.is_on(reply.guild, channels.place_of(source))
            raise Refusal("mark_unstored" if is_indexed else "mark_unindexed")

        approval = _mark_by(reply, stored)
        if not message.reference and not isinstance(source, discord.Thread):
            offers = await self.answers.of_burst(message.id)
            likely = [offer for offer in offers if offer.trust >= Trust.LIKELY]
            if not likely or not _may_mark(approval, likely):
                await self.list_questions(reply, message.id)
                return
            approval = replace(approval, question_id=likely[0].asked_id)
        if not await self._give(reply, stored, approval):
            await self.list_questions(reply, message.id)

    async def list_questions(self, reply: Reply, message_id: int) -> None:
        """Show what came before a message: any question to a moderator, or a member's own."""
        answer = await self._readable(reply, message_id)
        asker_id = None if _mark_by(reply, answer).by_moderator else reply.member.id
        earlier = await self.messages.questions_before(answer, asker_id, _QUESTIONS_LISTED)
        if not (questions := await self.rechecker.unchanged(earlier)):
            raise Refusal("asker_only" if asker_id else "mark_no_question")
        lines = []
        view = discord.ui.View(timeout=None)
        for number, question in enumerate(questions, start=1):
            quoted = excerpt(question.text, reply.guild, _QUESTION_CHARACTERS)
            link = jump_link(question, reply.language)
            lines.append(QuotingLine.of(question, f"**{number}.** {quoted}{link}"))
            click = AnswerClick(AnswerAction.PICK, question.id, message_id)
            view.add_item(AnswerButton(click, str(number)))
        await self.quotes.post(reply, "which_question", lines, "", view)

    async def pick(self, reply: Reply, question_id: int, message_id: int) -> None:
        answer = await self._readable(reply, message_id)
        question = await self._readable(reply, question_id)
        approval = replace(_mark_by(reply, answer), question_id=question_id)
        if not approval.by_moderator and question.author_id != reply.member.id:
            raise Refusal("asker_only")
        if not await self._give(reply, answer, approval):
            raise Refusal("mark_no_question")

    async def unmark(self, reply: Reply, message_id: int) -> None:
        marked = await self.messages.get(message_id)
        if not marked or not await self.service.withdraw(
            reply.guild.id, message_id, _mark_by(reply, marked)
        ):
            raise Refusal("no_mark")
        await self.views.show(reply, reply.say("unmarked"))

    async def _give(self, reply: Reply, answer: Message, approval: Approval) -> bool:
        """Mark a message and say so, or return False if no question is known for it."""
        guild_id = reply.guild.id
        # Which question a message answers is worked out in one place, and only once it is marked.
        await self.service.approve(guild_id, answer.id, approval)
        offers = await self.answers.of_burst(answer.id)
        marked = [offer for offer in offers if offer.trust == Trust.MARKED]
        if not marked or not _may_mark(approval, marked):
            await self.service.withdraw(guild_id, answer.id, approval)
            if offers and not _may_mark(approval, offers):
                raise Refusal("asker_only")
            return False

        view = discord.ui.View(timeout=None)
        for action in (AnswerAction.UNMARK, AnswerAction.REPICK):
            click = AnswerClick(action, message_id=answer.id)
            view.add_item(AnswerButton(click, reply.say(f"button_{action}")))
        key = "marked_retired" if marked[0].retired else "marked"
        question = marked[0].asked_in[0]
        sentence = reply.say(key, id=marked[0].answer_id)
        if question.place == answer.place:
            sentence += (
                f" [{reply.say('its_question')}]({channels.link_to(question.place, question.id)})"
            )
        await self.views.show(reply, sentence, view=view)
        return True

    async def _readable(self, reply: Reply, message_id: int) -> Message:
        message = await self.messages.get(message_id)
        if not message or not await reply.audience.readable_access_channels([message.place]):
            raise Refusal("suggestion_gone")
        return message


def _mark_by(reply: Reply, message: Message) -> Approval:
    return approvals.by(reply.member, reply.guild.get_channel(message.place.parent_id), "mark")


def _may_mark(approval: Approval, offers: list[Offer]) -> bool:
    asker_ids = {asked.author_id for offer in offers for asked in offer.asked_in}
    return approval.by_moderator or approval.user_id in asker_ids
