"""Turn cosines into scores that mean the same for every model and in both languages.

Vectors are stored and retrieved by plain cosine. Afterwards the cosine is raised to a power, which
keeps the order and leaves 0 and 1 as they are. `python -m s2v.training.fusion` fits the powers.
"""

import json
import math
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from s2v.models.blend.encoder import Blend
from s2v.models.blend.networks import Networks, korean_weights_in
from s2v.models.blend.weights import BUNDLED
from s2v.models.classic.encoders import PlainMean
from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.vectors import Floats
from s2v.records.search import MIN_SCORE
from s2v.text.folding import fold
from s2v.text.tokens import korean_share

SCALES_FILE = "score_scales.json"
OTHER_TRANSFORMERS = "other transformers"
_LANGUAGE_GAPS = (0.5, 0.9)
"""The gain sets in between these differences in language. Mixed texts share words with both."""
_MAX_POWER = 40
"""Beyond this, low cosines would round to 0 and lose their order."""


class ScaledQuery(NamedTuple):
    """A query's vector, with what makes scores of its cosines."""

    vector: Floats
    power: float = 1
    translation_gain: float = 1

    def cosines(self, vectors: Floats, languages: Floats | None = None) -> Floats:
        """Return the cosine to each vector, with the gain for those in the other language.

        `languages` is `ScoreScale.languages_of` the vectors, if the caller keeps that.
        """
        cosines: Floats = np.einsum("ij,j->i", vectors, self.vector)
        if self.translation_gain == 1:
            return cosines
        if languages is None:
            languages = korean_weights_in(vectors)
        cosines *= self.gains(languages)
        return cosines

    def gains(self, languages: Floats) -> Floats:
        """Return what the cosines of texts are multiplied by, or for a language of NaN may be."""
        differences = np.nan_to_num(np.abs(languages - korean_weights_in(self.vector)), nan=1)
        gains = np.interp(differences, _LANGUAGE_GAPS, [1, self.translation_gain])
        return np.asarray(gains, np.float32)

    def scores(self, vectors: Floats, languages: Floats | None = None) -> Floats:
        """Return each vector's score on the common scale, before any keywords count."""
        return signed_power(np.minimum(self.cosines(vectors, languages), 1), self.power)


class ScoreScale(NamedTuple):
    """One model's power for each language. None is below 1, so none raises a cosine."""

    korean_power: float
    english_power: float
    translation_gain: float = 1
    """A text and its translation share no spelling, so a search multiplies their cosine by this."""

    def power_for(self, query: str) -> float:
        share = korean_share(fold(query))
        return share * self.korean_power + (1 - share) * self.english_power

    def query(self, text: str, vector: Floats) -> ScaledQuery:
        return ScaledQuery(vector, self.power_for(text), self.translation_gain)

    def languages_of(self, vectors: Floats) -> Floats | None:
        """Return how Korean each vector's text is, if that bears on its score."""
        return None if self.translation_gain == 1 else korean_weights_in(vectors)


class _ScaleAboveChance(ScoreScale):
    """The scale of a plain mean or Doc2Vec, whose vectors crowd together.

    How much they crowd depends on the model and on the query's length. So each query gets the
    power that takes its best cosine to a text of random words down to the default `min_score`.
    """

    _encoder: PlainMean

    def __new__(cls, encoder: PlainMean) -> Self:
        scale = super().__new__(cls, korean_power=1, english_power=1)
        scale._encoder = encoder
        return scale

    def power_for(self, query: str) -> float:
        [vector] = self._encoder.encode([query])
        return self.query(query, vector).power

    def query(self, text: str, vector: Floats) -> ScaledQuery:
        by_chance = ScaledQuery(vector).cosines(self._encoder.random_texts).max(initial=MIN_SCORE)
        cut = min(float(by_chance), MIN_SCORE ** (1 / _MAX_POWER))
        return ScaledQuery(vector, power=max(math.log(MIN_SCORE, cut), 1))


_UNSCALED = ScoreScale(korean_power=1, english_power=1)


def signed_power(values: Floats | float, exponent: float) -> Floats:
    """Raise values to a power, keeping their signs."""
    return np.asarray(np.copysign(np.abs(values) ** exponent, values), np.float32)


def scale_for(model: Sentence2Vec) -> ScoreScale:
    """Return the scale that was fitted for this kind of model."""
    encoder = model.encoder
    if isinstance(encoder, PlainMean):
        return _ScaleAboveChance(encoder)
    if not isinstance(encoder, Blend) or not encoder.spelling:
        return _UNSCALED
    if not encoder.meaning:
        return _bundled("light")
    return _bundled("default" if isinstance(encoder.meaning, Networks) else OTHER_TRANSFORMERS)


@cache
def _bundled(name: str) -> ScoreScale:
    return ScoreScale(**json.loads((BUNDLED / SCALES_FILE).read_bytes())[name])
