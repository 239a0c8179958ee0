"""Send, edit and delete the bot's public posts, asking nothing that Discord would refuse."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from weakref import WeakValueDictionary

import discord

from s2v.store.outbox import Outbox, Sending, hash_title
from s2v_cogs import clock
from s2v_cogs.access import channels
from s2v_cogs.access.channels import Source
from s2v_cogs.posts.kinds import Look, Revision
from s2v_cogs.refusal import Muted, Refusal
from s2v_cogs.ui.reply import NO_PINGS

PLACEHOLDER = "…"
"""Sent first where the bot can't read history, and so couldn't find a post that it lost."""
_TOO_MANY_REQUESTS = 429


def can_find_posts(channel: object) -> bool:
    parent = channels.parent_of(channel)
    return parent is not None and parent.permissions_for(parent.guild.me).read_message_history


def is_refusal(error: discord.HTTPException) -> bool:
    """Whether Discord said no. After any other error, a request may have been carried out."""
    return error.status < 500 and error.status != _TOO_MANY_REQUESTS


class PostWriter:
    """Makes each change to a post and its record in the store as one step."""

    def __init__(self, client: discord.Client, outbox: Outbox) -> None:
        self._client = client
        self._outbox = outbox
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._channels_written: list[int] = []

    def turn_for(self, message_id: int | None) -> asyncio.Lock:
        """Return the lock to hold from reading a post's record until it is written again."""
        if not message_id:  # nobody else knows of a post that has yet to be sent
            return asyncio.Lock()
        return self._locks.setdefault(message_id, asyncio.Lock())

    def is_writing_in(self, channel_id: int) -> bool:
        """Whether a post there may be on Discord and not yet recorded."""
        return channel_id in self._channels_written

    @asynccontextmanager
    async def noting(
        self, channel: Source, message_id: int | None, title: str | None
    ) -> AsyncIterator[None]:
        """Around showing new content and recording it. If that is cut short, a note is left."""
        sending = Sending(
            guild_id=channel.guild.id,
            channel_id=channel.id,
            message_id=message_id or 0,
            after_id=channel.last_message_id or 0,
            title_hash=hash_title(title),
            at=int(clock.now()),
        )
        self._channels_written.append(channel.id)
        try:
            note = await self._outbox.note(sending)
            try:
                yield
            except (discord.HTTPException, Refusal) as error:
                if isinstance(error, Refusal) or is_refusal(error):
                    await self._outbox.clear(note)
                raise
            await self._outbox.clear(note)
        finally:
            self._channels_written.remove(channel.id)

    async def apply(self, guild: discord.Guild, revision: Revision) -> None:
        """Carry out a revision and record it. Raises if it has to be tried again."""
        if revision.message_id:
            await revision.record(await self._change(guild, revision, revision.message_id))
        elif revision.look is None:
            await revision.record(None)
        else:
            try:
                await self._send(guild, revision, revision.look)
            except (discord.HTTPException, Muted):
                if revision.is_urgent:
                    await revision.record(None)
                raise

    async def _send(self, guild: discord.Guild, revision: Revision, look: Look) -> None:
        channel = await channels.find(guild, revision.channel_id)
        if not isinstance(channel, Source) or isinstance(channel, discord.ForumChannel):
            raise Muted
        if not channels.may_send(guild.me, channel):
            raise Muted
        if not channel.permissions_for(guild.me).embed_links:
            raise Muted
        parts = _parts(look)
        mention = look.ping.mention if look.ping else None
        if look.ping:
            only_that_role = discord.AllowedMentions(roles=[look.ping])
            parts["allowed_mentions"] = NO_PINGS.merge(only_that_role)
        if can_find_posts(channel):
            if look.reply_to:
                parts["reference"] = channel.get_partial_message(look.reply_to)
            async with self.noting(channel, None, look.embed.title):
                sent = await channel.send(mention, **parts)
                await revision.record(sent.id)
        else:
            # An edit pings nobody, so the mention has to be in the placeholder.
            placeholder = mention or PLACEHOLDER
            sent = await channel.send(placeholder, allowed_mentions=parts["allowed_mentions"])
            async with self.noting(channel, sent.id, None):
                await sent.edit(content=mention, **_parts(look))
                await revision.record(sent.id)

    async def _change(
        self, guild: discord.Guild, revision: Revision, message_id: int
    ) -> int | None:
        """Edit a message, or delete it. Return its id if it is still there."""
        parent = channels.parent_of(guild.get_channel_or_thread(revision.channel_id))
        if parent and channels.is_hidden(parent):
            raise Muted
        channel = self._client.get_partial_messageable(revision.channel_id)
        message = channel.get_partial_message(message_id)
        with suppress(discord.NotFound):
            if revision.look:
                try:
                    await message.edit(**_parts(revision.look))
                    return message_id
                except discord.HTTPException as error:
                    # An archived or locked thread refuses edits, but may allow a deletion.
                    if isinstance(error, discord.NotFound) or not is_refusal(error):
                        raise
            await message.delete()
        return None


def _parts(look: Look) -> dict[str, Any]:
    parts: dict[str, Any] = {"embed": look.embed, "allowed_mentions": NO_PINGS}
    if look.view is not None:
        parts["view"] = look.view
    return parts
