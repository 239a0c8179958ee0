"""Write CSV in which a spreadsheet runs no formula, whatever members typed."""

import csv
import io
import math
from collections.abc import Iterable, Sequence

import regex

BYTE_ORDER_MARK = "\ufeff"
"""At the start of a file, it tells Excel that the file is UTF-8."""

# A spreadsheet set to another separator starts a cell at each semicolon, tab or line too.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA = r"(?=[\s\"\p{Cf}]*[=+@＝＋＠－-])"
_BEFORE_FORMULA = regex.compile(_CELL_START + _FORMULA)
_ESCAPE = regex.compile(f"{_CELL_START}'{_FORMULA}")
_CONTROL = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def as_csv(
    header: Sequence[str], rows: Iterable[Sequence[object]], max_bytes: float = math.inf
) -> tuple[bytes, bool]:
    """Return the file, and whether every row fitted."""
    sheet = bytearray((BYTE_ORDER_MARK + csv_line(header)).encode(errors="replace"))
    for row in rows:
        line = csv_line(row).encode(errors="replace")
        if len(sheet) + len(line) > max_bytes:
            return bytes(sheet), False
        sheet += line
    return bytes(sheet), True


def unescaped(cell: str) -> str:
    """Return a cell as it was before `as_csv` made it plain text."""
    return _ESCAPE.sub("", cell)


def csv_line(row: Sequence[object]) -> str:
    """Return one row, with every text kept from being a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(map(_escape, row))
    return line.getvalue()


def _escape(cell: object) -> object:
    """Put an apostrophe before whatever could start a formula, which makes it plain text."""
    if not isinstance(cell, str):
        return cell
    printable = _CONTROL.sub(" ", cell)
    return _BEFORE_FORMULA.sub("'", printable)
