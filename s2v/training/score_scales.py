"""Fit the numbers that put a model's cosines on the common scale of scores."""

import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from s2v.models.blend.networks import Networks
from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.vectors import Floats
from s2v.search.score_scale import ScoreScale, signed_power
from s2v.training.data_sets import DataSet, DataSets, Kind, Language
from s2v.training.examples import matches_in

# The common scale, by the rating out of 5 that people give a pair. A pair rated 2, "not equivalent
# but sharing some details", is at the default `min_score`.
_SCORE_OF_UNRELATED = 0.11
_SCORE_PER_RATING = 0.145
_POWER_AND_GAIN_BOUNDS = (1, 3)
_PAIRS_A_SET = 2000
_PAIRS_A_GROUPED_SET = 1000


class _RatedPair(NamedTuple):
    first: str
    second: str
    rating: float


def fit_scale(model: Sentence2Vec, data_sets: DataSets) -> ScoreScale:
    korean_pairs = _pairs_in(data_sets, Language.KOREAN)
    english_pairs = _pairs_in(data_sets, Language.ENGLISH)
    scale = ScoreScale(
        korean_power=_fit(signed_power, model, korean_pairs),
        english_power=_fit(signed_power, model, english_pairs),
    )
    mixed_pairs = _mixed_pairs(data_sets)
    if not mixed_pairs or not isinstance(getattr(model.encoder, "meaning", None), Networks):
        return scale
    mean_power = (scale.korean_power + scale.english_power) / 2

    def with_gain(cosines: Floats, gain: float) -> Floats:
        return signed_power(np.minimum(cosines * gain, 1), mean_power)

    return scale._replace(translation_gain=_fit(with_gain, model, mixed_pairs))


def _pairs_in(data_sets: DataSets, language: Language) -> list[_RatedPair]:
    pairs = []
    for data_set in data_sets.values():
        if data_set.declared.language != language:
            continue
        if data_set.declared.kind == Kind.RATED:
            pairs += _sample_pairs(data_set, data_set)
        elif data_set.declared.kind == Kind.GROUPS:
            pairs += _pairs_from_groups(data_set)
    return pairs


def _pairs_from_groups(data_set: DataSet) -> list[_RatedPair]:
    """Add what the rated sets lack: questions and requests, reworded as people reword them."""
    rng = random.Random(0)
    [groups] = matches_in(data_set)
    chosen = rng.choices(groups, k=_PAIRS_A_GROUPED_SET)
    return [_RatedPair(*group.draw_pair(rng), data_set.declared.rating) for group in chosen]


def _mixed_pairs(data_sets: DataSets) -> list[_RatedPair]:
    """Return rated pairs with one text in each language."""
    pairs = []
    for data_set in data_sets.values():
        if data_set.declared.translation_of in data_sets:
            pairs += _sample_pairs(data_set, data_sets[data_set.declared.translation_of])
    return pairs


def _sample_pairs(firsts: DataSet, seconds: DataSet) -> list[_RatedPair]:
    rows = list(zip(firsts.records, seconds.records, strict=True))
    step = max(len(rows) // _PAIRS_A_SET, 1)
    return [_RatedPair(first["a"], second["b"], first["score"]) for first, second in rows[::step]]


def _fit(
    scores_of: Callable[[Floats, float], Floats], model: Sentence2Vec, pairs: list[_RatedPair]
) -> float:
    """Return the number with which `scores_of` takes the pairs' cosines nearest to the scale."""
    firsts = model.encode(pair.first for pair in pairs)
    seconds = model.encode(pair.second for pair in pairs)
    cosines = (firsts * seconds).sum(axis=1)
    wanted = _SCORE_OF_UNRELATED + _SCORE_PER_RATING * np.array([pair.rating for pair in pairs])

    def squared_error(number: float) -> float:
        return float(np.square(scores_of(cosines, number) - wanted, dtype=float).mean())

    best = minimize_scalar(squared_error, bounds=_POWER_AND_GAIN_BOUNDS, options={"xatol": 1e-3})
    return round(float(best.x), 2)
