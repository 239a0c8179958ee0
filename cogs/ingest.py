"""Keep the store true to Discord as messages are sent, edited and deleted."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

import discord
from discord.ext import commands

from s2v.records import Message, Progress
from s2v_cogs import reading
from s2v_cogs.channels import Source, place_of
from s2v_cogs.services import Services

_BATCH = 500


class Ingest(commands.Cog, name="s2v ingest"):
    def __init__(self, services: Services) -> None:
        self._bot = services.bot
        self._archive = services.archive
        self._backfill = services.backfill
        self._log = services.log
        self._follow = services.follow
        self._arrived: dict[int, list[tuple[discord.Message, Progress]]] = {}
        self._storing = asyncio.Lock()

    async def cog_unload(self) -> None:
        async with self._storing:  # the messages that have arrived are stored first
            pass

    @commands.Cog.listener()
    async def on_message(self, message: discord.Message) -> None:
        source = message.channel
        if not isinstance(source, Source) or not reading.is_from_member(message):
            return
        place = place_of(source)
        if not self._backfill.is_on(source.guild, place):
            return
        progress = Progress(place, self._archive.freshness.now(), message.id)
        self._arrived.setdefault(place.guild_id, []).append((message, progress))
        # Whoever gets the lock stores all that has piled up, so a burst is one transaction.
        async with self._storing:
            await self._store_arrived(place.guild_id)

    async def _store_arrived(self, guild_id: int) -> None:
        waiting = self._arrived.pop(guild_id, [])
        for start in range(0, len(waiting), _BATCH):
            batch = waiting[start : start + _BATCH]
            async with self._or_doubt(guild_id):
                records: list[Message] = []
                for message, step in batch:
                    records += await reading.read(self._bot, [message], step.seen)
                # A cursor moves only while nothing has been missed behind it.
                followed = [step for _, step in batch if self._backfill.is_followed(step.place)]
                await self._archive.add(guild_id, records, followed)
        if waiting and guild_id in self._archive.settings.logs:
            await self._log.follow()

    @commands.Cog.listener()
    async def on_raw_message_edit(self, payload: discord.RawMessageUpdateEvent) -> None:
        message, source = payload.message, payload.message.channel
        if not payload.guild_id or not reading.is_from_member(message):
            return
        if not reading.has_intents(self._bot):
            return
        seen = self._archive.freshness.edited(message.id)
        async with self._changing(payload.guild_id):
            if isinstance(source, Source) and self._backfill.is_on(source.guild, place_of(source)):
                records = await reading.read(self._bot, [message], seen)
                await self._archive.add(payload.guild_id, records)
            elif stored := await self._archive.get(message.id):
                text = await reading.current_text(self._bot, message)
                await self._archive.add(payload.guild_id, [replace(stored, text=text, seen=seen)])

    @commands.Cog.listener()
    async def on_raw_thread_update(self, payload: discord.RawThreadUpdateEvent) -> None:
        title = await self._archive.get(payload.thread_id, is_title=True)
        if title and title.text != payload.data["name"]:
            seen = self._archive.freshness.edited(title.id, is_title=True)
            async with self._changing(payload.guild_id):
                renamed = replace(title, text=payload.data["name"], seen=seen)
                await self._archive.add(payload.guild_id, [renamed])

    @commands.Cog.listener()
    async def on_raw_message_delete(self, payload: discord.RawMessageDeleteEvent) -> None:
        if payload.guild_id:
            async with self._changing(payload.guild_id):
                await self._archive.delete([payload.message_id])

    @commands.Cog.listener()
    async def on_raw_bulk_message_delete(self, payload: discord.RawBulkMessageDeleteEvent) -> None:
        if payload.guild_id:
            async with self._changing(payload.guild_id):
                await self._archive.delete(payload.message_ids)

    @commands.Cog.listener()
    async def on_raw_thread_delete(self, payload: discord.RawThreadDeleteEvent) -> None:
        async with self._changing(payload.guild_id):
            await self._archive.delete_channel(payload.guild_id, payload.thread_id)

    @commands.Cog.listener()
    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        async with self._changing(channel.guild.id):
            await self._archive.delete_channel(channel.guild.id, channel.id)

    @commands.Cog.listener()
    async def on_guild_remove(self, guild: discord.Guild) -> None:
        self._backfill.drop(guild.id)
        await self._archive.delete_guild(guild.id)

    @asynccontextmanager
    async def _changing(self, guild_id: int) -> AsyncIterator[None]:
        """Change stored messages, and then the bot's posts that quote them."""
        async with self._or_doubt(guild_id):
            yield
        await self._follow()

    @asynccontextmanager
    async def _or_doubt(self, guild_id: int) -> AsyncIterator[None]:
        """An event that can't be stored counts as missed: history and matches are read again."""
        try:
            yield
        except Exception:
            self._archive.freshness.doubt(guild_id)
            raise
