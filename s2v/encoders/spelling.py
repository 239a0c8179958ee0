"""The spelling part: n-grams of letters and jamo, and whole stems, hashed into one vector."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

from s2v.text.folding import decompose
from s2v.text.tokens import Sentence
from s2v.vectors import Floats, unit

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


def features(sentences: Sequence[Sentence]) -> Iterator[Features]:
    """Yield n-grams of the text as typed, n-grams of its stems, and the stems themselves."""
    typed = [[(w, s.stems.get(w, 1.0)) for w in _WORD.findall(s.text)] for s in sentences]
    stems = [list(s.stems.items()) for s in sentences]
    yield _ngrams(typed, seed=1)
    yield _ngrams(stems, seed=2)
    yield _distinct(
        np.repeat(np.arange(len(stems)), [len(words) for words in stems]),
        np.array([zlib.crc32(stem.encode()) for words in stems for stem, _ in words], np.uint64),
        np.array([weight for words in stems for _, weight in words], np.float32),
    )


def _ngrams(sentences: list[list[tuple[str, float]]], seed: int) -> Features:
    """Hash every 2- to 4-gram of the batch at once. Each counts as its weakest letter does."""
    pieces = [
        (row, f"{decompose(word)} " if word else " ", weight)
        for row, words in enumerate(sentences)
        for word, weight in [("", 1.0), *words]
    ]
    lengths = [len(text) for _, text, _ in pieces]
    letters = np.frombuffer("".join(text for _, text, _ in pieces).encode("utf-32-le"), "<u4")
    rows = np.repeat(np.array([row for row, _, _ in pieces], np.int64), lengths)
    weights = np.repeat(np.array([weight for _, _, weight in pieces], np.float32), lengths)
    weights[letters == ord(" ")] = 1

    found = []
    hashes, weakest = letters.astype(np.uint64) + np.uint64(seed << 32), weights
    for last in (1, 2, 3):
        hashes = hashes[:-1] * _ODD + letters[last:]
        weakest = np.minimum(weakest[:-1], weights[last:])
        within = rows[:-last] == rows[last:]
        found.append((rows[last:][within], hashes[within], weakest[within]))
    return _distinct(*(np.concatenate(column) for column in zip(*found, strict=True)))


def _distinct(rows: NDArray[np.int64], hashes: NDArray[np.uint64], weights: Floats) -> Features:
    """Mix the hashes down to 32 bits, and keep each feature once in a sentence."""
    mixed = hashes * _ODD
    mixed = (mixed ^ (mixed >> np.uint64(29))) * _ODD >> np.uint64(32)
    keys, first = np.unique(rows << 32 | mixed.astype(np.int64), return_index=True)
    return Features(keys >> 32, keys & 0xFFFFFFFF, weights[first])
