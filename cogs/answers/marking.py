"""**Mark as answer**: let the asker or a moderator say which message answered a question."""

from dataclasses import dataclass

import discord

from s2v.answers.service import AnswerService
from s2v.records.answer import Trust
from s2v.store.tables.answers import Answers
from s2v.store.tables.messages import Messages
from s2v_cogs.access import channels
from s2v_cogs.access.indexed_places import IndexedPlaces
from s2v_cogs.answers.buttons import AnswerAction, AnswerButton, AnswerClick
from s2v_cogs.ingest import approvals, senders
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.reply import Reply


@dataclass(frozen=True)
class AnswerMarker:
    """Marks a stored message as an answer, and takes the mark back."""

    messages: Messages
    answers: Answers
    service: AnswerService
    indexed: IndexedPlaces
    views: PrivateViews

    async def mark(self, reply: Reply, message: discord.Message) -> None:
        guild = reply.guild
        source = message.channel
        if not isinstance(source, channels.Source) or not senders.is_from_member(message):
            raise Refusal("mark_unindexed")
        if not await self.messages.get(message.id):
            is_indexed = self.indexed.is_on(guild, channels.place_of(source))
            if is_indexed:
                raise Refusal("mark_unstored")
            raise Refusal("mark_unindexed")
        if not message.reference and not isinstance(source, discord.Thread):
            raise Refusal("mark_no_question")

        # Which question a message answers is worked out in one place, and only once it is marked.
        approval = approvals.by(reply.member, source, is_tick=False)
        await self.service.approve(guild.id, message.id, approval)
        offers = await self.answers.of_message(message.id)
        asker_ids = {asked.author_id for offer in offers for asked in offer.asked_in}
        may_mark = approval.by_moderator or reply.member.id in asker_ids
        is_marked = any(offer.trust == Trust.MARKED for offer in offers)
        if not is_marked or not may_mark:
            await self.service.withdraw(guild.id, message.id, approval)
            raise Refusal("asker_only" if asker_ids and not may_mark else "mark_no_question")

        undo = AnswerClick(AnswerAction.UNMARK, message_id=message.id)
        view = discord.ui.View(timeout=None)
        view.add_item(AnswerButton(undo, reply.say("button_unmark")))
        key = "marked_retired" if offers[0].retired else "marked"
        await reply.show(reply.say(key, id=offers[0].answer_id), view=view)

    async def unmark(self, reply: Reply, message_id: int) -> None:
        marked = await self.messages.get(message_id)
        if not marked:
            raise Refusal("no_mark")
        channel = reply.guild.get_channel(marked.place.parent_id)
        approval = approvals.by(reply.member, channel, is_tick=False)
        if not await self.service.withdraw(reply.guild.id, message_id, approval):
            raise Refusal("no_mark")
        await self.views.show(reply, reply.say("unmarked"))
