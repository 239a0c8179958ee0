"""Read a table of questions and their answers."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from s2v.errors import InputError
from s2v.files import check_size, errors_naming, open_listing
from s2v.files.rows import Column, Listing, MissingColumn, Row, typed_column
from s2v.text.folding import fold

MAX_ROWS = 50_000
MAX_LENGTH = 4000
_QUESTIONS = Column(("question", "questions", "q", "질문", "문의"))
_ANSWERS = Column(("answer", "answers", "a", "답변", "답", "대답", "응답", "response", "reply"))


class Table(NamedTuple):
    pairs: list[tuple[str, str]]
    skipped: int
    """Rows with no answer, or with no words in their question."""


def read_answered(path: Path, columns: Sequence[str] | None = None) -> Table:
    questions = typed_column(columns[0]) if columns else _QUESTIONS
    answers = typed_column(columns[1]) if columns else _ANSWERS
    check_size(path)
    rows = list(islice(_listing(path, questions).rows(), MAX_ROWS + 1))
    with errors_naming(path):
        if len(rows) > MAX_ROWS:
            raise InputError(f"it has more than {MAX_ROWS:,} rows.")
        pairs = _pairs(rows, questions, answers)
        if long := next((q for q, a in pairs if max(len(q), len(a)) > MAX_LENGTH), None):
            raise InputError(f"the row {long[:40]!r} has over {MAX_LENGTH:,} characters in a cell.")
        pairs = [(question, answer) for question, answer in pairs if fold(question)]
        if not pairs:
            raise InputError("no row has both a question and an answer.")
    return Table(pairs, len(rows) - len(pairs))


def _listing(path: Path, questions: Column) -> Listing:
    for name in questions.names:
        with suppress(MissingColumn):
            listing = open_listing(path, name)
            next(listing.rows())
            return listing
    raise InputError(f"{path}: it needs a header row with a column named {questions.names[0]}.")


def _pairs(rows: Sequence[Row], questions: Column, answers: Column) -> list[tuple[str, str]]:
    """Return the question and the answer of each row that has an answer."""
    if not any(row.fields and answers.positions(row.fields.header) for row in rows):
        raise InputError(f"it needs a column named {answers.names[0]}, with answers in it.")
    pairs = []
    for row in rows:
        if not row.fields:
            continue
        questions.find(row.fields.header)  # refuses "Question" beside "question"
        answer = row.fields.value(answers)
        if answer is not None and str(answer).strip():
            pairs.append((_tidy(row.text), _tidy(str(answer))))
    return pairs


def _tidy(cell: str) -> str:
    return cell.replace("\r\n", "\n").strip()
