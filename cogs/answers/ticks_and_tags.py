"""Follow Discord's own signs that a message is an answer: a ✅, a 👍, and a post's solved tag."""

import discord
from discord.ext import commands

from s2v.answers.service import AnswerService
from s2v.records.message import Approval, Part
from s2v.store.tables.answers import Answers
from s2v.store.tables.messages import Messages
from s2v.store.tables.opt_outs import OptOuts
from s2v.store.tables.suggestions import Suggestions
from s2v_cogs.ingest import approvals


class TicksAndTags(commands.Cog, name="s2v suggestions"):
    """Gives and withdraws approvals as reactions and tags come and go."""

    def __init__(
        self,
        bot: commands.Bot,
        messages: Messages,
        known_answers: Answers,
        opt_outs: OptOuts,
        suggestions: Suggestions,
        answers: AnswerService,
    ) -> None:
        self._bot = bot
        self._messages = messages
        self._known_answers = known_answers
        self._opt_outs = opt_outs
        self._suggestions = suggestions
        self._answers = answers

    @commands.Cog.listener()
    async def on_raw_reaction_add(self, payload: discord.RawReactionActionEvent) -> None:
        member = payload.member
        kind = approvals.kind_of(payload.emoji)
        if not kind or not member or member.bot:
            return
        stored = await self._messages.get(payload.message_id)
        if not stored:
            return
        is_placed = stored.reply_to or stored.place.id != stored.place.parent_id
        offers = await self._known_answers.of_burst(stored.id)
        is_asker = any(asked.author_id == member.id for offer in offers for asked in offer.asked_in)
        if is_asker or (kind == "tick" and (is_placed or offers)):
            channel = member.guild.get_channel(stored.place.parent_id)
            approval = approvals.by(member, channel, kind)
            await self._answers.approve(member.guild.id, stored.id, approval)

    @commands.Cog.listener()
    async def on_raw_reaction_remove(self, payload: discord.RawReactionActionEvent) -> None:
        kind = approvals.kind_of(payload.emoji)
        if payload.guild_id and kind:
            # The event doesn't say who is a moderator, and an opted-out one's ✅ has no id.
            may_be_anonymous = payload.user_id in self._opt_outs.user_ids
            approval = Approval(payload.user_id, kind, by_moderator=may_be_anonymous)
            await self._answers.withdraw(payload.guild_id, payload.message_id, approval)

    @commands.Cog.listener()
    async def on_raw_reaction_clear_emoji(
        self, payload: discord.RawReactionClearEmojiEvent
    ) -> None:
        if payload.guild_id and (kind := approvals.kind_of(payload.emoji)):
            await self._answers.withdraw_all(payload.guild_id, payload.message_id, kind)

    @commands.Cog.listener()
    async def on_raw_reaction_clear(self, payload: discord.RawReactionClearEvent) -> None:
        if payload.guild_id:
            for kind in approvals.REACTION_KINDS.values():
                await self._answers.withdraw_all(payload.guild_id, payload.message_id, kind)

    @commands.Cog.listener()
    async def on_raw_thread_update(self, payload: discord.RawThreadUpdateEvent) -> None:
        forum = self._bot.get_channel(payload.parent_id)
        if not isinstance(forum, discord.ForumChannel):
            return
        await self._suggestions.question_renamed(payload.thread_id, payload.data["name"])
        tags = (forum.get_tag(int(id)) for id in payload.data.get("applied_tags", ()))
        if not approvals.is_solved(tags):
            await self._answers.withdraw_all(payload.guild_id, payload.thread_id, "solved")
            return
        # A tag that comes with a new title is stored with that title, by `MessageEvents`.
        title = await self._messages.get(payload.thread_id, part=Part.TITLE)
        if not title or title.text == payload.data["name"]:
            await self._answers.approve(payload.guild_id, payload.thread_id, approvals.SOLVED)
