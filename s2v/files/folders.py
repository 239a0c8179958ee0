"""List the files in a folder or a zip archive that may hold texts."""

import logging
import os
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePath

from s2v.compressed import files_in, is_system_name, open_member
from s2v.errors import InputError
from s2v.files.source import Source, errors_naming, kind_of
from s2v.files.workbooks import WORKBOOK_SUFFIXES

log = logging.getLogger(__name__)

MAX_FILES = 200_000
ARCHIVE_SUFFIX = ".zip"
_TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".ndjson", *WORKBOOK_SUFFIXES)
_TELEGRAM_PAGE = re.compile(r"messages\d*\.html")


def files_of_folder(folder: Path) -> list[Source]:
    """Return the files of known kinds, at any depth, with those of the archives among them."""
    with errors_naming(folder):
        paths = sorted(_walk(folder))
    sources = []
    for path in paths:
        try:
            if path.suffix.lower() == ARCHIVE_SUFFIX and path.is_file():
                sources += files_of_archive(path)
            elif _is_of_known_kind(path) and path.is_file():
                sources.append(Source.on_disk(path))
        except InputError as error:
            log.warning("Skipped %s", error)
    return sources


def files_of_archive(path: Path) -> list[Source]:
    """Return the members of known kinds. Nothing is unpacked to disk."""
    with errors_naming(path):
        archive = zipfile.ZipFile(path)  # it closes when its last source is dropped
        members = files_in(archive)
        _check_count(len(members))
    sources = []
    for member in members:
        # An archive made on Windows may have backslashes.
        member_path = path.joinpath(*re.split(r"[/\\]", member.filename))
        if _is_of_known_kind(member_path):
            opener = partial(open_member, archive, member)
            sources.append(Source(member_path, member.file_size, opener))
    return sources


def _walk(folder: Path) -> Iterator[Path]:
    file_count = 0
    for parent, subfolders, names in os.walk(folder, onerror=_report_unreadable):
        subfolders[:] = [name for name in subfolders if not is_system_name(name)]
        file_count += len(names)
        _check_count(file_count)
        yield from (Path(parent, name) for name in names if not is_system_name(name))


def _report_unreadable(error: OSError) -> None:
    log.warning("Skipped %r: %s.", error.filename, error.strerror)


def _check_count(file_count: int) -> None:
    if file_count > MAX_FILES:
        raise InputError(f"it has more than {MAX_FILES:,} files. Name a part of it.")


def _is_of_known_kind(path: PurePath) -> bool:
    return kind_of(path) in _TEXT_SUFFIXES or bool(_TELEGRAM_PAGE.fullmatch(path.name))
