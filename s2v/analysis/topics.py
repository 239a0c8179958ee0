"""Score texts by whether they are about the same subject as a few examples."""

import hashlib
import heapq
from collections.abc import Iterable, Sequence

import numpy as np

from s2v.errors import InputError
from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.vectors import Floats, unit
from s2v.text.folding import fold
from s2v.text.tokens import analyze

THRESHOLD = 0.2
LEAST_TEXTS, MOST_TEXTS = 500, 10_000
"""Fewer teach too little. Of more, a sample is learned from."""
_OWN_SHARE = 0.25
_NEIGHBOURS, _BORROWED, _ROUNDS = 15, 0.75, 3
_DAMPING = 0.5
_UNLIKE_WEIGHT = 0.7
_BLOCK = 500


def sample_of(texts: Iterable[str]) -> list[str]:
    """Return different texts to learn from, the same ones whatever their order, or none."""
    kept: dict[bytes, str] = {}
    for folded in filter(None, map(fold, texts)):
        kept[hashlib.blake2b(folded.encode(), digest_size=8).digest()] = folded
        if len(kept) > 2 * MOST_TEXTS:
            kept = dict(heapq.nsmallest(MOST_TEXTS, kept.items()))
    chosen = heapq.nsmallest(MOST_TEXTS, kept.items())
    return [text for _, text in chosen] if len(chosen) >= LEAST_TEXTS else []


class Subjects:
    """Vectors in which subject counts for more than wording, learned from a sample of a file.

    With an empty sample nothing is learned, and they are the model's own.
    """

    def __init__(self, model: Sentence2Vec, sample: Sequence[str]) -> None:
        self._model, self._learned = model, bool(sample)
        if not sample:
            return
        from gensim.models import Word2Vec

        # One worker and a fixed seed: the same file gives the same vectors.
        self._words = Word2Vec(
            [_stems(text) for text in sample],
            vector_size=64,
            sg=1,
            window=10,
            min_count=1,
            sample=1e-4,
            epochs=int(np.clip(200_000 / len(sample), 20, 100)),
            workers=1,
        ).wv
        parts = self._parts(sample)
        self._centres = [part.mean(axis=0) for part in parts]
        self._sample = self._smoothed = self._joined(parts)
        neighbours = self._neighbours(self._sample)
        for _ in range(_ROUNDS - 1):
            self._smoothed = self._borrowing(self._sample, neighbours)
        # The widest axes divide the whole file. Damped, they leave room for the subject's own.
        final = unit(self._borrowing(self._sample, neighbours))
        variances, axes = np.linalg.eigh(final.T @ final / len(final))
        self._matrix = axes / np.sqrt(np.maximum(variances + _DAMPING * variances.max(), 1e-9))

    def encode(self, texts: Sequence[str]) -> Floats:
        if not self._learned:
            return self._model.encode(texts)
        vectors = self._joined(self._parts(texts))
        return unit(self._borrowing(vectors, self._neighbours(vectors)) @ self._matrix)

    def topic(self, like: Sequence[str], unlike: Sequence[str] = ()) -> Floats:
        """Return the vector whose dot product with a text's is that text's score."""
        wanted = unit(self.encode(like).sum(axis=0))
        if not wanted.any():
            raise InputError("The examples have no word that the model can read.")
        return (
            unit(wanted - _UNLIKE_WEIGHT * unit(self.encode(unlike).sum(axis=0)))
            if unlike
            else wanted
        )

    def _parts(self, texts: Sequence[str]) -> list[Floats]:
        own = np.zeros((len(texts), self._words.vector_size), np.float32)
        for vector, text in zip(own, texts, strict=True):
            if known := [stem for stem in _stems(text) if stem in self._words]:
                vector[:] = self._words[known].mean(axis=0)
        return [unit(own), self._model.encode(texts)]

    def _joined(self, parts: Sequence[Floats]) -> Floats:
        weighted = [
            unit(part - centre) * part.any(axis=1, keepdims=True) * share**0.5
            for part, centre, share in zip(
                parts, self._centres, (_OWN_SHARE, 1 - _OWN_SHARE), strict=True
            )
        ]
        return unit(np.hstack(weighted))

    def _neighbours(self, vectors: Floats) -> list[list[int]]:
        blocks = (vectors[start : start + _BLOCK] for start in range(0, len(vectors), _BLOCK))
        nearest = (np.argpartition(-block @ self._sample.T, _NEIGHBOURS) for block in blocks)
        return [row for block in nearest for row in block[:, :_NEIGHBOURS].tolist()]

    def _borrowing(self, vectors: Floats, neighbours: list[list[int]]) -> Floats:
        """A short text says little of its subject, and the texts nearest to it say more."""
        around = np.array([self._smoothed[rows].mean(axis=0) for rows in neighbours])
        around *= vectors.any(axis=1, keepdims=True)
        return np.asarray((1 - _BORROWED) * vectors + _BORROWED * around, np.float32)


def _stems(text: str) -> list[str]:
    return list(analyze(fold(text)).stems)
