"""Put members' names in place of their mentions in quotes.

Without the Members intent the bot knows few members, and a reader's client may know no more.
"""

import asyncio
import re
from collections import OrderedDict
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta

import discord

from s2v_cogs.access import members
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.excerpts import escape, length

_MENTION = re.compile(r"<@(\d{1,20})>")
_KEPT_FOR = timedelta(minutes=10)
_MOST_KEPT = 5000
_LOOK_UP_SECONDS = 2


class MemberNames:
    """Looks names up over the gateway, which takes about 100 requests a minute, and keeps them."""

    def __init__(self) -> None:
        self._known: OrderedDict[tuple[int, int], tuple[str | None, datetime]] = OrderedDict()

    async def fill_in(
        self, guild: discord.Guild, texts: list[str], room: int, but_for: Collection[object] = ()
    ) -> list[str]:
        """Name the mentions in excerpts, adding at most `room` units. The others stay mentions."""
        ids = {int(id) for text in texts for id in _MENTION.findall(text)}
        names = await self._names(guild, [id for id in ids if id not in but_for])

        def named(mention: re.Match[str]) -> str:
            nonlocal room
            if not (name := names.get(int(mention[1]))):
                return mention[0]
            shown = escape(f"@{name}")
            added = length(shown) - length(mention[0])
            if added > room:
                return mention[0]
            room -= added
            return shown

        return [_MENTION.sub(named, text) for text in texts]

    async def _names(self, guild: discord.Guild, ids: list[int]) -> dict[int, str | None]:
        now = discord.utils.utcnow()
        while self._known:
            _, read_at = next(iter(self._known.values()))
            if len(self._known) <= _MOST_KEPT and now - read_at < _KEPT_FOR:
                break
            self._known.popitem(last=False)
        unknown = [id for id in ids if (guild.id, id) not in self._known][: members.AT_ONCE]
        with suppress(TimeoutError, Refusal):  # a reply doesn't wait long for names
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                found = await members.look_up(guild, unknown)
            for id in unknown:
                self._known[guild.id, id] = (found[id].display_name if id in found else None, now)
        return {id: self._known[guild.id, id][0] for id in ids if (guild.id, id) in self._known}
