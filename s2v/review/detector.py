"""Decide, post by post, when one server's posts make a case. Nothing here is stored."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from s2v.records.case import SLOW_WINDOW, WINDOW, Kind, Reason, Sighting, Standing
from s2v.review import thresholds
from s2v.review.familiar import FamiliarSites
from s2v.review.fingerprints import Fingerprint, closeness, likeness, sharing_a_picture
from s2v.review.observations import Observation, Suspicion, Weight, observations_of
from s2v.review.raid import Raid
from s2v.review.thresholds import Pattern, counts_for_anything, has_payload, min_copy_likeness
from s2v.review.verdicts import Verdicts, resembles_any
from s2v.review.waiting import WaitingPosts

# These bound one server's memory, however hard it is flooded.
MAX_RECENT_POSTS = 5000
MAX_SLOW_POSTS = 3000
_MAX_RAIDS = 200

_LONE_CASES_AT_ONCE = 3
_MAX_REWORDINGS = 20
_BRIDGE_COPIES = 2
"""How many of a message's latest copies are searched for copies of their own."""
_JOIN_EASING = 0.05
"""Once there is a case, a further copy is likelier than a chance resemblance."""
_MERGE_EASING = 3 * _JOIN_EASING
"""A second raid that resembles an open case is likelier still to be part of it."""
_NEARLY_SAME = 0.85
"""How alike a post must be to count as a copy, when nothing else tells against it."""


