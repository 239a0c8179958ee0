"""An inverted index in memory: for each term, the rows that hold it.

It keeps no counts over all rows, since a reader's results must owe nothing to rows that are hidden
from them. docs/measurements.md compares it with the libraries that could do this job.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from s2v.search.columns import Column, Mask, Rows, distinct
from s2v.text.terms import TERM

Terms = Sequence[int | range]
"""A range stands for any of its terms."""

_OFFSET_BITS = 16
_ERASED = 2**_OFFSET_BITS - 1
"""The offset that stands where an erased row's was."""
_BLOCK_ROWS = _ERASED
"""Rows are indexed in blocks, so that a posting takes two bytes and no sort is long."""
_MOST_RECENT_POSTINGS = 30_000
_LONGEST_TEXT_TERMS = 2**16 - 1

_Packed = NDArray[np.uint64]
"""Postings as one number each: the term, then the row's offset in its block."""


def _bounds_of(terms: Terms) -> NDArray[np.uint32]:
    """Return a row for each term, with the start and the stop of its range."""
    bounds = [
        (each.start, each.stop) if isinstance(each, range) else (each, each + 1) for each in terms
    ]
    return np.array(bounds, np.uint32)


class _Postings:
    """Postings sorted by term, as in a compressed sparse matrix."""

    def __init__(self, packed: _Packed) -> None:
        """Take over an array of postings in any order."""
        packed.sort()
        self.offsets = packed.astype(np.uint16)
        terms = np.right_shift(packed, _OFFSET_BITS, out=packed)
        is_first = np.ones(len(terms), bool)
        is_first[1:] = terms[1:] != terms[:-1]
        self.terms = terms[is_first].astype(np.uint32)
        self.starts = np.append(np.flatnonzero(is_first), len(terms)).astype(np.uint32)

    @property
    def size(self) -> int:
        return self.terms.nbytes + self.starts.nbytes + self.offsets.nbytes

    def packed(self) -> _Packed:
        """Return the postings that are not erased."""
        terms = np.repeat(self.terms.astype(np.uint64), np.diff(self.starts))
        packed = np.asarray(terms << _OFFSET_BITS | self.offsets, np.uint64)
        return packed.compress(self.offsets != _ERASED)

    def of(self, bounds: NDArray[np.uint32]) -> list[NDArray[np.uint16]]:
        """Return the offsets of the rows that hold each term."""
        edges = self.starts.take(self.terms.searchsorted(bounds)).tolist()
        return [self.offsets[start:stop] for start, stop in edges]


class _Block:
    """The postings of a run of rows. New ones are kept apart, so that adding a row is quick."""

    def __init__(self) -> None:
        self._settled = _Postings(np.zeros(0, np.uint64))
        self._recent = self._empty = self._settled
        self._unsorted: list[_Packed] = []

    @property
    def size(self) -> int:
        return self._settled.size + self._recent.size + sum(new.nbytes for new in self._unsorted)

    def add(self, packed: _Packed) -> None:
        self._unsorted.append(packed)
        if len(self._unsorted) > _BLOCK_ROWS // 100:
            self.postings()

    def remove(self, offsets: Rows) -> None:
        for postings in self.postings():
            postings.offsets[np.isin(postings.offsets, offsets.astype(np.uint16))] = _ERASED

    def postings(self) -> list[_Postings]:
        if self._unsorted:
            if len(self._recent.offsets) + sum(map(len, self._unsorted)) > _MOST_RECENT_POSTINGS:
                self.settle()
            else:
                self._recent = _Postings(np.concatenate([self._recent.packed(), *self._unsorted]))
                self._unsorted = []
        return [each for each in (self._settled, self._recent) if len(each.offsets)]

    def settle(self) -> None:
        packed = np.concatenate([self._settled.packed(), self._recent.packed(), *self._unsorted])
        self._unsorted = []
        self._settled = _Postings(packed)
        self._recent = self._empty


