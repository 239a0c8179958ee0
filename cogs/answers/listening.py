"""Offer an earlier answer to a new question, and follow the signs of what is an answer."""

import asyncio
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

import discord
from discord.ext import commands

from s2v.answers.decision import may_ask
from s2v.records.answer import Offer
from s2v.records.message import Approval, Message
from s2v_cogs.access import channels
from s2v_cogs.access.audience import Audience
from s2v_cogs.answers.finding import gates_with_answers
from s2v_cogs.ingest import approvals, extract, recheck
from s2v_cogs.refusal import Refusal
from s2v_cogs.services import Services
from s2v_cogs.ui import language
from s2v_cogs.ui.reply import Cooldown

_IN_A_FORUM, _ROUNDS, _AT_ONCE = 3, 3, 20
_NEW_POST = timedelta(minutes=2)


class Listening(commands.Cog, name="s2v suggestions"):
    def __init__(self, services: Services) -> None:
        self._services, self._archive, self._book = (
            services,
            services.archive,
            services.archive.book,
        )
        self._by_channel, self._by_forum, self._by_member = (
            Cooldown(4, 60),
            Cooldown(10, 60),
            Cooldown(3, 300),
        )
        self._opened: OrderedDict[int, None] = OrderedDict()
        self._looking: dict[int, int] = {}

    @commands.Cog.listener()
    async def on_message(self, message: discord.Message) -> None:
        source, settings = message.channel, self._archive.settings
        if not isinstance(source, channels.Source) or not extract.is_from_member(message):
            return
        guild, place = source.guild, channels.place_of(source)
        if place.parent_id not in settings.help_channels.get(guild.id, {}):
            return
        is_post = isinstance(source, discord.Thread) and self._opens(source, message)
        # A reply or a mention is meant for someone else.
        is_addressed = message.reference or any(not each.bot for each in message.mentions)
        if not is_post and (isinstance(source, discord.Thread) or is_addressed):
            return
        read_at = self._archive.freshness.now()
        text = await extract.current_text(self._services.bot, message)
        parts = [source.name, text] if is_post else [text]
        asked = Message(message.id, place, message.author.id, "", "\n".join(parts).strip(), read_at)
        # In a flood the cooldowns would let few through, so the rest needn't wait to be encoded.
        if self._looking.get(guild.id, 0) >= _AT_ONCE:
            return
        self._looking[guild.id] = self._looking.get(guild.id, 0) + 1
        try:
            with suppress(Refusal):
                await self._suggest(source, asked, parts, is_post)
        finally:
            self._looking[guild.id] -= 1

    def _opens(self, thread: discord.Thread, message: discord.Message) -> bool:
        """Whether this is the first message of a new forum post."""
        is_new = message.created_at - discord.utils.snowflake_time(thread.id) < _NEW_POST
        if (
            not isinstance(thread.parent, discord.ForumChannel)
            or not is_new
            or thread.id in self._opened
        ):
            return False
        self._opened[thread.id] = None
        if len(self._opened) > 1000:
            self._opened.popitem(last=False)
        return message.author.id == thread.owner_id

    async def _suggest(
        self, source: channels.Source, asked: Message, parts: Sequence[str], is_post: bool
    ) -> None:
        guild, settings = source.guild, self._archive.settings
        await self._archive.catch_up()
        if not self._archive.opt_outs.allow(asked):
            return
        if not is_post and not await asyncio.to_thread(may_ask, asked.text):
            return
        offers = await self._offers(source, parts, is_post)
        helped = settings.help_channels.get(guild.id, {})
        if not offers or asked.place.parent_id not in helped or not self._archive.is_wanted(asked):
            return
        self._by_member.spend(asked.author_id)
        (self._by_forum if is_post else self._by_channel).spend(asked.place.parent_id)
        await self._book.suggestions.create(
            asked,
            offers,
            language.choose(None, settings.languages.get(guild.id), asked.text),
            discord.utils.utcnow().timestamp(),
            card_channel_id=helped[asked.place.parent_id],
        )

    async def _offers(
        self, source: channels.Source, parts: Sequence[str], is_post: bool
    ) -> list[Offer]:
        """Checking an answer with Discord may erase or change it, and then another may be best."""
        guild = source.guild
        audience = Audience.public(guild, source)
        for _ in range(_ROUNDS):
            access_channel_ids = await gates_with_answers(self._services, audience, parts)
            offers = await self._book.suggest(guild.id, parts, access_channel_ids, is_post=is_post)
            offers = offers[: _IN_A_FORUM if is_post else 1]
            if await recheck.are_current(self._services, guild, offers):
                return offers
        return []

    @commands.Cog.listener()
    async def on_raw_message_edit(self, payload: discord.RawMessageUpdateEvent) -> None:
        helped = self._archive.settings.help_channels.get(payload.guild_id or 0, {})
        if payload.message.edited_at and any(helped.values()) and not payload.message.author.bot:
            await self._book.suggestions.question_edited(payload.message_id)

    @commands.Cog.listener()
    async def on_raw_reaction_add(self, payload: discord.RawReactionActionEvent) -> None:
        member = payload.member
        if payload.emoji.name != approvals.TICK or not member or member.bot:
            return
        stored = await self._archive.get(payload.message_id)
        if stored and (stored.reply_to or stored.place.id != stored.place.parent_id):
            channel = member.guild.get_channel(stored.place.parent_id)
            tick = approvals.by(member, channel, is_tick=True)
            await self._book.approve(member.guild.id, stored.id, tick)

    @commands.Cog.listener()
    async def on_raw_reaction_remove(self, payload: discord.RawReactionActionEvent) -> None:
        if payload.guild_id and payload.emoji.name == approvals.TICK:
            # The event doesn't say who is a moderator, and an opted-out one's ✅ has no id.
            may_be_anonymous = payload.user_id in self._archive.opt_outs.user_ids
            tick = Approval(payload.user_id, "tick", by_moderator=may_be_anonymous)
            await self._book.withdraw(payload.guild_id, payload.message_id, tick)

    @commands.Cog.listener()
    async def on_raw_reaction_clear_emoji(
        self, payload: discord.RawReactionClearEmojiEvent
    ) -> None:
        if payload.guild_id and payload.emoji.name == approvals.TICK:
            await self._book.withdraw_all(payload.guild_id, payload.message_id, "tick")

    @commands.Cog.listener()
    async def on_raw_reaction_clear(self, payload: discord.RawReactionClearEvent) -> None:
        if payload.guild_id:
            await self._book.withdraw_all(payload.guild_id, payload.message_id, "tick")

    @commands.Cog.listener()
    async def on_raw_thread_update(self, payload: discord.RawThreadUpdateEvent) -> None:
        forum = self._services.bot.get_channel(payload.parent_id)
        if not isinstance(forum, discord.ForumChannel):
            return
        await self._book.suggestions.question_renamed(payload.thread_id, payload.data["name"])
        tags = (forum.get_tag(int(id)) for id in payload.data.get("applied_tags", ()))
        if approvals.is_solved(tags):
            await self._book.approve(payload.guild_id, payload.thread_id, approvals.SOLVED)
        else:
            await self._book.withdraw_all(payload.guild_id, payload.thread_id, "solved")
