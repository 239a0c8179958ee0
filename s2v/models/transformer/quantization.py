"""Round a transformer's weights to int8, so that every processor multiplies them exactly."""

import os
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from s2v.models.vectors import INT8_MAX, Floats

Int8s = NDArray[np.int8]

_MIN_PEAK = 1e-12
"""Keeps a row of zeros from dividing by zero."""
_MODEL_FILE_VERSION = 6

# The sizes of the integers in CTranslate2's model file.
_UINT8_BYTES = 1
_UINT16_BYTES = 2
_UINT32_BYTES = 4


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


class _Variable(NamedTuple):
    """Where an array lies in CTranslate2's model file."""

    shape: list[int]
    offset: int
    byte_count: int

    def read(self, file: BinaryIO, dtype: type[np.generic]) -> Floats:
        file.seek(self.offset)
        values = np.frombuffer(file.read(self.byte_count), dtype)
        return values.reshape(self.shape).astype(np.float32)

    def write(self, file: BinaryIO, values: Int8s | Floats) -> None:
        file.seek(self.offset)
        file.write(values.tobytes())


def requantize_model_file(path: Path) -> None:
    """Rescale the linear layers in a CTranslate2 model file, in place, so that none saturates.

    This rounds the weights a second time, which costs little accuracy.
    """
    with path.open("rb+") as file:
        variables = _list_variables(file, path.name)
        for name, weight in variables.items():
            if "/linear_" in name and name.endswith("/weight"):
                scale = variables[f"{name}_scale"]
                restored = weight.read(file, np.int8) / scale.read(file, np.float32)[:, None]
                quantized = quantize_linear(restored)
                weight.write(file, quantized.weight)
                scale.write(file, quantized.scale)


def _list_variables(file: BinaryIO, file_name: str) -> dict[str, _Variable]:
    """Return a model file's arrays by name. CTranslate2 has no reader for Python."""

    def read_integer(byte_count: int) -> int:
        data = file.read(byte_count)
        if len(data) < byte_count:
            raise ValueError(f"{file_name} is cut short")
        return int.from_bytes(data, "little")

    def read_string() -> str:
        byte_count = read_integer(_UINT16_BYTES)
        return file.read(byte_count).rstrip(b"\0").decode()

    if read_integer(_UINT32_BYTES) != _MODEL_FILE_VERSION:
        raise ValueError(f"{file_name} is in an unknown format")
    read_string()  # the kind of model
    read_integer(_UINT32_BYTES)  # that kind's revision
    variables = {}
    variable_count = read_integer(_UINT32_BYTES)
    for _ in range(variable_count):
        name = read_string()
        rank = read_integer(_UINT8_BYTES)
        shape = [read_integer(_UINT32_BYTES) for _ in range(rank)]
        read_integer(_UINT8_BYTES)  # the type of the elements
        byte_count = read_integer(_UINT32_BYTES)
        variables[name] = _Variable(shape=shape, offset=file.tell(), byte_count=byte_count)
        file.seek(byte_count, os.SEEK_CUR)
    return variables
