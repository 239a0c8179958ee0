"""Score texts by whether they are about the same subject as a few examples."""

import hashlib
import heapq
from collections.abc import Iterable, Sequence

import numpy as np

from s2v.analysis.subject_space import SubjectSpace
from s2v.errors import InputError
from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.vectors import Floats, unit
from s2v.text.folding import fold

MIN_TOPIC_SCORE = 0.2
"""The score from which a text counts as on the topic."""
MIN_SAMPLE_TEXTS = 500
"""Fewer texts teach too little, so nothing is learned from them."""
MOST_TEXTS = 10_000
"""A larger file is sampled."""

_UNLIKE_WEIGHT = 0.7

_FITTING_STEPS = 25
_STEP_SIZE = 2.0
_FIRST_LENGTH = 3.0
_WEIGHT_DECAY = 0.06
"""With less, a rare subject is found more surely, and a broad one less so."""


def sample_of(texts: Iterable[str]) -> list[str]:
    """Return distinct folded texts to learn from, or none if there are too few.

    Those with the lowest hashes are chosen, so the order of the texts doesn't matter.
    """
    by_hash: dict[bytes, str] = {}
    for text in texts:
        folded = fold(text)
        if not folded:
            continue
        digest = hashlib.blake2b(folded.encode(), digest_size=8).digest()
        by_hash[digest] = folded
        if len(by_hash) > 2 * MOST_TEXTS:
            by_hash = dict(heapq.nsmallest(MOST_TEXTS, by_hash.items()))
    chosen = heapq.nsmallest(MOST_TEXTS, by_hash.items())
    if len(chosen) < MIN_SAMPLE_TEXTS:
        return []
    return [text for _, text in chosen]


class TopicEncoder:
    """Encodes texts so that subject counts for more than wording, by learning from a sample.

    With an empty sample nothing is learned, and the vectors are the model's own.
    """

    def __init__(self, model: Sentence2Vec, sample: Sequence[str]) -> None:
        self._model = model
        self._space = SubjectSpace(model, sample) if sample else None

    def encode(self, texts: Sequence[str]) -> Floats:
        return (self._space or self._model).encode(texts)

    def topic(self, like: Sequence[str], unlike: Sequence[str] = ()) -> Floats:
        """Return the vector whose dot product with a text's is that text's score."""
        wanted = self._direction_of(like)
        if not wanted.any():
            raise InputError("The examples have no word that the model can read.")
        if not unlike:
            return wanted
        return unit(wanted - _UNLIKE_WEIGHT * self._direction_of(unlike))

    def _direction_of(self, examples: Sequence[str]) -> Floats:
        vectors = self.encode(examples)
        readable = vectors[vectors.any(axis=1)]
        if self._space is None or not len(readable):
            return unit(readable.sum(axis=0))
        return unit(_contrast(readable.mean(axis=0), self._space.sample_vectors))


def _contrast(examples_mean: Floats, sample: Floats) -> Floats:
    """Return the weights that best tell the examples from the sample, by maximum entropy.

    The examples' mean alone also favours the large subjects next to theirs, which crowd a rare
    one out. So each step moves away from the texts of the sample that score highest.
    """
    weights = _FIRST_LENGTH * unit(examples_mean)
    for _ in range(_FITTING_STEPS):
        odds = np.exp(sample @ weights)
        favoured_mean = (odds / odds.sum()) @ sample
        weights += _STEP_SIZE * (examples_mean - favoured_mean - _WEIGHT_DECAY * weights)
    return weights
