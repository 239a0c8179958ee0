"""A text file in whatever encoding, which can be read many times without being held."""

import codecs
import io
import re
import string
from collections.abc import Iterator
from pathlib import Path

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
        """Return what tells encodings apart: a byte order mark, or each word beyond ASCII once."""
        words: dict[bytes, None] = {}
        unfinished = b""
        with self._bytes() as file:
            start = file.read(len(codecs.BOM_UTF8))
            if marks := [mark for mark in _BYTE_ORDER_MARKS if start.startswith(mark)]:
                return marks[0]
            file.seek(0)
            while len(words) < _SAMPLE_WORDS and (chunk := file.read(_CHUNK_BYTES)):
                chunk = unfinished + chunk
                whole = chunk.rstrip(_WORD_BYTES) or chunk
                unfinished = chunk[len(whole) :]
                if not whole.isascii():
                    words |= {word: None for word in _WORD.findall(whole) if not word.isascii()}
        if not unfinished.isascii():
            words[unfinished] = None
        return b"\n".join([b"", *words, b""]) if words else b""
