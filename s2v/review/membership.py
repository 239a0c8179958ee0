"""Tell a raid's own posts from those of bystanders, who quote it, ask about it or sound alike."""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from s2v.records.case import Standing
from s2v.review.fingerprints import Fingerprint, sharing_a_picture
from s2v.review.needed import counts_for_anything
from s2v.review.observations import Observation, Suspicion
from s2v.review.verdicts import resembles_any
from s2v.search.letter_grams import overlap

NEARLY_SAME = 0.85
"""How alike a post must be to count as a copy, when nothing else tells against it."""
_MAX_ADDED_GRAMS = 8
"""Room for a random suffix, but hardly for a remark."""


class Membership(Enum):
    """How surely a post in a case is one of its raid."""

    CERTAIN = auto()
    """The bot may act on it unasked."""
    LIKELY = auto()
    DOUBTFUL = auto()
    """It starts deselected."""


def is_suspect(post: Observation) -> bool:
    """Whether something tells against a post, apart from its being a copy."""
    return counts_for_anything(post) and not post.is_warning


def likeness_to_join(post: Observation, when_suspect: float) -> float:
    """Return how like a known raid a post must be to be taken for part of it."""
    if post.is_warning:
        return 1
    return when_suspect if is_suspect(post) else NEARLY_SAME


def belongs_with(post: Observation, new: Observation) -> bool:
    """Whether a post that is related to a new one goes into its case."""
    if post.sighting.message.author_id == new.sighting.message.author_id:
        return True
    if post.sighting.standing == Standing.STAFF:
        return False
    if is_suspect(post):
        return True
    shares_site = not post.fingerprint.sites.isdisjoint(new.fingerprint.sites)
    if shares_site and post.sighting.standing == Standing.NEWCOMER and not post.is_warning:
        return True
    return resembles_any(post.fingerprint, [new.fingerprint], likeness_to_join(post, NEARLY_SAME))


def membership_of(
    copy: Observation, references: Sequence[Fingerprint], *, is_by_sprayer: bool
) -> Membership:
    """Weigh a post that goes into a case, against other posts of its raid or confirmed spam."""
    standing = copy.sighting.standing
    if standing == Standing.STAFF or copy.is_warning:
        return Membership.LIKELY
    if is_by_sprayer:
        return Membership.CERTAIN
    if standing == Standing.REGULAR:
        if _adds_nothing(copy, references):
            return Membership.CERTAIN
        return Membership.LIKELY if is_suspect(copy) else Membership.DOUBTFUL
    if _links_only_to_honest_sites(copy, references):
        return Membership.LIKELY
    is_certain = (
        copy.suspicion == Suspicion.BLATANT
        or any(reference.sites & copy.linked_sites for reference in references)
        or resembles_any(copy.fingerprint, references, NEARLY_SAME)
    )
    return Membership.CERTAIN if is_certain else Membership.LIKELY


def _adds_nothing(copy: Observation, references: Sequence[Fingerprint]) -> bool:
    """Whether a post is one of the references again, with no quote marks or words of its own."""
    fingerprint = copy.fingerprint
    if copy.has_quote or _links_only_to_honest_sites(copy, references):
        return False
    if not len(fingerprint.grams) and sharing_a_picture(fingerprint, references):
        return True
    # A case whose text is gone knows it only by its hash.
    if fingerprint.keys and any(fingerprint.keys <= each.keys for each in references):
        return True
    overlaps = overlap(fingerprint.grams, [reference.grams for reference in references])
    return any(
        len(np.setdiff1d(fingerprint.grams, references[row].grams)) <= _MAX_ADDED_GRAMS
        for row in np.flatnonzero(overlaps >= NEARLY_SAME).tolist()
    )


def _links_only_to_honest_sites(copy: Observation, references: Sequence[Fingerprint]) -> bool:
    """Whether a post has a raid's words, but in place of its link one to a familiar site."""
    hosts = copy.fingerprint.hosts
    is_new_host = all(hosts.isdisjoint(reference.hosts) for reference in references)
    return bool(hosts) and is_new_host and not copy.fingerprint.sites
