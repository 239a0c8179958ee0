"""Score a method on labelled pairs and groups. Every figure is out of 100."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from s2v.models.vectors import Floats

Compare = Callable[[Sequence[str], Sequence[str]], Floats]
"""Gives a row for each query, with its score against each stored text."""
Records = list[dict[str, Any]]

_BLOCK = 2000


def by_vectors(encode: Callable[[Sequence[str]], Floats]) -> Compare:
    return lambda queries, stored: encode(queries) @ encode(stored).T


def read_records(path: Path) -> Records:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def pair_scores(compare: Compare, records: Records) -> Floats:
    blocks = (records[start : start + _BLOCK] for start in range(0, len(records), _BLOCK))
    sides = ([[record[side] for record in block] for side in "ab"] for block in blocks)
    return np.concatenate([compare(a, b).diagonal().copy() for a, b in sides])


def score_pairs(compare: Compare, records: Records) -> float:
    """Spearman correlation of the similarity of `a` and `b` with `score`, or 0 if it is flat."""
    scores = pair_scores(compare, records)
    if not np.ptp(scores):
        return 0.0
    return 100 * float(spearmanr(scores, [record["score"] for record in records]).statistic)


def score_search(compare: Compare, records: Records) -> float:
    """Share of queries whose best stored text has the same label."""
    return 100 * float(best_matches(compare, records)[1].mean())


def score_suggest(compare: Compare, records: Records) -> float:
    """Share of answerable queries answered at the best cut that keeps precision at 95%."""
    scores, right = best_matches(compare, records)
    answered = np.cumsum(right[np.argsort(-scores, kind="stable")])
    precise = answered[answered >= 0.95 * np.arange(1, len(answered) + 1)]
    answerable = sum(r["role"] == "query" and r["label"] is not None for r in records)
    return 100 * int(precise.max(initial=0)) / answerable


def best_matches(compare: Compare, records: Records) -> tuple[Floats, np.ndarray[Any, Any]]:
    """Return each query's best score, and whether that stored text has the query's label."""
    stored, queries = ([r for r in records if r["role"] == role] for role in ("stored", "query"))
    scores = compare([r["text"] for r in queries], [r["text"] for r in stored])
    best = scores.argmax(axis=1)
    right = [q["label"] == stored[row]["label"] for q, row in zip(queries, best, strict=True)]
    return scores.max(axis=1), np.array(right)


SCORERS = {"pairs": score_pairs, "search": score_search, "suggest": score_suggest}
