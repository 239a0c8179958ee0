"""Look up a model's words, and find the nearest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s2v.models.vectors import EPSILON, Floats, unit


class Vocabulary:
    """A model's words and their vectors. `rows` gives each word's row in `vectors`."""

    def __init__(self, rows: dict[str, int], vectors: NDArray[Any]) -> None:
        self.rows = rows
        self.vectors = vectors
        self._words = list(rows)
        # einsum makes no float copy of an int8 table, as np.linalg.norm would.
        squared_lengths = np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32)
        self._lengths = np.sqrt(squared_lengths)

    def directions(self, words: Sequence[str]) -> Floats:
        """Return a unit row for each word, which must be known."""
        rows = [self.rows[word] for word in words]
        return unit(self.vectors[rows].astype(np.float32))

    def nearest(
        self, words: Sequence[str], minus: Sequence[str] = (), count: int = 10
    ) -> list[tuple[str, float]]:
        """Return the other words nearest to the sum of `words` less `minus`, with their cosines."""
        target = unit(self.directions(words).sum(axis=0) - self.directions(minus).sum(axis=0))
        scores = np.einsum("ij,j->i", self.vectors, target) / np.maximum(self._lengths, EPSILON)
        given = {*words, *minus}
        wanted = min(count + len(given), len(scores))
        high_enough = np.flatnonzero(scores >= np.partition(scores, -wanted)[-wanted])
        best = high_enough[np.argsort(-scores[high_enough], kind="stable")]
        found = [(self._words[row], float(scores[row])) for row in best]
        return [(word, score) for word, score in found if word not in given][:count]
