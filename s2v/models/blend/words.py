"""The words part: a weighted mean of Word2Vec vectors, whitened."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from s2v.models.blend.whitening import Whitening
from s2v.models.vectors import EPSILON, INT8_MAX, Floats, unit
from s2v.text.tokens import Sentence

_UNKNOWN_ROW = -1
_WHITENING_DAMPING = 0.2
_SENTENCES_AT_ONCE = 1000


@dataclass(frozen=True)
class WordVectors:
    """A table of word vectors, kept in int8 to save memory."""

    rows: dict[str, int]
    vectors: NDArray[np.int8]
    scales: Floats
    """What turns a row into a vector whose length is the word's weight."""

    @classmethod
    def quantize(cls, rows: dict[str, int], vectors: Floats, limit: int = INT8_MAX) -> Self:
        """Round each vector to int8, with a scale that takes its largest value to the limit."""
        peaks = np.maximum(np.abs(vectors).max(axis=1), EPSILON)
        scales = (peaks / limit).astype(np.float32)
        rounded = np.rint(vectors / scales[:, None]).astype(np.int8)
        return cls(rows, rounded, scales)

    def vectors_of(self, words: Sequence[str]) -> Floats:
        """Return a row for each word, which must be known. Its length is the word's weight."""
        rows = [self.rows[word] for word in words]
        return np.asarray(self.vectors[rows] * self.scales[rows, None], np.float32)

    def average(self, sentences: Sequence[Sentence]) -> Floats:
        """Return the direction of each sentence's weighted mean. Unknown stems add nothing."""
        stems: list[str] = []
        stem_weights: list[float] = []
        for sentence in sentences:
            stems += sentence.stems
            stem_weights += sentence.stems.values()
        rows = np.array([self.rows.get(stem, _UNKNOWN_ROW) for stem in stems], np.intp)
        factors = np.array(stem_weights, np.float32) * self.scales[rows]
        factors[rows == _UNKNOWN_ROW] = 0
        weighted = self.vectors[rows] * factors[:, None]

        sums = np.zeros((len(sentences), self.vectors.shape[1]), np.float32)
        start = 0
        for sentence, sentence_sum in zip(sentences, sums, strict=True):
            end = start + len(sentence.stems)
            np.add.reduce(weighted[start:end], out=sentence_sum)
            start = end
        return unit(sums)


@dataclass(frozen=True)
class WordsEncoder:
    """Encodes a sentence as the whitened mean of its stems' vectors."""

    words: WordVectors
    whitening: Whitening

    @classmethod
    def fit(
        cls, words: WordVectors, sentences: Sequence[Sentence], damping: float = _WHITENING_DAMPING
    ) -> Self:
        """Fit the whitening of the vectors' means over these sentences."""
        blocks = []
        for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
            blocks.append(words.average(sentences[start : start + _SENTENCES_AT_ONCE]))
        means = np.vstack(blocks)
        has_known_word = means.any(axis=1)
        return cls(words, Whitening.fit(means[has_known_word], damping))

    @property
    def dimensions(self) -> int:
        return len(self.whitening.mean)

    def encode(self, sentences: Sequence[Sentence]) -> Floats:
        return self.whitening.apply(self.words.average(sentences))
