"""Find the rows whose vectors are nearest to a query's, by their binary codes alone."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor

import numpy as np

from s2v.search.columns import Column, Mask, Rows
from s2v.search.quantize import Codes, Query

_HEAD_BYTES = 64
"""Only this much of every code is scanned: one cache line, which faiss also compares fastest."""
_SAMPLE_ROWS = 4000
"""About how many rows are compared first, to estimate the radius of the scan."""
_NARROW_SCOPE_SHARE = 0.04
"""Under this share of the messages, picking out those in scope beats comparing them all."""


class VectorIndex:
    """Holds each row's code, and scans them by Hamming distance. One thread at a time."""

    def __init__(self, code_size: int, helper: Executor) -> None:
        """`helper` takes a share of a long scan."""
        self._helper = helper
        self._blank_code = bytes(code_size)
        self._heads = Column(np.uint8, width=min(code_size, _HEAD_BYTES))
        self._tails = Column(np.uint8, width=max(code_size - _HEAD_BYTES, 0))
        self.overfetch = 4 if code_size >= 2 * _HEAD_BYTES else 2
        """How many texts a scan must keep for each one wanted, as it sees only part of a code."""

    @property
    def size(self) -> int:
        """In bytes."""
        return self._heads.size + self._tails.size

    def put(self, rows: Rows, codes: Sequence[bytes | None]) -> None:
        joined_codes = b"".join([code or self._blank_code for code in codes])
        code_bytes = np.frombuffer(joined_codes, np.uint8).reshape(len(rows), -1)
        added = max(int(rows.max()) + 1 - len(self._heads.values), 0)
        self._heads.grow(added)
        self._tails.grow(added)
        self._heads.values[rows] = code_bytes[:, :_HEAD_BYTES]
        self._tails.values[rows] = code_bytes[:, _HEAD_BYTES:]

    def remove(self, rows: Rows) -> None:
        self._heads.values[rows] = 0
        self._tails.values[rows] = 0

    def codes(self, rows: Rows) -> Codes:
        heads = self._heads.values.take(rows, axis=0)
        tails = self._tails.values.take(rows, axis=0)
        return np.hstack([heads, tails])

    def scan(
        self,
        query: Query,
        in_scope: Callable[[Rows | slice], Mask],
        count_texts: Callable[[Rows], int],
        wanted_texts: int,
    ) -> Rows:
        """Return every row in scope whose head is within a radius that takes in enough texts.

        A sample of the rows suggests the radius, so that only the rows within it are filtered.
        """
        heads = self._heads.values
        step = len(heads) // _SAMPLE_ROWS + 1
        sample_in_scope = in_scope(slice(None, None, step))

        # A narrow scope is filtered first, and only its own rows are sampled and scanned.
        scope_rows = None
        if np.count_nonzero(sample_in_scope) <= _NARROW_SCOPE_SHARE * len(sample_in_scope):
            scope_rows = np.flatnonzero(in_scope(slice(None)))
            if len(scope_rows) <= wanted_texts:
                return scope_rows
            heads = heads.take(scope_rows, axis=0)
            step = len(heads) // _SAMPLE_ROWS + 1
            sample = np.arange(0, len(heads), step)
        else:
            sample = np.flatnonzero(sample_in_scope) * step
        sample_distances = np.sort(query.distances(heads.take(sample, axis=0)))

        # Each sampled row stands for `step` rows. Aim at half as many again as are wanted.
        rank = 3 * wanted_texts // (2 * step)
        while True:
            takes_all = rank >= len(sample_distances)
            radius = 8 * heads.shape[1] if takes_all else int(sample_distances[rank])
            within = query.within(heads, radius, self._helper)
            rows = within[in_scope(within)] if scope_rows is None else scope_rows[within]
            if takes_all or count_texts(rows) >= wanted_texts:
                return rows
            rank = 2 * int(np.searchsorted(sample_distances, radius, side="right"))
