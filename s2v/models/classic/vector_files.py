"""Read word vectors in word2vec's text and binary formats."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from s2v.errors import ModelError
from s2v.models.classic.encoders import PlainMean, from_gensim

_HEADER = re.compile(rb"(?P<words>\d+) +(?P<dimensions>\d+)\s*")
_TEXT_ROW = re.compile(rb"[^ ]+(?: [-+]?(?:[\d.]+(?:[eE][-+]?\d+)?|nan|inf))+\s*")
_PICKLE_START = re.compile(rb"\x80[\x02-\x05]")
_MAX_LINE_BYTES = 1_000_000
_MIN_BYTES_PER_NUMBER = 2
"""A digit and a space."""


class _Layout(NamedTuple):
    """Which of word2vec's formats a file is in."""

    has_header: bool
    is_binary: bool


def read_vectors(path: Path, tokenizer: str) -> PlainMean:
    """Make an encoder of a word2vec file. A pickle is refused."""
    from gensim.models import KeyedVectors

    try:
        layout = _detect_layout(path)
        words = KeyedVectors.load_word2vec_format(
            str(path), binary=layout.is_binary, no_header=not layout.has_header
        )
        # gensim leaves an empty row at the end for each word that the file repeats.
        words.index_to_key = words.index_to_key[: len(words.key_to_index)]
        if not words.vectors.size or not np.isfinite(words.vectors).all():
            raise ValueError("it has no vectors, or one that is not all numbers")
    except (OSError, EOFError, ValueError) as error:
        raise ModelError(f"{path} can't be read as word2vec text or binary: {error}") from error
    return from_gensim(words, tokenizer)


def _detect_layout(path: Path) -> _Layout:
    with path.open("rb") as file:
        first_line = file.readline(_MAX_LINE_BYTES)
        second_line = file.readline(_MAX_LINE_BYTES)
    if _PICKLE_START.match(first_line):
        raise ModelError(
            f"{path} is a pickle, and loading one runs code. If it is a gensim model that "
            f"you trust, convert it once: s2v convert {path.name} --out DIR"
        )
    header = _HEADER.fullmatch(first_line)
    if not header:
        if not _TEXT_ROW.fullmatch(first_line):
            raise ValueError("it starts with neither two counts nor a word and numbers, in UTF-8")
        return _Layout(has_header=False, is_binary=False)
    # gensim allocates whatever the header promises before it reads a row.
    numbers = int(header["words"]) * int(header["dimensions"])
    if numbers * _MIN_BYTES_PER_NUMBER > path.stat().st_size:
        raise ValueError("it is shorter than its first line says")
    return _Layout(has_header=True, is_binary=not _TEXT_ROW.fullmatch(second_line))
