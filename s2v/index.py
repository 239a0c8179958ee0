"""One server's shortlist in memory: a sign-bit code for each text, and where it was said."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import faiss
import numpy as np
from numpy.typing import DTypeLike, NDArray

from s2v.records import Scope
from s2v.vectors import Floats

_GONE = -1
_STALE = -2
"""In place of a message's slot: its vector is from another model."""


class Entry(NamedTuple):
    """A stored message, as far as the index knows it."""

    seq: int
    message_id: int
    channel_id: int
    gate_id: int
    author_id: int
    text_id: int


@dataclass(frozen=True, slots=True)
class Candidate:
    text_id: int
    seq: int
    """The earliest message in scope with this text."""
    copies: int


class Coder:
    """Keeps one bit of each dimension. Codes that differ in few bits are of like vectors."""

    def __init__(self, dimensions: int) -> None:
        # The rotation spreads each part's weight over all bits. Codes are stored, so it comes
        # from RandomState, whose stream numpy never changes.
        axes, triangle = np.linalg.qr(np.random.RandomState(0).normal(size=(dimensions,) * 2))
        self._rotation = (axes * np.sign(np.diag(triangle))).astype(np.float32)
        self.size = -(-dimensions // 64) * 8
        """Bytes in a code: whole 64-bit words, which faiss compares fastest."""

    def encode(self, vectors: Floats) -> list[bytes]:
        bits = np.packbits(vectors @ self._rotation > 0, axis=1)
        return [row.tobytes().ljust(self.size, b"\0") for row in bits]


class _Column:
    """An array that grows at its end in constant time, averaged over many appends."""

    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self._buffer: NDArray[Any] = np.empty((0, *width), dtype)
        self.values = self._buffer

    def extend(self, values: NDArray[Any]) -> None:
        used = len(self.values)
        size = used + len(values)
        if size > len(self._buffer):
            self._buffer = np.empty((size * 3 // 2, *self._buffer.shape[1:]), self._buffer.dtype)
            self._buffer[:used] = self.values
        self._buffer[used:size] = values
        self.values = self._buffer[:size]


class Index:
    """Rows are in the order of the store's own keys, so a binary search finds any of them."""

    def __init__(self, code_size: int) -> None:
        self._lock = threading.Lock()
        # A slot for each distinct text
        self._text_ids = _Column(np.int64)
        self._codes = _Column(np.uint8, code_size)
        self._uses = _Column(np.int32)
        # A row for each message
        self._seqs = _Column(np.int64)
        self._message_ids = _Column(np.int64)
        self._authors = _Column(np.int64)
        self._places = _Column(np.int32)
        self._slots = _Column(np.int32)
        self._place_numbers: dict[tuple[int, int], int] = {}
        self._waste = 0
        self.stale = 0
        """How many messages wait for a vector from the present model."""

    @property
    def mostly_waste(self) -> bool:
        """Whether so much was removed that loading the index afresh pays."""
        return self._waste > max(1000, len(self._seqs.values) // 2)

    def add_codes(self, codes: Sequence[tuple[int, bytes]]) -> None:
        """Add new texts, given in rising order of their ids."""
        with self._lock:
            joined = np.frombuffer(b"".join(code for _, code in codes), np.uint8)
            self._codes.extend(joined.reshape(len(codes), self._codes.values.shape[1]))
            self._text_ids.extend(np.array([text_id for text_id, _ in codes], np.int64))
            self._uses.extend(np.zeros(len(codes), np.int32))

    def put(self, entries: Sequence[Entry]) -> None:
        """Add messages, and point those already here to their new texts."""
        entries = sorted(entries)
        seqs, message_ids, _, _, authors, text_ids = np.array(entries, np.int64).reshape(-1, 6).T
        with self._lock:
            numbers = self._place_numbers
            places = np.array([numbers.setdefault(e[2:4], len(numbers)) for e in entries])
            slots, coded = _find(self._text_ids.values, text_ids)
            slots[~coded] = _STALE
            np.add.at(self._uses.values, slots[coded], 1)
            self.stale += int((~coded).sum())

            rows, known = _find(self._seqs.values, seqs)
            self._release(rows[known])
            self._slots.values[rows[known]] = slots[known]
            self._seqs.extend(seqs[~known])
            self._message_ids.extend(message_ids[~known])
            self._authors.extend(authors[~known])
            self._places.extend(places[~known])
            self._slots.extend(slots[~known])

    def remove(self, seqs: Sequence[int]) -> None:
        with self._lock:
            rows, known = _find(self._seqs.values, np.array(seqs, np.int64))
            self._release(rows[known])

    def shortlist(self, code: bytes, scope: Scope, size: int) -> list[Candidate]:
        """Return the distinct texts in scope whose codes are nearest."""
        with self._lock:
            rows = np.flatnonzero(self._in_scope(scope))
            slots = self._slots.values[rows]
            wanted = np.zeros(len(self._text_ids.values), bool)
            wanted[slots] = True
            if np.count_nonzero(wanted) > size:
                wanted = self._nearest(code, wanted, size)
                rows = rows[wanted[slots]]
            rows = rows[np.argsort(self._message_ids.values[rows], kind="stable")]
            slots, first, copies = np.unique(
                self._slots.values[rows], return_index=True, return_counts=True
            )
            columns = (self._text_ids.values[slots], self._seqs.values[rows[first]], copies)
            return [Candidate(*row) for row in np.column_stack(columns).tolist()]

    def _in_scope(self, scope: Scope) -> NDArray[np.bool_]:
        open_places = np.array(
            [
                gate_id in scope.gate_ids and scope.thread_id in (None, channel_id)
                for channel_id, gate_id in self._place_numbers
            ],
            bool,
        )
        chosen: NDArray[np.bool_] = open_places[self._places.values] & (self._slots.values >= 0)
        if scope.author_id is not None:
            chosen &= self._authors.values == scope.author_id
        if scope.after_id:
            chosen &= self._message_ids.values > scope.after_id
        if scope.without_ids:
            chosen &= ~np.isin(self._message_ids.values, list(scope.without_ids))
        return chosen

    def _nearest(self, code: bytes, wanted: NDArray[np.bool_], size: int) -> NDArray[np.bool_]:
        codes, query = self._codes.values, np.frombuffer(code, np.uint8)
        distances = np.empty(len(codes), np.int32)
        pointer = faiss.swig_ptr
        faiss.hammings(pointer(query), pointer(codes), 1, len(codes), len(code), pointer(distances))
        slots = np.flatnonzero(wanted)
        nearest = np.zeros_like(wanted)
        nearest[slots[np.argpartition(distances[slots], size)[:size]]] = True
        return nearest

    def _release(self, rows: NDArray[np.intp]) -> None:
        """Empty rows, and wipe the code of any text that no message uses any more."""
        slots = self._slots.values[rows]
        self._slots.values[rows] = _GONE
        self.stale -= int((slots == _STALE).sum())
        slots = slots[slots >= 0]
        np.subtract.at(self._uses.values, slots, 1)
        unused = slots[self._uses.values[slots] == 0]
        self._codes.values[unused] = 0
        self._waste += len(unused)


def _find(
    ascending: NDArray[np.int64], keys: NDArray[np.int64]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Return where each key stands, and whether it is there at all."""
    positions = np.searchsorted(ascending, keys)
    return positions, np.searchsorted(ascending, keys, side="right") > positions
