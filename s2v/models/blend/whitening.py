"""Spread vectors that crowd into a few directions, so that their cosines tell texts apart."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from s2v.models.vectors import Floats, product, unit


@dataclass(frozen=True)
class Whitening:
    mean: Floats
    matrix: Floats

    @classmethod
    def fit(cls, vectors: Floats, damping: float) -> Self:
        """Divide each principal axis by sqrt(its variance + damping × the mean variance).

        The result is rotated back to the original axes, so that vectors whitened by different
        fits (one for Korean, one for English) can still be compared.
        """
        variances, axes = np.linalg.eigh(np.cov(vectors.T))
        matrix = (axes / np.sqrt(variances + damping * variances.mean())) @ axes.T
        return cls(vectors.mean(axis=0), matrix.astype(np.float32))

    def apply(self, vectors: Floats) -> Floats:
        """Return unit rows. A row of zeros stays zero."""
        return unit(product(vectors - self.mean, self.matrix) * vectors.any(axis=1, keepdims=True))