class FiledCopy(NamedTuple):
    """A post that has just gone into a raid."""

    sighting: Sighting
    is_certain: bool
    """It is beyond doubt one of the raid."""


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

    def __init__(self) -> None:
        self.raids: list[Raid] = []
        self.verdicts = Verdicts()
        self.familiar = FamiliarSites()
        # Apart, so that no amount of chatter pushes a slow raid's posts out.
        self._recent = WaitingPosts(WINDOW, MAX_RECENT_POSTS)
        self._slow = WaitingPosts(SLOW_WINDOW, MAX_SLOW_POSTS)
        self._pools = (self._recent, self._slow)
        self._filed_at: OrderedDict[_Version, float] = OrderedDict()
        """When each version of a message went into a case."""

    def read(self, sightings: Sequence[Sighting]) -> list[Observation]:
        """Read posts for `observe`. Many at once take less time each."""
        return observations_of(sightings, self.familiar)

    def observe(self, new: Observation) -> Finding | None:
        """Take in a new or edited post, and return the case that it starts or joins."""
        sighting = new.sighting
        self.expire(sighting.at)
        self.drop([sighting.message.id])
        if new.weight == Weight.NONE:
            return None
        if _Version(sighting.message.id, new.fingerprint.keys) in self._filed_at:
            return None
        min_likeness = min_copy_likeness(new.fingerprint, sighting.level)
        if self.verdicts.excuse(new, min_likeness - _JOIN_EASING):
            return None
        if self._quotes_to_warn(new, min_likeness):
            return None

        earlier = self._waiting_copies(new.fingerprint, min_likeness)
        finding = (
            self._join_raid(new, earlier, min_likeness)
            or self._match_spam(new, earlier)
            or self._find_raid(new, earlier, min_likeness)
        )
        if not finding:
            self._start_waiting(new)
        return finding

    def waiting(self, message_id: int) -> Observation | None:
        """Return a recent post that is neither excused nor in a case."""
        return self._recent.get(message_id) or self._slow.get(message_id)

    def file_alone(self, post: Observation, kind: Kind, stored: Sequence[Observation]) -> Finding:
        """Open a case for one post, with the copies of it that are waiting or among `stored`."""
        min_likeness = min_copy_likeness(post.fingerprint, post.sighting.level)
        scores = likeness(post.fingerprint, [each.fingerprint for each in stored])
        copies = [stored[row] for row in np.flatnonzero(scores >= min_likeness).tolist()]
        copies += self._waiting_copies(post.fingerprint, min_likeness)
        copies += self._waiting_with_sites(post)
        return self._file(Raid(kind, post.sighting.at), post, copies)

    def drop(self, message_ids: Iterable[int]) -> None:
        """Forget waiting posts, so that they can't become part of a case."""
        for message_id in message_ids:
            for pool in self._pools:
                pool.drop(message_id)

    def drop_where(self, test: Callable[[Sighting], bool]) -> None:
        self.drop([post.sighting.message.id for post in self._waiting() if test(post.sighting)])

    def expire(self, now: float) -> None:
        """Forget the posts that are too old to compare, and the raids that can't grow."""
        for pool in self._pools:
            pool.expire(now)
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
            needed = min_likeness - _JOIN_EASING if _is_suspect(new) else _NEARLY_SAME
            raid = self._nearest_raid([new], needed) or self._related_raid(new)
            raid = raid or self._raid_of_bare_links(new)
        return self._file(raid, new, earlier) if raid else None

    def _match_spam(self, new: Observation, earlier: Sequence[Observation]) -> Finding | None:
        """Open a case for a post with the text, a picture or the domain of confirmed spam."""
        if not self.verdicts.spam or new.sighting.standing == Standing.STAFF:
            return None
        needed = thresholds.BASE_LIKENESS[new.sighting.level] if _is_suspect(new) else _NEARLY_SAME
        reasons = self.verdicts.held_against(new, needed, self._accountable_sites(new))
        if not reasons:
            return None
        return self._file(Raid("spam", new.sighting.at, reasons=reasons), new, earlier)

    def _find_raid(
        self, new: Observation, earlier: Sequence[Observation], min_likeness: float
    ) -> Finding | None:
        """Open a case if a post completes any pattern, or add its posts to a like one."""
        for pattern, posts in self._patterns(new, earlier, min_likeness):
            if pattern:
                raid = self._nearest_raid([*posts, new], min_likeness - _MERGE_EASING)
                raid = raid or self._ongoing_wave(pattern, new)
                raid = raid or Raid(pattern.kind, new.sighting.at)
                raid.reasons |= pattern.reasons
                if Reason.FAST in pattern.reasons:
                    raid.sprayer_id = new.sighting.message.author_id
                return self._file(raid, new, posts)
        return None

    def _patterns(
        self, new: Observation, earlier: Sequence[Observation], min_likeness: float
    ) -> Iterator[tuple[Pattern | None, Sequence[Observation]]]:
        """Yield each set of waiting posts that is related to a new one, and the raid it makes."""
        copies = self._with_indirect_copies(new, earlier, min_likeness)
        if copies:
            yield thresholds.fast_raid_in([*copies, new], new), copies
            yield thresholds.raid_in([*copies, new], new, thresholds.needed_copies), copies
        if has_payload(new) and new.sighting.standing != Standing.STAFF:
            sprayed = self._sprayed_with(new)
            if thresholds.is_spray([*sprayed, new], new.sighting.level):
                yield Pattern("channels", Reason.FAST), sprayed
        if _is_newcomers_bare_link(new):
            burst = self._bare_links_before(new)
            if thresholds.is_link_burst([*burst, new], new.sighting.level):
                yield Pattern("accounts"), burst
        linking = self._waiting_with_sites(new)
        if thresholds.raid_in([*linking, new], new, thresholds.needed_links):
            yield Pattern("domain"), linking
        # Posts with copies are left to make a case of their own.
        rewordings = [] if copies else _without_copies(self._waiting_rewordings(new))
        if thresholds.is_reworded_raid(rewordings, new):
            yield Pattern("reworded"), rewordings
        if thresholds.is_case_alone(new):
            yield Pattern("advert"), [*copies, *linking]

    def _start_waiting(self, post: Observation) -> None:
        sighting = post.sighting
        if sighting.standing == Standing.STAFF and not post.is_warning:
            self.familiar.vouch_for(post.linked_sites)
        is_held_long = thresholds.could_be_slow_raid(post) and not sighting.is_private
        pool = self._slow if is_held_long else self._recent
        pool.add(post)

    def _waiting(self) -> Iterator[Observation]:
        for pool in self._pools:
            yield from pool

    def _waiting_copies(self, fingerprint: Fingerprint, min_likeness: float) -> list[Observation]:
        """Return the waiting posts that are copies of this one, earliest first."""
        copies = [
            copy for pool in self._pools for copy in pool.copies_of(fingerprint, min_likeness)
        ]
        return sorted(copies, key=_posting_order)

    def _waiting_with_sites(self, new: Observation) -> list[Observation]:
        """Return the waiting posts that link to one of a post's unfamiliar sites."""
        sites = [site for site in new.fingerprint.sites if site not in self.familiar]
        if not sites or new.is_warning:
            return []
        linking = (post for pool in self._pools for post in pool.linking_to(sites))
        return [post for post in linking if not post.is_warning]

    def _waiting_rewordings(self, new: Observation) -> list[Observation]:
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
        return [
            post for post in bare if _is_newcomers_bare_link(post) and post.sighting.at >= since
        ]

    def _with_indirect_copies(
        self, new: Observation, earlier: Sequence[Observation], min_likeness: float
    ) -> list[Observation]:
        """Return a post's earlier copies, with copies of those if it looks like spam.

        Two copies that are each altered are less alike than either is to a plain one.
        """
        copies = list(earlier)
        if new.fingerprint.link_hashes or new.weight == Weight.STRONG:
            for bridge in earlier[-_BRIDGE_COPIES:]:
                copies += self._waiting_copies(bridge.fingerprint, min_likeness)
        return list(dict.fromkeys(copies))

    def _quotes_to_warn(self, post: Observation, min_likeness: float) -> bool:
        """Whether a post quotes an advert that was seen before, as one does to warn of it."""
        is_credible = post.is_warning or post.sighting.standing == Standing.REGULAR
        if not post.fingerprint.quotes_advert or not is_credible:
            return False
        seen = [copy.fingerprint for copy in self._waiting_copies(post.fingerprint, min_likeness)]
        seen += self.verdicts.spam
        seen += [sample for raid in self.raids for sample in raid.samples]
        originals = [each for each in seen if not each.quotes_advert]
        return resembles_any(post.fingerprint, originals, min_likeness)

    def _accountable_sites(self, post: Observation) -> frozenset[int]:
        """Return the sites that may tie a post to known spam."""
        return (
            frozenset() if post.is_warning else post.linked_sites.difference(self.familiar.allowed)
        )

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
        if not _is_newcomers_bare_link(new) or not new.fingerprint.sites:
            return None
        since = new.sighting.at - thresholds.BARE_LINK_SECONDS
        return next((raid for raid in self.raids if raid.last_bare_link_at >= since), None)

    def _raid_of_sprayer(self, new: Observation) -> Raid | None:
        """Return the raid of an account that goes on spraying, whatever it now posts."""
        for raid in self.raids:
            is_own = raid.sprayer_id == new.sighting.message.author_id
            if is_own and abs(new.sighting.at - raid.last_at) <= thresholds.FAST_SECONDS:
                is_copy = resembles_any(new.fingerprint, raid.samples, _NEARLY_SAME)
                if is_copy or has_payload(new):
                    return raid
        return None

    def _file(self, raid: Raid, new: Observation, related: Sequence[Observation]) -> Finding:
        """Move a post and those related to it into a raid, which is opened if it is new."""
        by_message_id = {post.sighting.message.id: post for post in related if _belongs(post, new)}
        by_message_id[new.sighting.message.id] = new
        copies = sorted(by_message_id.values(), key=_posting_order)
        if raid not in self.raids:
            self.raids.append(raid)
            raid.last_at = copies[0].sighting.at

        known = [*raid.samples, *(self.verdicts.spam if raid.kind == "spam" else ())]
        filed = []
        for copy in copies:
            peers = [copies[0], copies[-1]]
            references = known + [peer.fingerprint for peer in peers if peer is not copy]
            if sharing_a_picture(copy.fingerprint, references):
                raid.reasons |= Reason.SAME_PICTURES
            filed.append(FiledCopy(copy.sighting, _is_certain(copy, references)))
            raid.add(copy)
            self.drop([copy.sighting.message.id])
            self._filed_at[_Version(copy.sighting.message.id, copy.fingerprint.keys)] = (
                new.sighting.at
            )
        return Finding(raid, filed)


