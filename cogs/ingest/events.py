"""The one listener for messages that are sent, edited and deleted."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

import discord
from discord.ext import commands

from s2v.archive.erasing import Eraser
from s2v.archive.freshness import Freshness
from s2v.archive.writing import MessageWriter
from s2v.records.message import Approval, Message, Part, Sender
from s2v.store.tables.messages import Messages
from s2v_cogs.access.indexed_places import IndexedPlaces
from s2v_cogs.ingest import approvals
from s2v_cogs.ingest.extract import Extracted, extract, extract_again
from s2v_cogs.ingest.live_batches import LiveBatches
from s2v_cogs.ingest.retry_queue import RetryQueue
from s2v_cogs.ingest.senders import sender_of


class MessageObserver(Protocol):
    """A feature that acts on messages as they come, whether or not they are stored."""

    senders: Collection[Sender]
    """Whose messages it is given."""

    def is_active_in(self, guild_id: int) -> bool: ...

    async def sent(self, message: discord.Message, extracted: Extracted) -> None: ...

    async def edited(self, message: discord.Message, extracted: Extracted) -> None: ...


class MessageEvents(commands.Cog, name="s2v ingest"):
    """Reads each message once, stores it, and hands it to the features."""

    def __init__(
        self,
        bot: commands.Bot,
        indexed: IndexedPlaces,
        messages: Messages,
        freshness: Freshness,
        writer: MessageWriter,
        eraser: Eraser,
        batches: LiveBatches,
        retries: RetryQueue,
        observers: Sequence[MessageObserver],
    ) -> None:
        self._bot = bot
        self._indexed = indexed
        self._messages = messages
        self._freshness = freshness
        self._writer = writer
        self._eraser = eraser
        self._batches = batches
        self._retries = retries
        self._observers = observers

    async def cog_unload(self) -> None:
        await self._batches.finish()

    @commands.Cog.listener()
    async def on_message(self, message: discord.Message) -> None:
        sender = sender_of(self._bot, message, message.channel)
        if not message.guild or sender is None:
            return
        read_at = self._freshness.now()
        if not (extracted := await extract(self._bot, message)):
            return
        work = [each.sent(message, extracted) for each in self._active(message.guild.id, sender)]
        if self._indexed.takes(message.guild, extracted.place, sender):
            work.append(self._batches.store(extracted, read_at))
        await asyncio.gather(*work)

    @commands.Cog.listener()
    async def on_raw_message_edit(self, payload: discord.RawMessageUpdateEvent) -> None:
        """Pins and link previews come as edits too, but leave the text and `edited_at` alone."""
        message = payload.message
        guild_id = payload.guild_id
        sender = sender_of(self._bot, message, message.channel)
        if not guild_id or sender is None or not self._indexed.has_intents:
            return
        read_at = self._freshness.edited(message.id)
        extracted = await extract(self._bot, message)
        # The earlier text goes first, so that it takes nothing of the new one with it.
        await self._retries.attempt(
            guild_id, partial(self._store_edit, guild_id, message, extracted, read_at)
        )
        if extracted and extracted.edited_at:
            await asyncio.gather(
                *(each.edited(message, extracted) for each in self._active(guild_id, sender))
            )

    @commands.Cog.listener()
    async def on_raw_thread_update(self, payload: discord.RawThreadUpdateEvent) -> None:
        title = await self._messages.get(payload.thread_id, part=Part.TITLE)
        if title and title.text != payload.data["name"]:
            solved = self._solved_tag(title, payload)
            read_at = self._freshness.edited(title.id, part=Part.TITLE)
            renamed = replace(title, text=payload.data["name"], read_at=read_at, approvals=solved)
            store = partial(self._writer.store, payload.guild_id, [renamed])
            await self._retries.attempt(payload.guild_id, store)

    @commands.Cog.listener()
    async def on_raw_message_delete(self, payload: discord.RawMessageDeleteEvent) -> None:
        if payload.guild_id:
            delete = partial(self._eraser.delete, [payload.message_id])
            await self._retries.attempt(payload.guild_id, delete)

    @commands.Cog.listener()
    async def on_raw_bulk_message_delete(self, payload: discord.RawBulkMessageDeleteEvent) -> None:
        """Only Manage Messages allows this. Who deleted a single message, Discord doesn't say."""
        if payload.guild_id:
            delete = partial(self._eraser.delete, payload.message_ids, by_moderator=True)
            await self._retries.attempt(payload.guild_id, delete)

    @commands.Cog.listener()
    async def on_raw_thread_delete(self, payload: discord.RawThreadDeleteEvent) -> None:
        await self._delete_channel(payload.guild_id, payload.thread_id)

    @commands.Cog.listener()
    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        await self._delete_channel(channel.guild.id, channel.id)

    @commands.Cog.listener()
    async def on_guild_remove(self, guild: discord.Guild) -> None:
        await self._retries.attempt(guild.id, partial(self._eraser.delete_guild, guild.id))

    def _active(self, guild_id: int, sender: Sender) -> list[MessageObserver]:
        return [
            observer
            for observer in self._observers
            if sender in observer.senders and observer.is_active_in(guild_id)
        ]

    def _solved_tag(
        self, title: Message, payload: discord.RawThreadUpdateEvent
    ) -> tuple[Approval, ...]:
        """Return the tag to store with a new title. One update can rename a post and tag it."""
        forum = self._bot.get_channel(payload.parent_id)
        if not isinstance(forum, discord.ForumChannel):
            return ()
        tags = (forum.get_tag(int(id)) for id in payload.data.get("applied_tags", ()))
        if not approvals.is_solved(tags):
            return ()
        # If events were missed, a tag that is new to the store may be older than this title.
        is_current = self._freshness.is_current(title)
        return (approvals.SOLVED if is_current else approvals.FOUND_SOLVED,)

    async def _delete_channel(self, guild_id: int, channel_id: int) -> None:
        delete = partial(self._eraser.delete_channel, guild_id, channel_id)
        await self._retries.attempt(guild_id, delete)

    async def _store_edit(
        self, guild_id: int, message: discord.Message, extracted: Extracted | None, read_at: int
    ) -> None:
        parts = await self._messages.by_key([message.id])
        if (message.id, Part.BODY) not in parts and message.edited_at:
            await self._writer.note_unstored_edit(
                message.id, extracted.content if extracted else ""
            )
        guild = message.guild
        if extracted and guild and self._indexed.takes(guild, extracted.place, extracted.sender):
            await self._writer.store(guild_id, extracted.parts(read_at))
        elif stored := [part for part in parts.values() if part.part != Part.TITLE]:
            current = await extract_again(self._bot, stored[0], message, read_at)
            await self._writer.store(guild_id, current)
