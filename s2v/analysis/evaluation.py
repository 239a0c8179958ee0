"""Score a method on labelled pairs and groups. Every figure is out of 100."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr

from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.vectors import Floats
from s2v.progress import counted_slices, counting

Compare = Callable[[Sequence[str], Sequence[str]], Floats]
"""Gives a row for each query, with its score against each stored text."""
Records = list[dict[str, Any]]

_PAIRS_AT_ONCE = 2000
_TEXTS_AT_ONCE = 512
_MIN_PRECISION = 0.95


class _BestMatches(NamedTuple):
    """For each query, its best score, and whether that stored text has the query's label."""

    scores: Floats
    is_right: NDArray[np.bool_]


def by_vectors(encode: Callable[[Sequence[str]], Floats]) -> Compare:
    """Return the method that scores texts by the dot product of their vectors."""
    return lambda queries, stored: encode(queries) @ encode(stored).T


def score_model(model: Sentence2Vec, name: str, task: str, records: Records) -> float:
    """Score a model's vectors on one of the `SCORERS`' tasks, with one bar for all of its texts."""
    texts_a_record = 2 if task == "pairs" else 1
    with counting(f"Scoring {name}", texts_a_record * len(records)) as advance:

        def encode(texts: Sequence[str]) -> Floats:
            vectors = np.empty((len(texts), model.dimensions), np.float32)
            for batch in counted_slices(len(texts), _TEXTS_AT_ONCE, advance):
                vectors[batch] = model.encode(texts[batch])
            return vectors

        return SCORERS[task](by_vectors(encode), records)


def read_records(path: Path) -> Records:
    """Read a JSON Lines file."""
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def pair_scores(compare: Compare, records: Records) -> Floats:
    """Return the score of each record's `a` against its own `b`."""
    scores = []
    for start in range(0, len(records), _PAIRS_AT_ONCE):
        block = records[start : start + _PAIRS_AT_ONCE]
        matrix = compare([record["a"] for record in block], [record["b"] for record in block])
        scores.append(matrix.diagonal().copy())  # a view would keep the whole matrix in memory
    return np.concatenate(scores)


def score_pairs(compare: Compare, records: Records) -> float:
    """Spearman correlation of the similarity of `a` and `b` with `score`, or 0 if it is flat."""
    scores = pair_scores(compare, records)
    if scores.min() == scores.max():
        return 0.0
    ratings = [record["score"] for record in records]
    return 100 * float(spearmanr(scores, ratings).statistic)


def score_search(compare: Compare, records: Records) -> float:
    """Share of queries whose best stored text has the same label."""
    return 100 * float(_best_matches(compare, records).is_right.mean())


def score_suggest(compare: Compare, records: Records) -> float:
    """Share of answerable queries answered at the best cut that keeps precision at 95%."""
    matches = _best_matches(compare, records)
    best_first = np.argsort(-matches.scores, kind="stable")
    # Each entry stands for the cut just below one query.
    right_counts = np.cumsum(matches.is_right[best_first])
    answered_counts = np.arange(1, len(right_counts) + 1)
    is_precise = right_counts >= _MIN_PRECISION * answered_counts
    most_right = int(right_counts[is_precise].max(initial=0))
    answerable = [query for query in _with_role(records, "query") if query["label"] is not None]
    return 100 * most_right / len(answerable)


def _best_matches(compare: Compare, records: Records) -> _BestMatches:
    stored = _with_role(records, "stored")
    queries = _with_role(records, "query")
    scores = compare([query["text"] for query in queries], [record["text"] for record in stored])
    is_right = [
        query["label"] == stored[best_row]["label"]
        for query, best_row in zip(queries, scores.argmax(axis=1), strict=True)
    ]
    return _BestMatches(scores.max(axis=1), np.array(is_right))


def _with_role(records: Records, role: str) -> Records:
    return [record for record in records if record["role"] == role]


SCORERS = {"pairs": score_pairs, "search": score_search, "suggest": score_suggest}
