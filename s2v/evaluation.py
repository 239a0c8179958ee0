"""Score an encoder on labelled pairs and groups. Every figure is out of 100."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from s2v.vectors import Floats

Encode = Callable[[Sequence[str]], Floats]
Records = list[dict[str, Any]]


def read_records(path: Path) -> Records:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def score_pairs(encode: Encode, records: Records) -> float:
    """Spearman correlation of the similarity of `a` and `b` with `score`."""
    a, b = (encode([record[side] for record in records]) for side in "ab")
    return 100 * float(spearmanr((a * b).sum(axis=1), [r["score"] for r in records]).statistic)


def score_search(encode: Encode, records: Records) -> float:
    """Share of queries whose best stored text has the same label."""
    return 100 * float(best_matches(encode, records)[1].mean())


def score_suggest(encode: Encode, records: Records) -> float:
    """Share of answerable queries answered at the best cut that keeps precision at 95%."""
    scores, right = best_matches(encode, records)
    answered = np.cumsum(right[np.argsort(-scores, kind="stable")])
    precise = answered[answered >= 0.95 * np.arange(1, len(answered) + 1)]
    answerable = sum(r["role"] == "query" and r["label"] is not None for r in records)
    return 100 * int(precise.max(initial=0)) / answerable


def best_matches(encode: Encode, records: Records) -> tuple[Floats, np.ndarray[Any, Any]]:
    """Return each query's best score, and whether that stored text has the query's label."""
    stored, queries = ([r for r in records if r["role"] == role] for role in ("stored", "query"))
    scores = encode([r["text"] for r in queries]) @ encode([r["text"] for r in stored]).T
    best = scores.argmax(axis=1)
    right = [q["label"] == stored[row]["label"] for q, row in zip(queries, best, strict=True)]
    return scores.max(axis=1), np.array(right)
