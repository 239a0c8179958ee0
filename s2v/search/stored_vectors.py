"""The form in which a vector is stored."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from s2v.models.vectors import Floats
from s2v.search.ranking import repeat_key


def _record(dimensions: int) -> np.dtype[np.void]:
    """A stored vector, after a hash that it shares with its repeats.

    It has 12 bits a dimension: with 16 a page would hold only one, and 8 would move scores.
    """
    halves = -(-dimensions // 2)
    return np.dtype(
        [("repeat", "S8"), ("step", "<f4"), ("high", "i1", 2 * halves), ("low", "u1", halves)]
    )


def pack(vectors: Floats, texts: Iterable[str]) -> list[bytes]:
    records = np.zeros(len(vectors), _record(vectors.shape[1]))
    records["repeat"] = [hash_text(repeat_key(text), 8) for text in texts]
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


def scores(query: Floats, stored: Sequence[bytes]) -> tuple[list[float], list[bytes]]:
    """Return each stored vector's score, and its hash as a repeat."""
    found = np.einsum("ij,j->i", unpack(stored, len(query)), query)
    return np.minimum(found, 1).tolist(), [each[:8] for each in stored]


def hash_text(text: str, size: int) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=size).digest()
