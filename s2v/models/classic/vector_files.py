"""Read word vectors in word2vec's text and binary formats, plain or compressed.

gensim's reader gives up at the first odd row, and published files have some.
"""

import logging
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from s2v.compressed import DAMAGE_ERRORS, DECOMPRESSORS, files_in, open_member
from s2v.errors import ModelError
from s2v.models.classic.encoders import PlainMean
from s2v.models.vectors import Floats
from s2v.models.vocabulary import Vocabulary

log = logging.getLogger(__name__)

MAX_NUMBERS = 2_500_000_000
"""Words times dimensions. They take 10 GB in memory."""

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(?P<words>\d+) +(?P<dimensions>\d+)\s*")
_PICKLE_START = re.compile(rb"\x80[\x02-\x05]")
_MAX_LINE_BYTES = 1_000_000
_MAX_WORD_BYTES = 10_000
_SAMPLE_LINES = 5
_BINARY_NUMBER = np.dtype("<f4")
_TOLERATED_ODD_ROWS = 100
"""Past this, reading stops as soon as the odd rows outnumber the good ones."""


class _Layout(NamedTuple):
    """Which of word2vec's formats a file is in."""

    promised_rows: int | None
    """What the header says, if there is one."""
    dimensions: int
    is_binary: bool


class _Entry(NamedTuple):
    """A word and its vector."""

    word: str
    vector: Floats


def read_vectors(path: Path, tokenizer: str) -> PlainMean:
    """Make an encoder of a word2vec file. Odd rows are reported and skipped."""
    try:
        with _unpacked(path) as file:
            layout = _detect_layout(file, path)
            file.seek(0)
            vocabulary = _collect(_entries(file, layout), layout, path)
    except (OSError, ValueError, *DAMAGE_ERRORS) as error:
        raise ModelError(f"{path} can't be read as word2vec text or binary: {error}") from error
    return PlainMean(vocabulary, tokenizer)


@contextmanager
def _unpacked(path: Path) -> Iterator[IO[bytes]]:
    suffix = path.suffix.lower()
    if suffix != ".zip":
        open_file = DECOMPRESSORS.get(suffix)
        with open_file(path) if open_file else path.open("rb") as file:
            yield file
        return
    with zipfile.ZipFile(path) as archive:
        members = files_in(archive)
        if len(members) != 1:
            raise ValueError(f"the archive has {len(members)} files. Unpack the one to use.")
        with open_member(archive, members[0]) as file:
            yield file


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    while line := file.readline(_MAX_LINE_BYTES):
        if not line.isspace():
            yield line


def _detect_layout(file: IO[bytes], path: Path) -> _Layout:
    lines = list(islice(_lines(file), _SAMPLE_LINES))
    if not lines:
        raise ValueError("it is empty")
    if _PICKLE_START.match(lines[0]):
        raise ModelError(
            f"{path} is a pickle, and loading one runs code. If it is a gensim model that "
            f"you trust, convert it once: s2v convert {path.name} --out DIR"
        )
    if header := _HEADER.fullmatch(lines[0]):
        words = int(header["words"])
        dimensions = int(header["dimensions"])
        _check_count(words * dimensions)
        is_text = any(_text_entry(line, dimensions) for line in lines[1:])
        return _Layout(words, dimensions, is_binary=not is_text)
    [(dimensions, _)] = Counter(len(line.split()) - 1 for line in lines).most_common(1)
    if not any(_text_entry(line, dimensions) for line in lines):
        raise ValueError("it starts with neither two counts nor a word and numbers, in UTF-8")
    return _Layout(None, dimensions, is_binary=False)


def _check_count(numbers: int) -> None:
    if numbers > MAX_NUMBERS:
        raise ValueError(f"it has more than {MAX_NUMBERS:,} numbers. Keep its commonest words.")


def _entries(file: IO[bytes], layout: _Layout) -> Iterator[_Entry | None]:
    """Yield each row's entry, or None for an odd row."""
    if layout.promised_rows is not None:
        next(_lines(file))
    if layout.is_binary:
        return _binary_entries(file, layout.dimensions)
    return _text_entries(file, layout.dimensions)


def _text_entries(file: IO[bytes], dimensions: int) -> Iterator[_Entry | None]:
    for line in _lines(file):
        entry = _text_entry(line, dimensions)
        if entry is None and not line.endswith(b"\n"):
            raise ValueError("a row is cut short, or far too long")
        yield entry


def _text_entry(line: bytes, dimensions: int) -> _Entry | None:
    word, *numbers = line.split()
    if len(numbers) == dimensions:
        with suppress(ValueError):
            return _entry(word, np.array(numbers, np.float32))
    return None


def _binary_entries(file: IO[bytes], dimensions: int) -> Iterator[_Entry | None]:
    vector_bytes = dimensions * _BINARY_NUMBER.itemsize
    if vector_bytes > _MAX_LINE_BYTES:
        raise ValueError(f"its first line gives {dimensions:,} dimensions")
    while True:
        word = _binary_word(file)
        numbers = file.read(vector_bytes)
        if len(numbers) < vector_bytes:
            return
        yield _entry(word, np.frombuffer(numbers, _BINARY_NUMBER))


def _binary_word(file: IO[bytes]) -> bytes:
    """Read up to the next space. Some writers end the row before with a line break."""
    word = b""
    while (byte := file.read(1)) not in (b" ", b""):
        word += byte
        if len(word) > _MAX_WORD_BYTES:
            raise ValueError(f"a word is longer than {_MAX_WORD_BYTES:,} bytes")
    return word.lstrip(b"\n")


def _entry(word: bytes, vector: Floats) -> _Entry | None:
    # word2vec cuts a long word at a count of bytes, which can fall inside a character.
    with suppress(UnicodeDecodeError):
        if word and vector.size and np.isfinite(vector).all():
            return _Entry(word.decode(), vector)
    return None


def _collect(entries: Iterable[_Entry | None], layout: _Layout, path: Path) -> Vocabulary:
    """Gather the good rows. A repeated word keeps its first vector."""
    rows: dict[str, int] = {}
    numbers = bytearray()
    odd_rows = []
    rows_read = 0
    for entry in islice(entries, layout.promised_rows):
        rows_read += 1
        _check_count(rows_read * layout.dimensions)
        if entry is None:
            odd_rows.append(rows_read)
            if len(odd_rows) > max(len(rows), _TOLERATED_ODD_ROWS):
                break
        elif entry.word not in rows:
            rows[entry.word] = len(rows)
            numbers += entry.vector.tobytes()
    expected = f"a word in UTF-8 and {layout.dimensions} numbers"
    if len(odd_rows) > len(rows):
        raise ValueError(f"most of its rows are not {expected}")
    if not rows or rows_read < (layout.promised_rows or 0):
        raise ValueError("it has no vectors, or fewer than its first line says")
    if odd_rows:
        message = "%s: skipped %d of its rows for not being %s. The first is row %d."
        log.warning(message, path, len(odd_rows), expected, odd_rows[0])
    return Vocabulary(rows, np.frombuffer(numbers, np.float32).reshape(len(rows), -1))
