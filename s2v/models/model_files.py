"""What every reader of a model's files shares: digests, and errors that name the file."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from s2v.errors import ModelError

_DAMAGED_FILE_ERRORS = (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile, zlib.error)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def reading_model_file(path: Path) -> Iterator[None]:
    """Turn whatever a missing or damaged .npz file raises into a ModelError."""
    try:
        yield
    except _DAMAGED_FILE_ERRORS as error:
        raise ModelError(f"{path} can't be read as an s2v model: {error}") from error


def newer_format_error(folder: Path) -> ModelError:
    return ModelError(f"The model in {folder} needs a newer s2v.")
