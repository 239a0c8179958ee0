"""The words part: a weighted mean of Word2Vec vectors, whitened."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from s2v.encoders.whitening import Whitening
from s2v.text.tokens import Sentence
from s2v.vectors import Floats, unit


@dataclass(frozen=True)
class WordVectors:
    rows: dict[str, int]
    vectors: NDArray[np.int8]
    scales: Floats
    """What turns a row into a vector whose length is the word's SIF weight."""

    def average(self, sentences: Sequence[Sentence]) -> Floats:
        means = np.zeros((len(sentences), self.vectors.shape[1]), np.float32)
        for mean, sentence in zip(means, sentences, strict=True):
            known = {self.rows[s]: w for s, w in sentence.stems.items() if s in self.rows}
            rows = list(known)
            mean[:] = (self.scales[rows] * list(known.values())) @ self.vectors[rows]
        return unit(means)


@dataclass(frozen=True)
class WordsEncoder:
    words: WordVectors
    whitening: Whitening

    def encode(self, sentences: Sequence[Sentence]) -> Floats:
        return self.whitening.apply(self.words.average(sentences))
