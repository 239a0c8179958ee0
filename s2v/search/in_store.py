"""Search one server's stored messages."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from s2v.models.vectors import Floats
from s2v.records.message import Message, Part
from s2v.records.search import Match, Results, Scope
from s2v.records.segment import Segment
from s2v.search import pipeline
from s2v.search.encode_queue import EncodeQueue
from s2v.search.index_cache import IndexCache
from s2v.search.keywords.highlights import highlights, total_weight
from s2v.search.ranking import Scored, best_of_repeats
from s2v.search.readings import Reading, TypedQuery, Wording, readings_of
from s2v.search.rescoring import rescore, texts_of
from s2v.search.server_index import Shortlist
from s2v.store.tables import Tables

MAX_MATCHES = 50
_SHORTLISTED_TEXTS = 1300


class MessageSearch:
    """Finds the stored messages that match a query, among those that a scope allows."""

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
        self, guild_id: int, query: TypedQuery, scope: Scope, page: slice
    ) -> "SearchableMessages":
        """Prepare a search for the pipeline, which may then add private threads to its scope.

        The words are weighed once, by the channels in the scope now. So nothing that is found out
        about a private thread can change a score.
        """
        _, wordings, vector = await asyncio.gather(
            self._tables.opt_outs.reload(),
            self._wordings(guild_id, query, scope.access_channel_ids),
            self._encode_queue.query(query.text),
        )
        vectors = [vector] + [await self._encode_queue.query(each.text) for each in wordings[1:]]
        readings = readings_of(wordings, vectors, self._encode_queue.model)
        scope = replace(scope, with_segments=True)
        return SearchableMessages(self, guild_id, readings, scope, page)

    async def _wordings(
        self, guild_id: int, query: TypedQuery, access_channel_ids: frozenset[int]
    ) -> list[Wording]:
        """Return the ways to read a query, going by the words in some channels."""
        index = await self._indexes.get(guild_id)
        slang = self._tables.settings.slang.get(guild_id, {})

        def keys_to_consult() -> list[int]:
            with index.lexicon(access_channel_ids) as lexicon:
                rows = query.rows_to_consult(lexicon)
            return index.keys(rows)

        def read(consulted: Sequence[str]) -> list[Wording]:
            with index.lexicon(access_channel_ids) as lexicon:
                return query.wordings(lexicon, slang, consulted)

        texts = {}
        if query.may_need_texts:
            texts = await texts_of(self._tables, await asyncio.to_thread(keys_to_consult))
        return await asyncio.to_thread(read, list(texts.values()))

    async def nearest(
        self,
        guild_id: int,
        vector: Floats,
        scope: Scope,
        count: int = MAX_MATCHES,
        min_score: float | None = None,
    ) -> Results:
        """Rank by plain cosine. Proving access is left to the caller."""
        if min_score is None:
            min_score = self.min_score
        candidates = await self.score_texts(guild_id, vector, scope, count, min_score)
        return Results(await self.best_matches(candidates, count), await self.is_partial(guild_id))

    async def score_texts(
        self,
        guild_id: int,
        vector: Floats,
        scope: Scope,
        count: int,
        min_score: float,
        reading: Reading | None = None,
    ) -> list[Scored]:
        """Return enough scored texts to hold the best `count`. With a reading, its words count."""
        began = time.perf_counter()
        scope = self._within_retention(guild_id, scope)
        index = await self._indexes.get(guild_id)

        def shortlist() -> Shortlist:
            query = self._encode_queue.quantizer.query(vector)
            return index.shortlist(query, scope, _SHORTLISTED_TEXTS, reading)

        shortlisted = await asyncio.to_thread(shortlist)
        count = min(count, MAX_MATCHES)
        candidates = await rescore(self._tables, vector, reading, shortlisted, min_score, count)
        self.on_search(time.perf_counter() - began)
        return candidates

    async def best_matches(
        self, candidates: Sequence[Scored], count: int, readings: Sequence[Reading] = ()
    ) -> list[Match]:
        """Return the best matches, each text and each message once."""
        return await self._read_matches(
            best_of_repeats(candidates, min(count, MAX_MATCHES)), readings
        )

    async def _read_matches(
        self, best: Sequence[Scored], readings: Sequence[Reading]
    ) -> list[Match]:
        messages = await self._tables.messages.by_seq(each.row for each in best if each.row > 0)
        segments = await self._tables.segments.by_key([each.row for each in best if each.row < 0])
        matches = []
        for each in best:
            segment = segments.get(each.row)
            reading = readings[each.reading] if readings else None
            message = _main_piece(segment, reading) if segment else messages.get(each.row)
            if message:
                matches.append(Match(message, each.score, each.copies, segment, each.reading))
        return matches

    async def with_bursts(
        self, guild_id: int, candidates: Sequence[Scored], count: int, readings: Sequence[Reading]
    ) -> list[Match]:
        """Return the best matches, each with the rest of its burst unless that is listed too."""
        best = best_of_repeats(candidates, min(count, MAX_MATCHES))
        listed_ids = {message_id for each in best for message_id in each.owners}
        has_segments = (await self._indexes.get(guild_id)).has_segments
        matches, bursts = await asyncio.gather(
            self._read_matches(best, readings),
            self._tables.segments.bursts_with(listed_ids if has_segments else ()),
        )
        return [_in_its_burst(each, bursts.get(each.message.id), listed_ids) for each in matches]

    async def load(self, guild_id: int) -> None:
        """Have a server's index in memory."""
        await self._indexes.get(guild_id)

    async def burst_with(self, message_id: int) -> Segment | None:
        return (await self._tables.segments.bursts_with([message_id])).get(message_id)

    async def has_any(self, guild_id: int, scope: Scope) -> bool:
        """Whether anything at all is stored in a scope."""
        index = await self._indexes.get(guild_id)
        return await asyncio.to_thread(index.has_any, self._within_retention(guild_id, scope))

    async def is_partial(self, guild_id: int) -> bool:
        """Whether some messages are found only by their words, as their vectors are rebuilt."""
        return (await self._indexes.get(guild_id)).stale > 0

    async def places_of(self, matches: Sequence[Match]) -> set[int]:
        """Return the ids of the places that hold some matches, or copies of them."""
        messages = [match.message for match in matches]
        return await self._tables.messages.places_of_copies(messages) if messages else set()

    def _within_retention(self, guild_id: int, scope: Scope) -> Scope:
        oldest_id = self._tables.settings.oldest_id(guild_id, self._clock())
        return replace(scope, after_id=max(scope.after_id, oldest_id))


