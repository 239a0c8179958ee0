"""The spelling part: n-grams of letters and jamo, and whole stems, hashed into one vector."""

import hashlib
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

from s2v.models.vectors import Floats, unit
from s2v.text.folding import spelled
from s2v.text.tokens import Sentence

DIMENSIONS = 512
RARITY_BUCKETS = 1 << 21
RARITY_STEPS = 25
"""Rarity, the negative log of the share of texts with a feature, is stored in 25ths."""
MAX_RARITY = 10

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Features:
    """One family of features for a batch of sentences: one entry for each in each sentence."""

    rows: NDArray[np.int64]
    hashes: NDArray[np.int64]
    weights: Floats

    @property
    def buckets(self) -> NDArray[np.int64]:
        return self.hashes % RARITY_BUCKETS


@dataclass(frozen=True)
class SpellingEncoder:
    rarity: NDArray[np.uint8]
    dimensions = DIMENSIONS

    def encode(self, sentences: Sequence[Sentence]) -> Floats:
        size = len(sentences) * DIMENSIONS
        total = np.zeros((len(sentences), DIMENSIONS), np.float32)
        for family, share, power in zip(features(sentences), _SHARES, _POWERS, strict=True):
            values = family.weights * (self.rarity[family.buckets] / RARITY_STEPS) ** power
            # Bits that the bucket doesn't use choose the sign and the column.
            sign, column = np.divmod(family.hashes // RARITY_BUCKETS, DIMENSIONS)
            sums = np.bincount(
                family.rows * DIMENSIONS + column, np.where(sign & 1, values, -values), size
            )
            total += share**0.5 * unit(sums.reshape(total.shape).astype(np.float32))
        return unit(total)


_SHARES = (0.35, 0.35, 0.3)
_POWERS = (1.0, 1.0, 1.5)


def exact_wording(sentences: Sequence[Sentence]) -> Floats:
    """Return random unit rows, which agree only for sentences with the very same stems."""
    seeds = (hashlib.shake_128(" ".join(sentence.stems).encode()) for sentence in sentences)
    noise = np.frombuffer(b"".join(seed.digest(DIMENSIONS // 8) for seed in seeds), np.uint8)
    return unit(np.unpackbits(noise).reshape(-1, DIMENSIONS) - np.float32(0.5))


def features(sentences: Sequence[Sentence]) -> Iterator[Features]:
    """Yield n-grams of the text as typed, n-grams of its stems, and the stems themselves."""
    typed = [_WORD.findall(sentence.text) for sentence in sentences]
    weights = [
        s.stems.get(w, 1.0) for s, words in zip(sentences, typed, strict=True) for w in words
    ]
    yield _ngrams(typed, weights, seed=1)
    stems = [sentence.stems for sentence in sentences]
    weights = [weight for words in stems for weight in words.values()]
    yield _ngrams(stems, weights, seed=2)
    yield _distinct(
        np.repeat(np.arange(len(stems)), [len(words) for words in stems]),
        np.array([zlib.crc32(stem.encode()) for words in stems for stem in words], np.uint64),
        np.array(weights, np.float32),
    )


def _ngrams(sentences: Sequence[Collection[str]], word_weights: list[float], seed: int) -> Features:
    """Hash every 2- to 4-gram of the batch at once. Each counts as its weakest letter does."""
    letters = spelled("".join("\n" + " ".join([*words, ""]) for words in sentences))
    starts, spaces = letters == ord("\n"), letters == ord(" ")
    rows = np.cumsum(starts) - 1
    weights = np.array([*word_weights, 1], np.float32)[np.cumsum(spaces)]
    weights[starts | spaces] = 1
    letters[starts] = ord(" ")

    found = []
    hashes, weakest = letters + np.uint64(seed << 32), weights
    for last in (1, 2, 3):
        hashes = hashes[:-1] * _ODD + letters[last:]
        weakest = np.minimum(weakest[:-1], weights[last:])
        within = rows[:-last] == rows[last:]
        found.append((rows[last:][within], hashes[within], weakest[within]))
    return _distinct(*(np.concatenate(column) for column in zip(*found, strict=True)))


def _distinct(rows: NDArray[np.int64], hashes: NDArray[np.uint64], weights: Floats) -> Features:
    """Mix the hashes down to 32 bits, and keep each feature once in a sentence, at its heaviest."""
    mixed = hashes * _ODD
    mixed = (mixed ^ (mixed >> np.uint64(29))) * _ODD >> np.uint64(32)
    # Sorting one packed array is several times faster than sorting three by one of them.
    packed = np.sort(rows << 40 | mixed.astype(np.int64) << 8 | (weights * 255).astype(np.int64))
    packed = packed[np.diff(packed >> 8, append=-1) != 0]
    return Features(packed >> 40, packed >> 8 & 0xFFFFFFFF, (packed & 255).astype(np.float32) / 255)
