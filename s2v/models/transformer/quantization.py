"""Round a transformer's weights to int8, so that every processor multiplies them exactly."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from s2v.models.vectors import INT8_MAX, Floats

Int8s = NDArray[np.int8]

_MIN_PEAK = 1e-12
"""Keeps a row of zeros from dividing by zero."""


class Quantized(NamedTuple):
    """Rows in int8, and what each row was multiplied by before it was rounded."""

    weight: Int8s
    scale: Floats


def quantize_embeddings(weight: Floats) -> Quantized:
    """Scale each row to the whole range of int8. These rows are looked up, never multiplied."""
    return _quantize(weight, peaks=np.abs(weight).max(axis=1))


def quantize_linear(weight: Floats) -> Quantized:
    """Scale each row to as much of int8's range as every processor multiplies exactly.

    An x86 processor without VNNI multiplies two neighbouring weights by inputs of up to 255, and
    adds the products in 16 bits, which saturate (VPMADDUBSW). So each pair's sum must fit int8
    too. Rounding may take it to 128, and 255 * 128 still fits. The usual remedy, 7-bit weights,
    gives vectors with half as much error again.
    """
    largest_weights = np.abs(weight).max(axis=1)
    largest_pairs = np.abs(weight[:, 0::2] + weight[:, 1::2]).max(axis=1)
    return _quantize(weight, peaks=np.maximum(largest_weights, largest_pairs))


def _quantize(weight: Floats, peaks: Floats) -> Quantized:
    """Scale each row so that its peak becomes the largest int8, and round it."""
    scale = INT8_MAX / np.maximum(peaks, _MIN_PEAK)
    rounded = np.rint(weight * scale[:, None])
    return Quantized(rounded.astype(np.int8), scale.astype(np.float32))
