"""Pick out the few stored posts that could be in a case, in bulk and without the detector."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from s2v.isolation import isolated
from s2v.models.text_classifier import Sample
from s2v.records.case import GROWS_FOR, SLOW_WINDOW, Sighting
from s2v.review import lures
from s2v.review.fingerprints import Fingerprint
from s2v.review.intents import Intent, intents_of, sample_of
from s2v.review.meanings import MIN_ADVERT_CHANCE, MIN_REWORDED_GRAMS
from s2v.review.observations import PARAGRAPH_LETTERS
from s2v.review.reposts import LongPosts
from s2v.search.letter_grams import Grams, GramTable, grams_of_each, overlap
from s2v.search.neighbours import Links, links_by_letters
from s2v.text.disguises import LINK, skeleton

_CLASSIFIED_AT_ONCE = 200
"""With more, their word lists live long enough to keep the garbage collector busy."""
_DOTTED_NAME = re.compile(r"\.[a-zA-Z]{2}")
_MIN_COPIED_GRAMS = 4
_MIN_OVERLAP_WITH_SPAM = 0.5
_MIN_OVERLAP_WITH_REPORT = 0.3


class _TimedLinks(NamedTuple):
    """Pairs of posts that are likely copies."""

    pairs: Links
    seconds_apart: NDArray[np.float64]


def worth_replaying(
    sightings: Sequence[Sighting], spam: Sequence[Fingerprint], long_posts: LongPosts
) -> list[Sighting]:
    """Keep the posts that have a link, a likely copy or an original, or read as adverts or spam.

    Give them earliest first. Copies are found by MinHash, which can miss a pair that is only just
    alike enough.
    """
    texts = [sighting.message.text for sighting in sightings]
    grams = _grams_in(texts)
    sizes = np.fromiter(map(len, grams), np.intp)
    links = _links_within_a_day(sightings, grams, sizes)

    # A short advert that has no copy and no address can't make a case.
    may_count = sizes >= MIN_REWORDED_GRAMS
    may_count[links.pairs] = True
    may_count |= np.array([bool(_DOTTED_NAME.search(text)) for text in texts], bool)
    adverts = _adverts_among(list(compress(texts, may_count)))
    is_suspect = _have_links(texts) | np.array([text in adverts for text in texts], bool)
    if spam:
        is_suspect |= _resemble_spam(grams, spam)

    ids = [sighting.message.id for sighting in sightings]
    is_kept = is_suspect | np.isin(ids, list(long_posts.possible_reposts(set(ids))))
    is_strong = is_suspect | (sizes >= PARAGRAPH_LETTERS)
    is_kept[_near_enough(links, texts, is_strong)] = True
    return list(compress(sightings, is_kept))


def possible_copies(sightings: Sequence[Sighting], reported: Fingerprint) -> list[Sighting]:
    """Keep the posts that could be copies of one: those with many of its letters, or a link."""
    texts = [sighting.message.text for sighting in sightings]
    is_kept = overlap(reported.grams, _grams_in(texts)) >= _MIN_OVERLAP_WITH_REPORT
    if reported.hosts:
        is_kept |= _have_links(texts)
    return list(compress(sightings, is_kept))


def _grams_in(texts: Sequence[str]) -> list[Grams]:
    return grams_of_each(list(map(isolated(skeleton, ""), texts)))


def _have_links(texts: Sequence[str]) -> NDArray[np.bool_]:
    return np.array(["." in text and bool(LINK.search(text)) for text in texts], bool)


def _adverts_among(texts: Sequence[str]) -> set[str]:
    distinct = list(dict.fromkeys(texts))
    sample_or_nothing = isolated(sample_of, Sample(""))
    adverts: set[str] = set()
    for start in range(0, len(distinct), _CLASSIFIED_AT_ONCE):
        batch = distinct[start : start + _CLASSIFIED_AT_ONCE]
        chances = intents_of([sample_or_nothing(text, []) for text in batch])
        adverts.update(compress(batch, chances[:, Intent.ADVERT] >= MIN_ADVERT_CHANCE))
    return adverts


def _links_within_a_day(
    sightings: Sequence[Sighting], grams: Sequence[Grams], sizes: NDArray[np.intp]
) -> _TimedLinks:
    pairs = np.hstack([np.zeros((2, 0), np.intp), *links_by_letters(grams, to_previous=True)])
    later_at, earlier_at = np.array([sighting.at for sighting in sightings])[pairs]
    seconds_apart = np.abs(later_at - earlier_at)
    is_kept = (seconds_apart <= SLOW_WINDOW) & (sizes[pairs] >= _MIN_COPIED_GRAMS).all(axis=0)
    return _TimedLinks(pairs[:, is_kept], seconds_apart[is_kept])


def _near_enough(links: _TimedLinks, texts: Sequence[str], is_strong: NDArray[np.bool_]) -> Links:
    """Return the pairs that can share a case. Only a strong post or a lure waits a whole day."""
    is_soon = links.seconds_apart <= GROWS_FOR
    has_lure = isolated(lambda text: lures.has_lure(skeleton(text)), False)
    waits_a_day = is_strong.copy()
    for row in np.unique(links.pairs[:, ~is_soon]).tolist():
        waits_a_day[row] = is_strong[row] or has_lure(texts[row])
    return links.pairs[:, is_soon | waits_a_day[links.pairs].any(axis=0)]


def _resemble_spam(grams: Sequence[Grams], spam: Sequence[Fingerprint]) -> NDArray[np.bool_]:
    table = GramTable()
    for number, fingerprint in enumerate(spam):
        table.add(number, fingerprint.grams)
    return np.array([bool(table.overlapping(each, _MIN_OVERLAP_WITH_SPAM)) for each in grams], bool)
