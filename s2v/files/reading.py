"""Open what a path names: a file, a folder or a zip archive."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from s2v.errors import InputError
from s2v.files.exports.layouts import without_metadata
from s2v.files.folders import ARCHIVE_SUFFIX, files_of_archive, files_of_folder
from s2v.files.formats import open_file
from s2v.files.joining import chain_skipping_empty, join
from s2v.files.rows import Listing, Row
from s2v.files.source import MAX_BYTES, Source, check_size, errors_naming
from s2v.progress import tracked


def read_texts(path: Path, column: str | None = None) -> list[Row]:
    """Read all of a path's texts, without their other columns."""
    return read_all_texts([path], column)


def read_all_texts(paths: Sequence[Path], column: str | None = None) -> list[Row]:
    """Read the texts of several paths. One that has none is reported and skipped."""

    def rows_of(path: Path) -> Iterator[Row]:
        for row in open_listing(path, column, max_bytes=MAX_BYTES).rows():
            yield Row(row.text, row.details, file=row.file)

    return list(tracked(chain_skipping_empty(map(rows_of, paths)), "Reading"))


def open_listing(path: Path, column: str | None = None, max_bytes: int | None = None) -> Listing:
    """Open a path to stream. Whoever will hold all of its rows gives `max_bytes`."""
    if not _has_several_files(path):
        source = Source.on_disk(path)
        if max_bytes:
            with errors_naming(path):
                source.require_at_most(max_bytes)
        return open_file(source, column)
    sources = files_of_folder(path) if path.is_dir() else files_of_archive(path)
    sources = without_metadata(sources)
    if max_bytes:
        _check_total_size(path, sources, max_bytes)
    return join(str(path), [partial(open_file, source, column) for source in sources])


def _has_several_files(path: Path) -> bool:
    """Say whether a path is a folder or an archive."""
    with errors_naming(path):
        return path.is_dir() or path.suffix.lower() == ARCHIVE_SUFFIX


def _check_total_size(path: Path, sources: Sequence[Source], max_bytes: int) -> None:
    total = 0
    for source in sources:
        # A damaged file is reported when it is read.
        with suppress(InputError), errors_naming(source.name):
            total += source.unpacked_bytes(max_bytes - total)
        with errors_naming(path):
            check_size(total, max_bytes)
