"""Find the cases that stored posts would have raised, given who wrote them."""

import asyncio
from collections.abc import Mapping, Sequence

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
from s2v_cogs.review.standing import standing_of


async def past_cases(
    review: ReviewService,
    settings: Settings,
    guild: discord.Guild,
    posts: Sequence[Message],
    levels: Mapping[Place, Level],
) -> list[PastCase]:
    """Replay some posts, each place at its level.

    Roles and times of joining aren't stored. So everyone is first taken for a newcomer, and the
    posts that made a case then are replayed again, after their authors have been looked up.
    """
    replayer = await review.replayer(guild.id, list(levels), clock.now())
    sightings = await asyncio.to_thread(_as_by_newcomers, posts, levels)
    cases = await replayer.run(sightings)
    suspects = sorted((copy for case in cases for copy in case.copies), key=lambda post: post.id)
    authors = await members.look_up(guild, (post.author_id for post in suspects))
    sightings = []
    for post in suspects:
        author = authors.get(post.author_id)
        if not author or not sensitivity.is_exempt(settings, guild, author.roles):
            standing = standing_of(author, post.place, discord.utils.snowflake_time(post.id))
            sightings.append(Sighting(post, time_of(post.id), levels[post.place], standing))
    return await replayer.run(sightings)


def _as_by_newcomers(posts: Sequence[Message], levels: Mapping[Place, Level]) -> list[Sighting]:
    return [Sighting(post, time_of(post.id), levels[post.place]) for post in posts]
