"""Keep the edits and deletions that the store could not take, until it can."""

import logging
from collections import deque
from collections.abc import Awaitable, Callable

from s2v.archive.freshness import Freshness
from s2v.errors import StoreError

log = logging.getLogger(__name__)

Change = Callable[[], Awaitable[object]]
_KEPT = 20_000


class RetryQueue:
    def __init__(self, freshness: Freshness) -> None:
        self._freshness = freshness
        self._waiting: deque[Change] = deque(maxlen=_KEPT)

    def __len__(self) -> int:
        return len(self._waiting)

    async def attempt(self, guild_id: int, change: Change, *, again: bool = True) -> bool:
        """An event that can't be stored counts as missed: history and matches are read again."""
        try:
            await change()
        except StoreError as error:
            log.error("%s", error)
            self._freshness.mark_events_missed(guild_id)
            self._waiting.extend([change] * again)
            return False
        except Exception:
            self._freshness.mark_events_missed(guild_id)
            raise
        return True

    async def retry(self) -> None:
        while self._waiting:
            change = self._waiting.popleft()
            try:
                await change()
            except StoreError:
                self._waiting.appendleft(change)
                raise
