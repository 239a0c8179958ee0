"""The work that is done every five minutes and every hour, and closing up at the end."""

import asyncio
from dataclasses import dataclass

from discord.ext import commands, tasks

from s2v.app import App
from s2v.config import Shards
from s2v.records.ids import id_at
from s2v_cogs import clock
from s2v_cogs.background import Background
from s2v_cogs.ingest.answer_checks import AnswerChecks
from s2v_cogs.ingest.backfill import Backfill
from s2v_cogs.ingest.lost_places import LostPlaces
from s2v_cogs.ingest.retry_queue import RetryQueue
from s2v_cogs.ingest.sweep import Sweep
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.posts.strays import Strays
from s2v_cogs.posts.updater import PostUpdater
from s2v_cogs.ui.responder import Responder

_ROUNDS_AN_HOUR = 12
_PRIVATE_POSTS_KEPT_SECONDS = 3600


@dataclass(eq=False)
class Rounds(commands.Cog, name="s2v upkeep"):
    """Tries again whatever failed, erases what has had its time, and closes the app."""

    bot: commands.Bot
    app: App
    shards: Shards
    background: Background
    respond: Responder
    backfill: Backfill
    retries: RetryQueue
    sweep: Sweep
    answer_checks: AnswerChecks | None
    """None if suggestions are switched off."""
    lost_places: LostPlaces
    posts: PostUpdater
    views: PrivateViews
    strays: Strays

    async def cog_load(self) -> None:
        self._every_five_minutes.start()

    async def cog_unload(self) -> None:
        self._every_five_minutes.cancel()
        await self._close()

    @commands.Cog.listener()
    async def on_ready(self) -> None:
        await self._read_unread_history()
        self.background.start("catching up", self._catch_up)
        self._start_hourly_work()

    @tasks.loop(minutes=5)
    async def _every_five_minutes(self) -> None:
        if not self.bot.is_ready():
            return
        rounds_done = self._every_five_minutes.current_loop
        self.background.start("reading unread history", self._read_unread_history)
        self.background.start("catching up", self._catch_up)
        if self.answer_checks:
            self.background.start("checking answers", self.answer_checks.check_all)
        if rounds_done % _ROUNDS_AN_HOUR == 0:
            self._start_hourly_work()
        if rounds_done and self.sweep.due():
            self.background.start("checking stored messages", self.sweep.run_round)

    @_every_five_minutes.after_loop
    async def _close(self) -> None:
        # This also runs when the event loop is torn down with the plugin still loaded, where
        # the database's threads would keep the process from ending.
        self.respond.close()
        await self.background.stop()
        await self.app.close()

    async def _read_unread_history(self) -> None:
        for guild_id in [guild.id for guild in self.bot.guilds]:
            if guild := self.bot.get_guild(guild_id):
                self.backfill.refresh(guild)
            await asyncio.sleep(0)

    async def _catch_up(self) -> None:
        await self.app.review.tidy(clock.now())
        await self.retries.retry()
        await self.app.tables.opt_outs.reload()
        self.views.drop_expired()
        await self.strays.collect()
        self.posts.wake()
        if self.app.database.has_traces:
            await self.app.database.wipe()

    def _start_hourly_work(self) -> None:
        guild_ids = [guild.id for guild in self.bot.guilds]
        self.background.start("rebuilding vectors", lambda: self.app.rebuild(guild_ids))
        self.background.start("erasing what was lost", self._erase_lost)
        self.background.start("erasing what has expired", self._erase_expired)

    async def _erase_lost(self) -> None:
        await self.lost_places.erase(filter(self.shards.own, await self.app.tables.guild_ids()))

    async def _erase_expired(self) -> None:
        tables = self.app.tables
        await tables.cases.expire(clock.now())
        await tables.suggestions.tidy(clock.now())
        for guild_id in filter(self.shards.own, list(tables.settings.retention)):
            await self.app.eraser.expire(guild_id, self.app.writer.oldest_id(guild_id))
        await tables.posts.drop_private(id_at(clock.now() - _PRIVATE_POSTS_KEPT_SECONDS))
        self.app.indexes.drop_idle()
        self.app.staff_questions.drop_all()
