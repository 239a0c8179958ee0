"""The spelling part: n-grams of letters and jamo, and whole stems, hashed into one vector."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from s2v.models.blend.ngrams import Features, stem_ngrams, typed_ngrams, whole_stems
from s2v.models.vectors import Floats, unit
from s2v.text.tokens import Sentence

DIMENSIONS = 512
_SENTENCES_AT_ONCE = 128
"""Bounds the memory that their n-grams take."""

# A feature's rarity is the negative log of the share of texts that have it.
RARITY_STEPS = 25
"""Rarity is stored in a byte, as this many steps to the unit."""
RARITY_BUCKETS = 2**21


class Family(NamedTuple):
    """A kind of feature, and how it counts in the spelling vector."""

    extract: Callable[[Sequence[Sentence]], Features]
    share: float
    rarity_power: float
    """The higher this is, the more a rare feature outweighs a common one."""


FAMILIES = (
    Family(typed_ngrams, share=0.35, rarity_power=1.0),
    Family(stem_ngrams, share=0.35, rarity_power=1.0),
    Family(whole_stems, share=0.3, rarity_power=1.5),
)


@dataclass(frozen=True)
class SpellingEncoder:
    """Encodes sentences by feature hashing, so that words match with no vocabulary."""

    rarity: NDArray[np.uint8]
    """The rarity of the features in each bucket, in steps."""
    dimensions = DIMENSIONS

    def encode(self, sentences: Sequence[Sentence]) -> Floats:
        total = np.zeros((len(sentences), DIMENSIONS), np.float32)
        for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
            rows = slice(start, start + _SENTENCES_AT_ONCE)
            for family in FAMILIES:
                total[rows] += family.share**0.5 * self._encode_family(family, sentences[rows])
        return unit(total)

    def _encode_family(self, family: Family, sentences: Sequence[Sentence]) -> Floats:
        features = family.extract(sentences)
        rarity = self.rarity[rarity_buckets(features)] / RARITY_STEPS
        values = features.weights * rarity**family.rarity_power
        # The bits of a hash that its bucket doesn't use choose the sign and the column.
        sign_bits, columns = np.divmod(features.hashes // RARITY_BUCKETS, DIMENSIONS)
        signed_values = np.where(sign_bits & 1, values, -values)
        cells = features.rows * DIMENSIONS + columns
        sums = np.bincount(cells, weights=signed_values, minlength=len(sentences) * DIMENSIONS)
        return unit(sums.reshape(len(sentences), DIMENSIONS).astype(np.float32))


def rarity_buckets(features: Features) -> NDArray[np.int64]:
    """Return where each feature's rarity is stored."""
    return features.hashes % RARITY_BUCKETS
