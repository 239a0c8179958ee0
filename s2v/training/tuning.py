"""Tune word vectors so that sentences labelled as the same come out nearer than the others."""

import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from s2v.analysis.evaluation import Records, read_records
from s2v.models.blend.spelling import SpellingEncoder
from s2v.models.blend.words import WordsEncoder
from s2v.models.vectors import Floats
from s2v.text.folding import fold
from s2v.text.tokens import Sentence, analyze

Groups = list[list[Sentence]]
"""Each group's sentences mean the same."""

_EQUIVALENT = 3.8
"""Of 5, on the STS benchmark's scale."""
_EPOCHS, _BATCH, _RATE, _TEMPERATURE = 6, 512, 0.25, 0.07
_WORDS_SHARE = 0.4


def read_groups(data: Path) -> list[Groups]:
    """Read a set from each of DATA/train/*.jsonl, and one of translations."""
    sets = []
    rated: list[Records] = []
    for path in sorted(data.glob("train/*.jsonl")):
        records, by_label = read_records(path), defaultdict(list)
        for record in records:
            if "label" in record and "text" in record:
                by_label[record["label"]].append(record["text"])
        pairs = [r for r in records if {"a", "b", "score"} <= r.keys()]
        alike = [[r["a"], r["b"]] for r in pairs if r["score"] >= _EQUIVALENT]
        sets.append([*by_label.values(), *alike])
        # Two files with the very same scores are one set in two languages, as KorSTS and STSb are.
        for other in rated:
            if pairs and [r["score"] for r in pairs] == [r["score"] for r in other]:
                sets.append([[x["b"], y["b"]] for x, y in zip(pairs, other, strict=True)])
        rated.append(pairs)
    analyzed = [[[analyze(t) for t in map(fold, group) if t] for group in each] for each in sets]
    return [[group for group in groups if len(group) > 1] for groups in analyzed]


def tune(words: WordsEncoder, spelling: SpellingEncoder, sets: Sequence[Groups]) -> Floats:
    """Return weighted, whitened word vectors after contrastive training with Adagrad.

    Pairs are scored with the spelling part too, so the vectors learn what spelling misses.
    """
    table = words.words.vectors * words.words.scales[:, None]
    lengths = np.linalg.norm(table, axis=1, keepdims=True)
    table = (table - lengths * words.whitening.mean / 2) @ words.whitening.matrix
    table /= np.median(np.linalg.norm(table, axis=1))
    squares, rng = np.full((len(table), 1), 0.1), random.Random(0)
    for _ in range(_EPOCHS):
        for batch in _batches(sets, rng):
            first, second = zip(*batch, strict=True)
            bags = [_bags(words.words.rows, side) for side in (first, second)]
            spelled = spelling.encode(first) @ spelling.encode(second).T
            slopes = _slopes(bags[0] @ table, bags[1] @ table, spelled)
            slope = bags[0].T @ slopes[0] + bags[1].T @ slopes[1]
            squares += (slope**2).sum(axis=1, keepdims=True)
            table -= _RATE * slope / np.sqrt(squares)
    return np.asarray(table, np.float32)


def _batches(sets: Sequence[Groups], rng: random.Random) -> list[list[list[Sentence]]]:
    """Draw pairs. A batch comes from one set, so that its other pairs are near misses."""
    batches = []
    for groups in sets:
        for draw in range(3):
            pairs = [rng.sample(group, 2) for group in groups if len(group) > draw + 1]
            rng.shuffle(pairs)
            batches += [pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH)]
    rng.shuffle(batches)
    return batches


def _bags(rows: dict[str, int], sentences: Sequence[Sentence]) -> sparse.csr_array:
    bags = sparse.dok_array((len(sentences), len(rows)), dtype=np.float32)
    for number, sentence in enumerate(sentences):
        for stem in sentence.stems.keys() & rows.keys():
            bags[number, rows[stem]] = sentence.stems[stem]
    return bags.tocsr()


def _slopes(first: Floats, second: Floats, spelled: Floats) -> list[Floats]:
    """Return the gradient, for each side, of the loss of picking a partner from the batch."""
    lengths = [np.linalg.norm(side, axis=1, keepdims=True) + 1e-6 for side in (first, second)]
    a, b = first / lengths[0], second / lengths[1]
    odds = np.exp((_WORDS_SHARE * a @ b.T + (1 - _WORDS_SHARE) * spelled - 1) / _TEMPERATURE)
    error = odds / odds.sum(axis=1, keepdims=True) + odds / odds.sum(axis=0) - 2 * np.eye(len(a))
    return [
        (pull - side * (pull * side).sum(axis=1, keepdims=True)) / length
        for side, pull, length in zip((a, b), (error @ b, error.T @ a), lengths, strict=True)
    ]
