"""A small multilayer perceptron over a row of features, run in numpy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from s2v.models.model_files import reading_model_file, whole_file
from s2v.models.vectors import Floats, product


@dataclass(frozen=True)
class Perceptron:
    """Linear layers with a ReLU between each two."""

    matrices: list[Floats]
    biases: list[Floats]

    def logits(self, features: Floats) -> Floats:
        """Return the last layer's output for each row. The rows may have any leading shape."""
        values = features.reshape(-1, features.shape[-1])
        for number, (matrix, bias) in enumerate(zip(self.matrices, self.biases, strict=True)):
            if number:
                values = np.maximum(values, 0)
            values = product(values, matrix) + bias
        return values.reshape(*features.shape[:-1], values.shape[-1])

    def save(self, path: Path) -> None:
        with whole_file(path) as file:
            np.savez_compressed(file, *self.matrices, *self.biases, allow_pickle=False)

    @classmethod
    def load(cls, path: Path) -> Self:
        with reading_model_file(path), np.load(path, allow_pickle=False) as stored:
            arrays = [stored[name] for name in stored.files]
        layers = len(arrays) // 2
        return cls(arrays[:layers], arrays[layers:])


def softmax(logits: Floats) -> Floats:
    """Turn each row of logits into probabilities. Importing scipy's would take 30 MB."""
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True), np.float32)
