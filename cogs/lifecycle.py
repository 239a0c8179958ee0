"""Follow the connection and the bot's access, start the background work, and close up."""

import asyncio
import logging

import discord
from discord.abc import GuildChannel
from discord.ext import commands, tasks

from s2v.errors import ForeignStore
from s2v.records.ids import id_at
from s2v_cogs.ingest.sweep import Sweep
from s2v_cogs.services import Services

log = logging.getLogger(__name__)

_ROUNDS_AN_HOUR = 12
_PRIVATE_POSTS_KEPT_SECONDS = 3600


class Upkeep(commands.Cog, name="s2v upkeep"):
    def __init__(self, services: Services) -> None:
        self._services = services
        self._bot = services.bot
        self._archive = services.archive
        self._backfill = services.backfill
        self._sweep = Sweep(services)
        self._start = services.background.start

    async def cog_load(self) -> None:
        self._rounds.start()

    async def cog_unload(self) -> None:
        self._rounds.cancel()
        await self._close()

    @tasks.loop(minutes=5)
    async def _rounds(self) -> None:
        """Whatever failed is tried again here."""
        if not self._bot.is_ready():
            return
        self._start("refreshing", self._refresh)
        self._start("following", self._follow)
        if self._rounds.current_loop % _ROUNDS_AN_HOUR == 0:
            self._start_hourly_work()
        if self._rounds.current_loop and self._sweep.due():
            self._start("checking stored messages", self._sweep.check_messages)

    @_rounds.after_loop
    async def _close(self) -> None:
        # This also runs when the event loop is torn down with the plugin still loaded, where
        # the database's threads would keep the process from ending.
        self._services.respond.close()
        await self._services.background.stop()
        await self._archive.close()

    async def _refresh(self) -> None:
        for guild_id in [guild.id for guild in self._bot.guilds]:
            if guild := self._bot.get_guild(guild_id):
                self._backfill.refresh(guild)
            await asyncio.sleep(0)

    def _refresh_guild(self, guild: discord.Guild) -> None:
        """Take in a change in what the bot may do in a server."""
        self._services.spoilers.outdate(guild.id)  # Discord lists only what the bot can view
        self._backfill.refresh(guild)
        self._services.posts.retry(guild.id)

    async def _follow(self) -> None:
        services, archive = self._services, self._archive
        await archive.review.tidy(archive.clock())
        await services.setbacks.retry()
        await archive.catch_up()
        services.views.drop_expired()
        await services.strays.collect()
        services.posts.wake()
        if archive.database.has_traces:
            await archive.database.wipe()

    def _start_hourly_work(self) -> None:
        guild_ids = [guild.id for guild in self._bot.guilds]
        self._start("rebuilding vectors", lambda: self._archive.rebuild(guild_ids))
        self._start("erasing what was lost", self._sweep.erase_lost)
        self._start("erasing what has expired", self._expire)

    async def _expire(self) -> None:
        archive = self._archive
        await archive.cases.expire(archive.clock())
        await archive.book.suggestions.tidy(archive.clock())
        for guild_id in filter(self._services.config.shards.own, list(archive.settings.retention)):
            await archive.eraser.expire(guild_id, archive.oldest_id(guild_id))
        archive.indexes.drop_idle()
        archive.book.tidy()
        await archive.posts.drop_private(id_at(archive.clock() - _PRIVATE_POSTS_KEPT_SECONDS))

    @commands.Cog.listener()
    async def on_connect(self) -> None:
        """A fresh gateway connection replays nothing, unlike a resumed one."""
        if not isinstance(self._bot, discord.AutoShardedClient):
            self._archive.freshness.mark_events_missed()
        try:
            await self._archive.claim(self._bot.application_id or 0)
        except ForeignStore as error:
            log.error("%s s2v is unloading itself.", error)
            await self._bot.unload_extension("s2v_cogs")

    @commands.Cog.listener()
    async def on_shard_connect(self, shard_id: int) -> None:
        for guild in self._bot.guilds:
            if guild.shard_id == shard_id:
                self._archive.freshness.mark_events_missed(guild.id)

    @commands.Cog.listener()
    async def on_ready(self) -> None:
        await self._refresh()
        self._start("following", self._follow)
        self._start_hourly_work()

    @commands.Cog.listener("on_guild_join")
    @commands.Cog.listener()
    async def on_guild_available(self, guild: discord.Guild) -> None:
        self._archive.freshness.mark_events_missed(guild.id)
        self._refresh_guild(guild)

    @commands.Cog.listener("on_guild_channel_create")
    @commands.Cog.listener("on_guild_role_delete")
    async def _on_access_change(self, changed: GuildChannel | discord.Role) -> None:
        self._refresh_guild(changed.guild)

    # Moving one channel or role in its list sends an update for all the others.
    @commands.Cog.listener()
    async def on_guild_channel_update(self, before: GuildChannel, after: GuildChannel) -> None:
        self._services.spoilers.outdate(after.guild.id)
        if (before.overwrites, before.category_id) != (after.overwrites, after.category_id):
            self._refresh_guild(after.guild)

    @commands.Cog.listener()
    async def on_guild_role_update(self, before: discord.Role, after: discord.Role) -> None:
        if before.permissions != after.permissions:
            self._refresh_guild(after.guild)

    @commands.Cog.listener()
    async def on_member_update(self, _: discord.Member, member: discord.Member) -> None:
        if member == member.guild.me:
            self._refresh_guild(member.guild)

    @commands.Cog.listener("on_thread_create")
    @commands.Cog.listener()
    async def on_thread_join(self, thread: discord.Thread) -> None:
        self._backfill.notice(thread)

    @commands.Cog.listener()
    async def on_raw_thread_update(self, payload: discord.RawThreadUpdateEvent) -> None:
        """A thread that was unlocked or reopened lets the bot change its posts again."""
        self._services.posts.retry(payload.guild_id, payload.thread_id)

    @commands.Cog.listener()
    async def on_thread_remove(self, thread: discord.Thread) -> None:
        """Put out of a private thread, the bot hears of no more edits or deletions there."""
        if thread.is_private() and thread.id in self._archive.settings.rules.get(
            thread.guild.id, {}
        ):
            await self.on_guild_available(thread.guild)
