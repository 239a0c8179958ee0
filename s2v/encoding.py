"""Run the model off the event loop, with a member's query ahead of any bulk work."""

import asyncio
import hashlib
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from s2v.index import Coder
from s2v.sentence2vec import Sentence2Vec
from s2v.store.messages import Encoded
from s2v.text.folding import fold
from s2v.vectors import Floats

_STORED_TYPE = np.dtype("<f2")
_TURN_CHARACTERS = 1500
"""How much bulk text is encoded in one turn, which is the longest that a query waits."""


def digests(texts: Sequence[str]) -> list[bytes | None]:
    """Name each text by its folded form. One with nothing to match has no name."""
    return [
        hashlib.blake2b(folded.encode(), digest_size=16).digest() if folded else None
        for folded in map(fold, texts)
    ]


def scores(query: Floats, stored: Sequence[bytes]) -> list[float]:
    vectors = np.frombuffer(b"".join(stored), _STORED_TYPE).reshape(len(stored), len(query))
    return [min(score, 1.0) for score in (vectors.astype(np.float32) @ query).tolist()]


class Encoding:
    def __init__(self, model: Sentence2Vec) -> None:
        self.model = model
        self.coder = Coder(model.dimensions)
        # Bulk work lines up twice, so at most one piece of it is ever ahead of a query.
        self._turn = asyncio.Lock()
        self._bulk_turn = asyncio.Lock()

    async def query(self, text: str) -> tuple[Floats, bytes]:
        async with self._turn:
            vectors, codes = await asyncio.to_thread(self._encode, [text])
        return vectors[0], codes[0]

    async def bulk(self, texts: Mapping[bytes, str]) -> dict[bytes, Encoded]:
        """Encode texts, given by digest, for the store."""
        encoded = {}
        for keys in _turns(texts):
            async with self._bulk_turn, self._turn:
                vectors, codes = await asyncio.to_thread(self._encode, [texts[k] for k in keys])
            for key, vector, code in zip(keys, vectors, codes, strict=True):
                encoded[key] = Encoded(key, code, vector.astype(_STORED_TYPE).tobytes())
        return encoded

    def _encode(self, texts: list[str]) -> tuple[Floats, list[bytes]]:
        vectors = self.model.encode(texts)
        return vectors, self.coder.encode(vectors)


def _turns(texts: Mapping[bytes, str]) -> Iterator[list[bytes]]:
    keys, size = [], 0
    for key, text in texts.items():
        keys.append(key)
        size += len(text)
        if size >= _TURN_CHARACTERS:
            yield keys
            keys, size = [], 0
    if keys:
        yield keys
