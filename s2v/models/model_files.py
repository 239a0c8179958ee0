"""What all of a model's files share: digests, whole writes, and errors that name the file."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from s2v.errors import ModelError

_CHECKSUMS_FILE = "SHA256SUMS"
_DAMAGED_FILE_ERRORS = (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile, zlib.error)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_checksums(folder: Path) -> None:
    (folder / _CHECKSUMS_FILE).write_bytes(_checksums(folder))


def check_files(folder: Path) -> str:
    """Return a digest of a folder's files, or raise ValueError if one has changed.

    Damaged weights would load, and give wrong vectors.
    """
    checksums = _checksums(folder)
    if checksums != (folder / _CHECKSUMS_FILE).read_bytes():
        raise ValueError("its files are damaged")
    return hashlib.sha256(checksums).hexdigest()


def _checksums(folder: Path) -> bytes:
    """List the folder's files as sha256sum does."""
    lines = []
    for path in sorted(folder.iterdir()):
        if not path.name.startswith((".", _CHECKSUMS_FILE)):
            lines.append(f"{file_sha256(path)}  {path.name}\n")
    return "".join(lines).encode()


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Yield a file to write, which gets its name only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"unfinished-{path.name}")
    with unfinished.open("wb") as file:
        yield file
    unfinished.replace(path)


@contextmanager
def reading_model_file(path: Path) -> Iterator[None]:
    """Turn whatever a missing or damaged .npz file raises into a ModelError."""
    try:
        yield
    except _DAMAGED_FILE_ERRORS as error:
        raise ModelError(f"{path} can't be read as an s2v model: {error}") from error


def newer_format_error(folder: Path) -> ModelError:
    return ModelError(f"The model in {folder} needs a newer s2v.")
