"""Read a table of questions and their answers."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from s2v.errors import InputError
from s2v.files.formats import open_file
from s2v.files.rows import Column, Listing, MissingColumn, Row, user_column
from s2v.files.source import MAX_BYTES, Source, errors_naming
from s2v.files.spreadsheet import unescaped
from s2v.files.workbooks import WORKBOOK_SUFFIXES
from s2v.text.folding import fold

MAX_ROWS = 50_000
MAX_CELL_CHARACTERS = 4000
"""The most characters in a question or an answer."""
_QUESTIONS = Column(("question", "questions", "q", "질문", "문의"))
_ANSWERS = Column(("answer", "answers", "a", "답변", "답", "대답", "응답", "response", "reply"))


class Table(NamedTuple):
    """The usable rows of a file, as pairs of a question and its answer."""

    pairs: list[tuple[str, str]]
    skipped: int
    """Rows with no answer, with no words in their question, or with an over-long cell."""
    over_long_questions: list[str]
    """The question of each row that was skipped for its length."""


def read_faq_table(
    path: Path, columns: Sequence[str] | None = None, *, unpack: bool = False
) -> Table:
    """Read a file's questions and answers. `columns` names the two, in place of the usual ones.

    A workbook or a compressed file is read only with `unpack`. A few kilobytes of either can take
    gigabytes of memory, so the bot must not read one that was uploaded.
    """
    questions = _QUESTIONS
    answers = _ANSWERS
    if columns:
        questions, answers = map(user_column, columns)
    listing = _open_by_any_name(_checked_source(path, unpack=unpack), questions)
    rows = list(islice(listing.rows(), MAX_ROWS + 1))
    with errors_naming(path):
        if len(rows) > MAX_ROWS:
            raise InputError(f"it has more than {MAX_ROWS:,} rows.")
        pairs = _pairs(rows, questions, answers)
        usable = []
        over_long_questions = []
        for question, answer in pairs:
            if max(len(question), len(answer)) > MAX_CELL_CHARACTERS:
                over_long_questions.append(question)
            elif fold(question):
                usable.append((question, answer))
        if not usable:
            raise InputError(
                "no row has both a question and an answer, "
                f"of up to {MAX_CELL_CHARACTERS:,} characters each."
            )
    return Table(usable, len(rows) - len(usable), over_long_questions)


def _checked_source(path: Path, *, unpack: bool) -> Source:
    source = Source.on_disk(path)
    with errors_naming(path):
        if not unpack and (source.is_compressed or source.suffix in WORKBOOK_SUFFIXES):
            raise InputError(f"{path.suffix} files are not plain text. Save it as CSV first.")
        source.require_at_most(MAX_BYTES)
    return source


def _open_by_any_name(source: Source, questions: Column) -> Listing:
    for name in questions.names:
        with suppress(MissingColumn):
            listing = open_file(source, name)
            next(listing.rows())  # JSON shows that a key is missing only when it is read
            return listing
    raise InputError(
        f"{source.name}: it needs a header row with a column named {questions.names[0]}."
    )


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
    return unescaped(cell).replace("\r\n", "\n").strip()
