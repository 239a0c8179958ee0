"""A vector's code, one bit a dimension, and what a code tells about a score."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import lru_cache

import faiss
import numpy as np
from numpy.typing import NDArray

from s2v.models.vectors import Floats, product

Codes = NDArray[np.uint8]

_BLOCK, _BLOCKS_FOR_TWO = 65_536, 4
_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0) * np.float32(2) - 1
"""The eight bits of each byte, as -1 and 1."""


@dataclass(frozen=True)
class Query:
    vector: Floats
    code: Codes
    table: Floats
    """What each value of each byte of a code adds to the estimate."""

    @property
    def error(self) -> float:
        """The standard deviation of an estimate, at most."""
        return float(np.sqrt((np.pi / 2 - 1) / len(self.vector)))

    def distances(self, codes: Codes) -> NDArray[np.int32]:
        """Count the bits in which each code, or start of one, differs: quick, but noisy."""
        counts, pointer = np.empty(len(codes), np.int32), faiss.swig_ptr
        faiss.hammings(pointer(self.code), pointer(codes), 1, *codes.shape, pointer(counts))
        return counts

    def within(self, codes: Codes, reach: int, helper: Executor) -> NDArray[np.intp]:
        """Return the rows of the codes that differ in no more than `reach` bits."""
        starts = range(0, len(codes), _BLOCK)
        waiting = iter(starts)

        def scan() -> list[NDArray[np.intp]]:
            near = ((at, self.distances(codes[at : at + _BLOCK]) <= reach) for at in waiting)
            return [at + np.flatnonzero(block) for at, block in near]

        if len(starts) < _BLOCKS_FOR_TWO:
            return np.concatenate(scan())
        other, found = helper.submit(scan), scan()
        return np.concatenate(found if other.cancel() else found + other.result())

    def estimates(self, codes: Codes) -> Floats:
        """Estimate scores by setting the whole query against each code's signs."""
        starts = np.arange(0, self.table.size, 256)
        return np.asarray(np.einsum("ij->i", self.table.take(codes + starts, mode="wrap")))


def code_size(dimensions: int) -> int:
    """Return the bytes in a code: whole 64-bit words, which faiss compares fastest."""
    return -(-dimensions // 64) * 8


@lru_cache(maxsize=2)
def _rotation(dimensions: int) -> Floats:
    """Return the rotation that spreads each part's weight over all bits.

    Codes are stored, so it comes from RandomState, whose stream numpy never changes.
    """
    axes, triangle = np.linalg.qr(np.random.RandomState(0).normal(size=(dimensions, dimensions)))
    return np.asarray(axes * np.sign(np.diag(triangle)), np.float32)


class BinaryQuantizer:
    """Keeps one bit of each dimension. Codes that differ in few bits are of like vectors."""

    def __init__(self, dimensions: int) -> None:
        self._rotation = _rotation(dimensions)
        self.size = code_size(dimensions)

    def encode(self, vectors: Floats) -> list[bytes]:
        bits = np.packbits(product(vectors, self._rotation) > 0, axis=1)
        return [row.tobytes().ljust(self.size, b"\0") for row in bits]

    def query(self, vector: Floats) -> Query:
        rotated = np.zeros(self.size * 8, np.float32)
        rotated[: len(vector)] = product(vector[None], self._rotation)[0]
        # A unit vector's dot product with its own signs is about sqrt(2 × dimensions / π).
        table = rotated.reshape(-1, 8) @ _SIGNS * (np.pi / 2 / len(vector)) ** 0.5
        return Query(vector, np.packbits(rotated > 0), table)
