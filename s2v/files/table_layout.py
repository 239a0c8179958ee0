"""Find a table's separator and its header, which may lie below titles or empty rows."""

import io
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from s2v.files.cells import (
    HEAD_ROWS,
    ONE_COLUMN,
    SEPARATORS,
    BrokenQuotes,
    Record,
    count_filled,
    parse_records,
)
from s2v.files.rows import Column, missing_column_error, text_column

NO_HEADER = Record(line=0, cells=[""])
"""Stands in for the header of a file that is one column of texts from its first line."""

_ONE_COLUMN_HEADER_ROWS = 3
"""How far down a file of one column its header may be."""


class Layout(NamedTuple):
    """What divides a table's cells, and the row that names its columns."""

    separator: str
    header: Record


def detect_layout(head: str, column: str | None) -> Layout:
    """Return the layout under which the start of a file has the wanted column."""
    wanted = text_column(column)
    rows_by_separator = {separator: _first_rows(head, separator) for separator in SEPARATORS}
    layout = _widest_layout(rows_by_separator, wanted)
    if layout:
        return layout

    whole_rows = _first_rows(head, ONE_COLUMN)
    header = _one_column_header(whole_rows, wanted)
    if header:
        return Layout(ONE_COLUMN, header)

    # With no header to go by, only a file of one column is unambiguous.
    for rows in rows_by_separator.values():
        if _has_several_columns(rows):
            likeliest_header = _possible_headers(rows)[-1]
            raise missing_column_error(likeliest_header.cells, column)
    if column:
        names = whole_rows[0].cells if whole_rows else []
        raise missing_column_error(names, column)
    return Layout(ONE_COLUMN, NO_HEADER)


def _widest_layout(rows_by_separator: Mapping[str, list[Record]], wanted: Column) -> Layout | None:
    """Of the headers that name the column among others, choose the one with the most names."""
    layouts = []
    for separator, rows in rows_by_separator.items():
        for header in _possible_headers(rows):
            if len(header.cells) > 1 and wanted.positions(header.cells):
                layouts.append(Layout(separator, header))
    return max(layouts, key=lambda layout: count_filled(layout.header.cells), default=None)


def _one_column_header(whole_rows: list[Record], wanted: Column) -> Record | None:
    for row in whole_rows[:_ONE_COLUMN_HEADER_ROWS]:
        if wanted.positions(row.cells):
            return row
        if any(separator in row.cells[0] for separator in SEPARATORS):
            break  # this row is data, so no header follows
    return None


def _has_several_columns(rows: list[Record]) -> bool:
    wide_rows = [row for row in rows if count_filled(row.cells) > 1]
    return len(wide_rows) > len(rows) / 2


def _possible_headers(rows: list[Record]) -> list[Record]:
    """Return the rows down to the first full one, since a header is no lower than that."""
    widths = [count_filled(row.cells) for row in rows]
    usual_width = max(widths, key=lambda width: (widths.count(width), width), default=0)
    for number, width in enumerate(widths):
        if width > 1 and width >= usual_width:
            return rows[: number + 1]
    return rows


def _first_rows(head: str, separator: str, *, quoted: bool = True) -> list[Record]:
    """Return the first rows, as far as they can be read with this separator."""
    rows = []
    records = parse_records(io.StringIO(head, newline=""), separator, quoted=quoted)
    try:
        for record in islice(records, HEAD_ROWS):
            rows.append(record)
    except BrokenQuotes:
        # Under the wrong separator, good quoting looks broken. A TSV may not be quoted at all.
        if quoted and separator == "\t":
            return _first_rows(head, separator, quoted=False)
    return rows
