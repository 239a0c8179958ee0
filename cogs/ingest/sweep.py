"""Find, slowly, what was deleted, edited or lost while the bot was away.

Only this process's own servers are looked at, and only proof erases anything: a 404, or an
absence that outlasts the grace period.
"""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from datetime import timedelta

import discord

from s2v.records.message import Message
from s2v_cogs.access import audience
from s2v_cogs.ingest import extract, recheck
from s2v_cogs.services import Services

REQUESTS_A_ROUND = 300
GRACE = timedelta(days=30).total_seconds()
_READS_A_ROUND = 300
_FROM_THE_TOP = (2**63 - 1, 2**63 - 1)


@dataclass
class _Lap:
    """One pass over a server's messages."""

    began: int
    is_whole: bool
    """It began at the first message, and Discord has answered throughout."""
    has_checked_quotes: bool = False


class Sweep:
    def __init__(self, services: Services) -> None:
        self._services, self._archive, self._bot = services, services.archive, services.bot
        self._laps: dict[int, _Lap] = {}
        self._clean: dict[int, int] = {}
        self._turns: dict[int, int] = {}

    def due(self) -> list[discord.Guild]:
        """Return the servers where events may have been missed, longest unvisited first."""
        if not extract.has_intents(self._bot):
            return []
        is_confirmed, rules = self._archive.freshness.is_confirmed, self._archive.settings.rules
        guilds = (g for g in self._bot.guilds if rules.get(g.id) and not g.unavailable)
        due = [
            guild for guild in guilds if not is_confirmed(guild.id, self._clean.get(guild.id, 0))
        ]
        return sorted(due, key=lambda guild: self._turns.get(guild.id, 0))

    async def check_messages(self) -> None:
        """Do one round's share. Where it stopped is stored, so that a restart loses no ground."""
        budget = recheck.Budget(REQUESTS_A_ROUND)
        reads_left = _READS_A_ROUND
        for guild in self.due():
            if budget.left <= 0 or reads_left <= 0:
                break
            self._turns[guild.id] = self._archive.freshness.now()
            reads_left -= await self._check_guild(guild, budget, reads_left)

    async def _check_guild(
        self, guild: discord.Guild, budget: recheck.Budget, most_reads: int
    ) -> int:
        """Go on with a server's pass, and return how many reads of the store that took."""
        archive = self._archive
        start = await archive.places.swept(guild.id)
        lap = self._laps.setdefault(guild.id, _Lap(archive.freshness.now(), is_whole=not start))
        if not lap.has_checked_quotes:  # what the bot's posts show can't wait its turn
            lap.has_checked_quotes = True
            await self._check(guild, await archive.messages.quoted(guild.id), budget)
        position = start
        reads = 0
        while budget.left > 0 and reads < most_reads:
            reads += 1
            messages = await archive.messages.before(guild.id, *(position or _FROM_THE_TOP))
            if not messages:
                position = None
                del self._laps[guild.id]
                self._clean[guild.id] = lap.began if lap.is_whole else 0
                break
            await self._check(guild, messages, budget)
            lap.is_whole &= not budget.failed
            # A batch that was cut short is read again. What was checked of it then costs nothing.
            if budget.left > 0 or budget.failed:
                position = (messages[-1].place.id, messages[-1].id)
        if position != start:
            await archive.places.set_swept(guild.id, position)
        return reads

    async def _check(
        self, guild: discord.Guild, messages: Sequence[Message], budget: recheck.Budget
    ) -> None:
        """Discord bans a bot that is refused too often, so nothing is asked where it would be."""
        parent_ids = {message.place.parent_id for message in messages}
        readable = {id for id in parent_ids if audience.bot_can_read(guild.get_channel(id))}
        reachable = [message for message in messages if message.place.parent_id in readable]
        budget.failed = False
        await recheck.check(self._services, guild, reachable, budget)

    async def erase_lost(self) -> None:
        """Erase the servers and channels that went, or that the bot has long been shut out of."""
        archive, now = self._archive, discord.utils.utcnow().timestamp()
        for guild_id in filter(self._services.config.shards.own, await archive.guild_ids()):
            if not (guild := self._bot.get_guild(guild_id)):
                status = await _status(self._bot.fetch_guild(guild_id))
                if status in (200, 403, 404):
                    since = await archive.places.absent_since(guild_id, [0] * (status != 200), now)
                    if status == 404 or now - since.get(0, now) > GRACE:
                        await archive.delete_guild(guild_id)
            elif not guild.unavailable:
                await self._erase_lost_channels(guild, now)

    async def _erase_lost_channels(self, guild: discord.Guild, now: float) -> None:
        archive, absent = self._archive, []
        for access_channel_id in await archive.places.access_channel_ids(guild.id):
            if known := guild.get_channel(access_channel_id):
                status = 200 if audience.bot_can_read(known) else 403
            else:
                status = await _status(guild.fetch_channel(access_channel_id))
            if status == 404:
                await archive.delete_channel(guild.id, access_channel_id)
            elif status == 403:
                absent.append(access_channel_id)
        since = await archive.places.absent_since(guild.id, absent, now)
        if lost := {id for id, at in since.items() if now - at > GRACE}:
            # Their rules stay, so they are read again if the bot is let back in.
            await archive.change_rules(
                guild.id, lambda rules: rules, lambda p: p.access_channel_id in lost
            )


async def _status(fetch: Awaitable[object]) -> int:
    try:
        await fetch
    except discord.HTTPException as error:
        return error.status
    return 200
