"""Everything that was fitted on public text, and its file: plain arrays, no pickle."""

import hashlib
import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from s2v.errors import ModelError
from s2v.models.blend.meaning import Calibration
from s2v.models.blend.spelling import SpellingEncoder
from s2v.models.blend.whitening import Whitening
from s2v.models.blend.words import WordsEncoder, WordVectors

BUNDLED = Path(__file__).parents[2] / "weights"
FILE = "weights.npz"
TRANSFORMER_FOLDER = "transformer"
_FORMAT = 2


@dataclass(frozen=True)
class Weights:
    words: WordsEncoder
    spelling: SpellingEncoder
    calibration: Calibration | None
    """Absent from a model that was built without a transformer."""
    token_weights: NDArray[np.uint8] | None = None
    """How much each of the default transformer's tokens counts in its mean."""
    own_transformer: bool = False
    """The calibration is of the sentence-transformers model in TRANSFORMER_FOLDER."""

    def save(self, folder: Path) -> None:
        words = self.words.words
        arrays: dict[str, Any] = {
            "format": _FORMAT,
            "vocabulary": np.frombuffer("\n".join(words.rows).encode(), np.uint8),
            "word_vectors": words.vectors,
            "word_scales": words.scales,
            "rarity": self.spelling.rarity,
            "token_weights": self.token_weights,
            "own_transformer": int(self.own_transformer),
        }
        whitenings = {"words": self.words.whitening}
        if self.calibration:
            arrays["collapse"] = self.calibration.collapse
            whitenings |= {"korean": self.calibration.korean, "other": self.calibration.other}
        for name, whitening in whitenings.items():
            arrays |= {f"{name}_mean": whitening.mean, f"{name}_matrix": whitening.matrix}
        arrays = {name: array for name, array in arrays.items() if array is not None}
        folder.mkdir(parents=True, exist_ok=True)
        unfinished = folder / f"unfinished-{FILE}"
        np.savez_compressed(unfinished, allow_pickle=False, **arrays)
        unfinished.replace(folder / FILE)

    @classmethod
    def load(cls, folder: Path) -> tuple[Self, str]:
        """Return the weights and a digest of their file."""
        try:
            content = (folder / FILE).read_bytes()
            with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
                if arrays["format"] > _FORMAT:
                    raise ModelError(f"The model in {folder} needs a newer s2v.")
                return cls._from_arrays(arrays), hashlib.sha256(content).hexdigest()
        except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile, zlib.error) as error:
            raise ModelError(f"{folder / FILE} can't be read as an s2v model: {error}") from error

    @classmethod
    def _from_arrays(cls, arrays: Any) -> Self:
        def whitening(name: str) -> Whitening:
            return Whitening(arrays[f"{name}_mean"], arrays[f"{name}_matrix"])

        vocabulary = arrays["vocabulary"].tobytes().decode().split("\n")
        rows = {word: row for row, word in enumerate(vocabulary)}
        words = WordVectors(rows, arrays["word_vectors"], arrays["word_scales"])
        return cls(
            WordsEncoder(words, whitening("words")),
            SpellingEncoder(arrays["rarity"]),
            Calibration(whitening("korean"), whitening("other"), arrays.get("collapse"))
            if "korean_mean" in arrays
            else None,
            arrays.get("token_weights"),
            bool(arrays.get("own_transformer")),
        )
