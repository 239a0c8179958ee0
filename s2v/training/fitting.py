"""Fit the rarity of spellings, and the transformer's pooling and calibration."""

import numpy as np
from numpy.typing import NDArray

from s2v.models.blend import spelling
from s2v.models.blend.meaning import Calibration, as_written
from s2v.models.transformer.int8 import Transformer
from s2v.models.vectors import unit
from s2v.training.corpus import SMALL_SOURCE, Sources, by_language

_TOKEN_SIF = 0.3


def fit_spelling(sources: Sources) -> spelling.SpellingEncoder:
    frequency = np.full(spelling.RARITY_BUCKETS, np.exp(-spelling.MAX_RARITY))
    for sentences in by_language(sources, SMALL_SOURCE):
        buckets = np.concatenate([family.buckets for family in spelling.features(sentences)])
        counts = np.bincount(buckets, minlength=spelling.RARITY_BUCKETS)
        frequency = np.maximum(frequency, counts / (len(sentences) + 1))
    rarity = np.maximum(-np.log(frequency) * spelling.RARITY_STEPS, 1)
    return spelling.SpellingEncoder(np.rint(rarity).astype(np.uint8))


def fit_token_weights(sources: Sources, transformer: Transformer) -> NDArray[np.uint8]:
    """Let a token count less the more sentences have it."""
    frequency = np.zeros(transformer.vocabulary_size)
    for sentences in by_language(sources, 5000):
        uses = [id for s in sentences for id in set(transformer.token_ids(as_written(s)))]
        counts = np.bincount(uses, minlength=len(frequency))
        frequency = np.maximum(frequency, counts / len(sentences))
    weights = np.rint(255 * _TOKEN_SIF / (_TOKEN_SIF + frequency)).astype(np.uint8)
    weights[transformer.token_ids("")] = 1  # the marks of start and end
    return weights


def fit_calibration(sources: Sources, transformer: Transformer) -> Calibration:
    korean, other = (
        unit(transformer.encode([as_written(sentence) for sentence in sentences]))
        for sentences in by_language(sources, 2500)
    )
    # The collapse is the densest spot: move to the mean of the nearest tenth until it settles.
    collapse = korean.mean(axis=0)
    for _ in range(20):
        collapse = unit(korean[np.argsort(-korean @ collapse)[: len(korean) // 10]].mean(axis=0))
    return Calibration.fit(korean, other, collapse)
