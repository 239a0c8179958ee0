"""Limit how often a member or a server may use something."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from discord.ext import commands

from s2v_cogs import clock
from s2v_cogs.refusal import Refusal


class Cooldown:
    """Allows each member, or each server, so many uses in a period."""

    def __init__(self, uses: int, seconds: float) -> None:
        self._buckets = commands.CooldownMapping[int].from_cooldown(uses, seconds, lambda key: key)

    def spend(self, spender_id: int) -> None:
        """Count one use, or refuse and say how long to wait."""
        if wait := self._wait_after(spender_id, 1):
            raise Refusal("cooldown", count=math.ceil(wait))

    def allows(self, spender_id: int, uses: int) -> bool:
        """Count some uses, and return whether they are within the limit."""
        return not self._wait_after(spender_id, uses)

    def _wait_after(self, spender_id: int, uses: int) -> float | None:
        return self._buckets.update_rate_limit(spender_id, clock.now(), uses)


class Reporting:
    """Limits reports, which read much of a server's store: one at a time, and few."""

    def __init__(self) -> None:
        self._cooldown = Cooldown(uses=20, seconds=600)
        self._running: set[int] = set()

    @contextmanager
    def alone(self, guild_id: int) -> Iterator[None]:
        """Hold the server's turn while a report runs, or refuse."""
        if guild_id in self._running:
            raise Refusal("report_under_way")
        self._cooldown.spend(guild_id)
        self._running.add(guild_id)
        try:
            yield
        finally:
            self._running.discard(guild_id)
