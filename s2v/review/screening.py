"""Pick out the few stored posts that could be in a case, in bulk and without the detector."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from s2v.isolation import isolated
from s2v.models.text_classifier import Sample
from s2v.records.case import Sighting
from s2v.review.fingerprints import Fingerprint
from s2v.review.intents import Intent, intents_of, sample_of
from s2v.review.meanings import MIN_ADVERT_CHANCE
from s2v.review.reposts import MIN_REPOST_GRAMS
from s2v.search.letter_grams import Grams, GramTable, grams_of_each, overlap
from s2v.search.neighbours import links_by_letters
from s2v.text.disguises import LINK, skeleton

_CLASSIFIED_AT_ONCE = 2000
_MIN_COPIED_GRAMS = 4
_MIN_OVERLAP_WITH_SPAM = 0.5
_MIN_OVERLAP_WITH_REPORT = 0.3


def worth_replaying(sightings: Sequence[Sighting], spam: Sequence[Fingerprint]) -> list[Sighting]:
    """Keep the posts that have a link or a likely copy, are long, or read as adverts or as spam.

    Copies are found by MinHash, which can miss a pair that is only just alike enough.
    """
    texts = [sighting.message.text for sighting in sightings]
    grams = _grams_in(texts)
    sizes = np.array([len(each) for each in grams], np.intp)

    is_kept = np.zeros(len(texts), bool)
    for links in links_by_letters(grams):
        is_kept[links.ravel()] = True
    is_kept &= sizes >= _MIN_COPIED_GRAMS
    is_kept |= sizes >= MIN_REPOST_GRAMS
    is_kept |= _have_links(texts)
    if spam:
        is_kept |= _resemble_spam(grams, spam)

    undecided = np.flatnonzero(~is_kept & (sizes > 0))
    for start in range(0, len(undecided), _CLASSIFIED_AT_ONCE):
        rows = undecided[start : start + _CLASSIFIED_AT_ONCE]
        samples = [isolated(sample_of, Sample(""))(texts[row], []) for row in rows.tolist()]
        is_kept[rows] = intents_of(samples)[:, Intent.ADVERT] >= MIN_ADVERT_CHANCE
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


def _resemble_spam(grams: Sequence[Grams], spam: Sequence[Fingerprint]) -> NDArray[np.bool_]:
    table = GramTable()
    for number, fingerprint in enumerate(spam):
        table.add(number, fingerprint.grams)
    return np.array([bool(table.overlapping(each, _MIN_OVERLAP_WITH_SPAM)) for each in grams], bool)
