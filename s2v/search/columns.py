"""The arrays that the indexes keep a row of each message in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Ids = NDArray[np.int64]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Column:
    """An array that grows at its end in constant time, averaged over many appends."""

    def __init__(self, dtype: DTypeLike, width: int | None = None) -> None:
        shape = (0,) if width is None else (0, width)
        self._buffer: NDArray[Any] = np.zeros(shape, dtype)
        self.values = self._buffer[:]

    @property
    def size(self) -> int:
        """In bytes."""
        return self._buffer.nbytes

    def grow(self, count: int) -> None:
        """Add rows of zeros."""
        length = len(self.values) + count
        if length > len(self._buffer):
            shape = list(self._buffer.shape)
            shape[0] = length + length // 16 + 64
            # In place, so that a large array is neither copied nor held twice. That frees the
            # old memory: no view of it may outlive the index's lock.
            self._buffer.resize(shape, refcheck=False)
        self.values = self._buffer[:length]

    def extend(self, values: Sequence[Any] | NDArray[Any]) -> None:
        start = len(self.values)
        self.grow(len(values))
        self.values[start:] = values


def distinct(rows: NDArray[np.integer]) -> Rows:
    """Return rows in rising order, each once. `np.unique` hashes them, which is slower."""
    ordered = np.sort(rows.astype(np.int32))
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_first].astype(np.intp)
