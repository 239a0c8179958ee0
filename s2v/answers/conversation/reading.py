"""Work out what each message responds to, and then what it does.

Both look only backwards, so a new message changes nothing about those before it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from s2v.answers.conversation.cues import ANSWER_MODELS
from s2v.answers.conversation.link_features import REACH, LinkFeatures
from s2v.models.perceptron import Perceptron, softmax
from s2v.models.vectors import Floats
from s2v.records.conversation import Turn

LINKS_FILE = "links.npz"
ROLES_FILE = "roles.npz"
CONTEXT = 2 * REACH
"""A link depends on this many messages: those within reach, and those within theirs."""

_TURNS_AT_ONCE = 200
_LEAST_CUE = 0.01


class Links(NamedTuple):
    """The likeliest parent of each of some messages."""

    distances: NDArray[np.intp]
    """How many messages back it is. 0 starts a conversation."""
    distances_to_others: NDArray[np.intp]
    """The same, leaving out its author's own messages."""
    features: Floats
    """What the model of roles goes by."""


@dataclass(frozen=True)
class ConversationModel:
    """Two small networks: one ranks a message's possible parents, and one names its role."""

    links: Perceptron
    roles: Perceptron

    def role_probabilities(self, links: Links) -> Floats:
        return softmax(self.roles.logits(links.features))


def link(network: Perceptron, turns: Sequence[Turn], cues: Floats, start: int = 0) -> Links:
    """Link a place's messages from `start` on. Those before it are their context."""
    parts = [
        _link_some(network, turns[window], cues[window], first)
        for window, first in windows(len(turns), start)
    ]
    return Links._make(np.concatenate(column) for column in zip(*parts, strict=True))


def windows(count: int, start: int = 0) -> list[tuple[slice, int]]:
    """Cut a run into overlapping windows, each with the place in it where its context ends."""
    return [
        (slice(max(first - CONTEXT, 0), first + _TURNS_AT_ONCE), min(first, CONTEXT))
        for first in range(start, count, _TURNS_AT_ONCE)
    ]


def _link_some(network: Perceptron, turns: Sequence[Turn], cues: Floats, start: int) -> Links:
    described = LinkFeatures(turns, cues)
    features = described.matrix(start)
    logits = np.where(described.exists[start:], network.logits(features)[..., 0], -np.inf)
    probabilities = softmax(logits)

    position_of = {turn.id: position for position, turn in enumerate(turns)}
    for position, turn in enumerate(turns[start:], start):
        distance = position - position_of.get(turn.reply_to or 0, position)
        if 0 < distance <= REACH:
            probabilities[position - start] = np.arange(REACH + 1) == distance
    distances = probabilities.argmax(axis=1)
    # The mean over the possible parents carries the doubt about them into the role.
    expected = np.einsum("ij,ijk->ik", probabilities, features)
    log_cues = np.log(cues[start:] + _LEAST_CUE)
    return Links(
        distances=distances,
        distances_to_others=np.where(_is_own(turns)[start:], 0, probabilities).argmax(axis=1),
        features=np.column_stack([expected, probabilities.max(axis=1), log_cues]),
    )


def _is_own(turns: Sequence[Turn]) -> NDArray[np.bool_]:
    """Return for each message and distance whether the one so far back has the same author."""
    author_ids = np.array([turn.author_id for turn in turns])
    positions = np.arange(len(turns))[:, None] - np.arange(REACH + 1)
    is_own: NDArray[np.bool_] = author_ids[np.maximum(positions, 0)] == author_ids[:, None]
    return is_own


@cache
def bundled() -> ConversationModel:
    return ConversationModel(
        links=Perceptron.load(ANSWER_MODELS / LINKS_FILE),
        roles=Perceptron.load(ANSWER_MODELS / ROLES_FILE),
    )
