"""Compare texts by the short runs of letters that they share.

A text's "grams" are the hashes of its distinct character n-grams, in rising order.
"""

import math
from array import array
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

Grams = NDArray[np.uint32]

_MAX_LETTERS = 1000
_TEXTS_AT_ONCE = 256
_LETTERS_PER_GRAM = 4
_GRAM_BITS = 22
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
"""2**64 over the golden ratio, as in Fibonacci hashing."""
_MIXING_SHIFT_BITS = 29
_BLOCK_BITS = 7
_JAMO_BLOCK = ord("ㄱ") >> _BLOCK_BITS
"""Which block of 128 code points holds the jamo."""

_MIN_SHARE_IN_USE = 0.7
"""A table is compacted when no more than this share of its rows is in use."""

_SKETCH_VALUES = 72
_SKETCHES_AT_ONCE = 64
_SKETCH_SHIFT_BITS = 5
_SKETCH_SEEDS = np.random.RandomState(0).randint(1 << 31, size=_SKETCH_VALUES).astype(np.uint32)
_SKETCH_MULTIPLIERS = _SKETCH_SEEDS * 2 + 1
"""Multiplying by an odd number permutes the 32-bit integers, as MinHash needs."""


def grams_of(letters: str) -> Grams:
    """Return the grams of one text."""
    return grams_of_each([letters])[0]


def grams_of_each(texts: Sequence[str]) -> list[Grams]:
    """Hash each distinct run of four letters. Jamo say less each, so a run of them has five."""
    grams = []
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        padded = [_padded(letters) for letters in texts[start : start + _TEXTS_AT_ONCE]]
        owners = np.repeat(np.arange(len(padded)), [len(letters) for letters in padded])
        hashes = _run_hashes("".join(padded))
        is_in_one_text = owners[: len(hashes)] == owners[_LETTERS_PER_GRAM:]
        # With its text's number in the top bits, one sort puts every text's grams in order.
        numbered = np.sort((owners[: len(hashes)] << _GRAM_BITS | hashes)[is_in_one_text])
        distinct = numbered[np.diff(numbered, prepend=-1) != 0]
        bounds = distinct.searchsorted(np.arange(len(padded) + 1) << _GRAM_BITS)
        all_grams = (distinct % (1 << _GRAM_BITS)).astype(np.uint32)
        grams += [all_grams[first:end] for first, end in pairwise(bounds.tolist())]
    return grams


def _padded(letters: str) -> str:
    """Cut a text short, and add a space, which gives its last run a fifth letter."""
    return f"{letters[:_MAX_LETTERS]} "


def _run_hashes(padded: str) -> Grams:
    """Return the hash of the run that starts at each letter, in the text's order."""
    code_points = np.frombuffer(padded.encode("utf-32-le"), "<u4").astype(np.uint64)
    run_count = max(len(code_points) - _LETTERS_PER_GRAM, 0)

    hashes = np.zeros(run_count, np.uint64)
    has_jamo = np.zeros(run_count, bool)
    for offset in range(_LETTERS_PER_GRAM):
        next_letters = code_points[offset : offset + run_count]
        hashes = (hashes + next_letters) * _HASH_MULTIPLIER
        has_jamo |= (next_letters >> _BLOCK_BITS) == _JAMO_BLOCK
    fifth_letters = np.where(has_jamo, code_points[_LETTERS_PER_GRAM:], 0)

    mixed = hashes ^ (hashes >> _MIXING_SHIFT_BITS)
    hashes = (mixed ^ fifth_letters) * _HASH_MULTIPLIER
    top_bits = hashes >> (64 - _GRAM_BITS)
    return np.asarray(top_bits, np.uint32)


def overlap(grams: Grams, others: Sequence[Grams]) -> NDArray[np.float64]:
    """Return the cosine between one set of grams and each of the others."""
    sizes = np.fromiter(map(len, others), np.intp, len(others))
    if not len(grams) or not sizes.any():
        return np.zeros(len(others))
    shared_positions = _positions_of(grams, within=np.concatenate(others))
    ends = sizes.cumsum()
    shared_counts = np.diff(shared_positions.searchsorted(ends), prepend=0)
    return np.asarray(shared_counts / np.sqrt(len(grams) * np.maximum(sizes, 1)))


