"""Follow Discord's own signs that a message is an answer: a ✅, and a forum post's solved tag."""

import discord
from discord.ext import commands

from s2v.answers.service import AnswerService
from s2v.records.message import Approval, Part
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
        opt_outs: OptOuts,
        suggestions: Suggestions,
        answers: AnswerService,
    ) -> None:
        self._bot = bot
        self._messages = messages
        self._opt_outs = opt_outs
        self._suggestions = suggestions
        self._answers = answers

    @commands.Cog.listener()
    async def on_raw_reaction_add(self, payload: discord.RawReactionActionEvent) -> None:
        member = payload.member
        if payload.emoji.name != approvals.TICK or not member or member.bot:
            return
        stored = await self._messages.get(payload.message_id)
        if not stored:
            return
        in_thread = stored.place.id != stored.place.parent_id
        if stored.reply_to or in_thread:
            channel = member.guild.get_channel(stored.place.parent_id)
            tick = approvals.by(member, channel, is_tick=True)
            await self._answers.approve(member.guild.id, stored.id, tick)

    @commands.Cog.listener()
    async def on_raw_reaction_remove(self, payload: discord.RawReactionActionEvent) -> None:
        if payload.guild_id and payload.emoji.name == approvals.TICK:
            # The event doesn't say who is a moderator, and an opted-out one's ✅ has no id.
            may_be_anonymous = payload.user_id in self._opt_outs.user_ids
            tick = Approval(payload.user_id, "tick", by_moderator=may_be_anonymous)
            await self._answers.withdraw(payload.guild_id, payload.message_id, tick)

    @commands.Cog.listener()
    async def on_raw_reaction_clear_emoji(
        self, payload: discord.RawReactionClearEmojiEvent
    ) -> None:
        if payload.guild_id and payload.emoji.name == approvals.TICK:
            await self._answers.withdraw_all(payload.guild_id, payload.message_id, "tick")

    @commands.Cog.listener()
    async def on_raw_reaction_clear(self, payload: discord.RawReactionClearEvent) -> None:
        if payload.guild_id:
            await self._answers.withdraw_all(payload.guild_id, payload.message_id, "tick")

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
