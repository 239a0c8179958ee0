"""Fit the spelling part: how rare each n-gram and stem is."""

import numpy as np

from s2v.models.blend.spelling import (
    FAMILIES,
    RARITY_BUCKETS,
    RARITY_STEPS,
    SpellingEncoder,
    rarity_buckets,
)
from s2v.text.tokens import Sentence
from s2v.training.samples import by_language

_SENTENCES_AT_ONCE = 10_000
_SMOOTHING = 3e-4
"""Added to every frequency. Without it, one unheard-of n-gram drowns the rest of a sentence."""


def fit_spelling(sample: list[Sentence]) -> SpellingEncoder:
    """Measure how rare each bucket's features are, in the language that uses them most."""
    frequency = np.zeros(RARITY_BUCKETS)
    for sentences in by_language(sample):
        counts = np.zeros(RARITY_BUCKETS, np.int64)
        for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
            for family in FAMILIES:
                features = family.extract(sentences[start : start + _SENTENCES_AT_ONCE])
                counts += np.bincount(rarity_buckets(features), minlength=RARITY_BUCKETS)
        frequency = np.maximum(frequency, counts / (len(sentences) + 1))
    rarity = np.maximum(-np.log(frequency + _SMOOTHING) * RARITY_STEPS, 1)
    return SpellingEncoder(np.rint(rarity).astype(np.uint8))
