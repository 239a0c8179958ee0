"""Offer an earlier answer to a new question in a help channel."""

import asyncio
from collections import Counter, OrderedDict
from contextlib import suppress
from datetime import timedelta

import discord

from s2v.answers.decision import may_ask
from s2v.answers.finding import AnswerFinder
from s2v.archive.freshness import Freshness
from s2v.archive.writing import MessageWriter
from s2v.records.answer import Offer
from s2v.records.ids import time_of
from s2v.search import pipeline
from s2v.store.tables.settings import Settings
from s2v.store.tables.suggestions import Suggestions
from s2v_cogs import clock
from s2v_cogs.access.audience import Audience
from s2v_cogs.access.search_access import AccessProver
from s2v_cogs.ingest.extract import Extracted
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui import language
from s2v_cogs.ui.rate_limits import Cooldown

_MOST_AT_ONCE = 20
"""In a flood the cooldowns would let few through, so the rest needn't wait to be encoded."""
_NEW_POST_SECONDS = timedelta(minutes=2).total_seconds()
_POSTS_REMEMBERED = 1000


class NewQuestions:
    """Looks up each new question, and files a suggestion when the bot is sure of an answer."""

    def __init__(
        self,
        settings: Settings,
        suggestions: Suggestions,
        freshness: Freshness,
        writer: MessageWriter,
        finder: AnswerFinder,
        prover: AccessProver,
        rechecker: Rechecker,
    ) -> None:
        self._settings = settings
        self._suggestions = suggestions
        self._freshness = freshness
        self._writer = writer
        self._finder = finder
        self._prover = prover
        self._rechecker = rechecker
        self._by_channel = Cooldown(uses=4, seconds=60)
        self._by_forum = Cooldown(uses=10, seconds=60)
        self._by_member = Cooldown(uses=3, seconds=300)
        self._posts_seen: OrderedDict[int, None] = OrderedDict()
        self._under_way = Counter[int]()

    def is_active_in(self, guild_id: int) -> bool:
        return bool(self._settings.help_channels.get(guild_id))

    async def edited(self, message: discord.Message, extracted: Extracted) -> None:
        """An edited question gets no second suggestion."""

    async def sent(self, message: discord.Message, extracted: Extracted) -> None:
        place = extracted.place
        if not message.guild or place.parent_id not in self._help_channels(place.guild_id):
            return
        is_post = self._opens_new_post(extracted)
        # A reply or a mention is meant for someone else.
        is_addressed = message.reference or any(not each.bot for each in message.mentions)
        in_thread = place.id != place.parent_id
        if not is_post and (in_thread or is_addressed):
            return
        if self._under_way[place.guild_id] >= _MOST_AT_ONCE:
            return
        self._under_way[place.guild_id] += 1
        try:
            with suppress(Refusal):  # a cooldown
                audience = Audience.public(message.guild, message.channel)
                await self._suggest(audience, extracted, is_post=is_post)
        finally:
            self._under_way[place.guild_id] -= 1

    def _help_channels(self, guild_id: int) -> dict[int, int | None]:
        return self._settings.help_channels.get(guild_id, {})

    def _opens_new_post(self, message: Extracted) -> bool:
        """Whether this is the first message of a forum post that was just made."""
        post_id = message.place.id
        is_new = message.sent_at - time_of(post_id) < _NEW_POST_SECONDS
        in_thread = post_id != message.place.parent_id
        if not is_new or not in_thread or post_id in self._posts_seen:
            return False
        self._posts_seen[post_id] = None
        if len(self._posts_seen) > _POSTS_REMEMBERED:
            self._posts_seen.popitem(last=False)
        return message.title is not None

    async def _suggest(self, audience: Audience, message: Extracted, *, is_post: bool) -> None:
        place = message.place
        parts = [message.title or "", message.body] if is_post else [message.body]
        asked = message.with_text("\n".join(parts).strip(), self._freshness.now())
        if not self._writer.is_wanted(asked):
            return
        if not is_post and not await asyncio.to_thread(may_ask, asked.text):
            return
        offers = await self._offers(audience, parts, is_post=is_post)

        # The search took a while, in which the question or the setting may have gone.
        help_channels = self._help_channels(place.guild_id)
        if not offers or place.parent_id not in help_channels or not self._writer.is_wanted(asked):
            return
        self._by_member.spend(asked.author_id)
        cooldown = self._by_forum if is_post else self._by_channel
        cooldown.spend(place.parent_id)
        await self._suggestions.create(
            asked,
            offers,
            language.choose(None, self._settings.languages.get(place.guild_id), asked.text),
            clock.now(),
            card_channel_id=help_channels[place.parent_id],
        )

    async def _offers(self, audience: Audience, parts: list[str], *, is_post: bool) -> list[Offer]:
        source = await self._finder.to_suggest(audience.guild.id, parts, is_post=is_post)
        access = await self._prover.for_audience(audience)
        outcome = await pipeline.search(source, access, self._rechecker)
        return [] if outcome.doubtful else [hit.offer for hit in outcome.hits]
