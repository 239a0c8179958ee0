"""Read a file of labelled pairs, or of stored texts and queries, to score models on."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from s2v.errors import InputError
from s2v.files import errors_naming, open_listing
from s2v.files.rows import Column, Fields, MissingColumn, typed_column

MAX_ROWS = 20_000
_PAIRS = [("a", "b"), ("sentence1", "sentence2"), ("question1", "question2"), ("text1", "text2")]
_SCORES = Column(("score", "label", "is_duplicate", "점수"))
_ROLE = Column(("role",))
_TEXT = Column(("text",))
_LABEL = Column(("label",))


class _PairColumns(NamedTuple):
    a: Column
    b: Column
    score: Column


def read_labelled(path: Path, columns: Sequence[str] | None) -> tuple[str, list[dict[str, Any]]]:
    """Return the task, "pairs", "search" or "suggest", and its records."""
    for candidate in _pair_columns(columns):
        with suppress(MissingColumn):
            rows = _fields(path, candidate.a)
            with errors_naming(path):
                return "pairs", _pairs(rows, candidate)
    with suppress(MissingColumn):
        if not columns:
            rows = _fields(path, _ROLE)
            with errors_naming(path):
                return _groups(rows)
    raise InputError(
        f"{path} needs the columns {', '.join(columns or ['a', 'b', 'score'])}. "
        "Name your own with --columns A B SCORE."
    )


def _pair_columns(typed: Sequence[str] | None) -> list[_PairColumns]:
    """Return the columns that the user named, or else the usual ones in the order to try them."""
    if typed:
        a, b, score = map(typed_column, typed)
        return [_PairColumns(a, b, score)]
    return [_PairColumns(Column((a,)), Column((b,)), _SCORES) for a, b in _PAIRS]


def _fields(path: Path, column: Column) -> list[Fields]:
    rows = list(islice(open_listing(path, column.names[0]).rows(), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows. Evaluate on a sample.")
    return [row.fields or Fields() for row in rows]


def _value(fields: Fields, column: Column) -> Any:
    """Return the row's value in the column, or None for an empty one."""
    value = fields.value(column)
    return (value.strip() or None) if isinstance(value, str) else value


def _pairs(rows: Sequence[Fields], columns: _PairColumns) -> list[dict[str, Any]]:
    if all(_value(row, columns.b) is None for row in rows):
        raise MissingColumn
    records = []
    for number, row in enumerate(rows, start=1):
        other = _value(row, columns.b)
        score = _value(row, columns.score)
        rating = math.nan
        with suppress(TypeError, ValueError):
            rating = float(score.replace(",", ".") if isinstance(score, str) else score)
        if other is None or not math.isfinite(rating):
            raise InputError(
                f"pair {number} needs a text as {columns.b.names[0]} "
                f"and a number as {columns.score.names[0]}."
            )
        records.append({"a": str(_value(row, columns.a)), "b": str(other), "score": rating})
    if len({record["score"] for record in records}) < 2:
        raise InputError("every pair has the same score, so there is nothing to rank.")
    return records


def _groups(rows: Sequence[Fields]) -> tuple[str, list[dict[str, Any]]]:
    records = [
        {"role": str(_value(row, _ROLE)).lower(), "text": str(_value(row, _TEXT) or "")}
        | {"label": None if (label := _value(row, _LABEL)) is None else str(label)}
        for row in rows
    ]
    labelled = {record["role"] for record in records if record["label"] and record["text"]}
    if labelled != {"stored", "query"}:
        raise InputError("it needs rows with the roles stored and query, a text and a label.")
    unanswerable = any(record["label"] is None for record in records)
    return "suggest" if unanswerable else "search", records
