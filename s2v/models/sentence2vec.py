"""The library's front: texts in, vectors out."""

import os
from collections.abc import Iterable

import numpy as np

from s2v.models.loading import load_model
from s2v.models.vectors import Floats

_BATCH = 512
_BATCH_CHARACTERS = 100_000


class Sentence2Vec:
    """Turns texts into vectors whose dot product says how alike the texts are.

    `model` is "default", "light" (no download), a folder made by s2v, a word2vec file, or a
    sentence-transformers model. `words` is a folder from `s2v train`, to use in place of the
    bundled word vectors. `tokens` is "nltk" or "morphemes", for a word2vec file.
    An instance may be used from several threads at once.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "default",
        *,
        words: str | os.PathLike[str] | None = None,
        tokens: str | None = None,
    ) -> None:
        self.encoder, fingerprint = load_model(model, words, tokens)
        self.parts: dict[str, int] = self.encoder.widths
        """What stands side by side in a vector, with the dimensions of each."""
        self.dimensions: int = sum(self.parts.values())
        self.fingerprint: str = fingerprint
        """Differs between models whose vectors must not be compared."""

    def encode(self, texts: Iterable[str]) -> Floats:
        """Return one float32 row for each text: of length 1, or 0 if it has nothing to match."""
        if isinstance(texts, str):
            raise TypeError("encode() takes a list of texts; use get_vector() for one")
        texts = list(texts)
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        start = size = 0
        for end, text in enumerate(texts, start=1):
            size += len(text)
            if end - start == _BATCH or size >= _BATCH_CHARACTERS or end == len(texts):
                vectors[start:end] = self.encoder.encode(texts[start:end])
                start, size = end, 0
        return vectors

    def get_vector(self, text: str) -> Floats:
        vector: Floats = self.encode([text])[0]
        return vector

    def similarity(self, a: str, b: str) -> float:
        """Return 1 for the same text, about 0 for unrelated ones."""
        first, second = self.encode([a, b])
        return float(np.clip(first @ second, -1, 1))
