"""Do the work that follows a change, such as linking, in one run at a time for each server."""

import logging
from collections.abc import Awaitable, Callable

from s2v.errors import StoreError

log = logging.getLogger(__name__)


class CatchUp:
    """Repeats a step until nothing is left. The store itself must record what is left."""

    def __init__(self, name: str, step: Callable[[int], Awaitable[bool]]) -> None:
        """`step` does a batch of one server's work, and returns whether there may be more."""
        self._name = name
        self._step = step
        self._running: set[int] = set()
        self._wanted: set[int] = set()

    async def __call__(self, guild_id: int) -> None:
        """Do a server's work, or leave that to the call that is already at it."""
        self._wanted.add(guild_id)
        if guild_id in self._running:
            return
        self._running.add(guild_id)
        try:
            while guild_id in self._wanted:
                self._wanted.discard(guild_id)
                if await self._step(guild_id):
                    self._wanted.add(guild_id)
        except StoreError as error:  # the change itself is committed
            log.warning("%s will be done later: %s", self._name, error)
        finally:
            self._running.discard(guild_id)
