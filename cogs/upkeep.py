"""Follow the connection and the bot's access, start the background work, and close up."""

import asyncio
import logging
from collections.abc import Awaitable

import discord
from discord.abc import GuildChannel
from discord.ext import commands, tasks

from s2v.errors import StoreError
from s2v_cogs.services import Services

log = logging.getLogger(__name__)


class Upkeep(commands.Cog, name="s2v upkeep"):
    def __init__(self, services: Services) -> None:
        self._services = services
        self._bot = services.bot
        self._archive = services.archive
        self._backfill = services.backfill

    async def cog_load(self) -> None:
        self._rounds.start()

    async def cog_unload(self) -> None:
        self._rounds.cancel()
        await self._close()

    @tasks.loop(minutes=5)
    async def _rounds(self) -> None:
        """Whatever failed is tried again here."""
        if self._bot.is_ready():
            await self._start_work()

    @_rounds.after_loop
    async def _close(self) -> None:
        # This also runs when the event loop is torn down with the plugin still loaded, where
        # the database's threads would keep the process from ending.
        await self._services.background.stop()
        await self._archive.close()

    async def _start_work(self) -> None:
        for guild_id in [guild.id for guild in self._bot.guilds]:
            if guild := self._bot.get_guild(guild_id):
                self._backfill.refresh(guild)
            await asyncio.sleep(0)
        start = self._services.background.start
        start("rebuilding vectors", self._archive.rebuild)
        start("updating quotes", self._services.quotes.retry)
        start("updating suggestions", self._services.suggestions.retry)
        start("emptying the log", self._archive.flush_log)

    @commands.Cog.listener()
    async def on_connect(self) -> None:
        """A fresh gateway connection replays nothing, unlike a resumed one."""
        self._archive.freshness.doubt()
        try:
            await self._archive.claim(self._bot.application_id or 0)
        except StoreError as error:
            log.error("%s s2v is unloading itself.", error)
            await self._bot.unload_extension("s2v_cogs")

    @commands.Cog.listener()
    async def on_ready(self) -> None:
        await self._start_work()
        self._services.background.start("erasing what was lost", self._erase_lost)

    async def _erase_lost(self) -> None:
        """Erase servers and channels that went while the bot was away, once Discord says so."""
        for guild_id in await self._archive.guild_ids():
            if guild := self._bot.get_guild(guild_id):
                stored = {
                    place.parent_id for place in await self._archive.places.of_guild(guild_id)
                }
                for channel_id in stored:
                    is_missing = not guild.unavailable and not guild.get_channel(channel_id)
                    if is_missing and await _is_gone(guild.fetch_channel(channel_id)):
                        await self._archive.delete_channel(guild_id, channel_id)
            elif await _is_gone(self._bot.fetch_guild(guild_id)):
                await self._archive.delete_guild(guild_id)
        await self._services.follow()

    @commands.Cog.listener("on_guild_join")
    @commands.Cog.listener()
    async def on_guild_available(self, guild: discord.Guild) -> None:
        self._archive.freshness.doubt(guild.id)
        self._backfill.refresh(guild)

    @commands.Cog.listener("on_guild_channel_create")
    @commands.Cog.listener("on_guild_role_delete")
    async def _on_access_change(self, changed: GuildChannel | discord.Role) -> None:
        self._backfill.refresh(changed.guild)

    # Moving one channel or role in its list sends an update for all the others.
    @commands.Cog.listener()
    async def on_guild_channel_update(self, before: GuildChannel, after: GuildChannel) -> None:
        if (before.overwrites, before.category_id) != (after.overwrites, after.category_id):
            self._backfill.refresh(after.guild)

    @commands.Cog.listener()
    async def on_guild_role_update(self, before: discord.Role, after: discord.Role) -> None:
        if before.permissions != after.permissions:
            self._backfill.refresh(after.guild)

    @commands.Cog.listener()
    async def on_member_update(self, _: discord.Member, member: discord.Member) -> None:
        if member == member.guild.me:
            self._backfill.refresh(member.guild)

    @commands.Cog.listener("on_thread_create")
    @commands.Cog.listener()
    async def on_thread_join(self, thread: discord.Thread) -> None:
        self._backfill.notice(thread)

    @commands.Cog.listener()
    async def on_thread_remove(self, thread: discord.Thread) -> None:
        """Put out of a private thread, the bot hears of no more edits or deletions there."""
        if thread.is_private() and thread.id in self._archive.settings.rules.get(
            thread.guild.id, {}
        ):
            await self.on_guild_available(thread.guild)


async def _is_gone(fetch: Awaitable[object]) -> bool:
    try:
        await fetch
    except discord.HTTPException as error:
        return isinstance(error, discord.NotFound)
    return False
