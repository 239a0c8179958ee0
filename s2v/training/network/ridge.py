"""Fit a linear map between two sets of vectors."""

import numpy as np

from s2v.models.vectors import Floats


def ridge(centred: Floats, wanted: Floats, damping: float) -> Floats:
    """Return the matrix that best takes each centred row to its wanted one.

    `damping` is a share of the rows' mean variance.
    """
    covariance = centred.T @ centred
    penalty = damping * covariance.diagonal().mean() * np.eye(len(covariance))
    return np.asarray(np.linalg.solve(covariance + penalty, centred.T @ wanted), np.float32)
