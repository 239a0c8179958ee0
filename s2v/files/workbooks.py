"""Turn a workbook's sheets into CSV, so that they are read as any other table is."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from s2v.errors import InputError
from s2v.files.rows import Listing, Row
from s2v.files.source import Source, check_size
from s2v.files.spreadsheet import BYTE_ORDER_MARK, csv_line

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_WORKBOOK_BYTES = 100_000_000
"""After unpacking, and also as CSV."""
MAX_SHEET_CELLS = 20_000_000
"""Counting the empty ones above and left of the last."""


def sheets_of(source: Source) -> dict[str, Source]:
    """Return each sheet that isn't hidden or empty, by its name."""
    sheets = {}
    bytes_used = 0
    for sheet in _visible_sheets(source):
        table = io.BytesIO()
        for line in _csv_lines(_rows_of(sheet)):
            bytes_used += table.write(line.encode())
            check_size(bytes_used, MAX_WORKBOOK_BYTES)  # many cells can share one long text
        if table.tell():
            sheets[sheet.name] = Source.in_memory(source.path / "sheet.csv", table.getvalue())
    return sheets


def with_plain_cells(table: Listing) -> Listing:
    """Make a sheet's rows safe to write as CSV, where a text such as "=1+1" would be a formula."""

    def rewrite(kept: Iterable[Row]) -> Iterator[str]:
        yield BYTE_ORDER_MARK
        yield from map(csv_line, csv.reader(table.rewrite(kept)))

    return replace(table, rewrite=rewrite)


def _visible_sheets(source: Source) -> Iterator[CalamineSheet]:
    source.require_at_most(MAX_WORKBOOK_BYTES)
    content = source.read()
    if not content:
        return
    if zipfile.is_zipfile(io.BytesIO(content)):  # every kind but .xls is an archive
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        check_size(sum(member.file_size for member in members), MAX_WORKBOOK_BYTES)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet in workbook.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                yield workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
    except CalamineError as error:
        raise InputError(
            f"it can't be read as a workbook ({error}). Save it as CSV first."
        ) from error


def _rows_of(sheet: CalamineSheet) -> Sequence[Sequence[object]]:
    last_row, last_column = sheet.end or (0, 0)
    if (last_row + 1) * (last_column + 1) > MAX_SHEET_CELLS:
        raise InputError(
            f"the sheet {sheet.name!r} spans more than {MAX_SHEET_CELLS:,} cells. "
            "Delete any stray cell far from the table."
        )
    # Empty rows are kept, so that an error's line is the sheet's row.
    return sheet.to_python(skip_empty_area=False)


def _csv_lines(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    """Yield the rows without the columns that are wholly empty, and with every cell quoted."""
    used_columns = []
    for position in range(len(rows[0]) if rows else 0):
        if any(row[position] != "" for row in rows):
            used_columns.append(position)
    if not used_columns:
        return
    yield BYTE_ORDER_MARK  # so that the encoding needn't be guessed
    for row in rows:
        line = io.StringIO()
        cells = [_as_text(row[position]) for position in used_columns]
        csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
        yield line.getvalue()


def _as_text(cell: object) -> str:
    """Write a value as a spreadsheet shows it: 41207, where the file holds 41207.0."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)
