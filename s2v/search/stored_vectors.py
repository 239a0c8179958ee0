"""The form in which a vector is stored."""

from collections.abc import Iterable, Sequence

import numpy as np

from s2v.models.vectors import Floats
from s2v.search.ranking import REPEAT_BYTES, repeat_hash


def _record(dimensions: int) -> np.dtype[np.void]:
    """A stored vector, after a hash that it shares with its repeats.

    It has 12 bits a dimension: with 16 a page would hold only one, and 8 would move scores.
    """
    halves = -(-dimensions // 2)
    return np.dtype(
        [
            ("repeat", f"S{REPEAT_BYTES}"),
            ("step", "<f4"),
            ("high", "i1", 2 * halves),
            ("low", "u1", halves),
        ]
    )


def pack(vectors: Floats, texts: Iterable[str]) -> list[bytes]:
    records = np.zeros(len(vectors), _record(vectors.shape[1]))
    records["repeat"] = [repeat_hash(text) for text in texts]
    records["step"] = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 2047
    steps = np.zeros(records["high"].shape, np.int16)
    steps[:, : vectors.shape[1]] = np.rint(vectors / records["step"][:, None])
    first, second = np.hsplit(steps & 15, 2)
    records["high"], records["low"] = steps >> 4, first << 4 | second
    return [record.tobytes() for record in records]


def unpack(stored: Sequence[bytes], dimensions: int) -> Floats:
    records = np.frombuffer(b"".join(stored), _record(dimensions))
    low = np.hstack([records["low"] >> 4, records["low"] & 15])
    steps = records["high"].astype(np.int16) << 4 | low
    return np.asarray(steps[:, :dimensions] * records["step"][:, None])


def repeat_of(stored: bytes) -> bytes:
    """Return the hash that a stored vector shares with those of its text's repeats."""
    return stored[:REPEAT_BYTES]
