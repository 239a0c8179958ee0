"""CSV and TSV, with whatever separator, and titles or empty rows above the header."""

import csv
import io
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, tee
from typing import NamedTuple

from s2v.errors import InputError
from s2v.files.rows import Listing, Row, find_column, no_column, one_a_line
from s2v.files.text_file import TextFile

_SEPARATORS = ",\t;|"
_ONE_COLUMN = "\x1f"
"""As a separator, this keeps each row whole."""
_TITLE_ROWS = 3
_HEAD_ROWS = 30


class _Record(NamedTuple):
    line: int
    cells: list[str]
    saved: str = ""


def read_table(file: TextFile, column: str | None) -> Listing:
    separator, header = _layout(file.head, column)
    position = find_column(header.cells, column) or 0

    def rows() -> Iterator[Row]:
        for line, cells, saved in _records(file.lines, separator):
            if line > header.line and len(cells) > position:
                if _filled(cells[len(header.cells) :]):
                    raise InputError(
                        f"line {line} has more cells than the header. "
                        f"Put quotes around a text that holds {separator!r}."
                    )
                fields = dict(zip(header.cells, cells, strict=False))
                yield Row(cells[position].strip(), None, fields, saved)

    top = [Row("", saved=header.saved)] if header.line else []
    return Listing(rows, lambda kept: one_a_line(chain(top, kept)))


def _layout(start: str, column: str | None) -> tuple[str, _Record]:
    """Return the separator, and the row that names the column."""
    heads = {separator: _head(start, separator) for separator in _SEPARATORS}
    found = [
        (separator, record)
        for separator, head in heads.items()
        for record in _down_to_data(head)
        if len(record.cells) > 1 and find_column(record.cells, column) is not None
    ]
    if found:
        return max(found, key=lambda layout: _filled(layout[1].cells))
    whole = _head(start, _ONE_COLUMN)
    for record in whole[:_TITLE_ROWS]:
        if find_column(record.cells, column) is not None:
            return _ONE_COLUMN, record
        if any(separator in record.cells[0] for separator in _SEPARATORS):
            break
    # With no header to go by, only a file of one column is unambiguous.
    for head in heads.values():
        if sum(_filled(cells) > 1 for _, cells, _ in head) > len(head) / 2:
            raise no_column(_down_to_data(head)[-1].cells, column)
    if column:
        raise no_column(whole[0].cells if whole else [], column)
    return _ONE_COLUMN, _Record(0, [""])


def _down_to_data(head: list[_Record]) -> list[_Record]:
    """Return the rows that could be the header: it is no lower than the first full row."""
    widths = [_filled(cells) for _, cells, _ in head]
    usual = max(widths, key=lambda width: (widths.count(width), width), default=0)
    full = next((row for row, width in enumerate(widths) if width >= max(usual, 2)), len(head))
    return head[: full + 1]


def _head(start: str, separator: str) -> list[_Record]:
    head: list[_Record] = []
    with suppress(InputError):  # under the wrong separator, good quoting looks broken
        head.extend(islice(_records(lambda: io.StringIO(start, newline=""), separator), _HEAD_ROWS))
    return head


def _records(lines: Callable[[], Iterator[str]], separator: str) -> Iterator[_Record]:
    """Yield each row that isn't empty."""
    if separator == "\t":
        # Spreadsheets quote their TSV; most other programs write quotes as plain characters.
        try:
            deque(_parse(lines(), separator, quoted=True), maxlen=0)
        except InputError:
            return _parse(lines(), separator, quoted=False)
    return _parse(lines(), separator, quoted=True)


def _parse(lines: Iterator[str], separator: str, *, quoted: bool) -> Iterator[_Record]:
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
            saved = "".join(islice(to_keep, reader.line_num + 1 - line))
            if _filled(cells):
                yield _Record(line, cells, saved)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} is not valid CSV ({error}). Check its quotes.") from error


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
