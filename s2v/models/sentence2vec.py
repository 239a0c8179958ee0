"""The library's public class: texts in, vectors out."""

import os
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from s2v.models.loading import load_model
from s2v.models.vectors import Floats, cosine
from s2v.progress import counting

_BATCH_TEXTS = 384
_BATCH_CHARACTERS = 100_000


class Sentence2Vec:
    """Turns texts into vectors whose dot product says how alike the texts are.

    `model` is "default", "light" (no download), a folder made by s2v, a word2vec file, or a
    sentence-transformers model. `words` is a folder from `s2v train`, whose new words are added
    to the bundled ones. `tokens` is "nltk" or "morphemes", for a word2vec file.
    An instance may be used from several threads at once.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "default",
        *,
        words: str | os.PathLike[str] | None = None,
        tokens: str | None = None,
    ) -> None:
        loaded = load_model(model, words, tokens)
        self.encoder = loaded.encoder
        self.parts: dict[str, int] = self.encoder.widths
        """The parts that a vector is made of, in order, with the dimensions of each."""
        self.dimensions: int = sum(self.parts.values())
        self.fingerprint: str = loaded.fingerprint
        """Differs between models whose vectors must not be compared."""

    def encode(self, texts: Iterable[str]) -> Floats:
        """Return one float32 row for each text: of length 1, or 0 if it has nothing to match."""
        if isinstance(texts, str):
            raise TypeError("encode() takes a list of texts; use get_vector() for one")
        texts = list(texts)
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        with counting("Encoding", len(texts)) as advance:
            for batch in _batches(texts):
                vectors[batch] = self.encoder.encode(texts[batch])
                advance(batch.stop - batch.start)
        return vectors

    def get_vector(self, text: str) -> Floats:
        """Return the vector of one text."""
        vector: Floats = self.encode([text])[0]
        return vector

    def similarity(self, a: str, b: str) -> float:
        """Return 1 for the same text, about 0 for unrelated ones."""
        first, second = self.encode([a, b])
        return cosine(first, second)


def _batches(texts: Sequence[str]) -> Iterator[slice]:
    """Split texts into runs that are small enough to bound the encoder's memory."""
    start = 0
    characters = 0
    for end, text in enumerate(texts, start=1):
        characters += len(text)
        is_full = end - start == _BATCH_TEXTS or characters >= _BATCH_CHARACTERS
        if is_full or end == len(texts):
            yield slice(start, end)
            start = end
            characters = 0
