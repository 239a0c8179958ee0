"""Read a table of questions and their answers."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from s2v.errors import InputError
from s2v.files import check_size, open_listing
from s2v.files.rows import Listing, MissingColumn, find_column
from s2v.text.folding import fold

MAX_ROWS, MAX_LENGTH = 50_000, 4000
_QUESTIONS = ("question", "questions", "q", "질문", "문의")
_ANSWERS = ("answer", "answers", "a", "답변", "답", "대답", "응답", "response", "reply")


class Table(NamedTuple):
    pairs: list[tuple[str, str]]
    skipped: int
    """Rows with no answer, or with no words in their question."""


def read_answered(path: Path, columns: Sequence[str] | None = None) -> Table:
    questions, answers = ([columns[0]], [columns[1]]) if columns else (_QUESTIONS, _ANSWERS)
    check_size(path)
    rows = list(islice(_listing(path, questions).rows(), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise InputError(f"{path}: it has more than {MAX_ROWS:,} rows.")
    names = list(dict.fromkeys(name for row in rows for name in row.fields or ()))
    found = [at for name in answers if (at := find_column(names, name)) is not None]
    if not found:
        raise InputError(f"{path}: it needs a column named {answers[0]}, with answers in it.")
    cells = ((row.text, (row.fields or {}).get(names[found[0]])) for row in rows)
    pairs = [(_tidy(q), _tidy(str(a))) for q, a in cells if a is not None and str(a).strip()]
    if long := next((q for q, a in pairs if max(len(q), len(a)) > MAX_LENGTH), None):
        raise InputError(
            f"{path}: the row {long[:40]!r} has over {MAX_LENGTH:,} characters in a cell."
        )
    pairs = [(question, answer) for question, answer in pairs if fold(question)]
    if not pairs:
        raise InputError(f"{path}: no row has both a question and an answer.")
    return Table(pairs, len(rows) - len(pairs))


def _listing(path: Path, names: Sequence[str]) -> Listing:
    for name in names:
        with suppress(MissingColumn):
            listing = open_listing(path, name)
            next(listing.rows())
            return listing
    raise InputError(f"{path}: it needs a header row with a column named {names[0]}.")


def _tidy(cell: str) -> str:
    return cell.replace("\r\n", "\n").strip()
