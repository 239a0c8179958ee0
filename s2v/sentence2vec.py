"""One vector a sentence: the words, spelling and transformer parts, weighted side by side."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from s2v.encoders import conversion, spelling, transformer
from s2v.encoders.meaning import as_written
from s2v.encoders.weights import BUNDLED, FILE, Weights
from s2v.errors import ModelError
from s2v.text.folding import fold
from s2v.text.tokens import analyze
from s2v.vectors import Floats, unit

BUILT_IN = ("default", "light")

# Raise this whenever a change to the code changes any vector: stores then rebuild theirs.
_RECIPE = 1
_WORDS_SHARE = 0.25
_BATCH = 1024


class Sentence2Vec:
    """Turns texts into vectors whose dot product says how alike the texts are.

    `model` is "default", "light" (no download), or a folder made by `python -m s2v.training`.
    An instance may be used from several threads at once.
    """

    def __init__(self, model: str | os.PathLike[str] = "default") -> None:
        folder = BUNDLED if model in BUILT_IN else Path(model).expanduser()
        if not (folder / FILE).is_file():
            raise ModelError(
                f'There is no model "{model}". Use "default", "light", '
                f"or a folder that holds {FILE}."
            )
        weights, digest = Weights.load(folder)
        self._words, self._spelling = weights.words, weights.spelling
        self.dimensions: int = spelling.DIMENSIONS + self._words.words.vectors.shape[1]
        identity = f"{_RECIPE} {digest}"
        self._meaning = None
        if weights.calibration and model != "light":
            network = transformer.Transformer(conversion.converted_model())
            self._meaning = (network, weights.calibration)
            self.dimensions += transformer.DIMENSIONS
            identity += f" {conversion.REVISION}"
        self.fingerprint: str = hashlib.sha256(identity.encode()).hexdigest()[:16]
        """Differs between models whose vectors must not be compared."""

    def encode(self, texts: Iterable[str]) -> Floats:
        """Return one float32 row for each text: of length 1, or 0 if it has nothing to match."""
        if isinstance(texts, str):
            raise TypeError("encode() takes a list of texts; use get_vector() for one")
        folded = [fold(text) for text in texts]
        vectors = np.zeros((len(folded), self.dimensions), np.float32)
        rows = [row for row, text in enumerate(folded) if text]
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            vectors[batch] = self._blend([folded[row] for row in batch])
        return vectors

    def get_vector(self, text: str) -> Floats:
        vector: Floats = self.encode([text])[0]
        return vector

    def similarity(self, a: str, b: str) -> float:
        """Return 1 for the same text, about 0 for unrelated ones."""
        first, second = self.encode([a, b])
        return float(np.clip(first @ second, -1, 1))

    def _blend(self, folded: Sequence[str]) -> Floats:
        sentences = [analyze(text) for text in folded]
        parts = [
            self._words.encode(sentences) * _WORDS_SHARE**0.5,
            self._spelling.encode(sentences) * (1 - _WORDS_SHARE) ** 0.5,
        ]
        if self._meaning:
            network, calibration = self._meaning
            raw = network.encode([as_written(sentence) for sentence in sentences])
            vectors, share = calibration.apply(raw, sentences)
            parts = [*(part * np.sqrt(1 - share) for part in parts), vectors * np.sqrt(share)]
        return unit(np.hstack(parts))
