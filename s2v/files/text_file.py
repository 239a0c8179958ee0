"""A text file in whatever encoding, which can be read many times without being held."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import chardet

from s2v.errors import InputError

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp949", "cp1252"]
_HEAD_CHARACTERS = 500_000
_CHUNK_BYTES = 250_000
_MAX_NUL_SHARE = 0.05
_CONTEXT_BYTES = 3
"""With less, "It’s" passes for Korean. With more, a Korean word among English passes for Latin."""
_ASCII_RUN = re.compile(rb"[\x00-\x7f]{%d,}" % (2 * _CONTEXT_BYTES))
_NOT_TEXT = "it is not text in UTF-8, UTF-16, CP949 or Windows-1252. Save it as UTF-8 text or CSV."


class TextFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.suffix = path.suffix.lower()
        # A pipe can be read only once, so it is kept.
        self._piped = None if path.is_file() else path.read_bytes()
        found = chardet.detect(self._sample(), include_encodings=_ENCODINGS, no_match_encoding=None)
        self._encoding = found["encoding"]
        if self._encoding is None:
            raise InputError(_NOT_TEXT)
        with self._open() as file:
            self.head = file.read(_HEAD_CHARACTERS)
        if self.head.count("\0") > 1 + len(self.head) * _MAX_NUL_SHARE:
            raise InputError(_NOT_TEXT)

    def lines(self) -> Iterator[str]:
        """Yield each line with its ending as it was saved."""
        with self._open() as file:
            yield from file

    def _open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self._bytes(), self._encoding, newline="")

    def _bytes(self) -> io.BufferedReader | io.BytesIO:
        return self._path.open("rb") if self._piped is None else io.BytesIO(self._piped)

    def _sample(self) -> bytes:
        """Return the bytes that tell encodings apart: those beyond ASCII, wherever they stand."""
        sample = b""
        with self._bytes() as file:
            while len(sample) <= chardet.DEFAULT_MAX_BYTES and (chunk := file.read(_CHUNK_BYTES)):
                sample = _ASCII_RUN.sub(_ends_of, sample + chunk)
        return b"" if sample.isascii() else sample


def _ends_of(match: re.Match[bytes]) -> bytes:
    """Cut out the middle of a run of ASCII. An even number of bytes goes, so UTF-16 stays valid."""
    run = match[0]
    tail_length = _CONTEXT_BYTES + len(run) % 2
    return run[:_CONTEXT_BYTES] + run[-tail_length:]
