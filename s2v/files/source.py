"""One file's bytes, wherever they are: on disk, in a pipe, in an archive or compressed."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Self

from s2v.compressed import DAMAGE_ERRORS, DECOMPRESSORS
from s2v.errors import InputError

MAX_BYTES = 500_000_000
"""The limit, after unpacking, for what is held in memory whole."""
_BYTES_PER_MB = 10**6
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True, eq=False)
class Source:
    """A file that can be opened any number of times."""

    path: PurePath
    """For a member of an archive, the archive's path and then its own."""
    stored_bytes: int
    open_stored: Callable[[], IO[bytes]]
    """Opens it without decompressing it."""
    slack_users: "Source | None" = None
    """In a Slack export, the file that has the members' names."""

    @classmethod
    def on_disk(cls, path: Path) -> Self:
        with errors_naming(path):
            if path.is_file():
                return cls(path, path.stat().st_size, lambda: path.open("rb"))
            return cls.in_memory(path, path.read_bytes())  # a pipe can be read only once

    @classmethod
    def in_memory(cls, path: PurePath, content: bytes) -> Self:
        return cls(path, len(content), lambda: io.BytesIO(content))

    @property
    def name(self) -> str:
        """The path to show. A name from someone's archive must not control the terminal."""
        return _CONTROL.sub("?", str(self.path))

    @property
    def suffix(self) -> str:
        return kind_of(self.path)

    @property
    def is_compressed(self) -> bool:
        return self.path.suffix.lower() in DECOMPRESSORS

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the unpacked bytes."""
        with self.open_stored() as stored:
            if not self.is_compressed:
                yield stored
                return
            with DECOMPRESSORS[self.path.suffix.lower()](stored) as unpacked:
                yield unpacked

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    def unpacked_bytes(self, limit: int) -> int:
        """Return the size, or some size past the limit: no more than that is unpacked."""
        if not self.is_compressed:
            return self.stored_bytes
        with self.open() as file:
            return file.seek(limit + 1)

    def require_at_most(self, limit: int) -> None:
        """Refuse the file if it unpacks to more bytes than this."""
        check_size(self.unpacked_bytes(limit), limit)


def kind_of(path: PurePath) -> str:
    """Return the extension that says how to read a file: ".csv" for "a.CSV" and "a.csv.gz"."""
    if path.suffix.lower() in DECOMPRESSORS:
        path = PurePath(path.stem)
    return path.suffix.lower()


def check_size(size: int, limit: int) -> None:
    """Refuse what is too large to hold in memory."""
    if size > limit:
        raise InputError(f"it holds more than {limit // _BYTES_PER_MB} MB. Split it into parts.")


@contextmanager
def errors_naming(name: PurePath | str) -> Iterator[None]:
    """Put the file's name in front of whatever goes wrong in reading it."""
    try:
        yield
    except DAMAGE_ERRORS as error:
        raise InputError(f"{name}: it can't be unpacked ({error}).") from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}.") from error
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name}: it is only partly in {error.encoding}. Save it as UTF-8."
        ) from error
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error
