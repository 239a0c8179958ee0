"""Keep each case's one message in the log up to date, inside Discord's rate limits."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import discord
from discord.ext import commands

from s2v.archive import Archive
from s2v.review.records import Case
from s2v_cogs import language
from s2v_cogs.audience import Audience
from s2v_cogs.background import Background
from s2v_cogs.replies import NO_PINGS
from s2v_cogs.review import cards
from s2v_cogs.review.buttons import Spot
from s2v_cogs.review.dossier import dossier_for

log = logging.getLogger(__name__)

SECONDS_APART = 1.1
"""A channel takes about five messages or edits in five seconds."""
_PAUSE = 30


class Log:
    def __init__(self, bot: commands.Bot, archive: Archive, background: Background) -> None:
        self._bot, self._archive, self._background = bot, archive, background
        self._cases = archive.cases
        self.seconds_apart = SECONDS_APART
        self._next_write: dict[int, float] = {}
        self._refused: dict[int, float] = {}
        """When each may be tried again, if something changes before the next round."""
        self.watchers: list[Callable[[Case], Awaitable[None]]] = []
        """Called with each case that has changed."""

    async def follow(self) -> None:
        for guild_id in await self._cases.guilds_behind():
            self._background.start(("log", guild_id), partial(self._run, guild_id))

    async def retry(self) -> None:
        self._refused.clear()
        await self.follow()

    async def _run(self, guild_id: int) -> None:
        clock = asyncio.get_running_loop().time
        turns: dict[int, float] = {}
        while (guild := self._bot.get_guild(guild_id)) and not guild.unavailable:
            behind = [
                c
                for c in await self._cases.behind(guild_id)
                if self._refused.get(c.id, 0) <= clock()
            ]
            if not behind:
                return
            if (wait := self._next_write.get(guild_id, 0) - clock()) > 0:
                await asyncio.sleep(wait)
                continue
            # New cases go first. Then each takes its turn, so that no raid starves another.
            case = min(behind, key=lambda case: (case.card_id is not None, turns.get(case.id, 0)))
            try:
                await self._publish(guild, case)
            except discord.HTTPException as error:
                log.warning("Could not post case %d, and will try again: %s", case.id, error)
                self._refused[case.id] = clock() + _PAUSE
            turns[case.id] = self._next_write[guild_id] = clock() + self.seconds_apart
            for watcher in self.watchers:
                await watcher(case)

    async def _publish(self, guild: discord.Guild, case: Case) -> None:
        settings = self._archive.settings
        channel_id = case.card_channel_id if case.card_id else settings.logs.get(guild.id)
        channel = guild.get_channel(channel_id or 0)
        if case.card_id == 0 or not isinstance(channel, discord.TextChannel):
            await self._cases.record_card(case, None, 0)
            return
        dossier = await dossier_for(Audience.public(guild, channel), self._cases, case)
        locale = None if dossier.text or guild.id in settings.languages else guild.preferred_locale
        spoken = language.choose(locale, settings.languages.get(guild.id), dossier.text)
        parts: dict[str, Any] = {
            "embed": cards.embed(dossier, guild, spoken),
            "view": cards.controls(dossier, spoken, Spot(case.id), private=False),
            "allowed_mentions": NO_PINGS,
        }
        card_id = 0
        try:
            if case.card_id:
                card_id = (await channel.get_partial_message(case.card_id).edit(**parts)).id
            elif not dossier.expired:
                card_id = (await channel.send(**parts)).id
        except discord.NotFound:
            pass  # someone deleted it, and it comes back only if the raid goes on
        await self._cases.record_card(case, channel.id, card_id)
