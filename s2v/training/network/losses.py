"""The losses. Each takes a batch's scores or unit vectors, and returns one number."""

import torch
from torch import Tensor
from torch.nn import functional

_MATCHING_TEMPERATURE = 0.05
_RANKING_TEMPERATURE = 0.1
_IMITATION_TEMPERATURE = 0.07
_IMITATION_CONTRAST_WEIGHT = 0.25

# A pair's score should rise evenly with its rating, as the English network's does.
_MAX_RATING = 5
_SCORE_OF_UNRELATED = 0.08
_SCORE_OF_EQUIVALENT = 0.92
_SQUARED_ERROR_WEIGHT = 20
_RANKING_WEIGHT = 0.3


def matching_loss(scores: Tensor) -> Tensor:
    """InfoNCE, both ways. Row i is a query, column i its result, and extra columns near misses."""
    logits = scores / _MATCHING_TEMPERATURE
    partners = torch.arange(len(scores))
    finding_results = functional.cross_entropy(logits, partners)
    finding_queries = functional.cross_entropy(logits[:, : len(scores)].T, partners)
    return (finding_results + finding_queries) / 2


def rating_loss(scores: Tensor, ratings: Tensor) -> Tensor:
    """CoSENT, which orders pairs as their ratings do, plus squared error, which sets the scale."""
    differences = (scores[:, None] - scores[None, :]) / _RANKING_TEMPERATURE
    should_be_lower = ratings[:, None] < ratings[None, :]
    ranking = torch.logsumexp(torch.cat([differences[should_be_lower], torch.zeros(1)]), dim=0)
    score_range = _SCORE_OF_EQUIVALENT - _SCORE_OF_UNRELATED
    wanted = _SCORE_OF_UNRELATED + score_range * ratings / _MAX_RATING
    return _RANKING_WEIGHT * ranking + _SQUARED_ERROR_WEIGHT * functional.mse_loss(scores, wanted)


def imitation_loss(vectors: Tensor, targets: Tensor) -> Tensor:
    """Cosine distance to each target, plus any difference in how near the other targets are."""
    distance = 1 - (vectors * targets).sum(dim=1).mean()
    wanted = functional.log_softmax(targets @ targets.T / _IMITATION_TEMPERATURE, dim=1)
    found = functional.log_softmax(vectors @ targets.T / _IMITATION_TEMPERATURE, dim=1)
    contrast = functional.kl_div(found, wanted, log_target=True, reduction="batchmean")
    return distance + _IMITATION_CONTRAST_WEIGHT * contrast
