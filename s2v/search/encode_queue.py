"""Run the model off the event loop, with a member's query ahead of any bulk work."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np

from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.vectors import Floats
from s2v.search.quantize import BinaryQuantizer
from s2v.search.ranking import hash_text
from s2v.search.stored_vectors import pack
from s2v.store.tables.messages import Encoded, Messages
from s2v.text import terms
from s2v.text.folding import fold_with_links
from s2v.text.tokens import analysing_once

Key = TypeVar("Key")
Result = TypeVar("Result")

_TURN_CHARACTERS = 1500
"""How much bulk text a transformer encodes in one turn, which is the longest that a query waits."""
_QUICK_TURN_CHARACTERS = 6000


class EncodeQueue:
    """Gives the model to one caller at a time, and bulk work in short turns."""

    def __init__(self, model: Sentence2Vec) -> None:
        self.model = model
        self.quantizer = BinaryQuantizer(model.dimensions)
        self.fingerprint = f"{model.fingerprint}-{terms.RECIPE}"
        """Stored with each text. One with another is encoded anew."""
        slow = model.parts.keys() - {"words", "spelling"}
        self._turn_size = _TURN_CHARACTERS if slow else _QUICK_TURN_CHARACTERS
        # Bulk work waits for its own lock first, so at most one turn of it is ahead of a query.
        self._turn = asyncio.Lock()
        self._bulk_turn = asyncio.Lock()

    def digests(self, texts: Sequence[str]) -> list[bytes | None]:
        """Give texts that share a vector and terms one name, if they have anything to match."""
        digests: list[bytes | None] = []
        for text in texts:
            words = fold_with_links(text)
            identity = f"{words}\0{self.model.encoder.identity(text)}"
            digests.append(hash_text(identity, 16) if words else None)
        return digests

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

    async def vectors(self, texts: Sequence[str]) -> Floats:
        """Encode any number of texts as `Sentence2Vec.encode` does, as bulk work."""
        vectors = np.empty((len(texts), self.model.dimensions), np.float32)
        for turn in _turns(dict(enumerate(texts)), self._turn_size):
            async with self._bulk_turn, self._turn:
                vectors[list(turn)] = await asyncio.to_thread(self.model.encode, turn.values())
        return vectors

    async def for_store(
        self, messages: Messages, guild_id: int, texts: Sequence[str]
    ) -> list[Encoded | None]:
        """Encode the texts that a server doesn't have yet. One with nothing to match gives None."""
        digests = await asyncio.to_thread(self.digests, texts)
        by_digest = {digest: text for digest, text in zip(digests, texts, strict=True) if digest}
        encoded = await messages.cached(guild_id, by_digest)
        unknown = {digest: text for digest, text in by_digest.items() if digest not in encoded}
        encoded |= await self.bulk(unknown)
        return [encoded[digest] if digest else None for digest in digests]

    async def each(self, texts: Sequence[str]) -> list[Encoded]:
        """Encode texts in order, even those with nothing to match."""
        keys = [hash_text(text, 16) for text in texts]
        encoded = await self.bulk(dict(zip(keys, texts, strict=True)))
        return [encoded[key] for key in keys]

    def _encode(self, texts: dict[bytes, str]) -> dict[bytes, Encoded]:
        with analysing_once():
            vectors = self.model.encode(list(texts.values()))
            all_terms = [terms.terms_of(text) for text in texts.values()]
        codes = self.quantizer.encode(vectors)
        rows = zip(texts, codes, pack(vectors, texts.values()), all_terms, strict=True)
        return {
            digest: Encoded(digest=digest, code=code, vector=vector, terms=text_terms)
            for digest, code, vector, text_terms in rows
        }


def _turns(texts: Mapping[Key, str], limit: int) -> Iterator[dict[Key, str]]:
    turn, size = {}, 0
    for key, text in texts.items():
        turn[key] = text
        size += len(text)
        if size >= limit:
            yield turn
            turn, size = {}, 0
    if turn:
        yield turn
