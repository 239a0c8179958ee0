"""Search one server's stored messages."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from s2v.models.vectors import Floats
from s2v.records.message import Message
from s2v.records.search import Match, Results, Scope
from s2v.search import pipeline
from s2v.search.encode_queue import EncodeQueue
from s2v.search.index_cache import IndexCache
from s2v.search.quantize import Query
from s2v.search.ranking import Scored, best_of_repeats
from s2v.search.rescoring import rescore
from s2v.search.vector_index import Shortlist
from s2v.store.tables import Tables

MAX_MATCHES = 50
_SHORTLISTED_TEXTS = 1300


class MessageSearch:
    """Finds the stored messages nearest to a query, among those that a scope allows."""

    def __init__(
        self,
        tables: Tables,
        indexes: IndexCache,
        encode_queue: EncodeQueue,
        min_score: float,
        clock: Callable[[], float],
    ) -> None:
        self._tables = tables
        self._indexes = indexes
        self._encode_queue = encode_queue
        self._clock = clock
        self.min_score = min_score
        self.on_search: Callable[[float], None] = lambda seconds: None

    async def prepare(
        self, guild_id: int, text: str, scope: Scope, page: slice
    ) -> "SearchableMessages":
        """Prepare a search for the pipeline, which fills in the scope's channels."""
        await self._tables.opt_outs.reload()
        return SearchableMessages(self, guild_id, await self._encode_queue.query(text), scope, page)

    async def nearest(
        self,
        guild_id: int,
        vector: Floats,
        scope: Scope,
        count: int = MAX_MATCHES,
        min_score: float | None = None,
    ) -> Results:
        """Score and rank in one step. Proving access to the scope is left to the caller."""
        if min_score is None:
            min_score = self.min_score
        candidates = await self.score_texts(guild_id, vector, scope, count, min_score)
        return Results(await self.best_matches(candidates, count), await self.is_partial(guild_id))

    async def score_texts(
        self, guild_id: int, vector: Floats, scope: Scope, count: int, min_score: float
    ) -> list[Scored]:
        """Return enough scored texts to hold the best `count`."""
        began = time.perf_counter()
        oldest_id = self._tables.settings.oldest_id(guild_id, self._clock())
        scope = replace(scope, after_id=max(scope.after_id, oldest_id))
        index = await self._indexes.get(guild_id)

        def shortlist() -> tuple[Query, Shortlist]:
            query = self._encode_queue.quantizer.query(vector)
            return query, index.shortlist(query, scope, _SHORTLISTED_TEXTS)

        query, shortlisted = await asyncio.to_thread(shortlist)
        count = min(count, MAX_MATCHES)
        candidates = await rescore(self._tables.messages, query, shortlisted, min_score, count)
        self.on_search(time.perf_counter() - began)
        return candidates

    async def best_matches(self, candidates: Sequence[Scored], count: int) -> list[Match]:
        """Return the best matches, each text and each message once."""
        best = best_of_repeats(candidates, min(count, MAX_MATCHES))
        messages = await self._tables.messages.by_seq(each.row for each in best)
        return [
            Match(messages[each.row], each.score, each.copies)
            for each in best
            if each.row in messages
        ]

    async def is_partial(self, guild_id: int) -> bool:
        """Whether some messages can't be searched yet, as their vectors are being rebuilt."""
        return (await self._indexes.get(guild_id)).stale > 0

    async def places_matching(
        self, guild_id: int, vector: Floats, scope: Scope, count: int, min_score: float
    ) -> set[int]:
        """Return the ids of the places that hold the best matches, or copies of them."""
        results = await self.nearest(guild_id, vector, scope, count, min_score)
        messages = [match.message for match in results.matches]
        return await self._tables.messages.places_of_copies(messages) if messages else set()


@dataclass(frozen=True)
class SearchableMessages(pipeline.Searchable[Scored, Match]):
    """A search for one page of matches. Its hits run from the best to one past that page."""

    search: MessageSearch
    guild_id: int
    vector: Floats
    scope: Scope
    page: slice

    @property
    def _count(self) -> int:
        return min(int(self.page.stop) + 1, MAX_MATCHES)

    async def retrieve(self, access_channel_ids: frozenset[int]) -> list[Scored]:
        scope = replace(self.scope, access_channel_ids=access_channel_ids)
        return await self.search.score_texts(
            self.guild_id, self.vector, scope, self._count, self.search.min_score
        )

    async def rank(self, candidates: Sequence[Scored]) -> list[Match]:
        return await self.search.best_matches(candidates, self._count)

    async def contenders(self, thread_ids: frozenset[int], hits: Sequence[Match]) -> set[int]:
        to_beat = hits[-1].score if len(hits) == self._count else self.search.min_score
        scope = replace(self.scope, access_channel_ids=thread_ids)
        return await self.search.places_matching(
            self.guild_id, self.vector, scope, self._count, to_beat
        )

    def shown_messages(self, hits: Sequence[Match]) -> list[Message]:
        return [match.message for match in hits[self.page]]
