"""Store new messages as they arrive, a burst of them in one transaction."""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from s2v.archive.writing import MessageWriter
from s2v.records.history import Progress
from s2v_cogs.ingest.backfill import Backfill
from s2v_cogs.ingest.extract import Extracted
from s2v_cogs.ingest.retry_queue import RetryQueue

_MESSAGES_AT_ONCE = 500


class _Arrival(NamedTuple):
    """A message that waits to be stored."""

    message: Extracted
    read_at: int
    arrived_at: float


class LiveBatches:
    """A server's first waiting message takes a turn, and stores all that piled up behind it."""

    def __init__(self, writer: MessageWriter, backfill: Backfill, retries: RetryQueue) -> None:
        self._writer = writer
        self._backfill = backfill
        self._retries = retries
        self._waiting: dict[int, list[_Arrival]] = {}
        self._turn = asyncio.Lock()
        self.on_stored: Callable[[float], None] = lambda seconds_waited: None

    def depth(self) -> int:
        return sum(map(len, self._waiting.values()))

    async def store(self, message: Extracted, read_at: int) -> None:
        guild_id = message.place.guild_id
        arrival = _Arrival(message, read_at, time.perf_counter())
        if guild_id in self._waiting:
            self._waiting[guild_id].append(arrival)
            return
        self._waiting[guild_id] = [arrival]
        async with self._turn:
            waiting = self._waiting.pop(guild_id)
            for start in range(0, len(waiting), _MESSAGES_AT_ONCE):
                batch = waiting[start : start + _MESSAGES_AT_ONCE]
                # If this fails, the backfill reads them again.
                await self._retries.attempt(
                    guild_id, partial(self._store, guild_id, batch), queue_on_failure=False
                )

    async def finish(self) -> None:
        """Wait until the messages that have arrived are stored."""
        async with self._turn:
            pass

    async def _store(self, guild_id: int, batch: Sequence[_Arrival]) -> None:
        parts = [part for each in batch for part in each.message.parts(each.read_at)]
        # A cursor moves only while nothing has been missed behind it.
        progress = [
            Progress(each.message.place, each.read_at, each.message.id)
            for each in batch
            if self._backfill.is_followed(each.message.place)
        ]
        await self._writer.store(guild_id, parts, progress)
        self.on_stored(time.perf_counter() - batch[0].arrived_at)
