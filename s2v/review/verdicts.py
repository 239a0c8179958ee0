"""Hold a new post against what a server's moderators have said is spam, and is not."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from s2v.records.case import NO_REASON, Reason
from s2v.review.fingerprints import Fingerprint, likeness, sharing_a_picture
from s2v.review.observations import Observation


@dataclass(frozen=True)
class Verdicts:
    """The fingerprints of the cases that moderators judged."""

    spam: Sequence[Fingerprint] = ()
    cleared: Sequence[Fingerprint] = ()

    def cleared_sites(self) -> set[int]:
        return {site for fingerprint in self.cleared for site in fingerprint.sites}

    def excuse(self, post: Observation, min_likeness: float) -> bool:
        """Whether a post copies one that is not spam, and adds no link or lure to it."""
        fingerprint = post.fingerprint
        cleared = [each for each in self.cleared if fingerprint.link_hashes <= each.link_hashes]
        return resembles_any(fingerprint, cleared, min_likeness)

    def held_against(
        self, post: Observation, min_likeness: float, sites: Collection[int]
    ) -> Reason:
        """Return what a post has of confirmed spam. Of its sites, only those given count."""
        reasons = NO_REASON
        if sharing_a_picture(post.fingerprint, self.spam):
            reasons |= Reason.CONFIRMED_PICTURE
        elif resembles_any(post.fingerprint, self.spam, min_likeness):
            reasons |= Reason.CONFIRMED_TEXT
        if sites and any(not spam.sites.isdisjoint(sites) for spam in self.spam):
            reasons |= Reason.CONFIRMED_DOMAIN
        return reasons


def resembles_any(
    fingerprint: Fingerprint, others: Sequence[Fingerprint], min_likeness: float
) -> bool:
    return bool(others) and bool(likeness(fingerprint, others).max() >= min_likeness)
