"""Keep the store true to Discord as messages are sent, edited and deleted."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import discord
from discord.ext import commands

from s2v.records.history import Progress
from s2v.records.message import Message, Part
from s2v_cogs.access.channels import Source, place_of
from s2v_cogs.ingest import extract
from s2v_cogs.ingest.retry_queue import Change
from s2v_cogs.services import Services

_BATCH = 500


class _Arrival(NamedTuple):
    message: discord.Message
    step: Progress
    at: float


class Ingest(commands.Cog, name="s2v ingest"):
    def __init__(self, services: Services) -> None:
        self._bot = services.bot
        self._archive = services.archive
        self._backfill = services.backfill
        self._services, self._setbacks = services, services.setbacks
        self._arrived: dict[int, list[_Arrival]] = {}
        services.load.queues["ingest"] = lambda: sum(map(len, self._arrived.values()))
        self._storing = asyncio.Lock()

    async def cog_unload(self) -> None:
        async with self._storing:  # the messages that have arrived are stored first
            pass

    @commands.Cog.listener()
    async def on_message(self, message: discord.Message) -> None:
        source = message.channel
        if not isinstance(source, Source) or not extract.is_from_member(message):
            return
        place = place_of(source)
        if not self._backfill.is_on(source.guild, place):
            return
        progress = Progress(place, self._archive.freshness.now(), message.id)
        self._arrived.setdefault(place.guild_id, []).append(
            _Arrival(message, progress, time.perf_counter())
        )
        # Whoever gets the lock stores all that has piled up, so a burst is one transaction.
        async with self._storing:
            await self._store_arrived(place.guild_id)

    async def _store_arrived(self, guild_id: int) -> None:
        waiting = self._arrived.pop(guild_id, [])
        for start in range(0, len(waiting), _BATCH):
            batch = waiting[start : start + _BATCH]
            # If this fails, the backfill reads them again.
            await self._setbacks.attempt(
                guild_id, partial(self._store, guild_id, batch), again=False
            )

    async def _store(self, guild_id: int, batch: Sequence[_Arrival]) -> None:
        records: list[Message] = []
        for message, step, _ in batch:
            records += await extract.read(self._bot, [message], step.read_at)
        # A cursor moves only while nothing has been missed behind it.
        followed = [step for _, step, _ in batch if self._backfill.is_followed(step.place)]
        await self._archive.add(guild_id, records, followed)
        self._services.load.on_stored(time.perf_counter() - batch[0].at)

    @commands.Cog.listener()
    async def on_raw_message_edit(self, payload: discord.RawMessageUpdateEvent) -> None:
        message, source, guild_id = payload.message, payload.message.channel, payload.guild_id
        if (
            not guild_id
            or not extract.is_from_member(message)
            or not extract.has_intents(self._bot)
        ):
            return
        read_at = self._archive.freshness.edited(message.id)

        async def edit() -> None:
            stored = await self._archive.get(message.id)
            if message.edited_at and not stored:
                await self._archive.copy_edited(message.id, message.content)
            if isinstance(source, Source) and self._backfill.is_on(source.guild, place_of(source)):
                await self._archive.add(guild_id, await extract.read(self._bot, [message], read_at))
            elif stored:
                current = await extract.read_again(self._bot, stored, message, read_at)
                await self._archive.add(guild_id, [current])

        await self._change(guild_id, edit)

    @commands.Cog.listener()
    async def on_raw_thread_update(self, payload: discord.RawThreadUpdateEvent) -> None:
        title = await self._archive.get(payload.thread_id, part=Part.TITLE)
        if title and title.text != payload.data["name"]:
            read_at = self._archive.freshness.edited(title.id, part=Part.TITLE)
            renamed = replace(title, text=payload.data["name"], read_at=read_at)
            await self._change(
                payload.guild_id, partial(self._archive.add, payload.guild_id, [renamed])
            )

    @commands.Cog.listener()
    async def on_raw_message_delete(self, payload: discord.RawMessageDeleteEvent) -> None:
        await self._change(payload.guild_id, partial(self._archive.delete, [payload.message_id]))

    @commands.Cog.listener()
    async def on_raw_bulk_message_delete(self, payload: discord.RawBulkMessageDeleteEvent) -> None:
        # Only Manage Messages allows this. Who deleted a single message, Discord doesn't say.
        delete = partial(self._archive.delete, payload.message_ids, by_moderator=True)
        await self._change(payload.guild_id, delete)

    @commands.Cog.listener()
    async def on_raw_thread_delete(self, payload: discord.RawThreadDeleteEvent) -> None:
        await self._delete_channel(payload.guild_id, payload.thread_id)

    @commands.Cog.listener()
    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        await self._delete_channel(channel.guild.id, channel.id)

    @commands.Cog.listener()
    async def on_guild_remove(self, guild: discord.Guild) -> None:
        self._backfill.drop(guild.id)
        await self._setbacks.attempt(guild.id, partial(self._archive.delete_guild, guild.id))

    async def _delete_channel(self, guild_id: int, channel_id: int) -> None:
        await self._change(guild_id, partial(self._archive.delete_channel, guild_id, channel_id))

    async def _change(self, guild_id: int | None, change: Change) -> None:
        if guild_id:
            await self._setbacks.attempt(guild_id, change)
