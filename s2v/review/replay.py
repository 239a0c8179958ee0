"""Find the cases that stored history would have raised. Nothing is kept."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from s2v.isolation import isolated
from s2v.records.case import NO_REASON, Kind, Reason, Sighting
from s2v.records.message import Message
from s2v.review.detector import Finding, Observation, Raid, RaidDetector
from s2v.review.fingerprints import MIN_REPOST_GRAMS
from s2v.review.reposts import LongPosts


@dataclass
class PastCase:
    """A case that would have been raised."""

    kind: Kind
    reasons: Reason = NO_REASON
    is_sure: bool = False
    """It would have been one of the surest cases."""
    certain_ids: set[int] = field(default_factory=set)
    """The copies that automatic action could have touched. None is by staff."""
    copies: list[Message] = field(default_factory=list)


async def replay(
    sightings: Sequence[Sighting],
    detector: RaidDetector,
    long_posts: LongPosts,
    place_ids: set[int],
) -> list[PastCase]:
    """Run old messages through a detector, in order, and return the cases that it finds.

    A repost counts only if its original is in one of `place_ids`.
    """
    cases: dict[Raid, PastCase] = {}
    unread = iter(sightings)
    observe = isolated(detector.observe, None)

    def record(finding: Finding | None) -> None:
        if finding:
            case = cases.setdefault(finding.raid, PastCase(finding.raid.kind))
            case.copies += [copy.message for copy in finding.copies]

    def read_to_next_long_message() -> Observation | None:
        for sighting in unread:
            record(observe(sighting))
            observation = detector.waiting(sighting.message.id)
            if observation and len(observation.fingerprint.grams) >= MIN_REPOST_GRAMS:
                return observation
        return None

    if sightings:
        await long_posts.catch_up(sightings[0].at)
    # Detecting runs in a thread, and comes back to the event loop only when it needs the store.
    while long_message := await asyncio.to_thread(read_to_next_long_message):
        originals = await long_posts.repeated_by(long_message)
        if any(original.place.id in place_ids for original in originals):
            record(detector.file_repost(long_message.sighting.message.id))
    return list(cases.values())
