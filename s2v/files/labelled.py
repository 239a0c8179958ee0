"""Read a file of labelled pairs, or of stored texts and queries, to score models on."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from s2v.errors import InputError
from s2v.files import open_listing
from s2v.files.rows import MissingColumn, find_column

MAX_ROWS = 20_000
_PAIRS = [("a", "b"), ("sentence1", "sentence2"), ("question1", "question2"), ("text1", "text2")]
_SCORES = ("score", "label", "is_duplicate", "점수")


def read_labelled(path: Path, columns: Sequence[str] | None) -> tuple[str, list[dict[str, Any]]]:
    """Return the task, "pairs", "search" or "suggest", and its records."""
    for a, b, *score in [columns] if columns else _PAIRS:
        with suppress(MissingColumn):
            return "pairs", _pairs(path, _fields(path, a), a, b, score or _SCORES)
    with suppress(MissingColumn):
        if not columns:
            return _groups(path, _fields(path, "role"))
    raise InputError(
        f"{path} needs the columns {', '.join(columns or ['a', 'b', 'score'])}. "
        "Name your own with --columns A B SCORE."
    )


def _fields(path: Path, column: str) -> list[Mapping[str, Any]]:
    rows = list(islice(open_listing(path, column).rows(), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows. Evaluate on a sample.")
    return [row.fields or {} for row in rows]


def _value(fields: Mapping[str, Any], *names: str) -> Any:
    """Return the value under the first of these names, or None for an empty one."""
    for name in names:
        if (position := find_column(list(fields), name)) is not None:
            value = list(fields.values())[position]
            return (value.strip() or None) if isinstance(value, str) else value
    return None


def _pairs(
    path: Path, rows: Sequence[Mapping[str, Any]], a: str, b: str, score: Sequence[str]
) -> list[dict[str, Any]]:
    if all(_value(row, b) is None for row in rows):
        raise MissingColumn
    records = []
    for number, row in enumerate(rows, start=1):
        rating, other = math.nan, _value(row, b)
        with suppress(TypeError, ValueError):
            value = _value(row, *score)
            rating = float(value.replace(",", ".") if isinstance(value, str) else value)
        if other is None or not math.isfinite(rating):
            raise InputError(
                f"{path}: pair {number} needs a text as {b} and a number as {score[0]}."
            )
        records.append({"a": str(_value(row, a)), "b": str(other), "score": rating})
    if len({record["score"] for record in records}) < 2:
        raise InputError(f"{path}: every pair has the same score, so there is nothing to rank.")
    return records


def _groups(path: Path, rows: Sequence[Mapping[str, Any]]) -> tuple[str, list[dict[str, Any]]]:
    records = [
        {"role": str(_value(row, "role")).lower(), "text": str(_value(row, "text") or "")}
        | {"label": None if (label := _value(row, "label")) is None else str(label)}
        for row in rows
    ]
    labelled = {record["role"] for record in records if record["label"] and record["text"]}
    if labelled != {"stored", "query"}:
        raise InputError(f"{path} needs rows with the roles stored and query, a text and a label.")
    unanswerable = any(record["label"] is None for record in records)
    return "suggest" if unanswerable else "search", records
