"""Hash the n-grams and stems of a batch of sentences, as the spelling part's features.

Everything works on the whole batch at once, which is far faster than a loop over n-grams.
"""

import unicodedata
import zlib
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from s2v.models.vectors import Floats
from s2v.text.folding import CONJOINING_JAMO, FREE_JAMO
from s2v.text.tokens import Sentence

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_NGRAM_LENGTHS = (2, 3, 4)
# The seeds give the same letters different hashes in the two families of n-grams.
_TYPED_SEED = 1
_STEM_SEED = 2

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
"""2⁶⁴ divided by the golden ratio, as in Fibonacci hashing."""
_MIX_SHIFT_BITS = np.uint64(29)

# A feature is packed into one integer: its row, then its hash, then its weight.
_HASH_BITS = 32
_WEIGHT_BITS = 8
_ROW_SHIFT_BITS = _HASH_BITS + _WEIGHT_BITS
_MAX_HASH = 2**_HASH_BITS - 1
_MAX_PACKED_WEIGHT = 2**_WEIGHT_BITS - 1

# The conjoining jamo fill one block of 256 code points, so a code's low byte says which it is.
_JAMO_BLOCK = CONJOINING_JAMO.start >> 8
_FREE_JAMO_BY_LOW_BYTE = np.array(
    [ord(FREE_JAMO.get(code, chr(code))) for code in CONJOINING_JAMO], np.uint64
)


class Features(NamedTuple):
    """One family of features, in parallel arrays with an entry for each feature of a sentence."""

    rows: NDArray[np.int64]
    """The sentence's place in the batch."""
    hashes: NDArray[np.int64]
    weights: Floats


def typed_ngrams(sentences: Sequence[Sentence]) -> Features:
    """Return the n-grams of the words as they were typed."""
    word_lists = []
    weights = []
    for sentence in sentences:
        words = _WORD.findall(sentence.text)
        word_lists.append(words)
        weights += [sentence.stems.get(word, 1.0) for word in words]
    return _ngrams(word_lists, weights, _TYPED_SEED)


def stem_ngrams(sentences: Sequence[Sentence]) -> Features:
    """Return the n-grams of the stems."""
    stem_lists = [sentence.stems for sentence in sentences]
    return _ngrams(stem_lists, _stem_weights(sentences), _STEM_SEED)


def letter_ngrams(word_lists: Sequence[Collection[str]], seed: int) -> Features:
    """Return the n-grams of any words, all of the same weight."""
    return _ngrams(word_lists, [1.0] * sum(map(len, word_lists)), seed)


def whole_stems(sentences: Sequence[Sentence]) -> Features:
    """Return each stem as one feature."""
    stem_counts = [len(sentence.stems) for sentence in sentences]
    hashes = [zlib.crc32(stem.encode()) for sentence in sentences for stem in sentence.stems]
    return _distinct_features(
        rows=np.repeat(np.arange(len(sentences)), stem_counts),
        hashes=np.array(hashes, np.uint64),
        weights=np.array(_stem_weights(sentences), np.float32),
    )


def _stem_weights(sentences: Sequence[Sentence]) -> list[float]:
    return [weight for sentence in sentences for weight in sentence.stems.values()]


def _ngrams(
    word_lists: Sequence[Collection[str]], word_weights: list[float], seed: int
) -> Features:
    """Hash every n-gram of the batch. An n-gram weighs as much as its lightest letter."""
    # The batch becomes one text: a line break starts each sentence, and a space ends each word.
    joined = "".join("\n" + " ".join([*words, ""]) for words in word_lists)
    letters = _letter_codes(joined)
    is_sentence_start = letters == ord("\n")
    is_word_end = letters == ord(" ")
    letter_rows = np.cumsum(is_sentence_start) - 1

    # The final space counts as the start of one more word, which needs a weight too.
    word_numbers = np.cumsum(is_word_end)
    letter_weights = np.array([*word_weights, 1], np.float32)[word_numbers]
    letter_weights[is_sentence_start | is_word_end] = 1
    # A sentence's first word must have the n-grams that it would have after a space.
    letters[is_sentence_start] = ord(" ")

    found_rows = []
    found_hashes = []
    found_weights = []
    hashes = letters + np.uint64(seed << _HASH_BITS)
    weights = letter_weights
    for length in _NGRAM_LENGTHS:
        # Each round extends the n-grams of the round before by one letter.
        last = length - 1
        hashes = hashes[:-1] * _HASH_MULTIPLIER + letters[last:]
        weights = np.minimum(weights[:-1], letter_weights[last:])
        in_one_sentence = letter_rows[:-last] == letter_rows[last:]
        found_rows.append(letter_rows[last:][in_one_sentence])
        found_hashes.append(hashes[in_one_sentence])
        found_weights.append(weights[in_one_sentence])
    return _distinct_features(
        rows=np.concatenate(found_rows),
        hashes=np.concatenate(found_hashes),
        weights=np.concatenate(found_weights),
    )


def _letter_codes(text: str) -> NDArray[np.uint64]:
    """Return code points, with Hangul letter by letter: those of 어울려 are ㅇㅓㅇㅜㄹㄹㅕ."""
    decomposed = unicodedata.normalize("NFD", text)
    codes = np.frombuffer(decomposed.encode("utf-32-le", errors="replace"), "<u4")
    is_jamo = (codes >> 8) == _JAMO_BLOCK
    return np.where(is_jamo, _FREE_JAMO_BY_LOW_BYTE[codes & 0xFF], codes)


def _distinct_features(
    rows: NDArray[np.int64], hashes: NDArray[np.uint64], weights: Floats
) -> Features:
    """Keep each feature once in a sentence, at its greatest weight."""
    packed_weights = (weights * _MAX_PACKED_WEIGHT).astype(np.int64)
    packed = (rows << _ROW_SHIFT_BITS) | (_mix(hashes) << _WEIGHT_BITS) | packed_weights
    # Sorting one packed array is several times faster than sorting three by one of them.
    packed.sort()
    # The copies of a feature now stand together, and the heaviest is the last.
    is_last_copy = np.diff(packed >> _WEIGHT_BITS, append=-1) != 0
    packed = packed[is_last_copy]
    return Features(
        rows=packed >> _ROW_SHIFT_BITS,
        hashes=(packed >> _WEIGHT_BITS) & _MAX_HASH,
        weights=(packed & _MAX_PACKED_WEIGHT).astype(np.float32) / _MAX_PACKED_WEIGHT,
    )


def _mix(hashes: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Scramble 64-bit hashes, and keep the top bits, which are the best mixed."""
    mixed = hashes * _HASH_MULTIPLIER
    mixed ^= mixed >> _MIX_SHIFT_BITS
    mixed *= _HASH_MULTIPLIER
    return (mixed >> np.uint64(64 - _HASH_BITS)).astype(np.int64)