class KeywordIndex:
    """Says which rows hold which terms. Rows are numbered from 0. One thread at a time."""

    def __init__(self) -> None:
        self._blocks: list[_Block] = []
        self._lengths = Column(np.uint16)

    @property
    def size(self) -> int:
        """In bytes."""
        return self._lengths.size + sum(block.size for block in self._blocks)

    def lengths(self, rows: Rows) -> NDArray[np.uint16]:
        """Return how many terms each row holds."""
        return self._lengths.values.take(rows)

    def put(self, rows: Rows, stored_terms: Sequence[bytes]) -> None:
        """Give rows, in rising order, their terms in place of any that they had."""
        if not len(rows):
            return
        self.remove(rows[rows < len(self._lengths.values)])
        self._lengths.grow(max(rows[-1] + 1 - len(self._lengths.values), 0))
        lengths = np.fromiter(map(len, stored_terms), np.intp) // TERM.itemsize
        self._lengths.values[rows] = np.minimum(lengths, _LONGEST_TEXT_TERMS)

        terms = np.frombuffer(b"".join(stored_terms), TERM).astype(np.uint64)
        offsets = np.repeat((rows % _BLOCK_ROWS).astype(np.uint64), lengths)
        packed = terms << _OFFSET_BITS | offsets
        starts = np.append(0, lengths.cumsum())
        for number, in_block in _by_block(rows):
            while number >= len(self._blocks):
                if self._blocks:
                    self._blocks[-1].settle()
                self._blocks.append(_Block())
            self._blocks[number].add(packed[starts[in_block.start] : starts[in_block.stop]])

    def remove(self, rows: Rows) -> None:
        """Erase the postings of rows, given in rising order."""
        self._lengths.values[rows] = 0
        for number, in_block in _by_block(rows):
            self._blocks[number].remove(rows[in_block] % _BLOCK_ROWS)

    def settle(self) -> None:
        """Sort the postings that were added, which a search would otherwise do first."""
        for block in self._blocks:
            block.postings()

    def known(self, terms: Collection[int]) -> set[int]:
        """Return those of the terms that some row holds, or held."""
        wanted = np.fromiter(terms, np.uint32)
        wanted.sort()
        is_known = np.zeros(len(wanted), bool)
        for block in self._blocks:
            for postings in block.postings():
                nearest = postings.terms.take(postings.terms.searchsorted(wanted), mode="clip")
                is_known |= nearest == wanted
        return set(wanted[is_known].tolist())

    def holders(self, terms: Terms) -> Rows:
        """Return the rows that hold any of the terms, in rising order."""
        if not terms:
            return np.zeros(0, np.intp)
        bounds = _bounds_of(terms)
        runs = [np.zeros(0, np.uint16)]
        first_rows = [0]
        for number, block in enumerate(self._blocks):
            for postings in block.postings():
                runs += postings.of(bounds)
                first_rows += [number * _BLOCK_ROWS] * len(terms)
        offsets = np.concatenate(runs)
        rows = np.array(first_rows, np.int32).repeat(list(map(len, runs))) + offsets
        return distinct(rows[offsets != _ERASED])

    def counts(self, terms: Terms, rows: Rows) -> NDArray[np.intp]:
        """Return in how many of some rising rows each term is."""
        return np.array([np.count_nonzero(each) for each in self.presence(terms, rows)])

    def presence(self, terms: Terms, rows: Rows) -> Mask:
        """Return whether each term, by row of the result, is in each of some rising rows."""
        # Column 0 takes the postings of all the rows that weren't asked about.
        is_held = np.zeros((len(terms), 1 + len(rows)), bool)
        bounds = _bounds_of(terms)
        row_starts = np.arange(len(terms), dtype=np.intp) * is_held.shape[1]
        columns = np.zeros(_ERASED + 1, np.int32)
        for number, in_block in _by_block(rows if terms else rows[:0]):
            wanted = rows[in_block] - number * _BLOCK_ROWS
            columns[wanted] = np.arange(1 + in_block.start, 1 + in_block.stop, dtype=np.int32)
            for postings in self._blocks[number].postings():
                runs = postings.of(bounds)
                cells = row_starts.repeat(list(map(len, runs)))
                cells += columns.take(np.concatenate(runs))
                is_held.ravel()[cells] = True
            columns[wanted] = 0
        return is_held[:, 1:]


def _by_block(rows: Rows) -> Iterator[tuple[int, slice]]:
    """Split rising rows by block. Yield each block's number, with where its rows are."""
    if not len(rows):
        return
    first = int(rows[0]) // _BLOCK_ROWS
    last = int(rows[-1]) // _BLOCK_ROWS
    edges = rows.searchsorted(np.arange(first, last + 2) * _BLOCK_ROWS).tolist()
    for number, (start, stop) in enumerate(pairwise(edges), first):
        if start < stop:
            yield number, slice(start, stop)
