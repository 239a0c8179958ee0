"""Run the model off the event loop, with a member's query ahead of any bulk work."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.vectors import Floats
from s2v.search.quantize import BinaryQuantizer
from s2v.search.stored_vectors import hash_text, pack
from s2v.store.tables.messages import Encoded

Result = TypeVar("Result")

_TURN_CHARACTERS = 1500
"""How much bulk text a transformer encodes in one turn, which is the longest that a query waits."""
_QUICK_TURN_CHARACTERS = 6000


class EncodeQueue:
    """Gives the model to one caller at a time, and bulk work in short turns."""

    def __init__(self, model: Sentence2Vec) -> None:
        self.model = model
        self.quantizer = BinaryQuantizer(model.dimensions)
        slow = model.parts.keys() - {"words", "spelling"}
        self._turn_size = _TURN_CHARACTERS if slow else _QUICK_TURN_CHARACTERS
        # Bulk work waits for its own lock first, so at most one turn of it is ahead of a query.
        self._turn = asyncio.Lock()
        self._bulk_turn = asyncio.Lock()

    def digests(self, texts: Sequence[str]) -> list[bytes | None]:
        """Give texts that share a vector the same name. One with nothing to match has no name."""
        return [
            hash_text(each, 16) if each else None
            for each in map(self.model.encoder.identity, texts)
        ]

    async def run(self, work: Callable[[Sentence2Vec], Result]) -> Result:
        """Use the model for a member who is waiting, ahead of any bulk work."""
        async with self._turn:
            return await asyncio.to_thread(work, self.model)

    async def query(self, text: str) -> Floats:
        return await self.run(lambda model: model.get_vector(text))

    async def bulk(self, texts: Mapping[bytes, str]) -> dict[bytes, Encoded]:
        """Encode texts, given by digest, for the store."""
        encoded: dict[bytes, Encoded] = {}
        for turn in _turns(texts, self._turn_size):
            async with self._bulk_turn, self._turn:
                encoded |= await asyncio.to_thread(self._encode, turn)
        return encoded

    async def each(self, texts: Sequence[str]) -> list[Encoded]:
        """Encode texts in order, even those with nothing to match."""
        keys = [hash_text(text, 16) for text in texts]
        encoded = await self.bulk(dict(zip(keys, texts, strict=True)))
        return [encoded[key] for key in keys]

    def _encode(self, texts: dict[bytes, str]) -> dict[bytes, Encoded]:
        vectors = self.model.encode(list(texts.values()))
        rows = zip(
            texts, pack(vectors, texts.values()), self.quantizer.encode(vectors), strict=True
        )
        return {key: Encoded(key, code, vector) for key, vector, code in rows}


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
