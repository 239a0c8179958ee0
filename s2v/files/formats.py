"""Open one file with the reader for its format."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from s2v.errors import InputError
from s2v.files.discord_files import DISCORD_MARK, is_from_discord
from s2v.files.documents import read_json, read_json_lines, read_lines
from s2v.files.exports import kakaotalk, telegram_pages
from s2v.files.joining import join
from s2v.files.rows import Listing, MissingColumn, NoText, Row
from s2v.files.source import MAX_BYTES, Source, errors_naming
from s2v.files.tables import names_text_column, read_table
from s2v.files.text_file import TextFile
from s2v.files.workbooks import WORKBOOK_SUFFIXES, sheets_of, with_plain_cells

_DOCUMENT_SUFFIXES = (".docx", ".hwp", ".hwpx", ".pdf")
_OTHER_ARCHIVE_SUFFIXES = (".7z", ".rar", ".tar", ".tgz", ".zip", ".zst")
_Reader = Callable[[TextFile, str | None], Listing]
_READERS_BY_SUFFIX: dict[str, _Reader] = {
    ".csv": read_table,
    ".tsv": read_table,
    ".json": read_json,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
}


def open_file(source: Source, column: str | None) -> Listing:
    """Open a file to stream. Its name is in every error, and in every row."""
    if source.suffix in WORKBOOK_SUFFIXES:
        return _open_workbook(source, column)
    with errors_naming(source.name):
        if source.suffix in _DOCUMENT_SUFFIXES:
            raise InputError(
                f"{source.suffix} files are not plain text. Save it as text or CSV first."
            )
        if source.suffix in _OTHER_ARCHIVE_SUFFIXES:
            raise InputError("it is an archive that has to be unpacked first.")
    return _open_text(source, source.name, column)


def _open_workbook(source: Source, column: str | None) -> Listing:
    with errors_naming(source.name):
        sheets = sheets_of(source)
        tables = [title for title in sheets if names_text_column(TextFile(sheets[title]), column)]

    def open_sheet(title: str) -> Listing:
        name = source.name if len(sheets) == 1 else f"{source.name}, sheet {title!r}"
        if tables and title not in tables:  # such as a cover sheet, which would read as a list
            raise MissingColumn(f"{name}: it has no column of texts, as another sheet has.")
        return with_plain_cells(_open_text(sheets[title], name, column))

    return join(source.name, [partial(open_sheet, title) for title in sheets])


def _open_text(source: Source, name: str, column: str | None) -> Listing:
    with errors_naming(name):
        if source.suffix == ".json":
            source.require_at_most(MAX_BYTES)  # before all of it is searched for its encoding
        file = TextFile(source)
        listing = _reader_for(file, column)(file, column)
    from_discord = listing.from_discord or is_from_discord(file.head)

    def rows() -> Iterator[Row]:
        with errors_naming(name):
            has_text = False
            for row in listing.rows():
                if row.text.strip():
                    has_text = True
                    yield _with_origin(row, name, from_discord=from_discord)
            if not has_text:
                raise NoText("it holds no text.")

    return replace(listing, rows=rows, from_discord=from_discord)


def _reader_for(file: TextFile, column: str | None) -> _Reader:
    """Go by the extension, or else by what the file starts with."""
    if not file.head.strip():
        return read_lines  # whatever its kind, an empty file is no mistake
    if file.source.suffix in _READERS_BY_SUFFIX:
        return _READERS_BY_SUFFIX[file.source.suffix]
    if kakaotalk.is_export(file.head):
        return kakaotalk.read_export
    if telegram_pages.is_page(file.head):
        return telegram_pages.read_page
    return read_table if column else read_lines


def _with_origin(row: Row, file_name: str, *, from_discord: bool) -> Row:
    """Record a row's file, and mark one from Discord so that output made of it is known too."""
    details = {**(row.details or {}), DISCORD_MARK: True} if from_discord else row.details
    return Row(row.text, details, row.fields, row.saved, file=file_name)
