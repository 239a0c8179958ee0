"""Read a text file in whichever encoding it was saved."""

import codecs
import io
import re
import string
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import chardet

from s2v.errors import InputError

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp949", "cp1252"]
_HEAD_CHARACTERS = 500_000
_CHUNK_BYTES = 250_000
_SAMPLE_WORDS = 5000
_MAX_NUL_SHARE = 0.05
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_WORD_BYTES = string.ascii_letters.encode() + bytes(range(0x80, 0x100))
_WORD = re.compile(b"[%b]+" % _WORD_BYTES)
_NOT_TEXT_MESSAGE = (
    "it is not text in UTF-8, UTF-16, CP949 or Windows-1252. Save it as UTF-8 text or CSV."
)


class TextFile:
    """A file whose lines can be streamed many times. `head` holds its start."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.suffix = path.suffix.lower()
        # A pipe can be read only once, so it is kept.
        self._piped = None if path.is_file() else path.read_bytes()
        found = chardet.detect(
            self._encoding_sample(), include_encodings=_ENCODINGS, no_match_encoding=None
        )
        self._encoding = found["encoding"]
        if self._encoding is None:
            raise InputError(_NOT_TEXT_MESSAGE)
        with self._open() as file:
            self.head = file.read(_HEAD_CHARACTERS)
        # Many null characters mean a binary file, or UTF-16 with no byte order mark.
        allowed_nuls = 1 + len(self.head) * _MAX_NUL_SHARE
        if self.head.count("\0") > allowed_nuls:
            raise InputError(_NOT_TEXT_MESSAGE)

    def lines(self) -> Iterator[str]:
        """Yield each line with its ending as it was saved."""
        with self._open() as file:
            yield from file

    def _open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self._open_bytes(), self._encoding, newline="")

    def _open_bytes(self) -> io.BufferedReader | io.BytesIO:
        return self._path.open("rb") if self._piped is None else io.BytesIO(self._piped)

    def _encoding_sample(self) -> bytes:
        """Return what tells encodings apart: a byte order mark, or each word beyond ASCII once."""
        with self._open_bytes() as file:
            start = file.read(len(codecs.BOM_UTF8))
            for mark in _BYTE_ORDER_MARKS:
                if start.startswith(mark):
                    return mark
            file.seek(0)
            words = _non_ascii_words(file)
        if not words:
            return b""
        return b"\n" + b"\n".join(words) + b"\n"


def _non_ascii_words(file: BinaryIO) -> list[bytes]:
    """Return the distinct words beyond ASCII, in order, reading until there are enough."""
    words: dict[bytes, None] = {}
    cut_word = b""
    while len(words) < _SAMPLE_WORDS:
        chunk = file.read(_CHUNK_BYTES)
        if not chunk:
            break
        # A chunk may end inside a word, which is then carried over to the next.
        chunk = cut_word + chunk
        whole_words = chunk.rstrip(_WORD_BYTES) or chunk
        cut_word = chunk[len(whole_words) :]
        if not whole_words.isascii():
            words |= {word: None for word in _WORD.findall(whole_words) if not word.isascii()}
    if not cut_word.isascii():
        words[cut_word] = None
    return list(words)
