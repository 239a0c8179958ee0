"""Find the cases that stored history would have raised. Nothing is kept."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from s2v.isolation import isolated
from s2v.records.case import Kind, Sighting
from s2v.records.message import Message
from s2v.review.detector import Finding, Post, Raid, RaidDetector
from s2v.review.fingerprints import LONG
from s2v.review.reposts import LongPosts


@dataclass
class PastCase:
    kind: Kind
    copies: list[Message] = field(default_factory=list)


async def replay(
    sightings: Sequence[Sighting], watch: RaidDetector, long_posts: LongPosts, place_ids: set[int]
) -> list[PastCase]:
    """A repost counts if its original is in one of `place_ids`."""
    cases: dict[Raid, PastCase] = {}
    waiting = iter(sightings)
    observe = isolated(watch.observe, None)

    def note(finding: Finding | None) -> None:
        if finding:
            case = cases.setdefault(finding.raid, PastCase(finding.raid.kind))
            case.copies += [copy.message for copy in finding.copies]

    def until_a_long_post() -> Post | None:
        for sighting in waiting:
            note(observe(sighting))
            if (post := watch.waiting(sighting.message.id)) and len(post.shape.grams) >= LONG:
                return post
        return None

    if sightings:
        await long_posts.catch_up(sightings[0].at)
    while post := await asyncio.to_thread(until_a_long_post):
        if any(earlier.place.id in place_ids for earlier in await long_posts.repeated_by(post)):
            note(watch.file_repost(post.sighting.message.id))
    return list(cases.values())
