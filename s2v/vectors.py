"""Array types, and the one operation that every part shares."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def unit(rows: NDArray[np.floating]) -> Floats:
    """Scale each row to length 1. A row of zeros stays zero."""
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / np.where(lengths > 1e-9, lengths, np.inf), dtype=np.float32)
