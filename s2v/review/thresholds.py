"""Decide whether some related posts are alike enough, and many enough, to make a case.

How many it takes depends on each copy: who posted it, and what it asks of its readers. A copy of
which three would make a case is a third of one, and a case opens when the shares add up to one.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import compress
from statistics import mean, median_high
from typing import NamedTuple

import numpy as np

from s2v.records.case import NO_REASON, WINDOW, Kind, Level, Reason, Standing
from s2v.review.fingerprints import Fingerprint, closeness
from s2v.review.links import links_in
from s2v.review.needed import (
    ALBUM_FILES,
    Needed,
    has_trick,
    is_beyond_doubt,
    is_telling_for_hours,
    needed_copies,
)
from s2v.review.observations import Observation, Suspicion

BASE_LIKENESS: dict[Level, float] = {"low": 0.7, "normal": 0.6, "high": 0.55}
"""How alike a copy must be, before any easing for what the message holds."""
_ADVERT_EASING = 0.15
# A short text is held to more than the base and a long one to less, with a slope between.
_SHORT_TEXT_GRAMS = 30
_SHORT_TEXT_EASING = -0.05
_LONG_TEXT_GRAMS = 60
_LONG_TEXT_EASING = 0.1

_MIN_CLOSENESS = 0.1
"""The cosine at which a post rewords another of the same minutes.

Thorough rewordings have a median of only 0.27, or 0.11 with `light`. What keeps honest posts out
is that together they must read as adverts.
"""
_MEAN_CLOSENESS = (0.15, 0.35)
_MIN_MEAN_ADVERT_CHANCE = (0.7, 0.5)
"""The closer the posts are, the less surely they need read as adverts, with a slope between."""
_MIN_SLOW_CLOSENESS = 0.25

_EXTRA_COPIES: dict[Level, int] = {"low": 2, "normal": 0, "high": -1}
_FEWEST_COPIES = 2
_SLOW_SHARE = 2 / 3
"""What an earlier copy from outside the short window is worth, unless it is an advert."""

FAST_SECONDS = 60
_FAST_CHANNELS = 4
_FAST_CHANNELS_FOR_STAFF = 6
_SPRAYED_CHANNELS = 5
_FAST_REPEATS = 8
_BARE_LINKS = 4
BARE_LINK_SECONDS = 120

_MIN_LONE_ADVERT_CHANCE: dict[Level, float] = {"normal": 0.99, "high": 0.95}


class Pattern(NamedTuple):
    """Why some posts make a case."""

    kind: Kind
    reasons: Reason = NO_REASON


Rule = Callable[[Observation], Needed]
_Key = Callable[[Observation], Hashable]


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


def is_rewording(cosine: float, seconds_apart: float) -> bool:
    """Whether an advert says the same as another. Over hours, chance likenesses add up."""
    return cosine >= (_MIN_CLOSENESS if seconds_apart <= WINDOW else _MIN_SLOW_CLOSENESS)


def raid_in(copies: Sequence[Observation], new: Observation, rule: Rule) -> Pattern | None:
    """Return the raid that some related posts make, if there are enough. `new` is one of them."""
    if len(copies) < _FEWEST_COPIES:
        return None
    is_author = [_author_of(copy) == _author_of(new) for copy in copies]
    copies = _judged_together(copies)
    own = list(compress(copies, is_author))

    def fill_a_case(
        posts: Sequence[Observation], count: Callable[[Needed], float], key: _Key
    ) -> bool:
        shares: dict[Hashable, float] = {}
        for post in posts:
            share = _share(post, new, count(rule(post)))
            shares[key(post)] = max(share, shares.get(key(post), 0))
        return round(sum(shares.values()), 6) >= 1

    if fill_a_case(copies, lambda needed: needed.accounts, _author_of):
        return Pattern("accounts")
    if fill_a_case(own, lambda needed: needed.channels, _place_of):
        return Pattern("channels")
    # Someone who gets no answer asks again every so often.
    repeats = [copy for copy in copies if not _is_slow(copy, new) or is_telling_for_hours(copy)]
    if fill_a_case(repeats, lambda needed: needed.repeats, id):
        is_one_account = all(_author_of(copy) == _author_of(new) for copy in repeats)
        return Pattern("flood" if is_one_account else "accounts")
    return None


def is_reworded_raid(earlier: Sequence[Observation], new: Observation) -> bool:
    """Whether posts that say the same in different words are an advert's, and enough of them."""
    if not earlier:
        return False
    posts = [*earlier, new]
    cosine = mean(closeness(new.fingerprint, [post.fingerprint for post in earlier]))
    needed = np.interp(cosine, _MEAN_CLOSENESS, _MIN_MEAN_ADVERT_CHANCE)
    if mean(post.advert_chance for post in posts) < needed:
        return False
    adverts = [replace(post, suspicion=max(post.suspicion, Suspicion.ADVERT)) for post in posts]
    return raid_in(adverts, new, needed_copies) is not None


