"""CSV and TSV, with whatever separator, and titles or empty rows above the header."""

import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from s2v.errors import InputError
from s2v.files.records import (
    ONE_COLUMN,
    SEPARATORS,
    BrokenQuotes,
    Record,
    count_filled,
    parse_records,
)
from s2v.files.rows import Fields, Listing, Row, no_column, one_a_line, text_column
from s2v.files.text_file import TextFile
from s2v.files.tsv_quoting import quotes_wrap_cells

_TITLE_ROWS = 3
_HEAD_ROWS = 30


def read_table(file: TextFile, column: str | None) -> Listing:
    separator, header = _layout(file.head, column)
    position = text_column(column).find(header.cells) or 0
    is_tsv = separator == "\t" or (separator == ONE_COLUMN and file.suffix == ".tsv")
    quoted = quotes_wrap_cells(file.lines(), separator, header) if is_tsv else True

    def rows() -> Iterator[Row]:
        for record in parse_records(file.lines(), separator, quoted=quoted):
            if record.line > header.line:
                _check_width(record, header, position, separator)
                fields = Fields(zip(header.cells, record.cells, strict=False), header.cells)
                yield Row(record.cells[position].strip(), fields=fields, saved=record.saved)

    top = [Row("", saved=header.saved)] if header.line else []
    return Listing(rows, lambda kept: one_a_line(chain(top, kept)))


def _check_width(record: Record, header: Record, position: int, separator: str) -> None:
    """Stop at a row whose text is missing, or may have been cut at a separator."""
    if len(record.cells) <= position:
        raise InputError(
            f"line {record.line} has too few cells to reach the column "
            f"{header.cells[position]!r}. Complete or delete the row, "
            "or put quotes around a text that holds a line break."
        )
    if len(record.cells) > len(header.cells):
        # Where every line ends in separators, an extra cell lands under an empty name.
        named = max((n for n, name in enumerate(header.cells, 1) if name.strip()), default=1)
        if count_filled(record.cells[named:]):
            raise InputError(
                f"line {record.line} has more cells than the header. "
                f"Put quotes around a text that holds {separator!r}."
            )


def _layout(start: str, column: str | None) -> tuple[str, Record]:
    """Return the separator, and the row that names the column."""
    wanted = text_column(column)
    heads = {separator: _head(start, separator) for separator in SEPARATORS}
    found = [
        (separator, record)
        for separator, head in heads.items()
        for record in _down_to_data(head)
        if len(record.cells) > 1 and wanted.positions(record.cells)
    ]
    if found:
        return max(found, key=lambda layout: count_filled(layout[1].cells))
    whole = _head(start, ONE_COLUMN)
    for record in whole[:_TITLE_ROWS]:
        if wanted.positions(record.cells):
            return ONE_COLUMN, record
        if any(separator in record.cells[0] for separator in SEPARATORS):
            break
    # With no header to go by, only a file of one column is unambiguous.
    for head in heads.values():
        if sum(count_filled(record.cells) > 1 for record in head) > len(head) / 2:
            raise no_column(_down_to_data(head)[-1].cells, column)
    if column:
        raise no_column(whole[0].cells if whole else [], column)
    return ONE_COLUMN, Record(0, [""])


def _down_to_data(head: list[Record]) -> list[Record]:
    """Return the rows that could be the header: it is no lower than the first full row."""
    widths = [count_filled(record.cells) for record in head]
    usual = max(widths, key=lambda width: (widths.count(width), width), default=0)
    full = next((row for row, width in enumerate(widths) if width >= max(usual, 2)), len(head))
    return head[: full + 1]


def _head(start: str, separator: str) -> list[Record]:
    """Return the first rows, as far as they can be read with this separator."""
    head: list[Record] = []
    # Under the wrong separator, good quoting looks broken. A TSV may not be quoted at all.
    for quoted in (True, False) if separator == "\t" else (True,):
        records = parse_records(io.StringIO(start, newline=""), separator, quoted=quoted)
        head.clear()
        with suppress(BrokenQuotes):
            head.extend(islice(records, _HEAD_ROWS))
            break
    return head
