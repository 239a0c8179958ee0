"""Fit the perceptrons and text classifiers that the bot runs in numpy."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from torch import Tensor, nn

from s2v.models.perceptron import Perceptron, softmax
from s2v.models.text_classifier import BUCKETS, Sample, TextClassifier, features_of
from s2v.models.vectors import EPSILON, Floats

_ROWS_FOR_MEANS = 5000
_LEAST_DEVIATION = 0.05
"""A feature that hardly varies in training must not be blown up where it does."""
_WEIGHT_STEPS = 63
"""Weights are rounded to this many steps either side of 0, which makes their file small."""
_MOST_ITERATIONS = 80

Loss = Callable[[Tensor, Tensor], Tensor]
"""Of a batch's logits and its targets."""


class Schedule(NamedTuple):
    """How a perceptron is shaped and trained."""

    widths: tuple[int, ...]
    """Of each layer's output."""
    epochs: int
    batch_rows: int = 128
    learning_rate: float = 3e-3
    weight_decay: float = 0.01
    dropout: float = 0


def fit_perceptron(
    features: NDArray[np.floating], targets: NDArray[np.generic], loss: Loss, schedule: Schedule
) -> Perceptron:
    """Train on standardised features, and fold the standardising into the first layer."""
    torch.manual_seed(0)
    step = max(len(features) // _ROWS_FOR_MEANS, 1)
    sample = features[::step].reshape(-1, features.shape[-1]).astype(np.float32)
    means = sample.mean(axis=0)
    deviations = np.maximum(sample.std(axis=0), _LEAST_DEVIATION)

    linears = [nn.Linear(*shape) for shape in pairwise([features.shape[-1], *schedule.widths])]
    network = nn.Sequential(linears[0])
    for linear in linears[1:]:
        network.extend([nn.ReLU(), nn.Dropout(schedule.dropout), linear])
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=schedule.weight_decay)
    batches = [
        batch.numpy()
        for _ in range(schedule.epochs)
        for batch in torch.randperm(len(features)).split(schedule.batch_rows)  # type: ignore[no-untyped-call]
    ]
    rates = torch.optim.lr_scheduler.OneCycleLR(optimizer, schedule.learning_rate, len(batches))
    for rows in batches:
        inputs = torch.from_numpy(features[rows]).float()
        inputs = (inputs - torch.from_numpy(means)) / torch.from_numpy(deviations)
        optimizer.zero_grad()
        loss(network(inputs), torch.from_numpy(targets[rows])).backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        rates.step()

    matrices = [linear.weight.detach().numpy().T.copy() for linear in linears]
    biases = [linear.bias.detach().numpy() for linear in linears]
    matrices[0] = matrices[0] / deviations[:, None]
    biases[0] = biases[0] - means @ matrices[0]
    return Perceptron(matrices, biases)


def fit_text_classifier(
    samples: Sequence[Sample], allowed: NDArray[np.bool_], weights: Floats, penalty: float
) -> TextClassifier:
    """Fit by L-BFGS. `allowed` marks each sample's class, or the several that it may be in."""
    rows, buckets, values = features_of(samples)
    features = csr_array((values, (rows, buckets)), shape=(len(samples), BUCKETS))
    transposed = features.T.tocsr()
    classes = allowed.shape[1]

    def loss_and_gradient(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        table = flat.reshape(BUCKETS + 1, classes).astype(np.float32)
        matrix, biases = table[:-1], table[-1]
        probabilities = softmax(features @ matrix + biases)
        right = probabilities * allowed
        likelihoods = right.sum(axis=1, keepdims=True) + EPSILON
        errors = (probabilities - right / likelihoods) * weights[:, None]
        loss = -weights @ np.log(likelihoods[:, 0]) + penalty / 2 * np.square(matrix).sum()
        gradient = np.vstack([transposed @ errors + penalty * matrix, errors.sum(axis=0)])
        return float(loss), gradient.ravel().astype(np.float64)

    start = np.zeros((BUCKETS + 1) * classes)
    options = {"maxiter": _MOST_ITERATIONS, "maxcor": 5}
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
    table = best.x.reshape(BUCKETS + 1, classes)
    scale = float(np.abs(table[:-1]).max() / _WEIGHT_STEPS)
    rounded = np.rint(table[:-1].T / scale).astype(np.int8, order="C")
    return TextClassifier(rounded, scale, table[-1].astype(np.float32))
