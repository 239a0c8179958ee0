"""Find one page of matches that its audience may read and that are still on Discord."""

import asyncio
from dataclasses import dataclass, replace
from datetime import timedelta

import discord

from s2v.app import MAX_MATCHES, Archive
from s2v.models.vectors import Floats
from s2v.records.search import Match, Results, Scope
from s2v_cogs.access import channels, coverage
from s2v_cogs.access.audience import Audience
from s2v_cogs.access.search_access import SearchAccess
from s2v_cogs.ingest import extract
from s2v_cogs.ingest.recheck import confirm
from s2v_cogs.services import Services

DEFAULT_COUNT = 5
MAX_COUNT = 10
_ROUNDS = 10


@dataclass(frozen=True)
class Search:
    text: str
    within: channels.Source | discord.CategoryChannel | None = None
    author_id: int | None = None
    days: int | None = None
    count: int = DEFAULT_COUNT
    without_id: int | None = None
    answered: bool = False


@dataclass(frozen=True)
class Page:
    matches: list[Match]
    answered: dict[int, int]
    """By message: 2 for a trusted answer that the audience may read, 1 for a plain reply."""
    has_more: bool
    notes: list[str]
    """Keys of the sentences that say why matches may be missing."""


async def find_page(services: Services, audience: Audience, search: Search, number: int) -> Page:
    archive, guild = services.archive, audience.guild
    start, stop = number * search.count, (number + 1) * search.count

    def is_confirmed(match: Match) -> bool:
        return archive.freshness.is_confirmed(guild.id, match.message.read_at)

    # Checking a match may erase or change it, which lets another onto the page.
    rounds_left = _ROUNDS if extract.has_intents(services.bot) else 0
    await archive.catch_up()
    vector = await archive.vector(search.text)
    gates = await _gates(services, audience, search)
    while True:
        results = await _best_matches(archive, gates, vector, _scope(search), stop + 1)
        page = results.matches[start:stop]
        doubtful = [match.message for match in page if not is_confirmed(match)]
        if not doubtful or not rounds_left:
            break
        replies = await asyncio.gather(*(confirm(services, guild, each) for each in doubtful))
        rounds_left = rounds_left - 1 if any(replies) else 0

    notes = {
        "note_unchecked": doubtful,
        "note_rebuilding": results.partial,
        "note_reading": any(
            p.access_channel_id in gates.open for p in services.backfill.waiting(guild.id)
        ),
    }
    answered = await archive.book.answered(page, gates.open)
    least = 2 if search.answered else 0
    return Page(
        [m for m in page if is_confirmed(m) and answered.get(m.message.id, 0) >= least],
        answered,
        len(results.matches) > stop,
        [key for key, applies in notes.items() if applies],
    )


async def _best_matches(
    archive: Archive, gates: SearchAccess, vector: Floats, scope: Scope, count: int
) -> Results:
    """Search what is open, until no unchecked thread has a match that would make the list."""
    guild_id = gates.audience.guild.id
    while True:
        results = await archive.search(
            guild_id, vector, replace(scope, access_channel_ids=gates.open), count
        )
        is_full = len(results.matches) >= min(count, MAX_MATCHES)
        least_score = results.matches[-1].score if is_full else 0
        if not await gates.check_matching(vector, scope, count, least_score):
            return results


async def _gates(services: Services, audience: Audience, search: Search) -> SearchAccess:
    within = search.within
    # Naming a spoiler channel in a private search is choosing to see it.
    named = channels.parent_of(within) if audience.member else None
    gates = await services.gates(audience, opted_into=named.id if named else None)
    if isinstance(within, discord.Thread):
        gates.narrow([channels.place_of(within).access_channel_id])
    elif within:
        places = [*map(channels.place_of, channels.channels_of(audience.guild))]
        places += gates.unchecked.values()
        gates.narrow({place.id for place in places if coverage.contains(within, place)})
    return gates


def _scope(search: Search) -> Scope:
    """Return a search's filters, with no gate open yet."""
    thread_id = search.within.id if isinstance(search.within, discord.Thread) else None
    after_id = 0
    if search.days:
        since = discord.utils.utcnow() - timedelta(days=search.days)
        after_id = max(discord.utils.time_snowflake(since), 0)
    without_ids = frozenset([search.without_id] if search.without_id else [])
    return Scope(
        access_channel_ids=frozenset(),
        thread_id=thread_id,
        author_id=search.author_id,
        after_id=after_id,
        without_ids=without_ids,
        answered=2 if search.answered else 0,
    )
