"""Save and load the folder that `s2v train` and `s2v convert` write: plain arrays, no pickle."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from s2v.errors import ModelError
from s2v.models.blend.encoder import Blend
from s2v.models.blend.whitening import Whitening
from s2v.models.blend.words import WordsEncoder, WordVectors
from s2v.models.classic.encoders import Doc2VecInference, PlainMean
from s2v.models.classic.tokenizers import TOKENIZERS
from s2v.models.model_files import newer_format_error, reading_model_file
from s2v.models.vectors import row_numbers
from s2v.models.vocabulary import Vocabulary

TRAINED_FILE = "trained.npz"
_FORMAT = 1


class _Kind(StrEnum):
    """Which encoder a file holds."""

    WEIGHTED_MEAN = "weighted"
    PLAIN_MEAN = "mean"
    DOC2VEC = "doc2vec"


def save_trained(model: WordsEncoder | PlainMean, folder: Path) -> None:
    """Write the model's arrays, and beside them a description in JSON."""
    about: dict[str, Any] = {"format": _FORMAT}
    arrays: dict[str, Any] = {}
    if isinstance(model, WordsEncoder):
        about["kind"] = _Kind.WEIGHTED_MEAN
        about["words"] = list(model.words.rows)
        arrays["vectors"] = model.words.vectors
        arrays["scales"] = model.words.scales
        arrays["mean"] = model.whitening.mean
        arrays["matrix"] = model.whitening.matrix
    else:
        about["kind"] = _Kind.PLAIN_MEAN
        about["tokens"] = model.tokenizer
        about["words"] = list(model.vocabulary.rows)
        arrays["vectors"] = model.vocabulary.vectors
    if isinstance(model, Doc2VecInference):
        about["kind"] = _Kind.DOC2VEC
        about["settings"] = model.settings
        arrays["counts"] = model.word_counts
        arrays["outputs"] = model.output_weights
    about_bytes = np.frombuffer(json.dumps(about).encode(), np.uint8)
    np.savez(folder / TRAINED_FILE, allow_pickle=False, about=about_bytes, **arrays)


def load_trained(folder: Path) -> Blend | PlainMean:
    """Load what `save_trained` wrote. A weighted mean becomes a blend of that one part."""
    path = folder / TRAINED_FILE
    with reading_model_file(path), np.load(path, allow_pickle=False) as arrays:
        about = json.loads(arrays["about"].tobytes())
        has_unknown_tokenizer = "tokens" in about and about["tokens"] not in TOKENIZERS
        if about["format"] > _FORMAT or has_unknown_tokenizer:
            raise newer_format_error(folder)
        return _from_arrays(about, arrays)


def load_own_words(folder: Path) -> WordVectors:
    """Load word vectors that can be added to a blend's."""
    trained = load_trained(folder) if (folder / TRAINED_FILE).is_file() else None
    if not isinstance(trained, Blend) or not trained.words:
        raise ModelError(
            f"words must be a folder that s2v train made with its default kind and recipe, "
            f"and {folder} is not."
        )
    return trained.words.words


def _from_arrays(about: dict[str, Any], arrays: Any) -> Blend | PlainMean:
    rows = row_numbers(about["words"])
    if about["kind"] == _Kind.WEIGHTED_MEAN:
        table = WordVectors(rows, arrays["vectors"], arrays["scales"])
        whitening = Whitening(arrays["mean"], arrays["matrix"])
        return Blend(words=WordsEncoder(table, whitening), spelling=None, meaning=None)
    vocabulary = Vocabulary(rows, arrays["vectors"])
    if about["kind"] == _Kind.PLAIN_MEAN:
        return PlainMean(vocabulary, about["tokens"])
    settings = {name: about["settings"][name] for name in Doc2VecInference.SETTINGS}
    return Doc2VecInference(
        vocabulary,
        tokenizer=about["tokens"],
        word_counts=arrays["counts"],
        output_weights=arrays["outputs"],
        settings=settings,
    )
