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
from s2v.models.blend.networks import Networks
from s2v.models.blend.own_words import with_new_words
from s2v.models.blend.weights import BUNDLED, TRANSFORMER_FOLDER, WEIGHTS_FILE, Weights
from s2v.models.blend.whitened import Calibration, Network, WhitenedTransformer
from s2v.models.classic.encoders import FILE_TOKENS
from s2v.models.classic.trained import TRAINED_FILE, load_own_words, load_trained
from s2v.models.classic.vector_files import read_vectors
from s2v.models.model_files import file_sha256
from s2v.models.transformer.int8 import Int8Transformer
from s2v.models.transformer.published import ENGLISH, MULTILINGUAL, Download
from s2v.models.transformer.pytorch import PyTorchTransformer
from s2v.models.vectors import Floats
from s2v.models.vocabulary import Vocabulary
from s2v.records.model_names import BUILT_IN, locate

# Raise this whenever a change to the code changes any vector: stores then rebuild theirs.
# Rounding the transformer's weights differently is exempt, if the scores of benchmarks.quality
# hold with old stored vectors and new queries.
_RECIPE = 3
_FINGERPRINT_CHARACTERS = 16
_DEFAULT_FILE_TOKENS = "nltk"
_TRANSFORMER_CONFIG_FILES = ("modules.json", "config.json")

ModelName = str | os.PathLike[str]


class Encoder(Protocol):
    """What every kind of model offers."""

    @property
    def widths(self) -> dict[str, int]:
        """The parts that a vector is made of, in order, with the dimensions of each."""

    @property
    def method(self) -> str:
        """How a vector is made, in words for the user."""

    @property
    def vocabulary(self) -> Vocabulary:
        """The words that have a vector of their own."""

    def encode(self, texts: Sequence[str]) -> Floats:
        """Return a row for each text: of length 1, or 0 if it has nothing to match."""

    def tokens(self, text: str) -> dict[str, str]:
        """Map a text's words, as the vocabulary spells them, to the forms to show."""

    def identity(self, text: str) -> str:
        """Return a key that two texts share only if their vectors are equal.

        It is "" for a text that has nothing to match.
        """


class Model(NamedTuple):
    """An encoder, and the fingerprint that says which stored vectors it can be compared with."""

    encoder: Encoder
    fingerprint: str


class _Loaded(NamedTuple):
    """An encoder, and the digests and settings that its fingerprint is made from."""

    encoder: Encoder
    provenance: str


def load_model(
    model: ModelName, words: ModelName | None = None, tokens: str | None = None
) -> Model:
    """Load any kind of model. The arguments are those of `Sentence2Vec`."""
    location = locate(model, Path()) if isinstance(model, str) else str(_absolute(model))
    path = BUNDLED if location in BUILT_IN else Path(location)
    if tokens is not None and tokens not in FILE_TOKENS:
        raise ModelError(f'tokens must be "nltk" or "morphemes", not "{tokens}".')
    if tokens and not path.is_file():
        raise ModelError(f'tokens is only for a word2vec file. "{model}" has its own.')

    if path.is_file():
        loaded = _load_vector_file(path, tokens or _DEFAULT_FILE_TOKENS)
    elif (path / TRAINED_FILE).is_file():
        loaded = _load_trained_folder(path)
    elif (path / WEIGHTS_FILE).is_file():
        loaded = _load_blend(path, model, is_light=location == "light")
    else:
        loaded = _blend_with_other_transformer(location, model)
    if words:
        loaded = _with_own_words(loaded, words, model)

    digest = hashlib.sha256(f"{_RECIPE} {loaded.provenance}".encode()).hexdigest()
    return Model(loaded.encoder, fingerprint=digest[:_FINGERPRINT_CHARACTERS])


def download_for(model: str) -> Download | None:
    """Return the published transformer that a model's name is known to need in the cache."""
    return {"default": ENGLISH, MULTILINGUAL.repository: MULTILINGUAL}.get(model)


def load_pytorch_transformer(location: str, typed_name: ModelName) -> PyTorchTransformer:
    """Load a sentence-transformers model from a full path, or from OWNER/NAME on the hub."""
    if Path(location).is_absolute():
        _require_transformer(Path(location), typed_name)
    return PyTorchTransformer(location)


def _load_vector_file(path: Path, tokenizer: str) -> _Loaded:
    return _Loaded(read_vectors(path, tokenizer), f"{file_sha256(path)} {tokenizer}")


def _load_trained_folder(folder: Path) -> _Loaded:
    return _Loaded(load_trained(folder), file_sha256(folder / TRAINED_FILE))


def _load_blend(folder: Path, typed_name: ModelName, *, is_light: bool) -> _Loaded:
    """Load the bundled weights or a folder like theirs, with the transformers that they fit."""
    weights, weights_digest = Weights.load(folder)
    meaning: MeaningEncoder | None = None
    transformer_digest = ""
    if weights.heads and not is_light:
        meaning = Networks.load(folder, weights.heads)
        transformer_digest = f"{meaning.korean.digest} {ENGLISH.revision}"
    elif weights.calibration and weights.own_transformer:
        own = load_pytorch_transformer(str(folder / TRANSFORMER_FOLDER), typed_name)
        meaning = WhitenedTransformer(own, weights.calibration)
        transformer_digest = own.digest()
    elif weights.calibration:
        multilingual = Int8Transformer.published(MULTILINGUAL, weights.token_weights)
        meaning = WhitenedTransformer(multilingual, weights.calibration)
        transformer_digest = MULTILINGUAL.revision
    blend = Blend(weights.words, weights.spelling, meaning)
    return _Loaded(blend, f"{weights_digest} {transformer_digest}")


def _blend_with_other_transformer(location: str, typed_name: ModelName) -> _Loaded:
    """Join a sentence-transformers model to the bundled words and spelling."""
    transformer: Network
    if location == MULTILINGUAL.repository:
        transformer = Int8Transformer.published(MULTILINGUAL)
        transformer_digest = MULTILINGUAL.revision
    else:
        transformer = load_pytorch_transformer(location, typed_name)
        transformer_digest = transformer.digest()
    weights, weights_digest = Weights.load(BUNDLED)
    meaning = WhitenedTransformer(transformer, Calibration.fit(transformer))
    blend = Blend(weights.words, weights.spelling, meaning)
    return _Loaded(blend, f"{weights_digest} {transformer_digest}")


def _with_own_words(loaded: _Loaded, words: ModelName, typed_name: ModelName) -> _Loaded:
    """Add the words in a folder from `s2v train` to those of a blend."""
    blend = loaded.encoder
    if not isinstance(blend, Blend) or not blend.spelling or not blend.words:
        raise ModelError(f'words goes inside "default" or "light", and not inside "{typed_name}".')
    folder = _absolute(words)
    blend = replace(blend, words=with_new_words(blend.words, load_own_words(folder)))
    own_digest = file_sha256(folder / TRAINED_FILE)
    return _Loaded(blend, f"{loaded.provenance} with the new words of {own_digest}")


def _require_transformer(folder: Path, typed_name: ModelName) -> None:
    if not any((folder / name).is_file() for name in _TRANSFORMER_CONFIG_FILES):
        raise ModelError(
            f'There is no model "{typed_name}": {folder} holds none. Use "default", "light", '
            "a folder made by s2v, a word2vec file, or a sentence-transformers model's folder "
            "or OWNER/NAME."
        )


def _absolute(path: ModelName) -> Path:
    return Path(path).expanduser().resolve()
