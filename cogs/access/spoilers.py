"""Know which channels Discord marks as spoilers, which members open only if they choose to."""

from typing import Any

from discord.ext import commands

_IS_SPOILER_CHANNEL = 1 << 21


class SpoilerChannels:
    """Each server's spoiler channels. discord.py drops the flag, so Discord is asked for it."""

    def __init__(self, bot: commands.Bot) -> None:
        self._bot = bot
        self._known: dict[int, frozenset[int]] = {}
        self._changes: dict[int, int] = {}

    def outdate(self, guild_id: int) -> None:
        """Note that a server's channels may have changed."""
        self._known.pop(guild_id, None)
        self._changes[guild_id] = self._changes.get(guild_id, 0) + 1

    async def of_guild(self, guild_id: int) -> frozenset[int]:
        """Return the ids of a server's spoiler channels."""
        if guild_id in self._known:
            return self._known[guild_id]
        changes = self._changes.get(guild_id)
        listed: list[Any] = await self._bot.http.get_all_guild_channels(guild_id)
        spoilers = frozenset(
            int(channel["id"])
            for channel in listed
            if (channel.get("flags") or 0) & _IS_SPOILER_CHANNEL
        )
        # An answer that a change overtook is used once, and not kept.
        if self._changes.get(guild_id) == changes:
            self._known[guild_id] = spoilers
        return spoilers
