"""The folder that `s2v train` and `s2v convert` write: plain arrays, no pickle."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from s2v.errors import ModelError
from s2v.models.blend.encoder import Blend
from s2v.models.blend.whitening import Whitening
from s2v.models.blend.words import WordsEncoder, WordVectors
from s2v.models.classic.encoders import TOKENIZERS, Inference, PlainMean
from s2v.models.vocabulary import Vocabulary

FILE = "trained.npz"
_FORMAT = 1


def save(model: WordsEncoder | PlainMean, folder: Path) -> None:
    about: dict[str, Any] = {"format": _FORMAT}
    arrays: dict[str, Any]
    if isinstance(model, WordsEncoder):
        about |= {"kind": "weighted", "words": list(model.words.rows)}
        arrays = {"vectors": model.words.vectors, "scales": model.words.scales}
        arrays |= {"mean": model.whitening.mean, "matrix": model.whitening.matrix}
    else:
        about |= {"kind": "mean", "tokens": model.tokenizer, "words": list(model.vocabulary.rows)}
        arrays = {"vectors": model.vocabulary.vectors}
        if isinstance(model, Inference):
            about |= {"kind": "doc2vec", "settings": model.settings}
            arrays |= {"counts": model.counts, "outputs": model.outputs}
    described = np.frombuffer(json.dumps(about).encode(), np.uint8)
    np.savez(folder / FILE, allow_pickle=False, about=described, **arrays)


def load(folder: Path) -> Blend | PlainMean:
    try:
        with np.load(folder / FILE, allow_pickle=False) as arrays:
            about = json.loads(arrays["about"].tobytes())
            if about["format"] > _FORMAT or about.get("tokens", "nltk") not in TOKENIZERS:
                raise ModelError(f"The model in {folder} needs a newer s2v.")
            rows = {word: row for row, word in enumerate(about["words"])}
            if about["kind"] == "weighted":
                words = WordVectors(rows, arrays["vectors"], arrays["scales"])
                whitening = Whitening(arrays["mean"], arrays["matrix"])
                return Blend(WordsEncoder(words, whitening), None, None)
            vocabulary = Vocabulary(rows, arrays["vectors"])
            if about["kind"] == "mean":
                return PlainMean(vocabulary, about["tokens"])
            settings = {key: about["settings"][key] for key in Inference.SETTINGS}
            return Inference(
                vocabulary, about["tokens"], arrays["counts"], arrays["outputs"], settings
            )
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise ModelError(f"{folder / FILE} can't be read as an s2v model: {error}") from error
