"""Fit the rarity of spellings, and the transformer's pooling and calibration."""

import numpy as np
from numpy.typing import NDArray

from s2v.models.blend.meaning import Calibration, as_written
from s2v.models.blend.spelling import (
    FAMILIES,
    MAX_RARITY,
    RARITY_BUCKETS,
    RARITY_STEPS,
    SpellingEncoder,
    rarity_buckets,
)
from s2v.models.transformer.int8 import Int8Transformer
from s2v.models.vectors import Floats, unit
from s2v.text.tokens import Sentence
from s2v.training.corpus import SMALL_SOURCE_SENTENCES, Sources, by_language

_TOKEN_SENTENCES_PER_SOURCE = 5000
_TOKEN_SMOOTHING = 0.3
"""A token that is in this share of the sentences counts half."""
_MAX_TOKEN_WEIGHT = 255

_CALIBRATION_SENTENCES_PER_SOURCE = 2500
_MEAN_SHIFT_ROUNDS = 20


def fit_spelling(sources: Sources) -> SpellingEncoder:
    """Measure how rare each bucket's features are, in the language that uses them most."""
    frequency = np.full(RARITY_BUCKETS, np.exp(-MAX_RARITY))
    for sentences in by_language(sources, SMALL_SOURCE_SENTENCES):
        buckets = [rarity_buckets(family.extract(sentences)) for family in FAMILIES]
        counts = np.bincount(np.concatenate(buckets), minlength=RARITY_BUCKETS)
        frequency = np.maximum(frequency, counts / (len(sentences) + 1))
    rarity = np.maximum(-np.log(frequency) * RARITY_STEPS, 1)
    return SpellingEncoder(np.rint(rarity).astype(np.uint8))


def fit_token_weights(sources: Sources, transformer: Int8Transformer) -> NDArray[np.uint8]:
    """Return a weight for each token id. The more sentences have a token, the less it counts."""
    frequency = np.zeros(transformer.vocabulary_size)
    for sentences in by_language(sources, _TOKEN_SENTENCES_PER_SOURCE):
        used_ids: list[int] = []
        for sentence in sentences:
            used_ids += set(transformer.token_ids(as_written(sentence)))
        counts = np.bincount(used_ids, minlength=len(frequency))
        frequency = np.maximum(frequency, counts / len(sentences))
    scaled = _MAX_TOKEN_WEIGHT * _TOKEN_SMOOTHING / (_TOKEN_SMOOTHING + frequency)
    weights = np.rint(scaled).astype(np.uint8)
    start_and_end_ids = transformer.token_ids("")
    weights[start_and_end_ids] = 1
    return weights


def fit_calibration(sources: Sources, transformer: Int8Transformer) -> Calibration:
    """Fit a whitening for each language, and find the point where Korean collapses."""
    korean_sentences, other_sentences = by_language(sources, _CALIBRATION_SENTENCES_PER_SOURCE)
    korean = _raw_vectors(korean_sentences, transformer)
    other = _raw_vectors(other_sentences, transformer)
    return Calibration.fit(korean, other, collapse=_densest_point(korean))


def _raw_vectors(sentences: list[Sentence], transformer: Int8Transformer) -> Floats:
    return unit(transformer.encode([as_written(sentence) for sentence in sentences]))


def _densest_point(vectors: Floats) -> Floats:
    """Find it by mean shift: move to the mean of the nearest tenth, until that settles."""
    tenth = len(vectors) // 10
    point: Floats = vectors.mean(axis=0)
    for _ in range(_MEAN_SHIFT_ROUNDS):
        nearest = np.argsort(-vectors @ point)[:tenth]
        point = unit(vectors[nearest].mean(axis=0))
    return point
