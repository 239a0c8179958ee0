"""Hold the posts that are in no case yet, and find the patterns that a new one completes."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from s2v.records.case import SLOW_WINDOW, WINDOW, Reason, Sighting, Standing
from s2v.review import thresholds
from s2v.review.familiar import FamiliarSites
from s2v.review.fingerprints import Fingerprint, closeness, likeness
from s2v.review.membership import NEARLY_SAME
from s2v.review.needed import (
    could_be_slow_raid,
    has_payload,
    needed_copies,
    needed_links,
)
from s2v.review.observations import Observation, Weight
from s2v.review.thresholds import Pattern
from s2v.review.waiting import WaitingPosts

# These bound one server's memory, however hard it is flooded.
MAX_RECENT_POSTS = 5000
MAX_SLOW_POSTS = 3000

_MAX_RELATED = 100
"""Only so many are weighed, or a crowd that all say the same would take quadratic time."""
_MAX_REWORDINGS = 20
_BRIDGE_COPIES = 2
"""How many of a message's latest copies are searched for copies of their own."""


class PatternFinder:
    """One server's waiting posts: most for minutes, and a slow raid's for a day."""

    def __init__(self, familiar: FamiliarSites) -> None:
        self._familiar = familiar
        # Apart, so that no amount of chatter pushes a slow raid's posts out.
        self._recent = WaitingPosts(WINDOW, MAX_RECENT_POSTS)
        self._slow = WaitingPosts(SLOW_WINDOW, MAX_SLOW_POSTS)
        self._pools = (self._recent, self._slow)

    def get(self, message_id: int) -> Observation | None:
        return self._recent.get(message_id) or self._slow.get(message_id)

    def add(self, post: Observation) -> None:
        is_held_long = could_be_slow_raid(post) and not post.sighting.is_private
        pool = self._slow if is_held_long else self._recent
        pool.add(post)

    def drop(self, message_id: int) -> None:
        """Forget a post, so that it can't become part of a case."""
        for pool in self._pools:
            pool.drop(message_id)

    def drop_where(self, test: Callable[[Sighting], bool]) -> None:
        for post in [*self._recent, *self._slow]:
            if test(post.sighting):
                self.drop(post.sighting.message.id)

    def expire(self, now: float) -> None:
        for pool in self._pools:
            pool.expire(now)

    def patterns(
        self, new: Observation, earlier: Sequence[Observation], min_likeness: float
    ) -> Iterator[tuple[Pattern | None, Sequence[Observation]]]:
        """Yield each set of waiting posts that is related to a new one, and the raid it makes."""
        copies = self._with_indirect_copies(new, earlier, min_likeness)
        if copies:
            yield thresholds.fast_raid_in([*copies, new], new), copies
            yield thresholds.raid_in([*copies, new], new, needed_copies), copies
        if has_payload(new) and new.sighting.standing != Standing.STAFF:
            sprayed = self._sprayed_with(new)
            if thresholds.is_spray([*sprayed, new], new.sighting.level):
                yield Pattern("channels", Reason.FAST), sprayed
        if is_newcomers_bare_link(new):
            burst = self._bare_links_before(new)
            if thresholds.is_link_burst([*burst, new], new.sighting.level):
                yield Pattern("accounts"), burst
        linking = self.with_sites_of(new)
        if thresholds.raid_in([*linking, new], new, needed_links):
            yield Pattern("domain"), linking
        # Posts with copies are left to make a case of their own.
        rewordings = [] if copies else _without_copies(self._rewordings_of(new))
        if thresholds.is_reworded_raid(rewordings, new):
            yield Pattern("reworded"), rewordings
        if thresholds.is_case_alone(new):
            yield Pattern("advert"), [*copies, *linking]

    def copies_of(self, fingerprint: Fingerprint, min_likeness: float) -> list[Observation]:
        """Return the waiting posts that are copies of this one, earliest first."""
        copies = [
            copy for pool in self._pools for copy in pool.copies_of(fingerprint, min_likeness)
        ]
        return sorted(copies, key=posting_order)[-_MAX_RELATED:]

    def with_sites_of(self, new: Observation) -> list[Observation]:
        """Return the waiting posts that link to one of a post's unfamiliar sites."""
        sites = [site for site in new.fingerprint.sites if site not in self._familiar]
        if not sites or new.is_warning:
            return []
        linking = (post for pool in self._pools for post in pool.linking_to(sites))
        suspect = (post for post in linking if not post.is_warning)
        return sorted(suspect, key=posting_order)[-_MAX_RELATED:]

    def _rewordings_of(self, new: Observation) -> list[Observation]:
        if new.fingerprint.vector is None:
            return []
        adverts = [post for pool in self._pools for post in pool.with_vectors()]
        cosines = closeness(new.fingerprint, [post.fingerprint for post in adverts])
        return [
            post
            for post, cosine in zip(adverts, cosines, strict=True)
            if thresholds.is_rewording(cosine, abs(new.sighting.at - post.sighting.at))
        ]

    def _sprayed_with(self, new: Observation) -> list[Observation]:
        """Return the files and unfamiliar links that a post's author sent moments before it."""
        author_id = new.sighting.message.author_id
        own = (post for pool in self._pools for post in pool.by_author(author_id))
        return [
            post for post in own if has_payload(post) and thresholds.is_moments_before(post, new)
        ]

    def _bare_links_before(self, new: Observation) -> list[Observation]:
        since = new.sighting.at - thresholds.BARE_LINK_SECONDS
        bare = (post for pool in self._pools for post in pool.with_bare_links())
        return [post for post in bare if is_newcomers_bare_link(post) and post.sighting.at >= since]

    def _with_indirect_copies(
        self, new: Observation, earlier: Sequence[Observation], min_likeness: float
    ) -> list[Observation]:
        """Return a post's earlier copies, with copies of those if it looks like spam.

        Two copies that are each altered are less alike than either is to a plain one.
        """
        copies = list(earlier)
        if new.fingerprint.link_hashes or new.weight == Weight.STRONG:
            for bridge in earlier[-_BRIDGE_COPIES:]:
                copies += self.copies_of(bridge.fingerprint, min_likeness)
        return list(dict.fromkeys(copies))


def posting_order(post: Observation) -> tuple[float, int]:
    return post.sighting.at, post.sighting.message.id


def _without_copies(posts: Sequence[Observation]) -> list[Observation]:
    """Return, of the latest of some posts, those that are no copy of another of them."""
    latest = sorted(posts, key=posting_order)[-_MAX_REWORDINGS:]
    fingerprints = [post.fingerprint for post in latest]
    return [
        post
        for post in latest
        if np.count_nonzero(likeness(post.fingerprint, fingerprints) >= NEARLY_SAME) == 1
    ]


def is_newcomers_bare_link(post: Observation) -> bool:
    return bool(post.bare_links) and post.sighting.standing == Standing.NEWCOMER