@dataclass(frozen=True)
class SearchableMessages(pipeline.Searchable[Scored, Match]):
    """A search for one page of matches. Its hits run from the best to one past that page."""

    search: MessageSearch
    guild_id: int
    readings: Sequence[Reading]
    scope: Scope
    page: slice

    @property
    def _count(self) -> int:
        return min(int(self.page.stop) + 1, MAX_MATCHES)

    async def retrieve(self, access_channel_ids: frozenset[int]) -> list[Scored]:
        return await self._score(access_channel_ids, self.search.min_score)

    async def rank(self, candidates: Sequence[Scored]) -> list[Match]:
        return await self.search.with_bursts(self.guild_id, candidates, self._count, self.readings)

    async def contenders(self, thread_ids: frozenset[int], hits: Sequence[Match]) -> set[int]:
        to_beat = hits[-1].score if len(hits) == self._count else self.search.min_score
        candidates = await self._score(thread_ids, to_beat)
        matches = await self.search.best_matches(candidates, self._count, self.readings)
        return await self.search.places_of(matches)

    def shown_messages(self, hits: Sequence[Match]) -> list[Message]:
        return [source for match in hits[self.page] for source in match.sources]

    async def _score(self, access_channel_ids: frozenset[int], min_score: float) -> list[Scored]:
        scope = replace(self.scope, access_channel_ids=access_channel_ids)
        candidates = []
        for reading in self.readings:
            candidates += await self.search.score_texts(
                self.guild_id, reading.query.vector, scope, self._count, min_score, reading
            )
        return candidates


def _in_its_burst(match: Match, burst: Segment | None, listed_ids: set[int]) -> Match:
    if not burst or match.segment or match.message.part != Part.BODY:
        return match
    other_ids = {piece.id for piece in burst.pieces} - {match.message.id}
    return replace(match, segment=burst) if other_ids.isdisjoint(listed_ids) else match


def _main_piece(segment: Segment, reading: Reading | None) -> Message:
    """Return the message to link to: the one with most of the query's words, or the longest."""

    def merit(piece: Message) -> tuple[float, int]:
        marks = highlights(reading.wording.keywords, piece.text) if reading else []
        return total_weight(marks), len(piece.text)

    return max(segment.pieces, key=merit) if len(segment.pieces) > 1 else segment.pieces[0]
