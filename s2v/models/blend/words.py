"""The words part: a weighted mean of Word2Vec vectors, whitened."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from s2v.models.blend.whitening import Whitening
from s2v.models.vectors import Floats, unit
from s2v.text.tokens import Sentence


@dataclass(frozen=True)
class WordVectors:
    rows: dict[str, int]
    vectors: NDArray[np.int8]
    scales: Floats
    """What turns a row into a vector whose length is the word's weight."""

    def average(self, sentences: Sequence[Sentence]) -> Floats:
        means = np.zeros((len(sentences), self.vectors.shape[1]), np.float32)
        rows = np.array([self.rows.get(stem, -1) for s in sentences for stem in s.stems], np.intp)
        weights = np.array([weight for s in sentences for weight in s.stems.values()], np.float32)
        weighted = self.vectors[rows] * (weights * self.scales[rows] * (rows >= 0))[:, None]
        ends = np.cumsum([len(sentence.stems) for sentence in sentences]).tolist()
        for mean, (start, end) in zip(means, pairwise([0, *ends]), strict=True):
            np.add.reduce(weighted[start:end], out=mean)
        return unit(means)


@dataclass(frozen=True)
class WordsEncoder:
    words: WordVectors
    whitening: Whitening

    @classmethod
    def fit(cls, rows: dict[str, int], weighted: Floats, sentences: Sequence[Sentence]) -> Self:
        """Keep the vectors in int8, and fit the whitening of their means over these sentences."""
        scales = (np.maximum(np.abs(weighted).max(axis=1), 1e-9) / 127).astype(np.float32)
        words = WordVectors(rows, np.rint(weighted / scales[:, None]).astype(np.int8), scales)
        starts = range(0, len(sentences), 1000)
        means = np.vstack([words.average(sentences[start : start + 1000]) for start in starts])
        return cls(words, Whitening.fit(means[means.any(axis=1)], damping=0.2))

    @property
    def dimensions(self) -> int:
        return len(self.whitening.mean)

    def encode(self, sentences: Sequence[Sentence]) -> Floats:
        return self.whitening.apply(self.words.average(sentences))
