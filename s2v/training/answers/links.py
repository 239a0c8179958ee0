"""Train the networks that link a message to its parent, and that name its role."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from s2v.answers.conversation.cues import samples_of, spoken_texts
from s2v.answers.conversation.link_features import REACH, LinkFeatures
from s2v.answers.conversation.reading import link, windows
from s2v.models.perceptron import Perceptron
from s2v.models.text_classifier import TextClassifier
from s2v.models.vectors import Floats
from s2v.records.conversation import Role
from s2v.training.answers.logs import Log
from s2v.training.small_models import Schedule, fit_perceptron

LINKS_SCHEDULE = Schedule(widths=(64, 32, 1), epochs=6, learning_rate=4e-3, weight_decay=0.1)
ROLES_SCHEDULE = Schedule(widths=(48, len(Role)), epochs=15, weight_decay=0.5, dropout=0.3)

# What a target says of each possible parent.
_ABSENT = -1
_WRONG = 0
_RIGHT = 1


class CuedLog(NamedTuple):
    """A log with the cues of its messages."""

    log: Log
    cues: Floats

    @classmethod
    def of(cls, log: Log, classifier: TextClassifier) -> Self:
        samples = samples_of(spoken_texts(log.turns), [turn.act for turn in log.turns])
        return cls(log, classifier.probabilities(samples))


def fit_links(logs: Sequence[CuedLog], schedule: Schedule = LINKS_SCHEDULE) -> Perceptron:
    """Learn to rank a message's right parents above the rest."""
    features = []
    targets = []
    for log, cues in logs:
        is_right = _right_distances(log)
        for window, start in windows(len(log.turns)):
            described = LinkFeatures(log.turns[window], cues[window])
            rows = start + np.flatnonzero(is_right[window][start:].any(axis=1))
            features.append(described.matrix()[rows].astype(np.float16))
            marked = np.where(is_right[window], _RIGHT, _WRONG)
            targets.append(np.where(described.exists, marked, _ABSENT)[rows])
    return fit_perceptron(np.concatenate(features), np.concatenate(targets), _ranking, schedule)


def fit_roles(
    logs: Sequence[CuedLog], links: Perceptron, schedule: Schedule = ROLES_SCHEDULE
) -> Perceptron:
    """Learn roles from the links as they are guessed, so that a wrong guess makes no answer."""
    features = []
    targets = []
    for log, cues in logs:
        guessed = link(links, log.turns, cues)
        features.append(guessed.features)
        targets += roles_as_linked(log, guessed.distances)
    return fit_perceptron(np.concatenate(features), np.array(targets), cross_entropy, schedule)


def roles_as_linked(log: Log, distances: NDArray[np.intp]) -> list[Role]:
    """Return a log's roles, but for the answers that are linked into another conversation."""
    roots: list[int] = []
    for position, (parent,) in enumerate(log.parents):
        roots.append(position if parent == position else roots[parent])
    roles = []
    for position, (role, distance) in enumerate(zip(log.roles or [], distances, strict=True)):
        is_astray = not distance or roots[position - distance] != roots[position]
        roles.append(Role.OTHER if role == Role.ANSWER and is_astray else role)
    return roles


def _right_distances(log: Log) -> NDArray[np.bool_]:
    is_right = np.zeros((len(log.turns), REACH + 1), bool)
    for position, parents in enumerate(log.parents):
        distances = [position - parent for parent in parents if 0 <= position - parent <= REACH]
        is_right[position, distances] = True
    return is_right


def _ranking(logits: Tensor, targets: Tensor) -> Tensor:
    """Return the negative log of the probability that goes to any right parent."""
    scores = logits[..., 0].masked_fill(targets == _ABSENT, -torch.inf)
    right_scores = scores.masked_fill(targets != _RIGHT, -torch.inf)
    return (scores.logsumexp(dim=1) - right_scores.logsumexp(dim=1)).mean()
