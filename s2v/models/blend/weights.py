"""Save and load a blend's fitted weights, as plain arrays with no pickle."""

import hashlib
import io
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from s2v.models.blend.networks import Heads
from s2v.models.blend.spelling import SpellingEncoder
from s2v.models.blend.whitened import Calibration
from s2v.models.blend.whitening import Whitening
from s2v.models.blend.words import WordsEncoder, WordVectors
from s2v.models.model_files import newer_format_error, reading_model_file, whole_file
from s2v.models.vectors import row_numbers

BUNDLED = Path(__file__).parents[2] / "weights"
WEIGHTS_FILE = "weights.npz"
TRANSFORMER_FOLDER = "transformer"
_FORMAT = 3


@dataclass(frozen=True)
class Weights:
    """Everything in a blend that was fitted on text."""

    words: WordsEncoder
    spelling: SpellingEncoder
    heads: Heads | None = None
    """Present if the folder holds a Korean network."""
    calibration: Calibration | None = None
    """Of the folder's own transformer, or in formats 1 and 2 of the multilingual MiniLM."""
    token_weights: NDArray[np.uint8] | None = None
    """How much each of the multilingual MiniLM's tokens counts in its mean. Only in format 2."""
    own_transformer: bool = False
    """Whether the calibration is of the sentence-transformers model in TRANSFORMER_FOLDER."""

    def save(self, folder: Path) -> None:
        with whole_file(folder / WEIGHTS_FILE) as file:
            np.savez_compressed(file, allow_pickle=False, **self._to_arrays())

    @classmethod
    def load(cls, folder: Path) -> tuple["Weights", str]:
        """Return the weights and a digest of their file. The bundled ones are read only once."""
        return _read_bundled() if folder == BUNDLED else cls._read(folder)

    @classmethod
    def _read(cls, folder: Path) -> tuple[Self, str]:
        path = folder / WEIGHTS_FILE
        with reading_model_file(path):
            content = path.read_bytes()
            with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
                if arrays["format"] > _FORMAT:
                    raise newer_format_error(folder)
                weights = cls._from_arrays(arrays)
        return weights, hashlib.sha256(content).hexdigest()

    def _to_arrays(self) -> dict[str, Any]:
        table = self.words.words
        vocabulary = "\n".join(table.rows).encode()
        arrays: dict[str, Any] = {
            "format": _FORMAT,
            "vocabulary": np.frombuffer(vocabulary, np.uint8),
            "word_vectors": table.vectors,
            "word_scales": table.scales,
            "rarity": self.spelling.rarity,
            "own_transformer": int(self.own_transformer),
        }
        if self.heads:
            arrays |= self.heads._asdict()
        whitenings = {"words": self.words.whitening}
        if self.calibration:
            whitenings["korean"] = self.calibration.korean
            whitenings["other"] = self.calibration.other
        for name, whitening in whitenings.items():
            arrays[f"{name}_mean"] = whitening.mean
            arrays[f"{name}_matrix"] = whitening.matrix
        return arrays

    @classmethod
    def _from_arrays(cls, arrays: Any) -> Self:
        """Read any released format. What an older one lacks is optional."""

        def whitening(name: str) -> Whitening:
            return Whitening(arrays[f"{name}_mean"], arrays[f"{name}_matrix"])

        vocabulary = arrays["vocabulary"].tobytes().decode().split("\n")
        table = WordVectors(row_numbers(vocabulary), arrays["word_vectors"], arrays["word_scales"])
        calibration = None
        if "korean_mean" in arrays:
            calibration = Calibration(
                korean=whitening("korean"),
                other=whitening("other"),
                collapse=arrays.get("collapse"),
            )
        heads = None
        if "korean_projection" in arrays:
            heads = Heads._make(arrays[name] for name in Heads._fields)
        return cls(
            words=WordsEncoder(table, whitening("words")),
            spelling=SpellingEncoder(arrays["rarity"]),
            heads=heads,
            calibration=calibration,
            token_weights=arrays.get("token_weights"),
            own_transformer=bool(arrays.get("own_transformer")),
        )


@cache
def _read_bundled() -> tuple[Weights, str]:
    """Return the one copy that the built-in models and the matching of questions' words share."""
    return Weights._read(BUNDLED)
