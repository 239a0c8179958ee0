"""One server's shortlist in memory: each message's code, and where and by whom it was said."""

import threading
from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from s2v.models.vectors import Floats
from s2v.records.search import Entry, Scope
from s2v.search.quantize import Query

Ids = NDArray[np.int64]
Rows = NDArray[np.intp]

_GONE, _STALE = 0, 1
"""In place of the number of a message's place: it was erased, or its vector is another model's."""
_HEAD_BYTES = 64
"""Only this much of every code is scanned: one cache line, which faiss also compares fastest."""
_WIDER = 2
"""How many times more texts the scan keeps than whole codes then do."""
_SAMPLE = 4000
_NARROW = 0.04
"""Under this share of the messages, picking out those in scope beats comparing them all."""


class Shortlist(NamedTuple):
    """Columns with a row for each distinct text, the likeliest first."""

    estimates: Floats
    text_ids: Ids
    seqs: Ids
    """The earliest message in scope with the text."""
    message_ids: Ids
    copies: Ids


class _Column:
    """An array that grows at its end in constant time, averaged over many appends."""

    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self._buffer: NDArray[Any] = np.zeros((0, *width), dtype)
        self.values = self._buffer[:]

    @property
    def size(self) -> int:
        return self._buffer.nbytes

    def grow(self, count: int) -> None:
        size = len(self.values) + count
        if size > len(self._buffer):
            # In place, so that a large array is neither copied nor held twice. That frees the
            # old memory: no view of it may outlive the index's lock.
            self._buffer.resize((size + size // 16 + 64, *self._buffer.shape[1:]), refcheck=False)
        self.values = self._buffer[:size]


class Index:
    """Rows are in the order of the store's own key, so a binary search finds any of them."""

    def __init__(self, code_size: int, helper: Executor) -> None:
        """`helper` takes a share of a long scan."""
        self._lock, self._helper, self._blank = threading.Lock(), helper, bytes(code_size)
        self._heads = _Column(np.uint8, min(code_size, _HEAD_BYTES))
        self._tails = _Column(np.uint8, max(code_size - _HEAD_BYTES, 0))
        self._seqs = _Column(np.int64)
        self._message_ids = _Column(np.int64)
        self._authors = _Column(np.int64)
        self._text_ids = _Column(np.int64)
        self._places = _Column(np.int32)
        self._answered = _Column(np.uint8)
        self._place_numbers: dict[tuple[int, int], int] = {}
        self._place_ids = _Column(np.int64, 2)
        self._place_ids.grow(_STALE + 1)
        self._waste = 0
        self.stale = 0
        """How many messages wait for a vector from the present model."""

    @property
    def mostly_waste(self) -> bool:
        """Whether so much was removed that loading the index afresh pays."""
        return self._waste > max(1000, len(self._seqs.values) // 2)

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(each.size for each in vars(self).values() if isinstance(each, _Column))

    def put(self, entries: Sequence[Entry]) -> None:
        """Add messages, and give those already here their new texts. Seqs must be in order."""
        with self._lock:
            if not (entries := self._without_erased(entries)):
                return
            seqs, message_ids, channel_ids, access_channel_ids, authors, text_ids, codes = zip(
                *entries, strict=True
            )
            rows, known = self._find(seqs)
            self.stale += codes.count(None) - self._count(rows[known], _STALE)
            added = len(rows) - int(known.sum())
            rows[~known] = len(self._seqs.values) + np.arange(added)
            joined = b"".join([code or self._blank for code in codes])
            bits = np.frombuffer(joined, np.uint8).reshape(len(rows), -1)
            places = self._numbers(list(zip(channel_ids, access_channel_ids, strict=True)))
            for column, values in [
                (self._heads, bits[:, :_HEAD_BYTES]),
                (self._tails, bits[:, _HEAD_BYTES:]),
                (self._seqs, seqs),
                (self._message_ids, message_ids),
                (self._authors, authors),
                (self._text_ids, text_ids),
                (self._places, np.where(list(map(bool, codes)), places, _STALE)),
            ]:
                column.grow(added)
                column.values[rows] = values
            self._answered.grow(added)

    def set_answered(self, levels: Sequence[tuple[int, int]]) -> None:
        """Take pairs of a seq and its level, as in `Scope.answered`."""
        with self._lock:
            rows, known = self._find([seq for seq, _ in levels])
            self._answered.values[rows[known]] = np.array([level for _, level in levels])[known]

    def remove(self, seqs: Sequence[int]) -> None:
        with self._lock:
            rows, known = self._find(seqs)
            rows = rows[known]
            self.stale -= self._count(rows, _STALE)
            self._waste += len(rows)
            self._places.values[rows] = _GONE
            self._heads.values[rows] = self._tails.values[rows] = self._authors.values[rows] = 0

    def remove_authors(self, author_ids: Collection[int]) -> None:
        with self._lock:
            seqs = self._seqs.values[np.isin(self._authors.values, list(author_ids))].tolist()
        self.remove(seqs)

    def shortlist(self, query: Query, scope: Scope, size: int) -> Shortlist:
        """Return the `size` distinct texts in scope that are nearest by code."""
        with self._lock:
            rows = self._nearest(query, scope, _WIDER * size)
            text_ids = self._text_ids.values.take(rows)
            by_text = np.argsort(text_ids)
            firsts = np.flatnonzero(np.diff(text_ids[by_text], prepend=-1))
            rows, copies = rows[by_text], np.diff(firsts, append=len(rows))
            planes = (self._heads.values, self._tails.values)
            codes = np.hstack([plane.take(rows[firsts], axis=0) for plane in planes])
            kept = np.arange(len(codes))
            if len(kept) > size:
                kept = np.argpartition(query.distances(codes), size)[:size]
            estimates = query.estimates(codes.take(kept, axis=0))
            order = np.argsort(-estimates)
            firsts, copies = firsts[kept[order]], copies[kept[order]]
            earliest = rows[firsts]
            for text in np.flatnonzero(copies > 1):
                said = rows[firsts[text] : firsts[text] + copies[text]]
                earliest[text] = said[self._message_ids.values[said].argmin()]
            ids = (self._text_ids, self._seqs, self._message_ids)
            text_ids, seqs, message_ids = (column.values.take(earliest) for column in ids)
            return Shortlist(estimates[order], text_ids, seqs, message_ids, copies)

    def _nearest(self, query: Query, scope: Scope, size: int) -> Rows:
        """Return every row in scope within a distance that takes in enough texts."""
        channel_ids, access_channel_ids = self._place_ids.values.T
        open_places = np.isin(access_channel_ids, list(scope.access_channel_ids))
        if scope.thread_id is not None:
            open_places &= channel_ids == scope.thread_id
        open_places[[_GONE, _STALE]] = False

        # A sample says how far to reach, so that only the rows within reach are filtered.
        codes, pool = self._heads.values, None
        step = len(codes) // _SAMPLE + 1
        sampled = self._in_scope(slice(None, None, step), scope, open_places)
        if np.count_nonzero(sampled) <= _NARROW * len(sampled):
            pool = np.flatnonzero(self._in_scope(slice(None), scope, open_places))
            if len(pool) <= size:
                return pool
            codes, step = codes.take(pool, axis=0), len(pool) // _SAMPLE + 1
            sampled = np.ones(len(pool[::step]), bool)
        sample = np.sort(query.distances(codes.take(np.flatnonzero(sampled) * step, axis=0)))

        rank = 3 * size // (2 * step)
        while True:
            reach = int(sample[rank]) if rank < len(sample) else 8 * codes.shape[1]
            rows = query.within(codes, reach, self._helper)
            rows = rows[self._in_scope(rows, scope, open_places)] if pool is None else pool[rows]
            changes = np.count_nonzero(np.diff(np.sort(self._text_ids.values.take(rows))))
            if rank >= len(sample) or changes + 1 >= size:
                return rows
            rank = 2 * int(np.searchsorted(sample, reach, side="right"))

    def _in_scope(
        self, rows: Rows | slice, scope: Scope, open_places: NDArray[np.bool_]
    ) -> NDArray[np.bool_]:
        chosen: NDArray[np.bool_] = open_places.take(self._places.values[rows])
        if scope.author_id is not None:
            chosen &= self._authors.values[rows] == scope.author_id
        if scope.answered:
            chosen &= self._answered.values[rows] >= scope.answered
        if scope.after_id:
            chosen &= self._message_ids.values[rows] > scope.after_id
        for message_id in scope.without_ids:
            chosen &= self._message_ids.values[rows] != message_id
        return chosen

    def _without_erased(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        """Leave out the entries that a load passed over: those were erased before it got there."""
        seqs = self._seqs.values
        if not entries or not len(seqs) or entries[0][0] > seqs[-1]:
            return entries
        _, known = self._find([entry[0] for entry in entries])
        return [
            entry
            for entry, is_known in zip(entries, known, strict=True)
            if is_known or entry[0] > seqs[-1]
        ]

    def _numbers(self, places: list[tuple[int, int]]) -> list[int]:
        """Number each pair of a channel and its gate."""
        for place in set(places).difference(self._place_numbers):
            self._place_numbers[place] = len(self._place_ids.values)
            self._place_ids.grow(1)
            self._place_ids.values[-1] = place
        return [self._place_numbers[place] for place in places]

    def _find(self, seqs: Sequence[int]) -> tuple[Rows, NDArray[np.bool_]]:
        """Return where each message stands, and whether it is there at all."""
        keys = np.array(seqs, np.int64)
        rows = np.searchsorted(self._seqs.values, keys)
        return rows, np.searchsorted(self._seqs.values, keys, side="right") > rows

    def _count(self, rows: Rows, mark: int) -> int:
        return int(np.count_nonzero(self._places.values[rows] == mark))
