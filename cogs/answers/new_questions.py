"""Offer an earlier answer to a new question in a help channel."""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial

import discord
from discord.ext import commands

from s2v.answers.decision import may_ask
from s2v.answers.wordings import wordings
from s2v.archive.bursts import is_unfinished
from s2v.archive.freshness import Freshness
from s2v.archive.writing import MessageWriter
from s2v.records.answer import HelpChannel, Offer
from s2v.records.ids import time_of
from s2v.records.message import Message, Place, Sender
from s2v.store.tables.settings import Settings
from s2v.store.tables.suggestions import Suggestions
from s2v_cogs import clock
from s2v_cogs.access.audience import Audience
from s2v_cogs.answers.live_bursts import LiveBursts, Piece
from s2v_cogs.answers.sure_answers import SureAnswers
from s2v_cogs.background import Background
from s2v_cogs.ingest.extract import Extracted
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui import language
from s2v_cogs.ui.rate_limits import Cooldown

_MOST_AT_ONCE = 20
"""In a flood the cooldowns would let few through, so the rest needn't wait to be encoded."""
_NEW_POST_SECONDS = timedelta(minutes=2).total_seconds()
_POSTS_REMEMBERED = 1000


class NewQuestions(commands.Cog, name="s2v new questions"):
    """Looks up each new question, and files a suggestion when the bot is sure of an answer."""

    senders: Collection[Sender] = (Sender.MEMBER,)

    def __init__(
        self,
        bot: commands.Bot,
        background: Background,
        settings: Settings,
        suggestions: Suggestions,
        freshness: Freshness,
        writer: MessageWriter,
        sure_answers: SureAnswers,
    ) -> None:
        self._bot = bot
        self._background = background
        self._settings = settings
        self._suggestions = suggestions
        self._freshness = freshness
        self._writer = writer
        self._sure_answers = sure_answers
        self._by_channel = Cooldown(uses=4, seconds=60)
        self._by_forum = Cooldown(uses=10, seconds=60)
        self._by_member = Cooldown(uses=3, seconds=300)
        self._posts_seen: OrderedDict[int, None] = OrderedDict()
        self._under_way = Counter[int]()
        self._bursts = LiveBursts(self._paused)

    async def cog_unload(self) -> None:
        self._bursts.close()

    def is_active_in(self, guild_id: int) -> bool:
        return bool(self._settings.help_channels.get(guild_id))

    async def edited(self, message: discord.Message, extracted: Extracted) -> None:
        """An edited question gets no second suggestion, but one that still waits is read anew."""
        self._bursts.replace(extracted.with_text(extracted.body, self._freshness.now()))

    async def sent(self, message: discord.Message, extracted: Extracted) -> None:
        place = extracted.place
        if not message.guild or not self._help_channel(place):
            return
        if self._opens_new_post(extracted):
            parts = [extracted.title or "", extracted.body]
            asked = extracted.with_text("\n".join(parts).strip(), self._freshness.now())
            await self._suggest(Audience.public(message.guild, message.channel), asked, parts)
        elif place.id == place.parent_id and extracted.body:
            asked = extracted.with_text(extracted.body, self._freshness.now())
            is_addressed = message.reference or any(not each.bot for each in message.mentions)
            if self._writer.is_wanted(asked):
                self._bursts.add(Piece(asked, bool(is_addressed)))

    def _help_channel(self, place: Place) -> HelpChannel | None:
        return self._settings.help_channels.get(place.guild_id, {}).get(place.parent_id)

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

    def _paused(self, pieces: list[Piece], first_new: int) -> None:
        name = ("new question", pieces[-1].message.id)
        self._background.start(name, partial(self._read_burst, pieces, first_new))

    async def _read_burst(self, pieces: Sequence[Piece], first_new: int) -> None:
        is_wanted = [self._writer.is_wanted(piece.message) for piece in pieces]
        first = await asyncio.to_thread(_start_of_burst, pieces, first_new)
        burst = [
            piece for piece, wanted in zip(pieces[first:], is_wanted[first:], strict=True) if wanted
        ]
        if not burst or any(piece.is_addressed for piece in burst):
            return
        messages = [piece.message for piece in burst]
        asked = await asyncio.to_thread(_asking_message, messages)
        place = messages[0].place
        if asked and (guild := self._bot.get_guild(place.guild_id)):
            audience = Audience.public(guild, guild.get_channel(place.id))
            await self._suggest(audience, asked, [message.text for message in messages])

    async def _suggest(self, audience: Audience, asked: Message, parts: list[str]) -> None:
        guild_id = asked.place.guild_id
        if self._under_way[guild_id] >= _MOST_AT_ONCE or not self._writer.is_wanted(asked):
            return
        self._under_way[guild_id] += 1
        try:
            with suppress(Refusal):  # a cooldown
                await self._file(asked, await self._offers(audience, asked.place, parts))
        finally:
            self._under_way[guild_id] -= 1

    async def _offers(self, audience: Audience, place: Place, parts: list[str]) -> list[Offer]:
        if not (help_channel := self._help_channel(place)):
            return []
        found = await self._sure_answers.find(
            audience,
            parts,
            is_post=place.id != place.parent_id,
            confirmed_only=help_channel.confirmed_only,
        )
        return [each.offer for each in found]

    async def _file(self, asked: Message, offers: Sequence[Offer]) -> None:
        place = asked.place
        # The search took a while, in which the question or the setting may have gone.
        help_channel = self._help_channel(place)
        if not offers or not help_channel or not self._writer.is_wanted(asked):
            return
        self._by_member.spend(asked.author_id)
        cooldown = self._by_channel if place.id == place.parent_id else self._by_forum
        cooldown.spend(place.parent_id)
        await self._suggestions.create(
            asked,
            offers,
            language.choose(None, self._settings.languages.get(place.guild_id), asked.text),
            clock.now(),
            card_channel_id=help_channel.staff_channel_id,
        )


def _start_of_burst(pieces: Sequence[Piece], first_new: int) -> int:
    """Go back over what was typed before a pause, for as long as that left more to be said."""
    first = first_new
    while first and is_unfinished(text := pieces[first - 1].message.text) and not may_ask(text):
        first -= 1
    return first


def _asking_message(burst: Sequence[Message]) -> Message | None:
    """Return the message to reply to, if a burst asks anything."""
    if not may_ask(wordings([message.text for message in burst])[0]):
        return None
    return max(burst, key=lambda message: (may_ask(message.text), len(message.text)))
