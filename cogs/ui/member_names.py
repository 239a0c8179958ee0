"""Put members' names in place of their mentions in quotes.

Without the Members intent the bot knows few members, and a reader's client may know no more.
"""

import asyncio
import re
from collections import OrderedDict
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

import discord

from s2v_cogs.access import members
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.excerpts import escape, length

_MENTION = re.compile(r"<@(\d{1,20})>")
_KEPT_FOR = timedelta(minutes=10)
_MOST_KEPT = 5000
_LOOK_UP_SECONDS = 2


class _MemberKey(NamedTuple):
    guild_id: int
    user_id: int


class _KnownName(NamedTuple):
    name: str | None
    """None for someone who isn't in the server."""
    read_at: datetime


class MemberNames:
    """Looks names up over the gateway, which takes about 100 requests a minute, and keeps them."""

    def __init__(self) -> None:
        self._known: OrderedDict[_MemberKey, _KnownName] = OrderedDict()

    async def fill_in(
        self, guild: discord.Guild, texts: list[str], room: int, but_for: Collection[object] = ()
    ) -> list[str]:
        """Name the mentions in excerpts, adding at most `room` units. The others stay mentions."""
        mentioned = {int(user_id) for text in texts for user_id in _MENTION.findall(text)}
        wanted = [user_id for user_id in mentioned if user_id not in but_for]
        names = await self._names(guild, wanted)

        def named(mention: re.Match[str]) -> str:
            nonlocal room
            name = names.get(int(mention[1]))
            if not name:
                return mention[0]
            shown = escape(f"@{name}")
            added = length(shown) - length(mention[0])
            if added > room:
                return mention[0]
            room -= added
            return shown

        return [_MENTION.sub(named, text) for text in texts]

    async def _names(self, guild: discord.Guild, user_ids: list[int]) -> dict[int, str | None]:
        now = discord.utils.utcnow()
        self._drop_old(now)
        keys = [_MemberKey(guild.id, user_id) for user_id in user_ids]
        unknown = [key.user_id for key in keys if key not in self._known]
        await self._look_up(guild, unknown[: members.AT_ONCE], now)
        return {key.user_id: self._known[key].name for key in keys if key in self._known}

    async def _look_up(self, guild: discord.Guild, user_ids: list[int], now: datetime) -> None:
        with suppress(TimeoutError, Refusal):  # a reply doesn't wait long for names
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                found = await members.look_up(guild, user_ids)
            for user_id in user_ids:
                name = found[user_id].display_name if user_id in found else None
                self._known[_MemberKey(guild.id, user_id)] = _KnownName(name, now)

    def _drop_old(self, now: datetime) -> None:
        while self._known:
            oldest = next(iter(self._known.values()))
            if len(self._known) <= _MOST_KEPT and now - oldest.read_at < _KEPT_FOR:
                break
            self._known.popitem(last=False)
