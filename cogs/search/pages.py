"""Find one page of matches that its audience may read and that are still on Discord."""

from dataclasses import dataclass, replace
from datetime import timedelta

import discord

from s2v.answers.finding import AnswerFinder
from s2v.answers.to_matches import AnsweredMatch
from s2v.errors import InputError
from s2v.records.ids import id_at
from s2v.records.search import Answered, Match, Scope
from s2v.records.segment import Segment
from s2v.search import pipeline
from s2v.search.in_store import MessageSearch
from s2v.search.readings import TypedQuery, Wording
from s2v_cogs import clock
from s2v_cogs.access import channels, coverage
from s2v_cogs.access.audience import Audience
from s2v_cogs.access.search_access import AccessProver, SearchAccess
from s2v_cogs.ingest.backfill import Backfill
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.refusal import Refusal

DEFAULT_COUNT = 5
MAX_COUNT = 10
MAX_DAYS = 36_500


@dataclass(frozen=True)
class Search:
    """What a member asked `/similar` for."""

    text: str
    within: channels.Source | discord.CategoryChannel | None = None
    author_id: int | None = None
    days: int | None = None
    count: int = DEFAULT_COUNT
    answered: bool = False
    like_ids: frozenset[int] = frozenset()
    """The messages that the text is from, if it wasn't typed. They are left out."""


@dataclass(frozen=True)
class Page:
    """One page of a search's results."""

    matches: list[Match]
    answers: dict[Match, AnsweredMatch]
    """For those with a reply or answer that the audience may read."""
    wordings: list[Wording]
    """The readings of the query, which each match names one of."""
    has_more: bool
    notes: list[str]
    """Keys of the sentences that say why matches may be missing."""


@dataclass(frozen=True)
class PageFinder:
    """Runs a member's search through the pipeline."""

    messages: MessageSearch
    answers: AnswerFinder
    prover: AccessProver
    rechecker: Rechecker
    backfill: Backfill

    async def find(self, audience: Audience, search: Search, number: int) -> Page:
        """Return a page of results. The first is number 0."""
        guild_id = audience.guild.id
        page = slice(number * search.count, (number + 1) * search.count)
        access = await self._access(audience, search)
        scope = _scope_of(search, access.open)
        query = TypedQuery(search.text, is_message=bool(search.like_ids))
        try:
            searchable = await self.messages.prepare(guild_id, query, scope, page)
        except InputError:
            raise Refusal("nothing_to_match") from None
        found = await pipeline.search(searchable, access, self.rechecker)
        matches = [each for each in found.hits[page] if found.doubtful.isdisjoint(each.sources)]

        answered = await pipeline.search(self.answers.to_matches(matches), access, self.rechecker)
        answers = {
            each.match: each
            for each in answered.hits
            if answered.doubtful.isdisjoint(each.offer.sources)
        }
        if search.answered:
            matches = [each for each in answers if answers[each].level >= scope.answered]
            matches.sort(key=found.hits.index)

        unread = self.backfill.waiting(guild_id)
        notes = {
            "note_unchecked": bool(found.doubtful or answered.doubtful),
            "note_rebuilding": await self.messages.is_partial(guild_id),
            "note_reading": any(place.access_channel_id in access.open for place in unread),
        }
        keys = [key for key, applies in notes.items() if applies]
        if not matches and not keys:
            keys = await self._why_empty(
                audience, search, replace(scope, access_channel_ids=access.open)
            )
        return Page(
            matches=matches,
            answers=answers,
            wordings=[reading.wording for reading in searchable.readings],
            has_more=len(found.hits) > page.stop,
            notes=keys,
        )

    async def current_burst(self, message_id: int) -> Segment | None:
        """Return the burst that a message is in, if that is still on Discord as it is stored."""
        burst = await self.messages.burst_with(message_id)
        if burst and not all(map(self.rechecker.is_current, burst.pieces)):
            await self.rechecker.refresh(burst.pieces)
            burst = await self.messages.burst_with(message_id)
        return burst if burst and all(map(self.rechecker.is_current, burst.pieces)) else None

    async def _why_empty(self, audience: Audience, search: Search, scope: Scope) -> list[str]:
        """Say if there was nothing to search. A hidden channel is answered as an empty one."""
        guild_id = audience.guild.id
        if await self.messages.has_any(guild_id, replace(scope, without_ids=frozenset())):
            return []
        if await self.messages.has_any(guild_id, Scope(scope.access_channel_ids, scope.thread_id)):
            return ["empty_filters"]
        if not audience.member:
            return ["empty_in_public"]
        return ["empty_channel" if search.within else "empty_server"]

    async def _access(self, audience: Audience, search: Search) -> SearchAccess:
        """Return the channels that the audience may read, narrowed to the one that is named."""
        within = search.within
        # Naming a spoiler channel in a private search is choosing to see it.
        named = channels.parent_of(within) if audience.member else None
        access = await self.prover.for_audience(audience, opted_into=named.id if named else None)
        if isinstance(within, discord.Thread):
            access.narrow([channels.place_of(within).access_channel_id])
            await access.check_all()
        elif within:
            places = [channels.place_of(each) for each in channels.channels_of(audience.guild)]
            places += access.unchecked_threads.values()
            access.narrow({place.id for place in places if coverage.contains(within, place)})
        return access


def _scope_of(search: Search, access_channel_ids: frozenset[int]) -> Scope:
    after_id = 0
    if search.days:
        after_id = id_at(clock.now() - timedelta(days=search.days).total_seconds())
    return Scope(
        access_channel_ids=access_channel_ids,
        thread_id=search.within.id if isinstance(search.within, discord.Thread) else None,
        author_id=search.author_id,
        after_id=after_id,
        without_ids=search.like_ids,
        answered=Answered.TRUSTED if search.answered else Answered.NO,
    )
