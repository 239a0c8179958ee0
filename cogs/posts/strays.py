"""Find and delete the bot's own posts that the store has no record of.

A crash between sending a post and recording it leaves one, and so does a restore. Nobody knows
what it quotes, so no erasure could reach it.
"""

import logging
from datetime import timedelta
from pathlib import Path

import discord

from s2v.config import Shards
from s2v.records.post import KindName, OutdatedPost
from s2v.store.outbox import Outbox, Sending, hash_title
from s2v.store.tables.posts import Posts
from s2v_cogs import clock
from s2v_cogs.access import channels
from s2v_cogs.access.channels import Source
from s2v_cogs.posts.kinds import Revision
from s2v_cogs.posts.writer import PostWriter, can_find_posts

log = logging.getLogger(__name__)

_MESSAGES_SEARCHED = 500
_MAY_STILL_ARRIVE_SECONDS = timedelta(minutes=5).total_seconds()
_GIVEN_UP_SECONDS = timedelta(days=30).total_seconds()


class Strays:
    """The kind of post that is only ever deleted."""

    name: KindName = "stray"
    seconds_apart = 0.0

    def __init__(
        self,
        client: discord.Client,
        shards: Shards,
        posts: Posts,
        outbox: Outbox,
        writer: PostWriter,
    ) -> None:
        self._client = client
        self._shards = shards
        self._posts = posts
        self._outbox = outbox
        self._writer = writer

    async def revise(self, guild: discord.Guild, post: OutdatedPost) -> Revision:
        async def record(_: int | None) -> None:
            await self._posts.drop([post.id])

        return Revision(post.channel_id or 0, post.message_id, None, record)

    async def collect(self) -> None:
        """Look for the post of each note that is left in the outbox."""
        for note, sending in (await self._outbox.notes()).items():
            is_ours = self._shards.own(sending.guild_id)
            # The note may be of a post that was on its way when the notes were listed.
            if is_ours and not self._is_busy(sending) and await self._outbox.has(note):
                await self._settle(note, sending)

    def _is_busy(self, sending: Sending) -> bool:
        return self._writer.is_writing_in(sending.channel_id)

    async def _settle(self, note: Path, sending: Sending) -> None:
        found = await self._find(sending)
        for message_id in found or ():
            await self._posts.disown(sending.guild_id, sending.channel_id, message_id)
        wait = _GIVEN_UP_SECONDS if found is None else _MAY_STILL_ARRIVE_SECONDS
        if found or clock.now() - sending.at > wait:
            await self._outbox.clear(note)

    async def _find(self, sending: Sending) -> set[int] | None:
        """Return the unrecorded posts that fit a note, or None if the bot can't look now."""
        if sending.message_id:
            return {sending.message_id}
        guild = self._client.get_guild(sending.guild_id)
        if not guild or guild.unavailable:
            return None
        try:
            channel = await channels.find(guild, sending.channel_id)
            if not isinstance(channel, Source) or isinstance(channel, discord.ForumChannel):
                return set()
            if not can_find_posts(channel):
                return None
            after = discord.Object(sending.after_id) if sending.after_id else None
            fitting = {
                message.id
                async for message in channel.history(limit=_MESSAGES_SEARCHED, after=after)
                if message.author == guild.me
                and any(hash_title(embed.title) == sending.title_hash for embed in message.embeds)
            }
        except discord.HTTPException as error:
            log.warning("Could not read channel %d for a lost post: %s", sending.channel_id, error)
            return None
        if self._is_busy(sending):  # one of these may be about to be recorded
            return None
        return fitting - await self._posts.recorded(guild.id, fitting)
