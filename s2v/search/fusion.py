"""Join a text's cosine and the query words that it holds into one score.

A cosine punishes a text for every word that the query lacks. So the words that it does hold close
part of the gap between its cosine and 1. That part is its lift, which
`python -m s2v.training.fusion` fits.
"""

import json
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from s2v.models.blend.weights import BUNDLED
from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.vectors import Floats
from s2v.records.search import MIN_SCORE
from s2v.search.keywords.query import Evidence
from s2v.search.score_scale import signed_power

FUSION_FILE = "fusion.json"
LENGTH_RATIOS = (1, 2, 5, 30)
"""A lift is fitted for texts that are this many times as long as the query."""
_ALL_WORDS_SCORE = MIN_SCORE + 0.03
"""The least for a text with all of a short query's words, or with an exact phrase."""
_ALL_WORDS_SLOPE = 0.3
"""Texts that score less by themselves keep their order, within this much above that."""
_NO_FLOOR = -2
_EXPONENT = 1.5
"""Scores are mixed at this power, so that words count for less where the cosine is high."""
_LACKING_CODE_FACTOR = 0.5
"""To a vector, 30005 is much like 30. To whoever searches for an error code, it is not."""


class Curve(NamedTuple):
    """How the lift grows with the share of a query's words that a text holds."""

    full_lifts: list[float]
    """With all of them, at each of the `LENGTH_RATIOS`."""
    power: float
    """Of the share."""
    rarity_scale: float
    """Words that many texts have tell little. Those of this much rarity give 63% of the lift."""

    def lifts(self, evidence: Evidence) -> Floats:
        log_ratios = np.log(np.maximum(evidence.length_ratio, 1))
        full_lifts = np.interp(log_ratios, np.log(LENGTH_RATIOS), self.full_lifts)
        telling = -np.expm1(evidence.rarity / -self.rarity_scale)
        return np.asarray(full_lifts * evidence.coverage**self.power * telling, np.float32)


class Boosts(NamedTuple):
    """What a query's words do to the cosines of some texts."""

    lifts: Floats
    floors: Floats
    factors: Floats
    cosine_power: float = 1
    """What puts a cosine on the common scale, before the words count."""

    @classmethod
    def none(cls, count: int) -> Self:
        """Return the boosts that leave cosines as they are."""
        zeros = np.zeros(count, np.float32)
        return cls(lifts=zeros, floors=zeros + _NO_FLOOR, factors=zeros + 1)

    def scores(self, cosines: Floats | float) -> Floats:
        capped = np.minimum(cosines, 1, dtype=np.float32)
        raised = signed_power(capped, self.cosine_power * _EXPONENT)
        lifted = signed_power(self.lifts + (1 - self.lifts) * raised, 1 / _EXPONENT)
        floored = np.maximum(lifted, self.floors + _ALL_WORDS_SLOPE * np.maximum(lifted, 0))
        return np.asarray(self.factors * floored)

    def take(self, rows: NDArray[np.intp]) -> Self:
        return self._replace(
            lifts=self.lifts[rows], floors=self.floors[rows], factors=self.factors[rows]
        )


@dataclass(frozen=True)
class Fusion:
    """A model's curves, for queries of a few words and for sentences."""

    short: Curve
    long: Curve

    def boosts(self, evidence: Evidence, *, is_short: bool, has_phrase: bool = False) -> Boosts:
        lifts = (self.short if is_short else self.long).lifts(evidence)
        floors = np.full_like(lifts, _ALL_WORDS_SCORE if has_phrase else _NO_FLOOR)
        factors = np.ones_like(lifts)
        if is_short and not has_phrase:
            floors[evidence.coverage == 1] = _ALL_WORDS_SCORE
            factors[evidence.lacks_code] = _LACKING_CODE_FACTOR
        return Boosts(lifts, floors, factors)


def fusion_for(model: Sentence2Vec) -> Fusion:
    """Return the fusion of the built-in model that this one is more like."""
    return _bundled("default" if "transformer" in model.parts else "light")


@cache
def _bundled(name: str) -> Fusion:
    curves = json.loads((BUNDLED / FUSION_FILE).read_bytes())[name]
    return Fusion(short=Curve(**curves["short"]), long=Curve(**curves["long"]))
