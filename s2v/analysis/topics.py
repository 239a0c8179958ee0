"""Score texts by whether they are about the same subject as a few examples."""

import hashlib
import heapq
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from s2v.errors import InputError
from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.vectors import EPSILON, Floats, nonzero_mask, unit
from s2v.text.folding import fold
from s2v.text.tokens import stems_of

MIN_TOPIC_SCORE = 0.2
"""The score from which a text counts as on the topic."""
MIN_SAMPLE_TEXTS = 500
"""Fewer texts teach too little, so nothing is learned from them."""
MOST_TEXTS = 10_000
"""A larger file is sampled."""

_LOCAL_WORDS_SHARE = 0.25
"""The share of the word vectors that are learned from the file. The model gets the rest."""
_TEXTS_TO_TRAIN_ON = 200_000
"""Counting every epoch, so a small sample gets more epochs."""
_MIN_EPOCHS = 20
_MAX_EPOCHS = 100

_NEIGHBOUR_COUNT = 15
_NEIGHBOURS_SHARE = 0.75
_SMOOTHING_ROUNDS = 3
_WHITENING_DAMPING = 0.5
_UNLIKE_WEIGHT = 0.7
_TEXTS_AT_ONCE = 500


def sample_of(texts: Iterable[str]) -> list[str]:
    """Return distinct folded texts to learn from, or none if there are too few.

    Those with the lowest hashes are chosen, so the order of the texts doesn't matter.
    """
    by_hash: dict[bytes, str] = {}
    for text in texts:
        folded = fold(text)
        if not folded:
            continue
        digest = hashlib.blake2b(folded.encode(), digest_size=8).digest()
        by_hash[digest] = folded
        if len(by_hash) > 2 * MOST_TEXTS:
            by_hash = dict(heapq.nsmallest(MOST_TEXTS, by_hash.items()))
    chosen = heapq.nsmallest(MOST_TEXTS, by_hash.items())
    if len(chosen) < MIN_SAMPLE_TEXTS:
        return []
    return [text for _, text in chosen]


class TopicEncoder:
    """Encodes texts so that subject counts for more than wording, by learning from a sample.

    With an empty sample nothing is learned, and the vectors are the model's own.
    """

    def __init__(self, model: Sentence2Vec, sample: Sequence[str]) -> None:
        self._encoder = _LearnedEncoder(model, sample) if sample else model

    def encode(self, texts: Sequence[str]) -> Floats:
        return self._encoder.encode(texts)

    def topic(self, like: Sequence[str], unlike: Sequence[str] = ()) -> Floats:
        """Return the vector whose dot product with a text's is that text's score."""
        wanted = unit(self.encode(like).sum(axis=0))
        if not wanted.any():
            raise InputError("The examples have no word that the model can read.")
        if not unlike:
            return wanted
        unwanted = unit(self.encode(unlike).sum(axis=0))
        return unit(wanted - _UNLIKE_WEIGHT * unwanted)


class _Parts(NamedTuple):
    """Vectors by the words that were learned from the sample, and by the model."""

    local: Floats
    model: Floats


class _LearnedEncoder:
    """Joins the model's vector to one learned from a sample, then smooths and whitens it."""

    def __init__(self, model: Sentence2Vec, sample: Sequence[str]) -> None:
        self._model = model
        self._local_words = _train_word_vectors(sample)
        parts = self._parts(sample)
        self._centres = _Parts(local=parts.local.mean(axis=0), model=parts.model.mean(axis=0))
        self._sample = self._join(parts)

        # The last round of smoothing is the one that `encode` gives to every text.
        neighbours = self._neighbours(self._sample)
        self._smoothed_sample = self._sample
        for _ in range(_SMOOTHING_ROUNDS - 1):
            self._smoothed_sample = self._smooth(self._sample, neighbours)
        self._whitening = _fit_whitening(unit(self._smooth(self._sample, neighbours)))

    def encode(self, texts: Sequence[str]) -> Floats:
        vectors = self._join(self._parts(texts))
        smoothed = self._smooth(vectors, self._neighbours(vectors))
        return unit(smoothed @ self._whitening)

    def _parts(self, texts: Sequence[str]) -> _Parts:
        local = np.zeros((len(texts), self._local_words.vector_size), np.float32)
        for row, text in enumerate(texts):
            known = [stem for stem in stems_of(text) if stem in self._local_words]
            if known:
                local[row] = self._local_words[known].mean(axis=0)
        return _Parts(local=unit(local), model=self._model.encode(texts))

    def _join(self, parts: _Parts) -> Floats:
        local = _centred(parts.local, self._centres.local) * _LOCAL_WORDS_SHARE**0.5
        model = _centred(parts.model, self._centres.model) * (1 - _LOCAL_WORDS_SHARE) ** 0.5
        return unit(np.hstack([local, model]))

    def _neighbours(self, vectors: Floats) -> list[list[int]]:
        """Return for each vector the rows of the sample that are nearest to it."""
        neighbours = []
        for start in range(0, len(vectors), _TEXTS_AT_ONCE):
            block = vectors[start : start + _TEXTS_AT_ONCE]
            nearest_first = np.argpartition(-block @ self._sample.T, _NEIGHBOUR_COUNT)
            neighbours += nearest_first[:, :_NEIGHBOUR_COUNT].tolist()
        return neighbours

    def _smooth(self, vectors: Floats, neighbours: list[list[int]]) -> Floats:
        """Mix each vector with its neighbours', since a short text says little of its subject."""
        means = np.array([self._smoothed_sample[rows].mean(axis=0) for rows in neighbours])
        means *= nonzero_mask(vectors)
        return np.asarray((1 - _NEIGHBOURS_SHARE) * vectors + _NEIGHBOURS_SHARE * means, np.float32)


def _train_word_vectors(sample: Sequence[str]) -> Any:
    """Return gensim's KeyedVectors for the sample's stems."""
    from gensim.models import Word2Vec

    epochs = int(np.clip(_TEXTS_TO_TRAIN_ON / len(sample), _MIN_EPOCHS, _MAX_EPOCHS))
    model = Word2Vec(
        [stems_of(text) for text in sample],
        vector_size=64,
        sg=1,
        window=10,
        min_count=1,
        sample=1e-4,
        epochs=epochs,
        workers=1,  # with gensim's fixed seed, the same file then gives the same vectors
    )
    return model.wv


def _centred(vectors: Floats, centre: Floats) -> Floats:
    return unit(vectors - centre) * nonzero_mask(vectors)


def _fit_whitening(vectors: Floats) -> Floats:
    """Return a matrix that shrinks the widest axes, which would drown a narrow subject's own."""
    variances, axes = np.linalg.eigh(vectors.T @ vectors / len(vectors))
    damped = np.maximum(variances + _WHITENING_DAMPING * variances.max(), EPSILON)
    return np.asarray(axes / np.sqrt(damped))
