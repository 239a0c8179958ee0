"""Find the cases that stored history would have raised. Nothing is kept."""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from s2v.isolation import isolated
from s2v.records.case import NO_REASON, Kind, Reason, Sighting
from s2v.records.message import Message
from s2v.review.detector import Finding, RaidDetector
from s2v.review.familiar import FamiliarSites
from s2v.review.meanings import Meanings
from s2v.review.membership import Membership
from s2v.review.observations import Observation
from s2v.review.raid import Raid
from s2v.review.reposts import LongPosts, could_be_repost
from s2v.review.screening import worth_replaying
from s2v.review.verdicts import Verdicts

_READ_AT_ONCE = 500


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


_Cases = dict[Raid, PastCase]


@dataclass(frozen=True)
class Replayer:
    """Runs old posts through a detector of their own, as often as it is asked."""

    verdicts: Verdicts
    familiar: FamiliarSites
    long_posts: LongPosts
    meanings: Meanings
    place_ids: Collection[int]
    """A repost counts only if its original is in one of these."""

    async def run(self, sightings: Sequence[Sighting]) -> list[PastCase]:
        """Return the cases that some posts make. Give them earliest first."""
        if not sightings:
            return []
        await self.long_posts.catch_up(sightings[0].at)
        screened = await asyncio.to_thread(
            worth_replaying, sightings, self.verdicts.spam, self.long_posts
        )
        return await self.run_unscreened(screened)

    async def run_unscreened(self, sightings: Sequence[Sighting]) -> list[PastCase]:
        """Show the detector every post, as watching does. This is several times slower."""
        if sightings:
            await self.long_posts.catch_up(sightings[0].at)
        detector = RaidDetector(replace(self.familiar, vouched=set()))
        detector.verdicts = self.verdicts
        cases: _Cases = {}
        for start in range(0, len(sightings), _READ_AT_ONCE):
            batch = sightings[start : start + _READ_AT_ONCE]
            posts = await asyncio.to_thread(detector.read, batch)
            unobserved = iter(await self.meanings.added_to(posts))
            # Detecting runs in a thread, and comes back only when it needs the store.
            while post := await asyncio.to_thread(_to_next_long_post, detector, unobserved, cases):
                if await self._is_repost(post):
                    _record(detector.file_alone(post, "repost", stored=[]), cases)
        return list(cases.values())

    async def _is_repost(self, post: Observation) -> bool:
        originals = await self.long_posts.repeated_by(post.sighting)
        return any(original.place.id in self.place_ids for original in originals)


def _to_next_long_post(
    detector: RaidDetector, posts: Iterator[Observation], cases: _Cases
) -> Observation | None:
    """Observe posts until one is in no case and could be a repost, and return that one."""
    observe = isolated(detector.observe, None)
    for post in posts:
        if finding := observe(post):
            _record(finding, cases)
        elif could_be_repost(post) and detector.waiting.get(post.sighting.message.id):
            return post
    return None


def _record(finding: Finding, cases: _Cases) -> None:
    raid = finding.raid
    case = cases.setdefault(raid, PastCase(raid.kind))
    case.reasons = raid.reasons
    case.is_sure = raid.is_sure
    for sighting, membership in finding.copies:
        case.copies.append(sighting.message)
        if membership == Membership.CERTAIN:
            case.certain_ids.add(sighting.message.id)
