"""Each server's index: loaded on first use, and kept in step with the store."""

import asyncio
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

from s2v.codes import Coder, Query
from s2v.index import Entry, Index, Shortlist
from s2v.records import Results, Scope
from s2v.rescoring import best_matches
from s2v.store.answers import Answers
from s2v.store.messages import Messages
from s2v.vectors import Floats

_SHORTLIST = 1300


class Indexes:
    def __init__(self, messages: Messages, answers: Answers, coder: Coder) -> None:
        self._messages, self._answers, self._coder = messages, answers, coder
        self._loaded: dict[int, Index] = {}
        self._scanner = ThreadPoolExecutor(1, "s2v scan")
        self.changing = asyncio.Lock()
        """Held from the start of a transaction until the index shows it."""

    async def close(self) -> None:
        self._loaded.clear()
        await asyncio.to_thread(self._scanner.shutdown)

    async def search(
        self, guild_id: int, vector: Floats, scope: Scope, min_score: float, count: int
    ) -> Results:
        index = await self._get(guild_id)

        def shortlist() -> tuple[Query, Shortlist]:
            query = self._coder.query(vector)
            return query, index.shortlist(query, scope, _SHORTLIST)

        query, candidates = await asyncio.to_thread(shortlist)
        matches = await best_matches(self._messages, query, candidates, min_score, count)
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
        if index := self._loaded.get(guild_id):
            return index
        async with self.changing:
            if guild_id not in self._loaded:
                index = Index(self._coder.size, self._scanner)
                async for entries in self._messages.entries(guild_id):
                    await asyncio.to_thread(index.put, entries)
                async for levels in self._answers.all_levels(guild_id):
                    await asyncio.to_thread(index.set_answered, levels)
                self._loaded[guild_id] = index
            return self._loaded[guild_id]
