"""Find and load the model that a name stands for."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Protocol

from s2v.errors import ModelError
from s2v.models.blend.encoder import Blend
from s2v.models.blend.meaning import MeaningEncoder
from s2v.models.blend.weights import BUNDLED, FILE, TRANSFORMER_FOLDER, Weights
from s2v.models.classic import trained
from s2v.models.classic.encoders import FILE_TOKENS
from s2v.models.classic.vector_files import read_vectors
from s2v.models.transformer import conversion
from s2v.models.transformer.int8 import Transformer
from s2v.models.transformer.pytorch import OtherTransformer
from s2v.models.vectors import Floats
from s2v.models.vocabulary import Vocabulary
from s2v.records.model_names import BUILT_IN, locate

# Raise this whenever a change to the code changes any vector: stores then rebuild theirs.
# Another rounding of the transformer's weights is exempt if the scores of benchmarks.quality
# hold with old stored vectors and new queries.
_RECIPE = 2


class Encoder(Protocol):
    @property
    def widths(self) -> dict[str, int]: ...

    @property
    def method(self) -> str: ...

    @property
    def vocabulary(self) -> Vocabulary: ...

    def encode(self, texts: Sequence[str]) -> Floats: ...

    def tokens(self, text: str) -> dict[str, str]:
        """Return a text's words as the vocabulary would have them, each as it is shown."""

    def identity(self, text: str) -> str:
        """Return a text that is equal only for equal vectors, or "" if nothing can match."""


class Model(NamedTuple):
    encoder: Encoder
    fingerprint: str


def load_model(
    model: str | os.PathLike[str],
    words: str | os.PathLike[str] | None = None,
    tokens: str | None = None,
) -> Model:
    name = locate(model, Path()) if isinstance(model, str) else _full(model)
    path = BUNDLED if name in BUILT_IN else Path(name)
    if tokens not in (None, *FILE_TOKENS):
        raise ModelError(f'tokens must be "nltk" or "morphemes", not "{tokens}".')
    if tokens and not path.is_file():
        raise ModelError(f'tokens is only for a word2vec file. "{model}" has its own.')
    encoder: Encoder
    if path.is_file():
        encoder, identity = (
            read_vectors(path, tokens or "nltk"),
            f"{_digest(path)} {tokens or 'nltk'}",
        )
    elif (path / trained.FILE).is_file():
        encoder, identity = trained.load(path), _digest(path / trained.FILE)
    else:
        encoder, identity = _blend(name, path, model)
    if words:
        if not (isinstance(encoder, Blend) and encoder.spelling):
            raise ModelError(f'words goes inside "default" or "light", and not inside "{model}".')
        folder = Path(_full(words))
        own = trained.load(folder) if (folder / trained.FILE).is_file() else None
        if not isinstance(own, Blend):
            raise ModelError(
                f"words must be a folder that s2v train made with its default kind and recipe, "
                f"and {folder} is not."
            )
        encoder = replace(encoder, words=own.words)
        identity += f" {_digest(folder / trained.FILE)}"
    return Model(encoder, hashlib.sha256(f"{_RECIPE} {identity}".encode()).hexdigest()[:16])


def _blend(name: str, folder: Path, typed: object) -> tuple[Blend, str]:
    meaning, identity = None, ""
    if (folder / FILE).is_file():
        weights, digest = Weights.load(folder)
        if weights.calibration and weights.own_transformer:
            other = OtherTransformer(str(_existing(folder / TRANSFORMER_FOLDER, typed)))
            meaning, identity = MeaningEncoder(other, weights.calibration), other.digest()
        elif weights.calibration and name != "light":
            network = Transformer(conversion.converted_model(), weights.token_weights)
            meaning, identity = MeaningEncoder(network, weights.calibration), conversion.REVISION
    else:
        other = load_other_transformer(name, typed)
        weights, digest = Weights.load(BUNDLED)
        meaning, identity = MeaningEncoder(other, other.calibrate()), other.digest()
    return Blend(weights.words, weights.spelling, meaning), f"{digest} {identity}"


def load_other_transformer(located: str, typed: object) -> OtherTransformer:
    path = Path(located)
    return OtherTransformer(str(_existing(path, typed)) if path.is_absolute() else located)


def _existing(folder: Path, typed: object) -> Path:
    if not any((folder / name).is_file() for name in ("modules.json", "config.json")):
        raise ModelError(
            f'There is no model "{typed}": {folder} holds none. Use "default", "light", a folder '
            "made by s2v, a word2vec file, or a sentence-transformers model's folder or OWNER/NAME."
        )
    return folder


def _full(path: str | os.PathLike[str]) -> str:
    return str(Path(path).expanduser().resolve())


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
