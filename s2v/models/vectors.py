"""The type of vectors, and the array operations that every model shares."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

EPSILON = 1e-9
"""A length below this counts as zero."""
INT8_MAX = 127

_CELLS_AT_ONCE = 2**17
"""This much of a matrix stays in the cache, and BLAS multiplies by it in one thread."""


def unit(rows: NDArray[np.floating]) -> Floats:
    """Scale each row to length 1. A row of zeros stays zero."""
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    divisors = np.where(lengths > EPSILON, lengths, np.inf)
    return np.asarray(rows / divisors, dtype=np.float32)


def product(rows: NDArray[np.floating], matrix: Floats) -> Floats:
    """Return rows @ matrix, for one row and one band of the matrix at a time.

    A larger step would start BLAS's threads. They keep spinning after each call, which doubles the
    processor time of `light`, and slows the transformer or the index's scan by a third.
    """
    depth, width = matrix.shape
    band_depth = _CELLS_AT_ONCE // max(width, 1) + 1
    result = np.zeros((len(rows), 1, width), np.float32)
    for start in range(0, depth, band_depth):
        band = slice(start, start + band_depth)
        result += rows[:, None, band] @ matrix[band]
    return result[:, 0]


def nonzero_mask(rows: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Return a column to multiply a result by, so that the rows that were zero stay zero."""
    return np.asarray(rows.any(axis=1, keepdims=True))


def cosine(first: Floats, second: Floats) -> float:
    """Return the cosine of two unit vectors, which rounding could otherwise take past 1."""
    return float(np.clip(first @ second, -1, 1))


def row_numbers(words: Iterable[str]) -> dict[str, int]:
    """Map each word to its row in a table of vectors that is in the same order."""
    return {word: row for row, word in enumerate(words)}
