"""Find one page of matches that its audience may read and that are still on Discord."""

from dataclasses import dataclass
from datetime import timedelta

import discord

from s2v.answers.finding import AnswerFinder
from s2v.records.ids import id_at
from s2v.records.search import Answered, Match, Scope
from s2v.search import pipeline
from s2v.search.in_store import MessageSearch
from s2v_cogs import clock
from s2v_cogs.access import channels, coverage
from s2v_cogs.access.audience import Audience
from s2v_cogs.access.search_access import AccessProver, SearchAccess
from s2v_cogs.ingest.backfill import Backfill
from s2v_cogs.ingest.recheck import Rechecker

DEFAULT_COUNT = 5
MAX_COUNT = 10


@dataclass(frozen=True)
class Search:
    """What a member asked `/similar` for."""

    text: str
    within: channels.Source | discord.CategoryChannel | None = None
    author_id: int | None = None
    days: int | None = None
    count: int = DEFAULT_COUNT
    without_id: int | None = None
    answered: bool = False


@dataclass(frozen=True)
class Page:
    """One page of a search's results."""

    matches: list[Match]
    answered: dict[int, Answered]
    """By message id, for those with a reply or answer that the audience may read."""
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
        scope = _scope_of(search)
        searchable = await self.messages.prepare(guild_id, search.text, scope, page)
        access = await self._access(audience, search)
        outcome = await pipeline.search(searchable, access, self.rechecker)

        matches = [match for match in outcome.hits[page] if match.message not in outcome.doubtful]
        answered = await self.answers.answered(matches, access.open)
        unread = self.backfill.waiting(guild_id)
        notes = {
            "note_unchecked": bool(outcome.doubtful),
            "note_rebuilding": await self.messages.is_partial(guild_id),
            "note_reading": any(place.access_channel_id in access.open for place in unread),
        }
        return Page(
            matches=[
                match
                for match in matches
                if answered.get(match.message.id, Answered.NO) >= scope.answered
            ],
            answered=answered,
            has_more=len(outcome.hits) > page.stop,
            notes=[key for key, applies in notes.items() if applies],
        )

    async def _access(self, audience: Audience, search: Search) -> SearchAccess:
        """Return the channels that the audience may read, narrowed to the one that is named."""
        within = search.within
        # Naming a spoiler channel in a private search is choosing to see it.
        named = channels.parent_of(within) if audience.member else None
        access = await self.prover.for_audience(audience, opted_into=named.id if named else None)
        if isinstance(within, discord.Thread):
            access.narrow([channels.place_of(within).access_channel_id])
        elif within:
            places = [channels.place_of(each) for each in channels.channels_of(audience.guild)]
            places += access.unchecked_threads.values()
            access.narrow({place.id for place in places if coverage.contains(within, place)})
        return access


def _scope_of(search: Search) -> Scope:
    """Return a search's filters. The pipeline fills in the channels."""
    after_id = 0
    if search.days:
        after_id = id_at(clock.now() - timedelta(days=search.days).total_seconds())
    return Scope(
        access_channel_ids=frozenset(),
        thread_id=search.within.id if isinstance(search.within, discord.Thread) else None,
        author_id=search.author_id,
        after_id=after_id,
        without_ids=frozenset([search.without_id] if search.without_id else []),
        answered=Answered.TRUSTED if search.answered else Answered.NO,
    )
