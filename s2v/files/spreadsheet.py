"""Write CSV that a spreadsheet opens as text, whatever members typed."""

import csv
import io
import math
from collections.abc import Iterable, Sequence

import regex

# A spreadsheet set to another separator starts a cell at each semicolon, tab or line too.
_BEFORE_FORMULA = regex.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"\p{Cf}]*[=+@＝＋＠－-])")
_CONTROL = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def as_csv(
    header: Sequence[str], rows: Iterable[Sequence[object]], max_bytes: float = math.inf
) -> tuple[bytes, bool]:
    """Return the file, and whether every row fitted. Its BOM tells Excel that it is UTF-8."""
    sheet = bytearray("\ufeff".encode() + _line(header))
    for line in map(_line, rows):
        if len(sheet) + len(line) > max_bytes:
            return bytes(sheet), False
        sheet += line
    return bytes(sheet), True


def _line(row: Sequence[object]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(
        _BEFORE_FORMULA.sub("'", _CONTROL.sub(" ", cell)) if isinstance(cell, str) else cell
        for cell in row
    )
    return line.getvalue().encode(errors="replace")
