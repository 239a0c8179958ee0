"""Run the model off the event loop, with a member's query ahead of any bulk work."""

import asyncio
import hashlib
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from s2v.codes import Coder
from s2v.comparison import Comparison, compare
from s2v.ranking import repeat_key
from s2v.sentence2vec import Sentence2Vec
from s2v.store.messages import Encoded
from s2v.vectors import Floats

_TURN_CHARACTERS = 1500
"""How much bulk text a transformer encodes in one turn, which is the longest that a query waits."""
_QUICK_TURN_CHARACTERS = 6000
_AS_FLOAT32 = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
"""Looking a float16 up is several times faster than numpy's conversion."""


def unpack(stored: Sequence[bytes], dimensions: int) -> NDArray[np.void]:
    """Read stored vectors. Each comes after a hash that it shares with its repeats."""
    return np.frombuffer(b"".join(stored), [("repeat", "<i8"), ("vector", "<f2", dimensions)])


def scores(query: Floats, stored: Sequence[bytes]) -> tuple[list[float], list[int]]:
    """Return each stored vector's score, and its hash as a repeat."""
    records = unpack(stored, len(query))
    found = np.einsum("ij,j->i", _AS_FLOAT32.take(records["vector"].view("<u2")), query)
    return np.minimum(found, 1).tolist(), records["repeat"].tolist()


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

    def _encode(self, texts: dict[bytes, str]) -> dict[bytes, Encoded]:
        vectors = self.model.encode(list(texts.values()))
        rows = zip(texts.items(), vectors.astype("<f2"), self.coder.encode(vectors), strict=True)
        return {
            key: Encoded(key, code, _hash(repeat_key(text), 8) + vector.tobytes())
            for (key, text), vector, code in rows
        }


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
