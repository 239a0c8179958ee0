"""Find the cases that stored history would have raised. Nothing is kept."""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from s2v.isolation import isolated
from s2v.records.case import NO_REASON, Kind, Reason, Sighting
from s2v.records.message import Message
from s2v.review.detector import Finding, RaidDetector
from s2v.review.meanings import Meanings
from s2v.review.membership import Membership
from s2v.review.observations import Observation
from s2v.review.raid import Raid
from s2v.review.reposts import LongPosts, could_be_repost
from s2v.review.screening import worth_replaying

_READ_AT_ONCE = 2000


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


@dataclass
class Replay:
    """Runs old posts through a detector of its own."""

    detector: RaidDetector
    long_posts: LongPosts
    meanings: Meanings
    place_ids: Collection[int]
    """A repost counts only if its original is in one of these."""
    _cases: dict[Raid, PastCase] = field(default_factory=dict, init=False)

    async def run(self, sightings: Sequence[Sighting]) -> list[PastCase]:
        """Return the cases that some posts make. Give them earliest first."""
        if sightings:
            await self.long_posts.catch_up(sightings[0].at)
        spam = self.detector.verdicts.spam
        unread = iter(await asyncio.to_thread(worth_replaying, sightings, spam))
        while batch := list(islice(unread, _READ_AT_ONCE)):
            posts = await asyncio.to_thread(self.detector.read, batch)
            await self._observe(iter(await self.meanings.added_to(posts)))
        return list(self._cases.values())

    async def _observe(self, posts: Iterator[Observation]) -> None:
        # Detecting runs in a thread, and comes back to the event loop only when it needs the store.
        while long_post := await asyncio.to_thread(self._observe_to_next_long_post, posts):
            originals = await self.long_posts.repeated_by(long_post.sighting)
            if any(original.place.id in self.place_ids for original in originals):
                self._record(self.detector.file_alone(long_post, "repost", stored=[]))

    def _observe_to_next_long_post(self, posts: Iterator[Observation]) -> Observation | None:
        observe = isolated(self.detector.observe, None)
        for post in posts:
            if finding := observe(post):
                self._record(finding)
            elif could_be_repost(post) and self.detector.waiting.get(post.sighting.message.id):
                return post
        return None

    def _record(self, finding: Finding) -> None:
        raid = finding.raid
        case = self._cases.setdefault(raid, PastCase(raid.kind))
        case.reasons = raid.reasons
        case.is_sure = raid.is_sure
        for sighting, membership in finding.copies:
            case.copies.append(sighting.message)
            if membership == Membership.CERTAIN:
                case.certain_ids.add(sighting.message.id)
