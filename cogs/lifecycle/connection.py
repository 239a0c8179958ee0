"""Follow the gateway connection, and every change in what the bot may read."""

import logging

import discord
from discord.abc import GuildChannel
from discord.ext import commands

from s2v.archive.freshness import Freshness
from s2v.errors import ForeignStore
from s2v.store.backends.database import Database
from s2v.store.tables.settings import Settings
from s2v_cogs.access.spoilers import SpoilerChannels
from s2v_cogs.ingest.backfill import Backfill
from s2v_cogs.posts.updater import PostUpdater

log = logging.getLogger(__name__)


class Connection(commands.Cog, name="s2v connection"):
    """Notes where events may have been missed, and starts reading what has become readable."""

    def __init__(
        self,
        bot: commands.Bot,
        database: Database,
        settings: Settings,
        freshness: Freshness,
        backfill: Backfill,
        spoilers: SpoilerChannels,
        posts: PostUpdater,
    ) -> None:
        self._bot = bot
        self._database = database
        self._settings = settings
        self._freshness = freshness
        self._backfill = backfill
        self._spoilers = spoilers
        self._posts = posts

    @commands.Cog.listener()
    async def on_connect(self) -> None:
        """A fresh gateway connection replays nothing, unlike a resumed one."""
        if not isinstance(self._bot, discord.AutoShardedClient):
            self._freshness.mark_events_missed()
        try:
            await self._database.claim(self._bot.application_id or 0)
        except ForeignStore as error:
            log.error("%s s2v is unloading itself.", error)
            await self._bot.unload_extension("s2v_cogs")

    @commands.Cog.listener()
    async def on_shard_connect(self, shard_id: int) -> None:
        for guild in self._bot.guilds:
            if guild.shard_id == shard_id:
                self._freshness.mark_events_missed(guild.id)

    @commands.Cog.listener("on_guild_join")
    @commands.Cog.listener()
    async def on_guild_available(self, guild: discord.Guild) -> None:
        self._freshness.mark_events_missed(guild.id)
        self._access_changed(guild)

    @commands.Cog.listener()
    async def on_guild_remove(self, guild: discord.Guild) -> None:
        self._backfill.drop(guild.id)

    @commands.Cog.listener("on_guild_channel_create")
    @commands.Cog.listener("on_guild_role_delete")
    async def _on_channel_or_role(self, changed: GuildChannel | discord.Role) -> None:
        self._access_changed(changed.guild)

    @commands.Cog.listener()
    async def on_guild_channel_update(self, before: GuildChannel, after: GuildChannel) -> None:
        """Moving one channel in its list sends an update for all the others, so compare first."""
        self._spoilers.outdate(after.guild.id)
        if before.overwrites != after.overwrites or before.category_id != after.category_id:
            self._access_changed(after.guild)

    @commands.Cog.listener()
    async def on_guild_role_update(self, before: discord.Role, after: discord.Role) -> None:
        if before.permissions != after.permissions:
            self._access_changed(after.guild)

    @commands.Cog.listener()
    async def on_member_update(self, _: discord.Member, member: discord.Member) -> None:
        if member == member.guild.me:
            self._access_changed(member.guild)

    @commands.Cog.listener("on_thread_create")
    @commands.Cog.listener()
    async def on_thread_join(self, thread: discord.Thread) -> None:
        self._backfill.notice(thread)

    @commands.Cog.listener()
    async def on_raw_thread_update(self, payload: discord.RawThreadUpdateEvent) -> None:
        """A thread that was unlocked or reopened lets the bot change its posts again."""
        self._posts.retry(payload.guild_id, payload.thread_id)

    @commands.Cog.listener()
    async def on_thread_remove(self, thread: discord.Thread) -> None:
        """Put out of a private thread, the bot hears of no more edits or deletions there."""
        is_indexed = thread.id in self._settings.rules.get(thread.guild.id, {})
        if thread.is_private() and is_indexed:
            await self.on_guild_available(thread.guild)

    def _access_changed(self, guild: discord.Guild) -> None:
        self._spoilers.outdate(guild.id)  # Discord lists only the channels that the bot can view
        self._backfill.refresh(guild)
        self._posts.retry(guild.id)
