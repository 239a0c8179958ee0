"""Run the model off the event loop, with a member's query ahead of any bulk work."""

import asyncio
import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from s2v.codes import Coder
from s2v.comparison import Comparison, compare
from s2v.ranking import repeat_key
from s2v.sentence2vec import Sentence2Vec
from s2v.store.messages import Encoded
from s2v.vectors import Floats

_TURN_CHARACTERS = 1500
"""How much bulk text a transformer encodes in one turn, which is the longest that a query waits."""
_QUICK_TURN_CHARACTERS = 6000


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
    records["repeat"] = [_hash(repeat_key(text), 8) for text in texts]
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


class Encoding:
    def __init__(self, model: Sentence2Vec) -> None:
        self.model = model
        self.coder = Coder(model.dimensions)
        slow = model.parts.keys() - {"words", "spelling"}
        self._turn_size = _TURN_CHARACTERS if slow else _QUICK_TURN_CHARACTERS
        # Bulk work lines up twice, so at most one piece of it is ever ahead of a query.
        self._turn = asyncio.Lock()
        self._bulk_turn = asyncio.Lock()

    def digests(self, texts: Sequence[str]) -> list[bytes | None]:
        """Give texts that share a vector the same name. One with nothing to match has no name."""
        return [
            _hash(each, 16) if each else None for each in map(self.model.encoder.identity, texts)
        ]

    async def compare(self, a: str, b: str) -> Comparison:
        async with self._turn:
            return await asyncio.to_thread(compare, self.model, a, b)

    async def query(self, text: str) -> Floats:
        async with self._turn:
            return await asyncio.to_thread(self.model.get_vector, text)

    async def bulk(self, texts: Mapping[bytes, str]) -> dict[bytes, Encoded]:
        """Encode texts, given by digest, for the store."""
        encoded: dict[bytes, Encoded] = {}
        for turn in _turns(texts, self._turn_size):
            async with self._bulk_turn, self._turn:
                encoded |= await asyncio.to_thread(self._encode, turn)
        return encoded

    async def each(self, texts: Sequence[str]) -> list[Encoded]:
        """Encode texts in order, even those with nothing to match."""
        keys = [_hash(text, 16) for text in texts]
        encoded = await self.bulk(dict(zip(keys, texts, strict=True)))
        return [encoded[key] for key in keys]

    def _encode(self, texts: dict[bytes, str]) -> dict[bytes, Encoded]:
        vectors = self.model.encode(list(texts.values()))
        rows = zip(texts, pack(vectors, texts.values()), self.coder.encode(vectors), strict=True)
        return {key: Encoded(key, code, vector) for key, vector, code in rows}


def _hash(text: str, size: int) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=size).digest()


def _turns(texts: Mapping[bytes, str], limit: int) -> Iterator[dict[bytes, str]]:
    turn, size = {}, 0
    for key, text in texts.items():
        turn[key] = text
        size += len(text)
        if size >= limit:
            yield turn
            turn, size = {}, 0
    if turn:
        yield turn
