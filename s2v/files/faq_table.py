"""Read a table of questions and their answers."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from s2v.errors import InputError
from s2v.files.reading import check_size, errors_naming, open_listing
from s2v.files.rows import Column, Listing, MissingColumn, Row, user_column
from s2v.files.spreadsheet import unescaped
from s2v.text.folding import fold

MAX_ROWS = 50_000
MAX_CELL_CHARACTERS = 4000
"""The most characters in a question or an answer."""
_QUOTED_CHARACTERS = 40
_QUESTIONS = Column(("question", "questions", "q", "질문", "문의"))
_ANSWERS = Column(("answer", "answers", "a", "답변", "답", "대답", "응답", "response", "reply"))


class Table(NamedTuple):
    """The usable rows of a file, as pairs of a question and its answer."""

    pairs: list[tuple[str, str]]
    skipped: int
    """Rows with no answer, or with no words in their question."""


def read_faq_table(path: Path, columns: Sequence[str] | None = None) -> Table:
    """Read a file's questions and answers. `columns` names the two, in place of the usual ones."""
    questions = _QUESTIONS
    answers = _ANSWERS
    if columns:
        questions, answers = map(user_column, columns)
    check_size(path)
    listing = _open_by_any_name(path, questions)
    rows = list(islice(listing.rows(), MAX_ROWS + 1))
    with errors_naming(path):
        if len(rows) > MAX_ROWS:
            raise InputError(f"it has more than {MAX_ROWS:,} rows.")
        pairs = _pairs(rows, questions, answers)
        _check_lengths(pairs)
        pairs = [(question, answer) for question, answer in pairs if fold(question)]
        if not pairs:
            raise InputError("no row has both a question and an answer.")
    return Table(pairs, skipped=len(rows) - len(pairs))


def _open_by_any_name(path: Path, questions: Column) -> Listing:
    for name in questions.names:
        with suppress(MissingColumn):
            listing = open_listing(path, name)
            next(listing.rows())  # JSON shows that a key is missing only when it is read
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


def _check_lengths(pairs: list[tuple[str, str]]) -> None:
    for question, answer in pairs:
        if len(question) > MAX_CELL_CHARACTERS or len(answer) > MAX_CELL_CHARACTERS:
            start = question[:_QUOTED_CHARACTERS]
            raise InputError(
                f"the row {start!r} has over {MAX_CELL_CHARACTERS:,} characters in a cell."
            )


def _tidy(cell: str) -> str:
    return unescaped(cell).replace("\r\n", "\n").strip()
