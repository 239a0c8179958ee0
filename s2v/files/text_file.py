"""Read a text file in whichever encoding it was saved."""

import codecs
import io
import logging
import re
import string
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from s2v.errors import InputError
from s2v.files.source import MAX_BYTES, Source

log = logging.getLogger(__name__)

MAX_LINE_CHARACTERS = 1_000_000
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp949", "cp1252"]
_HEAD_CHARACTERS = 500_000
_CHUNK_BYTES = 250_000
_SAMPLE_WORDS = 5000
_SURE_UTF8_BYTES = 100
"""A few words in another encoding can be valid UTF-8 by chance. This many bytes of them can't."""
_MAX_NUL_SHARE = 0.05
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_WORD_BYTES = string.ascii_letters.encode() + bytes(range(0x80, 0x100))
_WORD = re.compile(b"[%b]+" % _WORD_BYTES)
_NOT_TEXT_MESSAGE = (
    "it is not text in UTF-8, UTF-16, CP949 or Windows-1252. Save it as UTF-8 text or CSV."
)


class TextFile:
    """A file whose lines can be streamed many times. `head` holds its start."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._last_reported_line = 0
        self._encoding = _encoding_of(self._encoding_sample())
        if self._encoding is None:
            raise InputError(_NOT_TEXT_MESSAGE)
        with self._open() as file:
            self.head = file.read(_HEAD_CHARACTERS)
        # Many null characters mean a binary file, or UTF-16 with no byte order mark.
        allowed_nuls = 1 + len(self.head) * _MAX_NUL_SHARE
        if self.head.count("\0") > allowed_nuls:
            raise InputError(_NOT_TEXT_MESSAGE)

    def read(self) -> str:
        """Return the whole text, for a format that can't be streamed."""
        self.source.require_at_most(MAX_BYTES)
        with self._open() as file:
            return file.read()

    def lines(self) -> Iterator[str]:
        """Yield each line with its ending as it was saved. An over-long one comes as empty."""
        with self._open() as file:
            number = 0
            while line := file.readline(MAX_LINE_CHARACTERS):
                number += 1
                if _is_cut(line):
                    self._report_long_line(number)
                    while _is_cut(line):
                        line = file.readline(MAX_LINE_CHARACTERS)
                    line = "\n"
                yield line

    def _report_long_line(self, number: int) -> None:
        if number > self._last_reported_line:  # not again at each reading
            self._last_reported_line = number
            message = "Skipped line %d of %s: it has over %s characters."
            log.warning(message, number, self.source.name, f"{MAX_LINE_CHARACTERS:,}")

    @contextmanager
    def _open(self) -> Iterator[io.TextIOWrapper]:
        with self.source.open() as file, io.TextIOWrapper(file, self._encoding, newline="") as text:
            yield text

    def _encoding_sample(self) -> bytes:
        """Return what tells encodings apart: a byte order mark, or each word beyond ASCII once."""
        with self.source.open() as file:
            start = file.read(len(codecs.BOM_UTF8))
            for mark in _BYTE_ORDER_MARKS:
                if start.startswith(mark):
                    return mark
            file.seek(0)
            words = _non_ascii_words(file)
        if not words:
            return b""
        return b"\n" + b"\n".join(words) + b"\n"


def _encoding_of(sample: bytes) -> str | None:
    """Return the encoding of a file's words beyond ASCII, or None if they are not text."""
    # Most files are plainly UTF-8, and chardet would take a tenth of a small search to say so.
    if not sample or len(sample) >= _SURE_UTF8_BYTES:
        with suppress(UnicodeDecodeError):
            sample.decode()
            return "utf-8"
    import chardet

    return chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding=None)["encoding"]


def _is_cut(line: str) -> bool:
    return len(line) == MAX_LINE_CHARACTERS and not line.endswith(("\n", "\r"))


def _non_ascii_words(file: IO[bytes]) -> list[bytes]:
    """Return the distinct words beyond ASCII, in order, reading until there are enough."""
    words: dict[bytes, None] = {}
    cut_word = b""
    while len(words) < _SAMPLE_WORDS:
        chunk = file.read(_CHUNK_BYTES)
        if not chunk:
            if not cut_word.isascii():  # only the end of the file makes it whole
                words[cut_word] = None
            break
        # A chunk may end inside a word, which is then carried over to the next.
        chunk = cut_word + chunk
        whole_words = chunk.rstrip(_WORD_BYTES) or chunk
        cut_word = chunk[len(whole_words) :]
        if not whole_words.isascii():
            words |= {word: None for word in _WORD.findall(whole_words) if not word.isascii()}
    return list(words)
