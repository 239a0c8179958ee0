"""What a network can be asked to learn. A task draws batches, and a batch knows its own loss."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import faiss
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from s2v.models.blend.spelling import SpellingEncoder
from s2v.models.vectors import Floats, unit
from s2v.training.data_sets import DataSet, Kind, Record
from s2v.training.examples import Match, Translation, matches_in
from s2v.training.network.losses import imitation_loss, matching_loss, rating_loss
from s2v.training.samples import analyzed

_NEIGHBOURS = 8
"""A group's hard negatives come from this many groups that are spelled most like it."""
_NEIGHBOURS_DRAWN = 3


class Vectors(NamedTuple):
    """A batch's vectors, with a row for each text."""

    network: Tensor
    blended: Tensor
    """Beside spelling, as the bot uses them. A loss on these teaches what spelling misses."""


class Batch(NamedTuple):
    texts: list[str]
    loss: Callable[[Vectors], Tensor] | None


class Task(Protocol):
    def draw(self, size: int, rng: random.Random) -> Batch:
        """Return a batch of about this many texts."""


@dataclass(frozen=True)
class Matching:
    """Pick each query's result out of the batch."""

    matches: Sequence[Match]
    neighbours: NDArray[np.int64] | None = None
    """For each match, others that are hard to tell from it."""

    def draw(self, size: int, rng: random.Random) -> Batch:
        has_near_misses = bool(self.matches[0].near_misses)
        count = min(size // (3 if has_near_misses else 2), len(self.matches))
        chosen = [self.matches[number] for number in self._choose(count, rng)]
        pairs = [match.draw_pair(rng) for match in chosen]
        texts = [query for query, _ in pairs] + [result for _, result in pairs]
        texts += [rng.choice(match.near_misses) for match in chosen if match.near_misses]

        def loss(vectors: Vectors) -> Tensor:
            return matching_loss(vectors.blended[:count] @ vectors.blended[count:].T)

        return Batch(texts, loss)

    def _choose(self, count: int, rng: random.Random) -> list[int]:
        chosen: list[int] = []
        for number in rng.sample(range(len(self.matches)), count):
            chosen.append(number)
            if self.neighbours is not None:
                chosen += rng.choices(self.neighbours[number].tolist(), k=_NEIGHBOURS_DRAWN)
        return list(dict.fromkeys(chosen))[:count]


@dataclass(frozen=True)
class Rating:
    """Score pairs as people rated them."""

    records: Sequence[Record]

    def draw(self, size: int, rng: random.Random) -> Batch:
        chosen = rng.sample(self.records, min(size // 2, len(self.records)))
        ratings = torch.tensor([float(record["score"]) for record in chosen])

        def loss(vectors: Vectors) -> Tensor:
            firsts, seconds = vectors.blended.chunk(2)
            return rating_loss((firsts * seconds).sum(dim=1), ratings)

        return Batch([record[key] for key in ("a", "b") for record in chosen], loss)


@dataclass(frozen=True)
class Translating:
    """Put a Korean text where the English network puts its translation."""

    translations: Sequence[Translation]
    english_vectors: Mapping[str, Floats]

    def draw(self, size: int, rng: random.Random) -> Batch:
        chosen = rng.sample(self.translations, min(size, len(self.translations)))
        targets = torch.tensor(np.array([self.english_vectors[each.english] for each in chosen]))

        def loss(vectors: Vectors) -> Tensor:
            return imitation_loss(vectors.network, targets)

        return Batch([each.korean for each in chosen], loss)


@dataclass(frozen=True)
class Imitating:
    """Only read texts. Any text that has a target is imitated, whatever task drew it."""

    texts: Sequence[str]

    def draw(self, size: int, rng: random.Random) -> Batch:
        return Batch(rng.sample(self.texts, min(size, len(self.texts))), loss=None)


@dataclass(frozen=True)
class OneOf:
    """Draws each batch from one of several tasks, so that its texts are of one kind."""

    tasks: Sequence[Task]
    weights: Sequence[float] | None = None

    def draw(self, size: int, rng: random.Random) -> Batch:
        [task] = rng.choices(self.tasks, self.weights)
        return task.draw(size, rng)


def labelled_task(data_sets: Sequence[DataSet], spelling: SpellingEncoder) -> OneOf:
    """Return the task of learning these sets' labels, each as often as its weight says."""
    weighted = [data_set for data_set in data_sets if data_set.declared.weight]
    return OneOf(
        tasks=[_task_of(data_set, spelling) for data_set in weighted],
        weights=[data_set.declared.weight for data_set in weighted],
    )


def _task_of(data_set: DataSet, spelling: SpellingEncoder) -> Task:
    if data_set.declared.kind == Kind.RATED:
        return Rating(data_set.records)
    if data_set.declared.kind == Kind.GROUPS:
        # Random groups are so easy to tell apart that their loss is near zero from the start.
        [groups] = matches_in(data_set)
        return Matching(groups, _nearest_groups(groups, spelling))
    return OneOf([Matching(matches) for matches in matches_in(data_set)])


def _nearest_groups(groups: Sequence[Match], spelling: SpellingEncoder) -> NDArray[np.int64]:
    centres = []
    for group in groups:
        centres.append(spelling.encode(analyzed(group.results)).mean(axis=0))
    directions = unit(np.array(centres))
    _, nearest = faiss.knn(directions, directions, min(_NEIGHBOURS + 1, len(groups)))
    return np.asarray(nearest[:, 1:] if len(groups) > 1 else nearest)
