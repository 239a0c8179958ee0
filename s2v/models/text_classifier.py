"""Classify short texts by their hashed words and n-grams. It needs no sentence model."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import regex
from numpy.typing import NDArray

from s2v.models.blend.ngrams import letter_ngrams
from s2v.models.model_files import reading_model_file, whole_file
from s2v.models.perceptron import softmax
from s2v.models.vectors import Floats

BUCKETS = 2**15

_TOKEN = regex.compile(r"[\p{L}\p{M}']+|\d+|[?!]")
_DIGITS = regex.compile(r"\d+")
_EDGE_WORDS = 30
"""Of a longer text, only this many words at each end are read."""


class Sample(NamedTuple):
    """A text to classify."""

    folded: str
    tags: tuple[str, ...] = ()
    """Facts about it that its words don't show."""


class SparseRows(NamedTuple):
    """The features of some samples, in parallel arrays with an entry for each."""

    rows: NDArray[np.int64]
    buckets: NDArray[np.int64]
    values: Floats


@dataclass(frozen=True)
class TextClassifier:
    """Multinomial logistic regression."""

    weights: NDArray[np.int8]
    """A row for each class, and a column for each bucket."""
    scale: float
    biases: Floats

    def probabilities(self, samples: Sequence[Sample]) -> Floats:
        """Return a row for each sample, with a column for each class."""
        rows, buckets, values = features_of(samples)
        sums = [
            np.bincount(rows, weights=of_class.take(buckets) * values, minlength=len(samples))
            for of_class in self.weights
        ]
        return softmax(np.array(sums, np.float32).T * self.scale + self.biases)

    def save(self, path: Path) -> None:
        with whole_file(path) as file:
            np.savez_compressed(file, weights=self.weights, scale=self.scale, biases=self.biases)

    @classmethod
    def load(cls, path: Path) -> Self:
        with reading_model_file(path), np.load(path, allow_pickle=False) as arrays:
            return cls(arrays["weights"], float(arrays["scale"]), arrays["biases"])


def features_of(samples: Sequence[Sample]) -> SparseRows:
    """Hash several families of features, each scaled to a length of 1 in every sample.

    The ends of a text have families of their own: English asks at its start, and Korean at its end.
    """
    word_lists = [_words(sample.folded) for sample in samples]
    families = [
        _letter_family(word_lists, seed=1),
        _letter_family([words[:1] for words in word_lists], seed=2),
        _letter_family([_last_word(words) for words in word_lists], seed=3),
        _name_family([_words_and_pairs(words) for words in word_lists]),
        _name_family([_tags(*each) for each in zip(samples, word_lists, strict=True)]),
    ]
    values = [(np.bincount(rows).clip(min=1) ** -0.5).take(rows) for rows, _ in families]
    return SparseRows(
        rows=np.concatenate([rows for rows, _ in families]),
        buckets=np.concatenate([hashes for _, hashes in families]) & (BUCKETS - 1),
        values=np.concatenate(values, dtype=np.float32),
    )


def _words(folded: str) -> list[str]:
    words: list[str] = _TOKEN.findall(_DIGITS.sub("0", folded))
    del words[_EDGE_WORDS:-_EDGE_WORDS]
    return words


def _last_word(words: list[str]) -> list[str]:
    for word in reversed(words):
        if word not in "?!":
            return [word]
    return []


def _words_and_pairs(words: list[str]) -> list[str]:
    return [*words, *map(" ".join, pairwise(["^", *words, "$"]))]


def _tags(sample: Sample, words: list[str]) -> list[str]:
    tags = [*sample.tags, f"length {len(words).bit_length()}"]
    return [f"#{tag}" for tag in tags]


_Family = tuple[NDArray[np.int64], NDArray[np.int64]]
"""The row and the hash of each feature."""


def _letter_family(word_lists: Sequence[list[str]], seed: int) -> _Family:
    features = letter_ngrams(word_lists, seed)
    return features.rows, features.hashes


def _name_family(name_lists: Sequence[list[str]]) -> _Family:
    rows = np.repeat(np.arange(len(name_lists)), list(map(len, name_lists)))
    names = map(str.encode, chain.from_iterable(name_lists))
    return rows, np.fromiter(map(zlib.crc32, names), np.int64)
