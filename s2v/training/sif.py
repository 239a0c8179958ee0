"""Smooth inverse frequency (SIF): the more sentences have a word, the less it counts."""

import numpy as np
from numpy.typing import NDArray

_WORD_SMOOTHING = 0.03
"""A word that is in this share of the sentences counts half."""


def sif_weights(frequencies: NDArray[np.floating]) -> NDArray[np.floating]:
    """Return each word's weight, from the share of sentences that have it."""
    return _WORD_SMOOTHING / (_WORD_SMOOTHING + frequencies)
