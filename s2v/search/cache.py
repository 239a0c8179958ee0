"""Each server's index: loaded on first use, and kept in step with the store."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from s2v.errors import StoreLost
from s2v.models.vectors import Floats
from s2v.records.search import Entry, Results, Scope
from s2v.search.quantize import BinaryQuantizer, Query
from s2v.search.rescoring import best_matches
from s2v.search.vector_index import Index, Shortlist
from s2v.store.tables.answers import Answers
from s2v.store.tables.messages import Messages

_SHORTLIST = 1300


class Indexes:
    def __init__(
        self, messages: Messages, answers: Answers, quantizer: BinaryQuantizer, budget: int
    ) -> None:
        """`budget` is in bytes. The index in use stays, however large it is."""
        self._messages, self._answers, self._quantizer = messages, answers, quantizer
        self.budget = budget
        self._loaded: OrderedDict[int, Index] = OrderedDict()
        """The longest unused first."""
        self._used: set[int] = set()
        self._lock = asyncio.Lock()
        self.on_search: Callable[[float], None] = lambda seconds: None
        self._scanner = ThreadPoolExecutor(1, "s2v scan")

    def __len__(self) -> int:
        return len(self._loaded)

    @property
    def size(self) -> int:
        return sum(index.size for index in self._loaded.values())

    @asynccontextmanager
    async def changing(self) -> AsyncIterator[None]:
        """Hold this from the start of a transaction until the indexes show it."""
        async with self._lock:
            try:
                yield
            except StoreLost:  # it may have been committed
                self._loaded.clear()
                raise

    def drop_idle(self) -> None:
        """Drop the indexes that nobody has searched since the last call."""
        for guild_id in self._loaded.keys() - self._used:
            self.drop(guild_id)
        self._used.clear()

    async def forget(self, author_ids: Collection[int]) -> None:
        async with self._lock:
            for index in list(self._loaded.values()):
                await asyncio.to_thread(index.remove_authors, author_ids)

    async def close(self) -> None:
        self._loaded.clear()
        await asyncio.to_thread(self._scanner.shutdown)

    async def search(
        self, guild_id: int, vector: Floats, scope: Scope, min_score: float, count: int
    ) -> Results:
        began, index = time.perf_counter(), await self._get(guild_id)

        def shortlist() -> tuple[Query, Shortlist]:
            query = self._quantizer.query(vector)
            return query, index.shortlist(query, scope, _SHORTLIST)

        query, candidates = await asyncio.to_thread(shortlist)
        matches = await best_matches(self._messages, query, candidates, min_score, count)
        self.on_search(time.perf_counter() - began)
        return Results(matches, partial=index.stale > 0)

    async def put(self, guild_id: int, entries: Sequence[Entry]) -> None:
        if index := self._loaded.get(guild_id):
            await asyncio.to_thread(index.put, entries)

    async def remove(self, guild_id: int, seqs: Sequence[int]) -> None:
        if index := self._loaded.get(guild_id):
            await asyncio.to_thread(index.remove, seqs)
            if index.mostly_waste:
                self.drop(guild_id)

    async def note_answers(self, guild_id: int, message_ids: Collection[int]) -> None:
        """Note anew whether these messages have answers."""
        if message_ids and (index := self._loaded.get(guild_id)):
            await asyncio.to_thread(index.set_answered, await self._answers.levels(message_ids))

    def drop(self, guild_id: int) -> None:
        self._loaded.pop(guild_id, None)

    async def _get(self, guild_id: int) -> Index:
        self._used.add(guild_id)
        if index := self._loaded.get(guild_id):
            self._loaded.move_to_end(guild_id)
            return index
        async with self._lock:
            if guild_id not in self._loaded:
                index = Index(self._quantizer.size, self._scanner)
                async for entries in self._messages.entries(guild_id):
                    await asyncio.to_thread(index.put, entries)
                async for levels in self._answers.all_levels(guild_id):
                    await asyncio.to_thread(index.set_answered, levels)
                self._loaded[guild_id], size = index, self.size + index.size
                while size > self.budget and len(self._loaded) > 1:
                    size -= self._loaded.popitem(last=False)[1].size
            return self._loaded[guild_id]
