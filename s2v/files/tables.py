"""Read the rows of a CSV or TSV file."""

from collections.abc import Iterable, Iterator

from s2v.errors import InputError
from s2v.files.cells import ONE_COLUMN, Record, count_filled, parse_records
from s2v.files.exports.columns import with_message_details
from s2v.files.rows import Fields, Listing, MissingColumn, Row, one_a_line, text_column
from s2v.files.table_layout import NO_HEADER, detect_layout
from s2v.files.text_file import TextFile
from s2v.files.tsv_quoting import quotes_wrap_cells


def read_table(file: TextFile, column: str | None) -> Listing:
    """List the texts in the named column, or else in the usual one."""
    separator, header = detect_layout(file.head, column)
    position = text_column(column).find(header.cells)
    if position is None:
        position = 0  # a file of one column needs no header
    is_tsv = separator == "\t" or (separator == ONE_COLUMN and file.source.suffix == ".tsv")
    quoted = quotes_wrap_cells(file.lines(), separator, header) if is_tsv else True

    def rows() -> Iterator[Row]:
        for record in parse_records(file.lines(), separator, quoted=quoted):
            if record.line > header.line:
                _check_width(record, header, position, separator)
                fields = Fields(zip(header.cells, record.cells, strict=False), header.cells)
                yield Row(record.cells[position].strip(), fields=fields, saved=record.saved)

    def rewrite(kept: Iterable[Row]) -> Iterator[str]:
        if header is not NO_HEADER:
            yield from one_a_line([Row("", saved=header.saved)])
        yield from one_a_line(kept)

    return Listing(lambda: with_message_details(rows()), rewrite)


def names_text_column(file: TextFile, column: str | None) -> bool:
    """Say whether a table has a header, with the named column or a usual one in it."""
    try:
        return detect_layout(file.head, column).header is not NO_HEADER
    except MissingColumn:
        return False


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
        unnamed_cells = record.cells[_named_width(header) :]
        if count_filled(unnamed_cells):
            raise InputError(
                f"line {record.line} has more cells than the header. "
                f"Put quotes around a text that holds {separator!r}."
            )


def _named_width(header: Record) -> int:
    """Count the columns up to the last one that has a name."""
    named = [number for number, name in enumerate(header.cells, start=1) if name.strip()]
    return max(named, default=1)
