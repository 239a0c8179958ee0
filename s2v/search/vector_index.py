"""One server's search index in memory, which narrows its messages down to a shortlist.

It holds each message's binary code, and where and by whom the message was written. The vectors
stay in the store, and are read only to rescore the shortlist.
"""

import threading
from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from s2v.models.vectors import Floats
from s2v.records.search import Answered, Entry, Scope
from s2v.search.quantize import Query

Ids = NDArray[np.int64]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

# Each row has the number of its place. The first two numbers are reserved, and never in scope.
_ERASED = 0
_STALE = 1
"""The message waits for a vector from the present model."""
_RESERVED_PLACES = 2

_HEAD_BYTES = 64
"""Only this much of every code is scanned: one cache line, which faiss also compares fastest."""
_OVERFETCH = 2
"""The scan of heads keeps this many times the texts that the shortlist has room for."""
_SAMPLE_ROWS = 4000
"""About how many rows are compared first, to estimate the radius of the scan."""
_NARROW_SCOPE_SHARE = 0.04
"""Under this share of the messages, picking out those in scope beats comparing them all."""
_TOLERATED_ERASED_ROWS = 1000
"""No index is loaded afresh to be rid of this many."""


class Shortlist(NamedTuple):
    """The texts to rescore, as columns with a row for each distinct text, the likeliest first."""

    estimates: Floats
    """Of the score, from the code alone."""
    text_ids: Ids
    seqs: Ids
    """The earliest message in scope with the text."""
    message_ids: Ids
    copies: Ids


class _TextGroups(NamedTuple):
    """Rows of the index, sorted so that the copies of each text are adjacent."""

    rows: Rows
    starts: Rows
    """Where each text begins in `rows`."""
    counts: Ids


class _Column:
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


