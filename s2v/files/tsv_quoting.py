"""Tell whether the quotes in a TSV file wrap cells or belong to the text.

Spreadsheets quote a cell that holds a tab, a line break or a quote. Most other programs quote
nothing. So a text that starts with a quote and a later one that ends with one look like one cell.
"""

import io
from collections.abc import Iterable
from dataclasses import dataclass

from s2v.errors import InputError
from s2v.files.cells import BrokenQuotes, Record, parse_records


@dataclass
class _Evidence:
    """What a file shows when its quotes are taken to wrap cells."""

    doubtful: Record | None = None
    """The first row whose quotes may have swallowed other rows or cells."""
    multiline: Record | None = None
    """A row of several lines that are not rows themselves."""
    doubled_quotes: bool = False
    """A quote written twice inside a quoted cell, as a spreadsheet writes it."""
    bare_quotes: bool = False
    """A quote in an unquoted cell, which a spreadsheet doesn't write."""
    swallowed_rows: bool = False
    """A doubtful row whose lines fit the table better than the row does."""


def quotes_wrap_cells(lines: Iterable[str], separator: str, header: Record) -> bool:
    """Decide from the whole file, or stop with an error if it can be read both ways."""
    evidence = _Evidence()
    width = len(header.cells)
    try:
        for record in parse_records(lines, separator, quoted=True):
            if record.line > header.line and '"' in record.saved:
                _note_quotes(evidence, record)
                _note_shape(evidence, record, width)
    except BrokenQuotes:
        if evidence.multiline and width > 1:
            raise
        return False
    if evidence.doubtful is None:
        return True
    has_quoted_header = header.saved.startswith('"')
    looks_quoted = bool(evidence.multiline) or evidence.doubled_quotes or has_quoted_header
    if looks_quoted and not evidence.bare_quotes:
        return True
    if not looks_quoted and (evidence.bare_quotes or evidence.swallowed_rows):
        return False
    raise _ambiguity_error(evidence.doubtful, width)


def _note_quotes(evidence: _Evidence, record: Record) -> None:
    """Record how the quotes inside a row's cells were written."""
    for cell in record.cells:
        if '"' not in cell:
            continue
        escaped = cell.replace('"', '""')
        if f'"{escaped}"' in record.saved:
            evidence.doubled_quotes = True
        else:
            evidence.bare_quotes = True


def _note_shape(evidence: _Evidence, record: Record, width: int) -> None:
    """Record whether a row of several lines looks like one row or like several."""
    lines = _lines_of(record)
    if _could_be_rows(record, lines, width):
        if width == 1 and evidence.doubtful:
            # One pair of stray quotes that lines up is chance. A second is a spreadsheet's habit.
            evidence.multiline = record
        evidence.doubtful = evidence.doubtful or record
        if _only_lines_fit(record, lines, width) or _have_numeric_column(lines):
            evidence.swallowed_rows = True
    elif len(lines) > 1:
        evidence.multiline = record


def _lines_of(record: Record) -> list[list[str]]:
    """Return the cells of each of the row's lines, were quotes plain characters."""
    lines = io.StringIO(record.saved, newline="")
    return [line.rstrip("\r\n").split("\t") for line in lines if line.strip()]


def _could_be_rows(record: Record, lines: list[list[str]], width: int) -> bool:
    """Say whether the row's lines could each be a row of the table."""
    if width == 1:
        return len(lines) > 1
    if _only_lines_fit(record, lines, width):
        return True
    if not any("\t" in cell for cell in record.cells):
        return False
    first_line, *later_lines = lines
    if not later_lines:
        return False
    min_cells = max(2, min(width, len(record.cells)))
    row_like_lines = 0
    for cells in later_lines:
        # A line that starts with a tab, unlike the row, is indented text.
        is_indented = not cells[0] and bool(first_line[0])
        if len(cells) >= min_cells and not is_indented:
            row_like_lines += 1
    return row_like_lines >= len(later_lines) / 2


def _only_lines_fit(record: Record, lines: list[list[str]], width: int) -> bool:
    """Say whether each line is as wide as the header, while the row that they make is not."""
    return len(record.cells) != width and all(len(cells) == width for cells in lines)


def _have_numeric_column(lines: list[list[str]]) -> bool:
    """Say whether ids or scores run down the lines, as they would down rows."""
    columns = zip(*lines, strict=False)
    return any(all(map(_is_number, column)) for column in columns)


def _is_number(cell: str) -> bool:
    return cell.strip().replace(".", "", 1).isdigit()


def _ambiguity_error(record: Record, width: int) -> InputError:
    fix = "Save the table as CSV."
    if width == 1:
        fix = "Name the file .csv if it does, or .txt if each line is a text."
    return InputError(
        f"line {record.line} is ambiguous: its opening quote may be part of the text, "
        f"or may wrap a cell that holds line breaks or tabs. {fix}"
    )
