"""Say why two texts score as they do."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from s2v.errors import InputError
from s2v.models.sentence2vec import Sentence2Vec

_RELATED = 0.5
_MOST_WORDS = 200


@dataclass(frozen=True)
class WordMatch:
    a: str
    b: str
    score: float
    """1 for the same word."""

    def __str__(self) -> str:
        return self.a if self.a == self.b else f"{self.a} ≈ {self.b}"


@dataclass(frozen=True)
class Comparison:
    score: float
    method: str
    parts: dict[str, float]
    """What each part of the vectors adds to the score."""
    matched: list[WordMatch]
    unread: list[str]
    """Which of "a" and "b" has nothing that the model can read."""


def compare(model: Sentence2Vec, a: str, b: str) -> Comparison:
    first, second = model.encode([a, b])
    pieces = np.split(first * second, list(accumulate(model.parts.values()))[:-1])
    return Comparison(
        float(np.clip(first @ second, -1, 1)),
        model.encoder.method,
        {name: float(piece.sum()) for name, piece in zip(model.parts, pieces, strict=True)},
        _matched(model, a, b),
        [name for name, vector in [("a", first), ("b", second)] if not vector.any()],
    )


def nearest_words(
    model: Sentence2Vec, words: Sequence[str], minus: Sequence[str] = (), count: int = 10
) -> list[tuple[str, float]]:
    """Return the words nearest to the sum of some, less others. 어울려요 stands for 어울리."""
    vocabulary = model.encoder.vocabulary

    def entries(word: str) -> list[str]:
        tokens = [word] if word in vocabulary.rows else model.encoder.tokens(word)
        if known := [token for token in tokens if token in vocabulary.rows]:
            return known
        raise InputError(f'The model has no vector for "{word}".')

    added, removed = (
        [entry for word in side for entry in entries(word)] for side in (words, minus)
    )
    return vocabulary.nearest(added, removed, count)


def _matched(model: Sentence2Vec, a: str, b: str) -> list[WordMatch]:
    """Pair the shared words, then the related ones, nearest first and each word once."""
    vocabulary, first, second = model.encoder.vocabulary, *map(model.encoder.tokens, (a, b))
    # Spelling matches any word. Word vectors match only those that they know.
    shared = [
        w for w in first if w in second and ("spelling" in model.parts or w in vocabulary.rows)
    ]
    matches = [WordMatch(first[word], second[word], 1.0) for word in shared]
    left, right = (
        [word for word in own if word in vocabulary.rows and word not in other][:_MOST_WORDS]
        for own, other in [(first, second), (second, first)]
    )
    scores = vocabulary.directions(left) @ vocabulary.directions(right).T
    while scores.max(initial=0) >= _RELATED:
        row, column = divmod(int(scores.argmax()), len(right))
        matches.append(
            WordMatch(first[left[row]], second[right[column]], float(scores[row, column]))
        )
        scores[row] = scores[:, column] = 0
    return matches
