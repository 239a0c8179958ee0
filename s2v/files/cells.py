"""Split the lines of a table into cells."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee
from typing import NamedTuple

from s2v.errors import InputError

SEPARATORS = ",\t;|"
ONE_COLUMN = "\x1f"
"""As a separator, this keeps each row whole."""
HEAD_ROWS = 30
"""How many of a table's first rows are looked at to tell its layout."""
_MAX_CELL_CHARACTERS = 10_000_000

# The csv module has one limit for the whole process, and by default a long post is past it.
csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))


class Record(NamedTuple):
    """One row of a table, and the number of the line that it starts on."""

    line: int
    cells: list[str]
    saved: str = ""
    """The row as the file has it. A quoted cell can make it several lines."""


class BrokenQuotes(InputError):
    """A quote opens a cell, and doesn't close it as CSV requires."""


def parse_records(lines: Iterable[str], separator: str, *, quoted: bool) -> Iterator[Record]:
    """Yield each row that isn't empty. Unless `quoted`, a quote is a character like any other."""
    # The csv module gives only cells, so a second pass over the lines keeps their text.
    to_parse, to_keep = tee(lines)
    reader = csv.reader(
        to_parse,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            next_line = reader.line_num + 1
            saved = "".join(islice(to_keep, next_line - line))
            if count_filled(cells):
                yield Record(line, cells, saved)
            line = next_line
    except csv.Error as error:
        raise BrokenQuotes(f"line {line} is not valid CSV ({error}). Check its quotes.") from error


def count_filled(cells: Sequence[str]) -> int:
    """Count the cells that hold more than spaces."""
    return sum(1 for cell in cells if cell.strip())
