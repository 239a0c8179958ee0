"""Write CSV in which a spreadsheet runs no formula, whatever members typed."""

import codecs
import csv
import io
import math
from collections.abc import Iterable, Sequence

import regex

# A spreadsheet set to another separator starts a cell at each semicolon, tab or line too.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA = r"(?=[\s\"\p{Cf}]*[=+@＝＋＠－-])"
_BEFORE_FORMULA = regex.compile(_CELL_START + _FORMULA)
_ESCAPE = regex.compile(f"{_CELL_START}'{_FORMULA}")
_CONTROL = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def as_csv(
    header: Sequence[str], rows: Iterable[Sequence[object]], max_bytes: float = math.inf
) -> tuple[bytes, bool]:
    """Return the file, and whether every row fitted. Its BOM tells Excel that it is UTF-8."""
    sheet = bytearray(codecs.BOM_UTF8 + _line(header))
    for line in map(_line, rows):
        if len(sheet) + len(line) > max_bytes:
            return bytes(sheet), False
        sheet += line
    return bytes(sheet), True


def unescaped(cell: str) -> str:
    """Return a cell as it was before `as_csv` made it plain text."""
    return _ESCAPE.sub("", cell)


def _line(row: Sequence[object]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(map(_escape, row))
    return line.getvalue().encode(errors="replace")


def _escape(cell: object) -> object:
    """Put an apostrophe before whatever could start a formula, which makes it plain text."""
    if not isinstance(cell, str):
        return cell
    printable = _CONTROL.sub(" ", cell)
    return _BEFORE_FORMULA.sub("'", printable)