class GramTable:
    """The grams of many texts end to end, so that one pass compares a text with all of them."""

    def __init__(self) -> None:
        self._grams = array("I")
        self._owners = array("I")
        """For each gram, the row of its text."""
        self._rows: list[tuple[int, int] | None] = []
        """Each text's id and number of grams, or None once it is removed."""
        self._row_of_id: dict[int, int] = {}

    def add(self, text_id: int, grams: Grams) -> None:
        row = len(self._rows)
        self._rows.append((text_id, len(grams)))
        self._row_of_id[text_id] = row
        self._grams.frombytes(grams.tobytes())
        self._owners.extend(array("I", [row]) * len(grams))

    def remove(self, text_id: int) -> None:
        self._rows[self._row_of_id.pop(text_id)] = None
        if len(self._row_of_id) <= len(self._rows) * _MIN_SHARE_IN_USE:
            self._compact()

    def overlapping(self, grams: Grams, min_overlap: float) -> list[int]:
        """Return the ids of the texts whose `overlap` with these grams is at least this."""
        if not len(grams) or not self._grams:
            return []
        positions = _positions_of(grams, within=np.frombuffer(self._grams, np.uint32))
        shared_counts = np.bincount(np.frombuffer(self._owners, np.uint32)[positions])
        # However short the other text is, it must share this many.
        candidates = np.flatnonzero(shared_counts >= min_overlap**2 * len(grams))
        ids = []
        for row in candidates.tolist():
            if entry := self._rows[row]:
                text_id, size = entry
                if shared_counts[row] >= min_overlap * math.sqrt(len(grams) * size):
                    ids.append(text_id)
        return ids

    def _compact(self) -> None:
        in_use = np.array([row is not None for row in self._rows])
        owners = np.frombuffer(self._owners, np.uint32)
        is_kept = in_use[owners]
        new_rows = (in_use.cumsum() - 1).astype(np.uint32)
        self._grams = array("I", np.frombuffer(self._grams, np.uint32)[is_kept].tobytes())
        self._owners = array("I", new_rows[owners[is_kept]].tobytes())
        entries = [entry for entry in self._rows if entry]
        self._rows = [*entries]
        self._row_of_id = {text_id: row for row, (text_id, _) in enumerate(entries)}


def _positions_of(grams: Grams, within: Grams) -> NDArray[np.intp]:
    """Return the positions in `within` that hold one of `grams`."""
    # For speed, a table of the low 16 bits rules most out, and a binary search settles the rest.
    has_low_bits = np.zeros(1 << 16, bool)
    has_low_bits[grams.astype(np.uint16)] = True
    positions = np.flatnonzero(has_low_bits.take(within.astype(np.uint16)))
    candidates = within[positions]
    nearest = grams.take(grams.searchsorted(candidates), mode="clip")
    return np.asarray(positions[nearest == candidates])


def sketches_of(gram_sets: Sequence[Grams], values: int = _SKETCH_VALUES) -> NDArray[np.uint16]:
    """Return a row of MinHash values for each set of grams. None may be empty.

    Two texts agree in about the share of their grams that they share.
    """
    sketches = np.empty((len(gram_sets), values), np.uint16)
    for start in range(0, len(gram_sets), _SKETCHES_AT_ONCE):
        block = gram_sets[start : start + _SKETCHES_AT_ONCE]
        set_starts = list(accumulate(map(len, block[:-1]), initial=0))
        permuted = _SKETCH_MULTIPLIERS[:values, None] * np.concatenate(block)
        least = np.minimum.reduceat(permuted, set_starts, axis=1)
        sketches[start : start + len(block)] = least.T >> _SKETCH_SHIFT_BITS
    return sketches
