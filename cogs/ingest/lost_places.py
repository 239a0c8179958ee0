"""Erase the servers and channels that went while the bot was away, or that it is shut out of.

Only proof erases anything: a 404, or an absence that outlasts the grace period.
"""

from collections.abc import Awaitable, Iterable
from datetime import timedelta
from http import HTTPStatus

import discord

from s2v.archive.erasing import Eraser
from s2v.store.tables.places import Places
from s2v_cogs import clock
from s2v_cogs.access import audience

GRACE_SECONDS = timedelta(days=30).total_seconds()
_WHOLE_SERVER = 0
"""Stands for the server itself among the ids of its absent places."""


class LostPlaces:
    """Asks Discord about whatever is stored but not in the bot's cache."""

    def __init__(self, client: discord.Client, places: Places, eraser: Eraser) -> None:
        self._client = client
        self._places = places
        self._eraser = eraser

    async def erase(self, guild_ids: Iterable[int]) -> None:
        for guild_id in guild_ids:
            guild = self._client.get_guild(guild_id)
            if not guild:
                await self._erase_if_lost(guild_id)
            elif not guild.unavailable:
                await self._erase_lost_channels(guild)

    async def _erase_if_lost(self, guild_id: int) -> None:
        status = await _status_of(self._client.fetch_guild(guild_id))
        if status == HTTPStatus.NOT_FOUND:
            await self._eraser.delete_guild(guild_id)
        elif status == HTTPStatus.FORBIDDEN:
            if await self._past_grace(guild_id, [_WHOLE_SERVER]):
                await self._eraser.delete_guild(guild_id)
        elif status == HTTPStatus.OK:
            await self._past_grace(guild_id, [])

    async def _erase_lost_channels(self, guild: discord.Guild) -> None:
        absent = []
        for channel_id in await self._places.access_channel_ids(guild.id):
            status: int
            if cached := guild.get_channel(channel_id):
                status = HTTPStatus.OK if audience.bot_can_read(cached) else HTTPStatus.FORBIDDEN
            else:
                status = await _status_of(guild.fetch_channel(channel_id))
            if status == HTTPStatus.NOT_FOUND:
                await self._eraser.delete_channel(guild.id, channel_id)
            elif status == HTTPStatus.FORBIDDEN:
                absent.append(channel_id)
        if lost := await self._past_grace(guild.id, absent):
            # Their rules stay, so they are read again if the bot is let back in.
            await self._eraser.change_rules(
                guild.id, lambda rules: rules, lambda place: place.access_channel_id in lost
            )

    async def _past_grace(self, guild_id: int, absent_ids: list[int]) -> set[int]:
        """Note what is out of reach in a server, and return what has been so for too long."""
        now = clock.now()
        since = await self._places.absent_since(guild_id, absent_ids, now)
        return {id for id, at in since.items() if now - at > GRACE_SECONDS}


async def _status_of(fetch: Awaitable[object]) -> int:
    try:
        await fetch
    except discord.HTTPException as error:
        return error.status
    return HTTPStatus.OK
