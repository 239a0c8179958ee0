"""Learn from a sample of a file a space in which texts on one subject lie together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from s2v.analysis.word_contexts import WordContexts, terms_in
from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.vectors import EPSILON, Floats, nonzero_mask, row_numbers, unit
from s2v.progress import tracked_slices
from s2v.text.folding import fold
from s2v.text.tokens import analysing_once, analyze

_DIMENSIONS = 192
_NEIGHBOUR_COUNT = 20
_NEIGHBOURS_SHARE = 0.75
_SMOOTHING_ROUNDS = 3
_WHITENING_DAMPING = 0.5
_TEXTS_AT_ONCE = 384


class SubjectSpace:
    """Adds the contexts of a text's words to the model's vector, then smooths and whitens it."""

    def __init__(self, model: Sentence2Vec, sample: Sequence[str]) -> None:
        """Learn from distinct folded texts."""
        self._model = model
        self._sample_rows = row_numbers(sample)
        by_model, term_lists = self._read(sample)
        self._model_centre = by_model.mean(axis=0)
        centred = _centred(by_model, self._model_centre)
        self._contexts = WordContexts(term_lists, centred)
        by_context = self._contexts.encode(term_lists)
        self._context_centre = by_context.mean(axis=0)
        joined = self._join(by_model, by_context)
        _, axes = _principal_axes(joined)
        self._widest_axes = axes[:, -_DIMENSIONS:]
        self._sample = unit(joined @ self._widest_axes)

        # The last round of smoothing is the one that `encode` gives to every text.
        neighbours = self._neighbours(self._sample)
        self._smoothed_sample = self._sample
        for _ in range(_SMOOTHING_ROUNDS - 1):
            self._smoothed_sample = self._smooth(self._sample, neighbours)
        smoothed = unit(self._smooth(self._sample, neighbours))
        self._whitening = _fit_whitening(smoothed)
        self.sample_vectors = unit(smoothed @ self._whitening)

    def encode(self, texts: Sequence[str]) -> Floats:
        """Return a row for each text: of length 1, or 0 if it has nothing to match."""
        folded = [fold(text) for text in texts]
        unseen = [text for text in dict.fromkeys(folded) if text not in self._sample_rows]
        unseen_vectors = dict(zip(unseen, self._encode_unseen(unseen), strict=True))
        vectors = np.empty((len(texts), self.sample_vectors.shape[1]), np.float32)
        for row, text in enumerate(folded):
            if text in unseen_vectors:
                vectors[row] = unseen_vectors[text]
            else:
                vectors[row] = self.sample_vectors[self._sample_rows[text]]
        return vectors

    def _encode_unseen(self, folded: Sequence[str]) -> Floats:
        by_model, term_lists = self._read(folded)
        joined = self._join(by_model, self._contexts.encode(term_lists))
        vectors = unit(joined @ self._widest_axes)
        return unit(self._smooth(vectors, self._neighbours(vectors)) @ self._whitening)

    def _read(self, folded: Sequence[str]) -> tuple[Floats, list[list[str]]]:
        """Return the model's vector and the terms of each text."""
        vectors = np.empty((len(folded), self._model.dimensions), np.float32)
        term_lists = []
        for batch in tracked_slices(len(folded), _TEXTS_AT_ONCE, "Encoding"):
            with analysing_once():
                vectors[batch] = self._model.encode(folded[batch])
                term_lists += [terms_in(list(analyze(text).stems)) for text in folded[batch]]
        return vectors, term_lists

    def _join(self, by_model: Floats, by_context: Floats) -> Floats:
        model_part = _centred(by_model, self._model_centre)
        context_part = _centred(by_context, self._context_centre)
        return unit(model_part + context_part)

    def _neighbours(self, vectors: Floats) -> NDArray[np.intp]:
        """Return for each vector the rows of the sample that are nearest to it."""
        neighbours = np.empty((len(vectors), _NEIGHBOUR_COUNT), np.intp)
        for batch in tracked_slices(len(vectors), _TEXTS_AT_ONCE, "Learning"):
            nearest_first = np.argpartition(-vectors[batch] @ self._sample.T, _NEIGHBOUR_COUNT)
            neighbours[batch] = nearest_first[:, :_NEIGHBOUR_COUNT]
        return neighbours

    def _smooth(self, vectors: Floats, neighbours: NDArray[np.intp]) -> Floats:
        """Mix each vector with its neighbours', since a short text says little of its subject."""
        sums = np.zeros_like(vectors)
        for rows in neighbours.T:
            sums += self._smoothed_sample[rows]
        means = sums / _NEIGHBOUR_COUNT * nonzero_mask(vectors)
        return np.asarray((1 - _NEIGHBOURS_SHARE) * vectors + _NEIGHBOURS_SHARE * means, np.float32)


def _centred(vectors: Floats, centre: Floats) -> Floats:
    return unit(vectors - centre) * nonzero_mask(vectors)


def _principal_axes(vectors: Floats) -> tuple[Floats, Floats]:
    """Return the variance along each axis, and the axes as columns, narrowest first."""
    variances, axes = np.linalg.eigh(vectors.T @ vectors / len(vectors))
    return variances, axes


def _fit_whitening(vectors: Floats) -> Floats:
    """Return a matrix that shrinks the widest axes, which would drown a narrow subject's own."""
    variances, axes = _principal_axes(vectors)
    damped = np.maximum(variances + _WHITENING_DAMPING * variances.max(), EPSILON)
    return np.asarray(axes / np.sqrt(damped))
