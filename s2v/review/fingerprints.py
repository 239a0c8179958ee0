"""Reduce a message to a fingerprint, by which its copies are recognised through any disguise."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from s2v.models.vectors import Floats
from s2v.review.pictures import PictureHashes, are_same, packed
from s2v.search.letter_grams import Grams, grams_of, grams_of_each, overlap

_MIN_GRAMS = 3
_NO_GRAMS = grams_of("")
NO_PICTURES = packed([])


@dataclass(frozen=True, slots=True, eq=False)
class Fingerprint:
    """What is compared to tell whether one message is a copy of another."""

    grams: Grams
    keys: frozenset[int] = frozenset()
    """Hashes of the whole text, of files and of links. Sharing any one makes a copy."""
    link_hashes: frozenset[int] = frozenset()
    """Hashes of how it draws a reader away: each link's host, and `LURE_HASH` for a lure."""
    sites: frozenset[int] = frozenset()
    """Hashes of the sites that it links to, of those that were unfamiliar in its server."""
    pictures: PictureHashes = field(default_factory=lambda: NO_PICTURES)
    quotes_advert: bool = False
    """It has an advert's lure, but has a quote or code block beside words of the writer's own."""
    is_stock_phrase: bool = False
    """A trusted member's few words, which are a copy of nothing that has a link."""
    vector: Floats | None = None
    """What it means. Only an advert that no copy was found for is given one."""

    @property
    def hosts(self) -> frozenset[int]:
        return self.link_hashes - {LURE_HASH}


def hash_of(value: str) -> int:
    """Return a 63-bit hash. Cases store these, so the recipe must not change."""
    digest = hashlib.blake2b(value.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


LURE_HASH = hash_of("lure")


def telling_grams(skeletons: Sequence[str]) -> list[Grams]:
    """Return the grams of each skeleton, or none of one that is too short to tell a copy by."""
    # Copied, or one post that is held for a day would keep its whole batch's grams in memory.
    return [
        grams.copy() if len(grams) >= _MIN_GRAMS else _NO_GRAMS
        for grams in grams_of_each(skeletons)
    ]


def likeness(fingerprint: Fingerprint, others: Sequence[Fingerprint]) -> NDArray[np.float64]:
    """Return how nearly a message copies each of the others, from 0 to 1."""
    scores = overlap(fingerprint.grams, [other.grams for other in others])
    keys = fingerprint.keys
    rows_sharing_a_key = [
        row for row, other in enumerate(others) if not keys.isdisjoint(other.keys)
    ]
    scores[rows_sharing_a_key] = 1
    if fingerprint.is_stock_phrase:
        scores[[row for row, other in enumerate(others) if other.hosts]] = 0
    scores[sharing_a_picture(fingerprint, others)] = 1
    return scores


def closeness(fingerprint: Fingerprint, others: Sequence[Fingerprint]) -> list[float]:
    """Return the cosine of a message's vector to each of the others', or 0 where one has none."""
    vector = fingerprint.vector
    return [
        0 if vector is None or other.vector is None else float(vector @ other.vector)
        for other in others
    ]


def sharing_a_picture(fingerprint: Fingerprint, others: Sequence[Fingerprint]) -> list[int]:
    """Return the positions of the others that have one of a message's pictures."""
    if not len(fingerprint.pictures) or not others:
        return []
    theirs = np.concatenate([other.pictures for other in others])
    owners = np.repeat(np.arange(len(others)), [len(other.pictures) for other in others])
    is_shared = are_same(fingerprint.pictures, theirs).any(axis=0)
    positions: list[int] = np.unique(owners[is_shared]).tolist()
    return positions
