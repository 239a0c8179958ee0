"""Decide, post by post, when one server's posts make a case. Nothing here is stored."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from s2v.records.case import WINDOW, Kind, Reason, Sighting, Standing
from s2v.review import thresholds
from s2v.review.familiar import FamiliarSites
from s2v.review.fingerprints import Fingerprint, closeness, likeness, sharing_a_picture
from s2v.review.membership import (
    NEARLY_SAME,
    Membership,
    belongs_with,
    is_suspect,
    likeness_to_join,
    membership_of,
)
from s2v.review.needed import has_payload
from s2v.review.observations import Observation, Suspicion, Weight, observations_of
from s2v.review.patterns import (
    MAX_RECENT_POSTS,
    PatternFinder,
    is_newcomers_bare_link,
    posting_order,
)
from s2v.review.raid import Raid
from s2v.review.thresholds import Pattern, min_copy_likeness
from s2v.review.verdicts import Verdicts, resembles_any

_MAX_RAIDS = 200

_LONE_CASES_AT_ONCE = 3
"""Further single scams of the same minutes join the latest of these cases."""
_JOIN_EASING = 0.05
"""Once there is a case, a further copy is likelier than a chance resemblance."""
_MERGE_EASING = 3 * _JOIN_EASING
"""A second raid that resembles an open case is likelier still to be part of it."""


class FiledCopy(NamedTuple):
    """A post that has just gone into a raid."""

    sighting: Sighting
    membership: Membership


class Finding(NamedTuple):
    """A raid that has just begun or grown."""

    raid: Raid
    copies: list[FiledCopy]
    """Those that are new to it, earliest first."""


class _Version(NamedTuple):
    """A message as it read at one time. An edit to its words makes another version."""

    message_id: int
    keys: frozenset[int]


class RaidDetector:
    """Compares each of a server's posts with the recent ones, and gathers related ones into raids.

    A post that starts or joins no raid waits in memory for a while, in case others follow.
    """

    def __init__(self, familiar: FamiliarSites | None = None) -> None:
        self.raids: list[Raid] = []
        self.verdicts = Verdicts()
        self.familiar = familiar or FamiliarSites()
        self.waiting = PatternFinder(self.familiar)
        """The posts that are neither excused nor in a case."""
        self._filed_at: OrderedDict[_Version, float] = OrderedDict()
        """When each version of a message went into a case."""

    def read(self, sightings: Sequence[Sighting]) -> list[Observation]:
        """Read posts for `observe`. Many at once take less time each."""
        return observations_of(sightings, self.familiar)

    def observe(self, new: Observation) -> Finding | None:
        """Take in a new or edited post, and return the case that it starts or joins."""
        sighting = new.sighting
        self.expire(sighting.at)
        self.waiting.drop(sighting.message.id)
        if new.weight == Weight.NONE:
            return None
        if _Version(sighting.message.id, new.fingerprint.keys) in self._filed_at:
            return None
        min_likeness = min_copy_likeness(new.fingerprint, sighting.level)
        if self.verdicts.excuse(new, min_likeness - _JOIN_EASING):
            return None
        if self._quotes_to_warn(new, min_likeness):
            return None

        earlier = self.waiting.copies_of(new.fingerprint, min_likeness)
        finding = (
            self._join_raid(new, earlier, min_likeness)
            or self._match_spam(new, earlier)
            or self._find_raid(new, earlier, min_likeness)
        )
        if finding:
            return finding
        if sighting.standing == Standing.STAFF and not new.is_warning:
            self.familiar.vouch_for(new.linked_sites)
        self.waiting.add(new)
        return None

    def file_alone(self, post: Observation, kind: Kind, stored: Sequence[Observation]) -> Finding:
        """Open a case for one post, with the copies of it that are waiting or among `stored`."""
        min_likeness = min_copy_likeness(post.fingerprint, post.sighting.level)
        scores = likeness(post.fingerprint, [each.fingerprint for each in stored])
        copies = [stored[row] for row in np.flatnonzero(scores >= min_likeness).tolist()]
        copies += self.waiting.copies_of(post.fingerprint, min_likeness)
        copies += self.waiting.with_sites_of(post)
        return self._file(Raid(kind, post.sighting.at), post, copies)

    def expire(self, now: float) -> None:
        """Forget the posts that are too old to compare, and the raids that can't grow."""
        self.waiting.expire(now)
        while self._filed_at:
            earliest = next(iter(self._filed_at.values()))
            if earliest >= now - WINDOW and len(self._filed_at) <= MAX_RECENT_POSTS:
                break
            self._filed_at.popitem(last=False)
        self.raids = [raid for raid in self.raids[-_MAX_RAIDS:] if raid.can_grow(now)]

    def _join_raid(
        self, new: Observation, earlier: Sequence[Observation], min_likeness: float
    ) -> Finding | None:
        """Add a post to the open raid that it belongs to, if there is one."""
        if not self.raids:
            return None
        raid = self._raid_of_sprayer(new)
        if not raid and new.sighting.standing != Standing.STAFF:
            needed = likeness_to_join(new, min_likeness - _JOIN_EASING)
            raid = self._nearest_raid([new], needed) or self._related_raid(new)
            raid = raid or self._raid_of_bare_links(new)
        return self._file(raid, new, earlier) if raid else None

    def _match_spam(self, new: Observation, earlier: Sequence[Observation]) -> Finding | None:
        """Open a case for a post with the text, a picture or the domain of confirmed spam."""
        if not self.verdicts.spam or new.sighting.standing == Standing.STAFF:
            return None
        needed = likeness_to_join(new, thresholds.BASE_LIKENESS[new.sighting.level])
        reasons = self.verdicts.held_against(new, needed, self._accountable_sites(new))
        if not reasons:
            return None
        return self._file(Raid("spam", new.sighting.at, reasons=reasons), new, earlier)

    def _find_raid(
        self, new: Observation, earlier: Sequence[Observation], min_likeness: float
    ) -> Finding | None:
        """Open a case if a post completes any pattern, or add its posts to a like one."""
        for pattern, posts in self.waiting.patterns(new, earlier, min_likeness):
            if pattern:
                raid = self._nearest_raid([*posts, new], min_likeness - _MERGE_EASING)
                raid = raid or self._ongoing_wave(pattern, new)
                raid = raid or Raid(pattern.kind, new.sighting.at)
                raid.reasons |= pattern.reasons
                if Reason.FAST in pattern.reasons:
                    raid.sprayer_id = new.sighting.message.author_id
                return self._file(raid, new, posts)
        return None

    def _quotes_to_warn(self, post: Observation, min_likeness: float) -> bool:
        """Whether a post quotes an advert that was seen before, as one does to warn of it."""
        is_credible = post.is_warning or post.sighting.standing == Standing.REGULAR
        if not post.fingerprint.quotes_advert or not is_credible:
            return False
        seen = [copy.fingerprint for copy in self.waiting.copies_of(post.fingerprint, min_likeness)]
        seen += self.verdicts.spam
        seen += [sample for raid in self.raids for sample in raid.samples]
        originals = [each for each in seen if not each.quotes_advert]
        return resembles_any(post.fingerprint, originals, min_likeness)

    def _accountable_sites(self, post: Observation) -> frozenset[int]:
        """Return the sites that may tie a post to known spam."""
        if post.is_warning:
            return frozenset()
        return post.linked_sites.difference(self.familiar.allowed)

    def _nearest_raid(self, copies: Sequence[Observation], min_likeness: float) -> Raid | None:
        """Return the open raid that any of these copies is most like, if it is like enough."""
        raid_of_sample = [raid for raid in self.raids for _ in raid.samples]
        samples = [sample for raid in self.raids for sample in raid.samples]
        if not samples:
            return None
        scores = np.max([likeness(copy.fingerprint, samples) for copy in copies], axis=0)
        best = int(scores.argmax())
        return raid_of_sample[best] if scores[best] >= min_likeness else None

    def _related_raid(self, new: Observation) -> Raid | None:
        """Return the latest raid with a post's unfamiliar site, or with its advert's meaning."""
        sites = self._accountable_sites(new)
        for raid in reversed(self.raids):
            shares_site = any(sample.sites & sites for sample in raid.samples)
            if shares_site and _may_join_by_site(new, raid):
                return raid
            if raid.kind != "reworded":
                continue
            cosine = max(closeness(new.fingerprint, raid.samples), default=0)
            is_advert = new.suspicion >= Suspicion.ADVERT
            if is_advert and thresholds.is_rewording(cosine, abs(new.sighting.at - raid.last_at)):
                return raid
        return None

    def _ongoing_wave(self, pattern: Pattern, new: Observation) -> Raid | None:
        """Return the case to add a lone scam to, once a wave of them would flood the log."""
        since = new.sighting.at - WINDOW
        lone = [raid for raid in self.raids if raid.kind == "advert" and raid.last_at >= since]
        is_wave = pattern.kind == "advert" and len(lone) >= _LONE_CASES_AT_ONCE
        return lone[-1] if is_wave and not lone[-1].is_cleaned else None

    def _raid_of_bare_links(self, new: Observation) -> Raid | None:
        """Return the raid of bare links that this one continues, though its link is another."""
        if not is_newcomers_bare_link(new) or not new.fingerprint.sites:
            return None
        since = new.sighting.at - thresholds.BARE_LINK_SECONDS
        return next((raid for raid in self.raids if raid.last_bare_link_at >= since), None)

    def _raid_of_sprayer(self, new: Observation) -> Raid | None:
        """Return the raid of an account that goes on spraying, whatever it now posts."""
        for raid in self.raids:
            is_own = raid.sprayer_id == new.sighting.message.author_id
            if is_own and abs(new.sighting.at - raid.last_at) <= thresholds.FAST_SECONDS:
                is_copy = resembles_any(new.fingerprint, raid.samples, NEARLY_SAME)
                if is_copy or has_payload(new):
                    return raid
        return None

    def _file(self, raid: Raid, new: Observation, related: Sequence[Observation]) -> Finding:
        """Move a post and those related to it into a raid, which is opened if it is new."""
        by_message_id = {
            post.sighting.message.id: post for post in related if belongs_with(post, new)
        }
        by_message_id[new.sighting.message.id] = new
        copies = sorted(by_message_id.values(), key=posting_order)
        is_opening = raid not in self.raids
        if is_opening:
            self.raids.append(raid)
            raid.last_at = copies[0].sighting.at

        known = [*raid.samples, *(self.verdicts.spam if raid.kind == "spam" else ())]
        filed = []
        for copy in copies:
            peers = [peer.fingerprint for peer in (copies[0], copies[-1]) if peer is not copy]
            membership = _add_to(
                raid, copy, known + peers, is_opening=is_opening, is_newest=copy is new
            )
            filed.append(FiledCopy(copy.sighting, membership))
            message_id = copy.sighting.message.id
            self.waiting.drop(message_id)
            self._filed_at[_Version(message_id, copy.fingerprint.keys)] = new.sighting.at
        return Finding(raid, filed)