class Index:
    """Finds the texts nearest to a query by Hamming distance, among the messages in a scope.

    It has a row for each message part. Rows are in the order of the store's own key, seq, so a
    binary search finds any of them. Any thread may call it.
    """

    def __init__(self, code_size: int, helper: Executor) -> None:
        """`helper` takes a share of a long scan."""
        self._lock = threading.Lock()
        self._helper = helper
        self._blank_code = bytes(code_size)

        self._heads = _Column(np.uint8, width=min(code_size, _HEAD_BYTES))
        self._tails = _Column(np.uint8, width=max(code_size - _HEAD_BYTES, 0))
        self._seqs = _Column(np.int64)
        self._message_ids = _Column(np.int64)
        self._author_ids = _Column(np.int64)
        self._text_ids = _Column(np.int64)
        self._place_numbers = _Column(np.int32)
        self._answered = _Column(np.uint8)

        self._places = _Column(np.int64, width=2)
        """By place number: the id of the channel or thread, and that of its access channel."""
        self._places.grow(_RESERVED_PLACES)
        self._number_of_place: dict[tuple[int, int], int] = {}

        self._erased_rows = 0
        self.stale = 0
        """How many messages wait for a vector from the present model."""

    @property
    def mostly_waste(self) -> bool:
        """Whether so much was removed that loading the index afresh pays."""
        return self._erased_rows > max(_TOLERATED_ERASED_ROWS, len(self._seqs.values) // 2)

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(each.size for each in vars(self).values() if isinstance(each, _Column))

    def put(self, entries: Sequence[Entry]) -> None:
        """Add messages, and give those already here their new texts. Seqs must be in order."""
        with self._lock:
            entries = self._without_erased(entries)
            if not entries:
                return
            columns = zip(*entries, strict=True)
            seqs, message_ids, place_ids, access_channel_ids, author_ids, text_ids, codes = columns

            rows, is_known = self._find(seqs)
            self.stale += codes.count(None) - self._count_stale(rows[is_known])
            added = len(rows) - int(is_known.sum())
            rows[~is_known] = len(self._seqs.values) + np.arange(added)

            joined_codes = b"".join([code or self._blank_code for code in codes])
            code_bytes = np.frombuffer(joined_codes, np.uint8).reshape(len(rows), -1)
            has_code = list(map(bool, codes))
            places = list(zip(place_ids, access_channel_ids, strict=True))
            place_numbers = np.where(has_code, self._number_places(places), _STALE)
            for column, values in [
                (self._heads, code_bytes[:, :_HEAD_BYTES]),
                (self._tails, code_bytes[:, _HEAD_BYTES:]),
                (self._seqs, seqs),
                (self._message_ids, message_ids),
                (self._author_ids, author_ids),
                (self._text_ids, text_ids),
                (self._place_numbers, place_numbers),
            ]:
                column.grow(added)
                column.values[rows] = values
            self._answered.grow(added)

    def set_answered(self, levels: Sequence[tuple[int, int]]) -> None:
        """Note how far messages are answered, given pairs of a seq and an `Answered`."""
        with self._lock:
            rows, is_known = self._find([seq for seq, _ in levels])
            answered = np.array([level for _, level in levels])
            self._answered.values[rows[is_known]] = answered[is_known]

    def remove(self, seqs: Sequence[int]) -> None:
        """Blank the rows of erased messages. The rows themselves stay until the next load."""
        with self._lock:
            rows, is_known = self._find(seqs)
            rows = rows[is_known]
            self.stale -= self._count_stale(rows)
            self._erased_rows += len(rows)
            self._place_numbers.values[rows] = _ERASED
            self._heads.values[rows] = 0
            self._tails.values[rows] = 0
            self._author_ids.values[rows] = 0

    def remove_authors(self, author_ids: Collection[int]) -> None:
        """Blank the rows of some members' messages."""
        with self._lock:
            is_theirs = np.isin(self._author_ids.values, list(author_ids))
            seqs = self._seqs.values[is_theirs].tolist()
        self.remove(seqs)

    def shortlist(self, query: Query, scope: Scope, size: int) -> Shortlist:
        """Return the `size` distinct texts in scope that are nearest by code."""
        with self._lock:
            texts = self._group_by_text(self._scan(query, scope, _OVERFETCH * size))
            codes = self._whole_codes(texts.rows[texts.starts])
            nearest = np.arange(len(codes))
            if len(nearest) > size:
                nearest = np.argpartition(query.distances(codes), size)[:size]
            estimates = query.estimates(codes.take(nearest, axis=0))
            best_first = np.argsort(-estimates)

            chosen = nearest[best_first]
            texts = _TextGroups(texts.rows, texts.starts[chosen], texts.counts[chosen])
            earliest = self._earliest_rows(texts)
            return Shortlist(
                estimates=estimates[best_first],
                text_ids=self._text_ids.values.take(earliest),
                seqs=self._seqs.values.take(earliest),
                message_ids=self._message_ids.values.take(earliest),
                copies=texts.counts,
            )

    def _scan(self, query: Query, scope: Scope, wanted_texts: int) -> Rows:
        """Return every row in scope whose head is within a radius that takes in enough texts.

        A sample of the rows suggests the radius, so that only the rows within it are filtered.
        """
        open_places = self._open_places(scope)
        heads = self._heads.values
        step = len(heads) // _SAMPLE_ROWS + 1
        sample_in_scope = self._in_scope(slice(None, None, step), scope, open_places)

        # A narrow scope is filtered first, and only its own rows are sampled and scanned.
        scope_rows = None
        if np.count_nonzero(sample_in_scope) <= _NARROW_SCOPE_SHARE * len(sample_in_scope):
            scope_rows = np.flatnonzero(self._in_scope(slice(None), scope, open_places))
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
            if scope_rows is None:
                rows = within[self._in_scope(within, scope, open_places)]
            else:
                rows = scope_rows[within]
            if takes_all or self._count_texts(rows) >= wanted_texts:
                return rows
            rank = 2 * int(np.searchsorted(sample_distances, radius, side="right"))

    def _open_places(self, scope: Scope) -> Mask:
        """Return, by place number, whether a place is in scope."""
        place_ids, access_channel_ids = self._places.values.T
        is_open = np.isin(access_channel_ids, list(scope.access_channel_ids))
        if scope.thread_id is not None:
            is_open &= place_ids == scope.thread_id
        is_open[:_RESERVED_PLACES] = False
        return is_open

    def _in_scope(self, rows: Rows | slice, scope: Scope, open_places: Mask) -> Mask:
        chosen: Mask = open_places.take(self._place_numbers.values[rows])
        if scope.author_id is not None:
            chosen &= self._author_ids.values[rows] == scope.author_id
        if scope.answered != Answered.NO:
            chosen &= self._answered.values[rows] >= scope.answered
        if scope.after_id:
            chosen &= self._message_ids.values[rows] > scope.after_id
        for message_id in scope.without_ids:
            chosen &= self._message_ids.values[rows] != message_id
        return chosen

    def _count_texts(self, rows: Rows) -> int:
        """Return how many distinct texts some rows have."""
        if not len(rows):
            return 0
        text_ids = np.sort(self._text_ids.values.take(rows))
        return int(np.count_nonzero(np.diff(text_ids))) + 1

    def _group_by_text(self, rows: Rows) -> _TextGroups:
        text_ids = self._text_ids.values.take(rows)
        by_text = np.argsort(text_ids)
        starts = np.flatnonzero(np.diff(text_ids[by_text], prepend=-1))
        counts = np.diff(starts, append=len(rows))
        return _TextGroups(rows[by_text], starts, counts)

    def _earliest_rows(self, texts: _TextGroups) -> Rows:
        """Return the row of each text's earliest message."""
        rows, starts, counts = texts
        earliest = rows[starts]
        for text in np.flatnonzero(counts > 1):
            copies = rows[starts[text] : starts[text] + counts[text]]
            earliest[text] = copies[self._message_ids.values[copies].argmin()]
        return earliest

    def _whole_codes(self, rows: Rows) -> NDArray[np.uint8]:
        heads = self._heads.values.take(rows, axis=0)
        tails = self._tails.values.take(rows, axis=0)
        return np.hstack([heads, tails])

    def _without_erased(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        """Leave out the entries that a load passed over: those were erased before it got there."""
        if not entries or not len(self._seqs.values):
            return entries
        last_seq = self._seqs.values[-1]
        if _seq_of(entries[0]) > last_seq:
            return entries
        _, is_known = self._find([_seq_of(entry) for entry in entries])
        return [
            entry
            for entry, is_here in zip(entries, is_known, strict=True)
            if is_here or _seq_of(entry) > last_seq
        ]

    def _number_places(self, places: list[tuple[int, int]]) -> list[int]:
        """Return the number of each pair of a place and its access channel, adding new ones."""
        for place in set(places).difference(self._number_of_place):
            self._number_of_place[place] = len(self._places.values)
            self._places.grow(1)
            self._places.values[-1] = place
        return [self._number_of_place[place] for place in places]

    def _find(self, seqs: Sequence[int]) -> tuple[Rows, Mask]:
        """Return the row of each seq, and whether the seq is there at all."""
        keys = np.array(seqs, np.int64)
        rows = np.searchsorted(self._seqs.values, keys)
        is_known = np.searchsorted(self._seqs.values, keys, side="right") > rows
        return rows, is_known

    def _count_stale(self, rows: Rows) -> int:
        return int(np.count_nonzero(self._place_numbers.values[rows] == _STALE))


def _seq_of(entry: Entry) -> int:
    return entry[0]