def fast_raid_in(copies: Sequence[Observation], new: Observation) -> Pattern | None:
    """Return the raid of one account that copies a post faster than by hand, whoever it is."""
    standing = new.sighting.standing
    recent = [copy for copy in copies if is_moments_before(copy, new)]
    channels = len({_place_of(copy) for copy in recent})
    extra = _EXTRA_COPIES[new.sighting.level]
    if standing == Standing.STAFF:
        is_suspect = is_beyond_doubt(new) or len(new.sighting.files) >= ALBUM_FILES
        is_raid = is_suspect and channels >= _FAST_CHANNELS_FOR_STAFF + extra
        return Pattern("channels", Reason.FAST) if is_raid else None
    if channels >= _FAST_CHANNELS + extra:
        return Pattern("channels", Reason.FAST)
    if standing != Standing.WEBHOOK and len(recent) >= _FAST_REPEATS + extra:
        return Pattern("flood", Reason.FAST)
    return None


def is_spray(posts: Sequence[Observation], level: Level) -> bool:
    """Whether one account's posts of a minute, each with a file or a link, cover many channels."""
    channels = {post.sighting.message.place.parent_id for post in posts}
    return len(channels) >= _SPRAYED_CHANNELS + _EXTRA_COPIES[level]


def is_link_burst(posts: Sequence[Observation], level: Level) -> bool:
    """Whether newcomers' bare links of the last moments are a raid that changes its link.

    They are if one link recurs, or if each leads to another unfamiliar site without any word.
    """
    link_counts = Counter(key for post in posts for key in post.bare_links)
    recurring = {key for key, count in link_counts.items() if count > 1}
    if recurring:
        posts = [post for post in posts if post.fingerprint.sites or post.bare_links & recurring]
        count = len({_author_of(post) for post in posts})
    else:
        posts = [
            post for post in posts if not len(post.fingerprint.grams) and post.fingerprint.sites
        ]
        sites = {post.fingerprint.sites for post in posts}
        count = min(len(sites), len({_author_of(post) for post in posts}))
    return count >= _BARE_LINKS + _EXTRA_COPIES[level]


def is_case_alone(post: Observation) -> bool:
    """Whether a post is so plainly a scam that no copy need be waited for."""
    sighting = post.sighting
    if sighting.level == "low" or Reason.UNFAMILIAR_LINK not in post.reasons:
        return False
    if sighting.standing != Standing.NEWCOMER:
        return False
    if has_trick(post):
        return True
    is_link_with_words = bool(links_in(sighting.message.text)) and not post.bare_links
    return is_link_with_words and post.advert_chance >= _MIN_LONE_ADVERT_CHANCE[sighting.level]


def is_moments_before(post: Observation, new: Observation) -> bool:
    """Whether the author of a new post sent this one within `FAST_SECONDS` of it."""
    is_recent = abs(new.sighting.at - post.sighting.at) <= FAST_SECONDS
    return is_recent and _author_of(post) == _author_of(new)


def _share(post: Observation, new: Observation, needed: float) -> float:
    """Return how much of a case a post is, when a new one is weighed."""
    share = 1 / max(needed + _EXTRA_COPIES[new.sighting.level], _FEWEST_COPIES)
    if _is_slow(post, new) and not is_telling_for_hours(post):
        return share * _SLOW_SHARE
    return share


def _judged_together(copies: Sequence[Observation]) -> list[Observation]:
    """Take a text for no better than it is in its worse half of copies, or in a disguised one.

    The classifier's guess varies from copy to copy. Only a disguise tells against a regular's.
    """
    disguised = [copy.suspicion for copy in copies if Reason.DISGUISED in copy.reasons]
    usual = median_high(copy.suspicion for copy in copies)
    shared = min(max([usual, *disguised]), Suspicion.ADVERT)
    judged = []
    for copy in copies:
        suspicion = max(copy.suspicion, shared)
        if copy.sighting.standing == Standing.NEWCOMER:
            judged.append(replace(copy, suspicion=suspicion))
        elif disguised and not copy.is_warning:
            reasons = copy.reasons | Reason.DISGUISED
            judged.append(replace(copy, suspicion=suspicion, reasons=reasons))
        else:
            judged.append(copy)
    return judged


def _is_slow(post: Observation, new: Observation) -> bool:
    return abs(new.sighting.at - post.sighting.at) > WINDOW


def _author_of(post: Observation) -> int:
    return post.sighting.message.author_id


def _place_of(post: Observation) -> int:
    """Threads count apart only for adverts: a helper gives one answer in several of them."""
    place = post.sighting.message.place
    return place.id if post.suspicion >= Suspicion.ADVERT else place.parent_id
