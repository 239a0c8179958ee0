"""Keep the edits and deletions that the store could not take, until it can."""

import logging
from collections import deque
from collections.abc import Awaitable, Callable

from s2v.archive.freshness import Freshness
from s2v.errors import StoreError

log = logging.getLogger(__name__)

Attempt = Callable[[], Awaitable[object]]
_MOST_KEPT = 20_000


class RetryQueue:
    """Changes that failed in the store, oldest first."""

    def __init__(self, freshness: Freshness) -> None:
        self._freshness = freshness
        self._waiting: deque[Attempt] = deque(maxlen=_MOST_KEPT)

    def depth(self) -> int:
        return len(self._waiting)

    async def attempt(
        self, guild_id: int, change: Attempt, *, queue_on_failure: bool = True
    ) -> bool:
        """Make a change. If the store fails, the event counts as missed, and is read again.

        New messages need no place in the queue, since the backfill finds them.
        """
        try:
            await change()
        except StoreError as error:
            log.error("%s", error)
            self._freshness.mark_events_missed(guild_id)
            if queue_on_failure:
                self._waiting.append(change)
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
