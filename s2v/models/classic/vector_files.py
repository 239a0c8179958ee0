"""Read word vectors in word2vec's text and binary formats."""

import re
from pathlib import Path

import numpy as np

from s2v.errors import ModelError
from s2v.models.classic.encoders import PlainMean, from_gensim

_HEADER = re.compile(rb"(\d+) +(\d+)\s*")
_TEXT_ROW = re.compile(rb"[^ ]+(?: [-+]?(?:[\d.]+(?:[eE][-+]?\d+)?|nan|inf))+\s*")
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_LONGEST_LINE = 1_000_000


def read_vectors(path: Path, tokenizer: str) -> PlainMean:
    from gensim.models import KeyedVectors

    try:
        with path.open("rb") as file:
            first, second = file.readline(_LONGEST_LINE), file.readline(_LONGEST_LINE)
        if _PICKLE.match(first):
            raise ModelError(
                f"{path} is a pickle, and loading one runs code. If it is a gensim model that "
                f"you trust, convert it once: s2v convert {path.name} --out DIR"
            )
        header = _HEADER.fullmatch(first)
        if not header and not _TEXT_ROW.fullmatch(first):
            raise ValueError("it starts with neither two counts nor a word and numbers, in UTF-8")
        if header and 2 * int(header[1]) * int(header[2]) > path.stat().st_size:
            raise ValueError("it is shorter than its first line says")
        words = KeyedVectors.load_word2vec_format(
            str(path), binary=bool(header and not _TEXT_ROW.fullmatch(second)), no_header=not header
        )
        # gensim leaves an empty row at the end for each word that the file repeats.
        words.index_to_key = words.index_to_key[: len(words.key_to_index)]
        if not words.vectors.size or not np.isfinite(words.vectors).all():
            raise ValueError("it has no vectors, or one that is not all numbers")
    except (OSError, EOFError, ValueError) as error:
        raise ModelError(f"{path} can't be read as word2vec text or binary: {error}") from error
    return from_gensim(words, tokenizer)
