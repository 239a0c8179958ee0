"""Find the cases that stored posts would have raised, given who wrote them."""

import asyncio
from collections.abc import Collection, Mapping, Sequence

import discord

from s2v.records.case import Level, Sighting
from s2v.records.ids import time_of
from s2v.records.message import Message, Place
from s2v.review.replay import PastCase
from s2v.review.service import ReviewService
from s2v.store.tables.settings import Settings
from s2v_cogs import clock
from s2v_cogs.access import members
from s2v_cogs.review import sensitivity


async def past_cases(
    review: ReviewService,
    settings: Settings,
    guild: discord.Guild,
    posts: Sequence[Message],
    levels: Mapping[Place, Level],
) -> list[PastCase]:
    exempt_ids: set[int] = set()
    while True:
        sightings = await asyncio.to_thread(_sightings, posts, levels, exempt_ids)
        cases = await review.replay(guild.id, sightings, list(levels), clock.now())
        authors = await members.look_up(guild, (c.author_id for case in cases for c in case.copies))
        newly_exempt = {
            a.id for a in authors.values() if sensitivity.is_exempt(settings, guild, a.roles)
        }
        if not newly_exempt:
            return cases
        exempt_ids |= newly_exempt


def _sightings(
    posts: Sequence[Message], levels: Mapping[Place, Level], exempt_ids: Collection[int]
) -> list[Sighting]:
    return [
        Sighting(post, time_of(post.id), levels[post.place])
        for post in posts
        if post.author_id not in exempt_ids
    ]
