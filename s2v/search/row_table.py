"""The rows of a server's index: where and by whom each was written, for filters and access."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from s2v.records.search import Answered, Entry, Scope
from s2v.search.columns import Column, Ids, Mask, Rows

# Each row has the number of its place. The first number is reserved, and never in scope.
_ERASED = 0
_RESERVED_PLACES = 1
_ROWS_A_STEP = 32_768


class EntryColumns(NamedTuple):
    """Some entries, turned into a column for each of their fields."""

    keys: Sequence[int]
    message_ids: Sequence[int]
    place_ids: Sequence[int]
    access_channel_ids: Sequence[int]
    author_ids: Sequence[int]
    text_ids: Sequence[int]
    codes: Sequence[bytes | None]
    terms: Sequence[bytes | None]
    kinds: Sequence[int]


class _Directory:
    """Finds rows by their keys. The store numbers them upwards, so a binary search will do."""

    def __init__(self) -> None:
        self.numbers = Column(np.int64)
        self.rows = Column(np.int32)

    def find(self, numbers: Rows) -> Rows:
        """Return the row of each number, or -1."""
        known = self.numbers.values
        if not len(known):
            return np.full(len(numbers), -1)
        positions = np.minimum(known.searchsorted(numbers), len(known) - 1)
        return np.where(known[positions] == numbers, self.rows.values[positions], np.intp(-1))

    @property
    def last(self) -> int:
        return int(self.numbers.values[-1]) if len(self.numbers.values) else 0


class RowTable:
    """Has a row for each message part and each segment. One thread at a time."""

    def __init__(self) -> None:
        self.keys = Column(np.int64)
        self.message_ids = Column(np.int64)
        self.text_ids = Column(np.int64)
        self.is_stale = Column(np.bool_)
        """Whether a row waits for a vector from the present model. Its words are there already."""
        self.stale = 0
        """How many do."""
        self._author_ids = Column(np.int64)
        self._place_numbers = Column(np.int32)
        self._answered = Column(np.uint8)
        self._kinds = Column(np.uint8)
        self._messages = _Directory()
        self._segments = _Directory()

        self._places = Column(np.int64, width=2)
        """By place number: the id of the channel or thread, and that of its access channel."""
        self._places.grow(_RESERVED_PLACES)
        self._place_sizes = Column(np.int64)
        """By place number: how many rows it has."""
        self._place_sizes.grow(_RESERVED_PLACES)
        self._number_of_place: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self.keys.values)

    @property
    def size(self) -> int:
        """In bytes."""
        parts = [self, self._messages, self._segments]
        held = [value for part in parts for value in vars(part).values()]
        return sum(each.size for each in held if isinstance(each, Column))

    @property
    def erased(self) -> int:
        return int(self._place_sizes.values[_ERASED])

    @property
    def has_segments(self) -> bool:
        return self._segments.last > 0

    def without_erased(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        """Leave out the entries that a load passed over: those were erased before it got there.

        The entries are all of messages or all of segments, in the store's order.
        """
        if not entries:
            return entries
        first_key = entries[0][0]
        last = self._directory(first_key).last
        if abs(first_key) > last:
            return entries
        rows = self.find([entry[0] for entry in entries])
        return [
            each for each, row in zip(entries, rows, strict=True) if row >= 0 or abs(each[0]) > last
        ]

    def put(self, entries: EntryColumns) -> Rows:
        """Add rows, or update those that are here. Return them. See `without_erased`."""
        keys = np.array(entries.keys, np.int64)
        rows = self.find(keys)
        is_new = rows < 0
        added = int(is_new.sum())
        np.subtract.at(self._place_sizes.values, self._place_numbers.values[rows[~is_new]], 1)
        rows[is_new] = len(self) + np.arange(added)

        directory = self._directory(keys[0])
        directory.numbers.extend(np.abs(keys)[is_new])
        directory.rows.extend(rows[is_new])

        places = list(zip(entries.place_ids, entries.access_channel_ids, strict=True))
        place_numbers = self._number_places(places)
        is_stale = [not code for code in entries.codes]
        self.stale += sum(is_stale) - int(self.is_stale.values[rows[~is_new]].sum())
        np.add.at(self._place_sizes.values, place_numbers, 1)
        for column, values in [
            (self.keys, keys),
            (self.message_ids, entries.message_ids),
            (self._author_ids, entries.author_ids),
            (self.text_ids, entries.text_ids),
            (self._place_numbers, place_numbers),
            (self._kinds, entries.kinds),
            (self.is_stale, is_stale),
        ]:
            column.grow(added)
            column.values[rows] = values
        self._answered.grow(added)
        return rows

    def find(self, keys: Sequence[int] | Ids) -> Rows:
        """Return the row of each key, or -1."""
        wanted = np.asarray(keys, np.int64)
        return np.where(wanted > 0, self._messages.find(wanted), self._segments.find(-wanted))

    def of_authors(self, author_ids: Collection[int]) -> Rows:
        return np.flatnonzero(np.isin(self._author_ids.values, list(author_ids)))

    def set_answered(self, levels: Sequence[tuple[int, int]]) -> None:
        """Note how far rows are answered, given pairs of a key and an `Answered`."""
        rows = self.find([key for key, _ in levels])
        answered = np.array([level for _, level in levels])
        self._answered.values[rows[rows >= 0]] = answered[rows >= 0]

    def remove(self, rows: Rows) -> None:
        """Blank distinct rows. They stay until the next load."""
        np.subtract.at(self._place_sizes.values, self._place_numbers.values[rows], 1)
        self._place_sizes.values[_ERASED] += len(rows)
        self._place_numbers.values[rows] = _ERASED
        self._author_ids.values[rows] = 0
        self.stale -= int(self.is_stale.values[rows].sum())
        self.is_stale.values[rows] = False

    def filter(self, scope: Scope) -> "RowFilter":
        place_ids, access_channel_ids = self._places.values.T
        # `np.isin` takes longer to set up than this takes. No id is -1.
        open_ids = np.array([-1, *sorted(scope.access_channel_ids)], np.int64)
        nearest = open_ids.take(open_ids.searchsorted(access_channel_ids), mode="clip")
        is_open = nearest == access_channel_ids
        if scope.thread_id is not None:
            is_open &= place_ids == scope.thread_id
        is_open[:_RESERVED_PLACES] = False
        return RowFilter(self, scope, is_open)

    def count_in(self, open_places: Mask) -> int:
        return int(self._place_sizes.values[open_places].sum())

    def in_scope(self, rows: Rows | slice, scope: Scope, open_places: Mask) -> Mask:
        chosen: Mask = open_places.take(self._place_numbers.values[rows])
        if scope.author_id is not None:
            chosen &= self._author_ids.values[rows] == scope.author_id
        if scope.answered != Answered.NO:
            chosen &= self._answered.values[rows] >= scope.answered
        if scope.kind:
            chosen &= self._kinds.values[rows] & int(scope.kind) != 0
        if self.has_segments and not scope.with_segments:
            chosen &= self.keys.values[rows] > 0
        if scope.after_id:
            chosen &= self.message_ids.values[rows] > scope.after_id
        for message_id in scope.without_ids:
            chosen &= self.message_ids.values[rows] != message_id
        return chosen

    def count_texts(self, rows: Rows) -> int:
        """Return how many distinct texts some rows have."""
        if not len(rows):
            return 0
        text_ids = np.sort(self.text_ids.values.take(rows))
        return int(np.count_nonzero(np.diff(text_ids))) + 1

    def _directory(self, key: int) -> _Directory:
        return self._messages if key > 0 else self._segments

    def _number_places(self, places: list[tuple[int, int]]) -> list[int]:
        """Return the number of each pair of a place and its access channel, adding new ones."""
        for place in set(places).difference(self._number_of_place):
            self._number_of_place[place] = len(self._places.values)
            self._places.extend([place])
            self._place_sizes.grow(1)
        return [self._number_of_place[place] for place in places]


class RowFilter:
    """Tells which rows are in one scope. It holds until the table is next changed."""

    def __init__(self, table: RowTable, scope: Scope, open_places: Mask) -> None:
        self._table = table
        self._scope = scope
        self._open_places = open_places

    def __call__(self, rows: Rows | slice) -> Mask:
        return self._table.in_scope(rows, self._scope, self._open_places)

    def with_vector(self, rows: Rows | slice) -> Mask:
        """Tell which rows are in scope and have a vector from the present model."""
        if self._table.stale:
            return self(rows) & ~self._table.is_stale.values[rows]
        return self(rows)

    @property
    def most(self) -> int:
        """How many rows the scope's places have, whatever its other filters."""
        return self._table.count_in(self._open_places)

    def last(self, count: int) -> Rows:
        """Return the last rows in scope, in rising order."""
        count = min(count, self.most)
        found: list[Rows] = [np.zeros(0, np.intp)]
        stop = len(self._table)
        while stop > 0 and sum(map(len, found)) < count:
            start = max(stop - _ROWS_A_STEP, 0)
            found.insert(0, start + np.flatnonzero(self(slice(start, stop))))
            stop = start
        return np.concatenate(found)[-count:]
