"""Tune word vectors so that sentences labelled as the same come out nearer than the others."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from s2v.models.blend.spelling import SpellingEncoder
from s2v.models.blend.words import WordsEncoder
from s2v.models.vectors import Floats
from s2v.text.tokens import Sentence
from s2v.training.paraphrase_groups import Groups

_EPOCHS = 6
_BATCH_PAIRS = 512
_MAX_PAIRS_PER_GROUP = 3
"""In one epoch. A smaller group gives one pair fewer than it has sentences."""
_LEARNING_RATE = 0.25
_INITIAL_SQUARED_GRADIENT = 0.1
_TEMPERATURE = 0.07
_WORDS_SHARE = 0.4
"""The words' share of a pair's score. Spelling gets the rest."""
_LENGTH_EPSILON = 1e-6


class _Batch(NamedTuple):
    """Pairs of sentences that mean the same: each of `left` with its place in `right`."""

    left: list[Sentence]
    right: list[Sentence]


def tune(words: WordsEncoder, spelling: SpellingEncoder, data_sets: Sequence[Groups]) -> Floats:
    """Return weighted, whitened word vectors after contrastive training with Adagrad.

    Pairs are scored with the spelling part too, so the vectors learn what spelling misses.
    """
    table = _whitened_table(words)
    squared_gradients = np.full((len(table), 1), _INITIAL_SQUARED_GRADIENT)
    rng = random.Random(0)
    for _ in range(_EPOCHS):
        for batch in _draw_batches(data_sets, rng):
            left_bags = _bags_of_words(words.words.rows, batch.left)
            right_bags = _bags_of_words(words.words.rows, batch.right)
            spelling_scores = spelling.encode(batch.left) @ spelling.encode(batch.right).T
            left_gradient, right_gradient = _contrastive_gradients(
                left_bags @ table, right_bags @ table, spelling_scores
            )
            gradient = left_bags.T @ left_gradient + right_bags.T @ right_gradient
            squared_gradients += (gradient**2).sum(axis=1, keepdims=True)
            table -= _LEARNING_RATE * gradient / np.sqrt(squared_gradients)
    return np.asarray(table, np.float32)


def _whitened_table(words: WordsEncoder) -> Floats:
    """Apply the sentences' whitening to each word's vector, and make the median length 1."""
    weighted = words.words.vectors * words.words.scales[:, None]
    lengths = np.linalg.norm(weighted, axis=1, keepdims=True)
    centred = weighted - lengths * words.whitening.mean / 2
    table: Floats = centred @ words.whitening.matrix
    table /= np.median(np.linalg.norm(table, axis=1))
    return table


def _draw_batches(data_sets: Sequence[Groups], rng: random.Random) -> list[_Batch]:
    """Draw an epoch's pairs. A batch comes from one set, so its other pairs are near misses."""
    batches = []
    for groups in data_sets:
        for draw in range(1, _MAX_PAIRS_PER_GROUP + 1):
            pairs = [rng.sample(group, 2) for group in groups if len(group) > draw]
            rng.shuffle(pairs)
            for start in range(0, len(pairs), _BATCH_PAIRS):
                chosen = pairs[start : start + _BATCH_PAIRS]
                lefts = [left for left, _ in chosen]
                rights = [right for _, right in chosen]
                batches.append(_Batch(lefts, rights))
    rng.shuffle(batches)
    return batches


def _bags_of_words(rows: dict[str, int], sentences: Sequence[Sentence]) -> sparse.csr_array:
    """Return a row for each sentence, with the weight of each known stem in that stem's column."""
    bags = sparse.dok_array((len(sentences), len(rows)), dtype=np.float32)
    for number, sentence in enumerate(sentences):
        for stem in sentence.stems.keys() & rows.keys():
            bags[number, rows[stem]] = sentence.stems[stem]
    return bags.tocsr()


def _contrastive_gradients(
    left: Floats, right: Floats, spelling_scores: Floats
) -> tuple[Floats, Floats]:
    """Return the gradient of the loss for each side's sentence vectors.

    The loss is the cross-entropy of picking a sentence's partner out of the batch, both ways.
    """
    left_lengths = np.linalg.norm(left, axis=1, keepdims=True) + _LENGTH_EPSILON
    right_lengths = np.linalg.norm(right, axis=1, keepdims=True) + _LENGTH_EPSILON
    left_units = left / left_lengths
    right_units = right / right_lengths
    scores = _WORDS_SHARE * left_units @ right_units.T + (1 - _WORDS_SHARE) * spelling_scores
    # No score is above 1, so taking 1 away keeps the exponential small. Softmax is unchanged.
    odds = np.exp((scores - 1) / _TEMPERATURE)
    picked_by_left = odds / odds.sum(axis=1, keepdims=True)
    picked_by_right = odds / odds.sum(axis=0)
    partners = np.eye(len(left))
    error = picked_by_left + picked_by_right - 2 * partners
    left_gradient = _before_normalizing(error @ right_units, left_units, left_lengths)
    right_gradient = _before_normalizing(error.T @ left_units, right_units, right_lengths)
    return left_gradient, right_gradient


def _before_normalizing(gradient: Floats, units: Floats, lengths: Floats) -> Floats:
    """Turn a gradient for unit vectors into one for the vectors that they were made from."""
    along_vector = units * (gradient * units).sum(axis=1, keepdims=True)
    return np.asarray((gradient - along_vector) / lengths)