def _posting_order(post: Observation) -> tuple[float, int]:
    return post.sighting.at, post.sighting.message.id


def _without_copies(posts: Sequence[Observation]) -> list[Observation]:
    """Return, of the latest of some posts, those that are no copy of another of them."""
    latest = sorted(posts, key=_posting_order)[-_MAX_REWORDINGS:]
    fingerprints = [post.fingerprint for post in latest]
    return [
        post
        for post in latest
        if np.count_nonzero(likeness(post.fingerprint, fingerprints) >= _NEARLY_SAME) == 1
    ]


def _is_newcomers_bare_link(post: Observation) -> bool:
    return bool(post.bare_links) and post.sighting.standing == Standing.NEWCOMER


def _is_suspect(post: Observation) -> bool:
    """Whether something tells against a post, apart from its being a copy."""
    return counts_for_anything(post) and not post.is_warning


def _may_join_by_site(post: Observation, raid: Raid) -> bool:
    """A regular's own words about a site tie them to a raid only once it is known to be spam."""
    return raid.is_cleaned or _is_suspect(post) or post.sighting.standing == Standing.NEWCOMER


def _belongs(post: Observation, new: Observation) -> bool:
    """Whether a post that is related to a new one goes into its case, or is a bystander's."""
    if post.sighting.message.author_id == new.sighting.message.author_id:
        return True
    if post.sighting.standing == Standing.STAFF:
        return False
    if _is_suspect(post):
        return True
    if (
        post.sighting.standing == Standing.NEWCOMER
        and post.fingerprint.sites & new.fingerprint.sites
    ):
        return not post.is_warning
    return resembles_any(post.fingerprint, [new.fingerprint], _NEARLY_SAME)


def _is_certain(copy: Observation, references: Sequence[Fingerprint]) -> bool:
    """Whether a copy is so surely one of its raid that the bot may act on it unasked."""
    standing = copy.sighting.standing
    if standing == Standing.STAFF or copy.is_warning:
        return False
    if standing == Standing.REGULAR and copy.fingerprint.quotes_advert:
        return False
    if resembles_any(copy.fingerprint, references, _NEARLY_SAME):
        return True
    shares_site = any(reference.sites & copy.linked_sites for reference in references)
    return copy.suspicion == Suspicion.BLATANT or (shares_site and standing == Standing.NEWCOMER)
