"""Find one page of matches that its audience may read and that are still on Discord."""

import asyncio
from dataclasses import dataclass
from datetime import timedelta

import discord

from s2v.records import Match, Scope
from s2v_cogs import channels, coverage, reading
from s2v_cogs.audience import Audience
from s2v_cogs.confirming import confirm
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
        return archive.freshness.is_confirmed(guild.id, match.message.seen)

    # Checking a match may erase or change it, which lets another onto the page.
    rounds_left = _ROUNDS if reading.has_intents(services.bot) else 0
    await archive.catch_up()
    vector = await archive.vector(search.text)
    while True:
        scope = await _scope(services, audience, search)
        results = await archive.search(guild.id, vector, scope, stop + 1)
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
            p.gate_id in scope.gate_ids for p in services.backfill.waiting(guild.id)
        ),
    }
    answered = await archive.book.answered(page, scope.gate_ids)
    least = 2 if search.answered else 0
    return Page(
        [m for m in page if is_confirmed(m) and answered.get(m.message.id, 0) >= least],
        answered,
        len(results.matches) > stop,
        [key for key, applies in notes.items() if applies],
    )


async def _scope(services: Services, audience: Audience, search: Search) -> Scope:
    guild, within = audience.guild, search.within
    private_threads = await services.archive.places.private_threads(guild.id)
    gate_ids = await audience.gates(private_threads)
    thread_id = None
    if isinstance(within, discord.Thread):
        thread_id = within.id
    elif within:
        places = [*map(channels.place_of, channels.channels_of(guild)), *private_threads]
        gate_ids &= {place.id for place in places if coverage.contains(within, place)}
    after_id = 0
    if search.days:
        since = discord.utils.utcnow() - timedelta(days=search.days)
        after_id = max(discord.utils.time_snowflake(since), 0)
    without_ids = frozenset([search.without_id] if search.without_id else [])
    return Scope(gate_ids, thread_id, search.author_id, after_id, without_ids, 2 * search.answered)
