"""Open a file with the reader for its kind, and name the file in every error."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from s2v.errors import InputError
from s2v.files.discord_files import DISCORD_MARK, is_from_discord
from s2v.files.documents import read_json, read_json_lines, read_lines
from s2v.files.rows import Listing, Row
from s2v.files.tables import read_table
from s2v.files.text_file import TextFile

MAX_BYTES = 500_000_000
"""The limit for a file that is held in memory whole."""
_BYTES_PER_MB = 10**6

_BINARY_SUFFIXES = (
    ".xlsx",
    ".xls",
    ".ods",
    ".docx",
    ".hwp",
    ".hwpx",
    ".pdf",
    ".zip",
    ".gz",
    ".bz2",
)
_READERS_BY_SUFFIX = {
    ".csv": read_table,
    ".tsv": read_table,
    ".json": read_json,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
}


def read_texts(path: Path, column: str | None = None) -> list[Row]:
    """Read a whole file's texts, without their other columns."""
    check_size(path)
    return [Row(row.text, row.details) for row in open_listing(path, column).rows()]


def open_listing(path: Path, column: str | None = None) -> Listing:
    """Open a file to stream. Its extension says how it is read; any other is a text a line."""
    suffix = path.suffix.lower()
    if suffix == ".json":
        check_size(path)  # the only kind that can't be streamed
    with errors_naming(path):
        if suffix in _BINARY_SUFFIXES:
            raise InputError(f"{suffix} files are not plain text. Save it as text or CSV first.")
        default_reader = read_table if column else read_lines
        reader = _READERS_BY_SUFFIX.get(suffix, default_reader)
        file = TextFile(path)
        listing = reader(file, column)
    from_discord = listing.from_discord or is_from_discord(file.head)

    def rows() -> Iterator[Row]:
        with errors_naming(path):
            texts = (row for row in listing.rows() if row.text.strip())
            if from_discord:
                texts = (_mark_as_discord(row) for row in texts)
            first = next(texts, None)
            if first is None:
                raise InputError("it holds no text.")
            yield first
            yield from texts

    return replace(listing, rows=rows, from_discord=from_discord)


def _mark_as_discord(row: Row) -> Row:
    """Record that the row is from Discord, so that output made of it is recognised in turn."""
    details = dict(row.details or {})
    details[DISCORD_MARK] = True
    return replace(row, details=details)


def check_size(path: Path) -> None:
    """Refuse a file that is too large to hold in memory."""
    with errors_naming(path):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(
                f"it is larger than {MAX_BYTES // _BYTES_PER_MB} MB. Split it into parts."
            )


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Put the file's name in front of whatever goes wrong in reading it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path}: it is only partly in {error.encoding}. Save it as UTF-8."
        ) from error
    except InputError as error:
        raise type(error)(f"{path}: {error}") from error