def _add_to(
    raid: Raid,
    copy: Observation,
    references: Sequence[Fingerprint],
    *,
    is_opening: bool,
    is_newest: bool,
) -> Membership:
    """Weigh a post against a raid's others, and let it shape the raid as far as it belongs."""
    if sharing_a_picture(copy.fingerprint, references):
        raid.reasons |= Reason.SAME_PICTURES
    is_by_sprayer = copy.sighting.message.author_id == raid.sprayer_id
    membership = membership_of(copy, references, is_by_sprayer=is_by_sprayer)
    if membership == Membership.DOUBTFUL and is_opening and is_newest:
        membership = Membership.LIKELY  # the case is about it
    if membership != Membership.DOUBTFUL:
        raid.add(copy)
    # A regular who adds words may only be remarking on the raid.
    is_regular = copy.sighting.standing == Standing.REGULAR
    is_founding = is_opening and membership == Membership.LIKELY
    if membership == Membership.CERTAIN or is_founding or not is_regular:
        raid.add_sample(copy.fingerprint)
    return membership


def _may_join_by_site(post: Observation, raid: Raid) -> bool:
    """A regular's own words about a site tie them to a raid only once it is known to be spam."""
    return raid.is_cleaned or is_suspect(post) or post.sighting.standing == Standing.NEWCOMER
