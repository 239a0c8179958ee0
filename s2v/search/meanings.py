"""Hold what many texts mean in little memory, so that they can be compared with each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.vectors import Floats
from s2v.progress import tracked_slices
from s2v.search.quantize import BinaryQuantizer, Codes, code_size

_BATCH_TEXTS = 768
_MIN_CODE_BITS = 512
"""A shorter code estimates cosines so roughly that many unlike texts would pass for alike."""


@dataclass(frozen=True)
class Meanings:
    """The binary code of each text, by its number, and for a narrow model its vector too."""

    codes: Codes
    code_bits: int
    has_vector: NDArray[np.bool_]
    vectors: Floats | None

    def cosines(self, number: int, others: Sequence[int]) -> Floats:
        """Return the cosine between one text and each of the others, or an estimate of it."""
        if self.vectors is not None:
            return np.asarray(np.minimum(self.vectors[others] @ self.vectors[number], 1))
        differing_bits = np.bitwise_count(self.codes[others] ^ self.codes[number]).sum(axis=1)
        # The share of bits that differ estimates the angle between two vectors.
        cosines = np.cos(np.pi * differing_bits / self.code_bits)
        return np.asarray(cosines * (self.has_vector[others] & self.has_vector[number]))

    def differing_bits_at(self, cosine: float) -> float:
        """Return in how many bits the codes of two texts with this cosine tend to differ."""
        return float(self.code_bits * np.arccos(cosine) / np.pi)


def meanings_of(
    texts: Sequence[str], stored_codes: Sequence[bytes | None] | None, model: Sentence2Vec
) -> Meanings:
    """Use the stored codes if there are any and they are long enough. Else encode the texts."""
    vectors = None
    codes = stored_codes
    code_bits = max(model.dimensions, _MIN_CODE_BITS)
    if model.dimensions < code_bits:
        vectors = model.encode(texts)
        codes = _lengthened_codes(vectors, code_bits)
    elif codes is None:
        codes = codes_of(model, texts)

    code_bytes = code_size(code_bits)
    no_code = bytes(code_bytes)
    joined_codes = b"".join(code or no_code for code in codes)
    code_rows = np.frombuffer(joined_codes, np.uint8).reshape(len(texts), code_bytes)
    return Meanings(
        codes=code_rows,
        code_bits=code_bits,
        has_vector=np.asarray(code_rows.any(axis=1)),
        vectors=vectors,
    )


def codes_of(model: Sentence2Vec, texts: Sequence[str]) -> list[bytes]:
    """Return the binary code of each text's vector, for texts that are not in the store."""
    quantizer = BinaryQuantizer(model.dimensions)
    codes = []
    for batch in tracked_slices(len(texts), _BATCH_TEXTS, "Encoding"):
        codes += quantizer.encode(model.encode(texts[batch]))
    return codes


def _lengthened_codes(vectors: Floats, code_bits: int) -> list[bytes]:
    """Return codes with more bits than the vectors have dimensions, by padding with zeros."""
    quantizer = BinaryQuantizer(code_bits)
    padding = [(0, 0), (0, code_bits - vectors.shape[1])]
    codes = []
    for start in range(0, len(vectors), _BATCH_TEXTS):
        codes += quantizer.encode(np.pad(vectors[start : start + _BATCH_TEXTS], padding))
    return codes
