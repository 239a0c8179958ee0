"""Read a file of labelled pairs, or of stored texts and queries, to score models on."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from s2v.errors import InputError
from s2v.files.reading import open_listing
from s2v.files.rows import Column, Fields, MissingColumn, user_column
from s2v.files.source import errors_naming

MAX_ROWS = 20_000
_USUAL_PAIR_NAMES = [
    ("a", "b"),
    ("sentence1", "sentence2"),
    ("question1", "question2"),
    ("text1", "text2"),
]
_SCORES = Column(("score", "label", "is_duplicate", "점수"))
_ROLE = Column(("role",))
_TEXT = Column(("text",))
_LABEL = Column(("label",))


class Labelled(NamedTuple):
    """A file's records, and the task that they are for: "pairs", "search" or "suggest"."""

    task: str
    records: list[dict[str, Any]]


class _PairColumns(NamedTuple):
    """The columns of a pair's two texts, and of how alike they are."""

    a: Column
    b: Column
    score: Column


def read_labelled(path: Path, columns: Sequence[str] | None) -> Labelled:
    """Read the file as pairs if it has their columns, and otherwise as stored texts and queries."""
    for candidate in _pair_columns(columns):
        with suppress(MissingColumn):
            rows = _read_fields(path, candidate.a)
            with errors_naming(path):
                return _as_pairs(rows, candidate)
    if not columns:
        with suppress(MissingColumn):
            rows = _read_fields(path, _ROLE)
            with errors_naming(path):
                return _as_stored_and_queries(rows)
    needed = ", ".join(columns or ["a", "b", "score"])
    raise InputError(f"{path} needs the columns {needed}. Name your own with --columns A B SCORE.")


def _pair_columns(typed: Sequence[str] | None) -> list[_PairColumns]:
    """Return the columns that the user named, or else the usual ones in the order to try them."""
    if typed:
        a, b, score = map(user_column, typed)
        return [_PairColumns(a, b, score)]
    return [_PairColumns(Column((a,)), Column((b,)), _SCORES) for a, b in _USUAL_PAIR_NAMES]


def _read_fields(path: Path, column: Column) -> list[Fields]:
    rows = list(islice(open_listing(path, column.names[0]).rows(), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows. Evaluate on a sample.")
    return [row.fields or Fields() for row in rows]


def _value(fields: Fields, column: Column) -> Any:
    """Return the row's value in the column, or None for an empty one."""
    value = fields.value(column)
    if isinstance(value, str):
        return value.strip() or None
    return value


def _as_pairs(rows: Sequence[Fields], columns: _PairColumns) -> Labelled:
    if all(_value(row, columns.b) is None for row in rows):
        raise MissingColumn
    records = []
    for number, row in enumerate(rows, start=1):
        second = _value(row, columns.b)
        score = _finite_number(_value(row, columns.score))
        if second is None or score is None:
            raise InputError(
                f"pair {number} needs a text as {columns.b.names[0]} "
                f"and a number as {columns.score.names[0]}."
            )
        first = _value(row, columns.a)
        records.append({"a": str(first), "b": str(second), "score": score})
    if len({record["score"] for record in records}) < 2:
        raise InputError("every pair has the same score, so there is nothing to rank.")
    return Labelled("pairs", records)


def _finite_number(value: Any) -> float | None:
    if isinstance(value, str):
        value = value.replace(",", ".")  # a decimal comma
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None


def _as_stored_and_queries(rows: Sequence[Fields]) -> Labelled:
    records = []
    for row in rows:
        role = str(_value(row, _ROLE)).lower()
        text = str(_value(row, _TEXT) or "")
        label = _value(row, _LABEL)
        records.append({"role": role, "text": text, "label": None if label is None else str(label)})
    labelled_roles = {record["role"] for record in records if record["label"] and record["text"]}
    if labelled_roles != {"stored", "query"}:
        raise InputError("it needs rows with the roles stored and query, a text and a label.")
    has_unanswerable = any(record["label"] is None for record in records)
    return Labelled("suggest" if has_unanswerable else "search", records)
