"""Spread vectors that crowd into a few directions, so that their cosines tell texts apart."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from s2v.models.vectors import Floats, nonzero_mask, product, unit


@dataclass(frozen=True)
class Whitening:
    """A fitted transform: subtract the mean, then multiply by the matrix."""

    mean: Floats
    matrix: Floats

    @classmethod
    def fit(cls, vectors: Floats, damping: float) -> Self:
        """Divide each principal axis by sqrt(its variance + damping × the mean variance).

        The result is rotated back to the original axes, so that vectors whitened by different
        fits (one for Korean, one for English) can still be compared.
        """
        variances, axes = np.linalg.eigh(np.cov(vectors.T))
        scaled_axes = axes / np.sqrt(variances + damping * variances.mean())
        matrix = scaled_axes @ axes.T
        return cls(vectors.mean(axis=0), matrix.astype(np.float32))

    def apply(self, vectors: Floats) -> Floats:
        """Return unit rows. A row of zeros stays zero."""
        whitened = product(vectors - self.mean, self.matrix)
        return unit(whitened * nonzero_mask(vectors))
