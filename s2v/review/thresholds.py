"""How alike copies must be, and how many there must be, to make a case at each sensitivity."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from s2v.records.case import Kind, Level
from s2v.records.message import Message
from s2v.review.fingerprints import Fingerprint, Weight

BASE_LIKENESS: dict[Level, float] = {"low": 0.7, "normal": 0.6, "high": 0.55}
"""How alike a copy must be, before any easing for what the message holds."""
_ADVERT_EASING = 0.15
# A short text is held to more than the base and a long one to less, with a slope between.
_SHORT_TEXT_GRAMS = 30
_SHORT_TEXT_EASING = -0.05
_LONG_TEXT_GRAMS = 60
_LONG_TEXT_EASING = 0.1

_MIN_ACCOUNTS = {Weight.STRONG: 3, Weight.FAIR: 4, Weight.SLIGHT: 12}
_MIN_CHANNELS = {Weight.STRONG: 3, Weight.FAIR: 3, Weight.SLIGHT: 6}
_MIN_MIXED_COPIES = 4
"""For a raid with too few accounts, and too few channels for any one of them."""
_EXTRA_COPIES: dict[Level, int] = {"low": 2, "normal": 0, "high": -1}


def min_copy_likeness(fingerprint: Fingerprint, level: Level) -> float:
    """Return how alike a copy must be: less so for an advert, or where there is more to share."""
    if fingerprint.link_hashes:
        return BASE_LIKENESS[level] - _ADVERT_EASING
    easing = np.interp(
        len(fingerprint.grams),
        xp=(_SHORT_TEXT_GRAMS, _LONG_TEXT_GRAMS),
        fp=(_SHORT_TEXT_EASING, _LONG_TEXT_EASING),
    )
    return BASE_LIKENESS[level] - float(easing)


def raid_kind(
    copies: Iterable[Message], weight: Weight, level: Level, *, has_lure: bool
) -> Kind | None:
    """Return the kind of raid that these copies make, or None if they are too few."""
    authors_and_places = set()
    for copy in copies:
        # A helper gives one answer in several of a forum's posts, so a channel's threads count as
        # one place. An advert has no such excuse.
        place_id = copy.place.id if has_lure else copy.place.parent_id
        authors_and_places.add((copy.author_id, place_id))
    places_by_author = Counter(author_id for author_id, _ in authors_and_places)

    extra = _EXTRA_COPIES[level]
    if len(places_by_author) >= _MIN_ACCOUNTS[weight] + extra:
        return "accounts"
    if max(places_by_author.values()) >= _MIN_CHANNELS[weight] + extra:
        return "channels"
    if len(authors_and_places) >= max(_MIN_ACCOUNTS[weight], _MIN_MIXED_COPIES) + extra:
        return "accounts"
    return None
