"""Array types, and the operations that every part shares."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_FEW_ROWS = 80


def unit(rows: NDArray[np.floating]) -> Floats:
    """Scale each row to length 1. A row of zeros stays zero."""
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / np.where(lengths > 1e-9, lengths, np.inf), dtype=np.float32)


def product(rows: NDArray[np.floating], matrix: Floats) -> Floats:
    """Return rows @ matrix. A few rows go around BLAS: its threads spin on after a call, and
    that slows the transformer or the index's scan by a third."""
    found = np.einsum("ij,jk->ik", rows, matrix) if len(rows) <= _FEW_ROWS else rows @ matrix
    return np.asarray(found, np.float32)
