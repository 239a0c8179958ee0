"""Shrink a vector to a binary code of one bit a dimension, and estimate scores from such codes."""

import math
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import lru_cache

import faiss
import numpy as np
from numpy.typing import NDArray

from s2v.models.vectors import Floats, product

Codes = NDArray[np.uint8]

_BLOCK_CODES = 65_536
"""How many codes a scan compares at a time."""
_MIN_BLOCKS_FOR_HELPER = 4
"""A shorter scan is not worth sharing with a second thread."""

_WORD_BITS = 64
_WORD_BYTES = 8
_BYTE_VALUES = 256
_BITS_OF_BYTES = np.unpackbits(np.arange(_BYTE_VALUES, dtype=np.uint8)[None], axis=0)
_SIGNS_OF_BYTES = _BITS_OF_BYTES * np.float32(2) - 1
"""A column for each value of a byte, with its eight bits as -1 and 1."""


@dataclass(frozen=True)
class Query:
    """A vector that is prepared for comparing with many codes."""

    vector: Floats
    code: Codes
    byte_scores: Floats
    """What a code adds to its estimate: a row for each of its bytes, a column for each value."""

    @property
    def error(self) -> float:
        """The standard deviation of an estimate, at most."""
        return float(np.sqrt((np.pi / 2 - 1) / len(self.vector)))

    def distances(self, codes: Codes) -> NDArray[np.int32]:
        """Count the bits in which each code differs from the query's: quick, but noisy.

        Codes that are cut short are compared with as much of the query's.
        """
        code_count, code_bytes = codes.shape
        distances = np.empty(code_count, np.int32)
        query_count = 1
        faiss.hammings(
            faiss.swig_ptr(self.code),
            faiss.swig_ptr(codes),
            query_count,
            code_count,
            code_bytes,
            faiss.swig_ptr(distances),
        )
        return distances

    def within(self, codes: Codes, max_distance: int, helper: Executor) -> NDArray[np.intp]:
        """Return the rows of the codes that differ in at most `max_distance` bits, in any order."""
        block_starts = range(0, len(codes), _BLOCK_CODES)
        # Both threads draw from this one iterator, so each block is scanned once.
        unscanned = iter(block_starts)

        def scan() -> list[NDArray[np.intp]]:
            rows = []
            for start in unscanned:
                distances = self.distances(codes[start : start + _BLOCK_CODES])
                rows.append(start + np.flatnonzero(distances <= max_distance))
            return rows

        if len(block_starts) < _MIN_BLOCKS_FOR_HELPER:
            return np.concatenate(scan())
        helpers_scan = helper.submit(scan)
        rows = scan()
        # A helper that was too busy to begin has nothing to add, and is not waited for.
        if not helpers_scan.cancel():
            rows += helpers_scan.result()
        return np.concatenate(rows)

    def estimates(self, codes: Codes) -> Floats:
        """Estimate scores by setting the whole query against each code's signs."""
        row_starts = np.arange(0, self.byte_scores.size, _BYTE_VALUES)
        # No index is out of range. "wrap" and einsum are only numpy's quicker ways to take and sum.
        scores_by_byte = self.byte_scores.take(codes + row_starts, mode="wrap")
        return np.asarray(np.einsum("ij->i", scores_by_byte))


class BinaryQuantizer:
    """Turns vectors into binary codes. Codes that differ in few bits are of like vectors."""

    def __init__(self, dimensions: int) -> None:
        self._rotation = _rotation(dimensions)
        self.size = code_size(dimensions)

    def encode(self, vectors: Floats) -> list[bytes]:
        """Return each vector's code, which is the signs of its dimensions after a rotation."""
        is_positive = product(vectors, self._rotation) > 0
        packed = np.packbits(is_positive, axis=1)
        return [row.tobytes().ljust(self.size, b"\0") for row in packed]

    def query(self, vector: Floats) -> Query:
        """Prepare a vector for searching among codes."""
        dimensions = len(vector)
        rotated = np.zeros(self.size * 8, np.float32)
        rotated[:dimensions] = product(vector[None], self._rotation)[0]
        # A unit vector's dot product with its own signs is about sqrt(2 × dimensions / π).
        scale = (np.pi / 2 / dimensions) ** 0.5
        byte_scores = (rotated.reshape(-1, 8) @ _SIGNS_OF_BYTES) * scale
        return Query(vector=vector, code=np.packbits(rotated > 0), byte_scores=byte_scores)


def code_size(dimensions: int) -> int:
    """Return the bytes in a code: whole 64-bit words, which faiss compares fastest."""
    return math.ceil(dimensions / _WORD_BITS) * _WORD_BYTES


@lru_cache(maxsize=2)
def _rotation(dimensions: int) -> Floats:
    """Return a fixed random rotation, which spreads each dimension's weight over all the bits.

    Codes are stored, so it comes from RandomState, whose stream numpy never changes.
    """
    gaussian = np.random.RandomState(0).normal(size=(dimensions, dimensions))
    axes, triangle = np.linalg.qr(gaussian)
    # QR leaves the sign of each axis to the library, so it is fixed here.
    return np.asarray(axes * np.sign(np.diag(triangle)), np.float32)
