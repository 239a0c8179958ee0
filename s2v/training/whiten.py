"""Whiten a sentence-transformers model on the operator's text, and save it as a model folder."""

import random
from collections.abc import Iterable
from pathlib import Path

from s2v.errors import InputError, ModelError
from s2v.models.blend.weights import BUNDLED, TRANSFORMER_FOLDER, WEIGHTS_FILE, Weights
from s2v.models.blend.whitened import Calibration
from s2v.models.loading import load_pytorch_transformer
from s2v.records.model_names import BUILT_IN, locate
from s2v.text.folding import fold
from s2v.training.folders import new_folder, require_unused

_MIN_TEXTS = 500
_MAX_TEXTS = 10_000
"""Past this, a sample is used: more would only take longer."""


def whiten(model: str, texts: Iterable[str], out: Path) -> int:
    """Write a folder that holds all that the model needs, and return how many texts were used."""
    source = locate(model, Path())
    if source in BUILT_IN or (Path(source) / WEIGHTS_FILE).is_file():
        raise ModelError(f'"{model}" is whitened already. Name a sentence-transformers model.')
    require_unused(out)
    distinct = sorted(set(map(fold, texts)) - {""})
    if len(distinct) < _MIN_TEXTS:
        raise InputError(
            f"Whitening needs at least {_MIN_TEXTS} different texts, and got {len(distinct)}."
        )
    chosen = random.Random(0).sample(distinct, min(len(distinct), _MAX_TEXTS))
    transformer = load_pytorch_transformer(source, model)
    bundled, _ = Weights.load(BUNDLED)
    with new_folder(out) as folder:
        weights = Weights(
            words=bundled.words,
            spelling=bundled.spelling,
            calibration=Calibration.fit(transformer, chosen),
            own_transformer=True,
        )
        weights.save(folder)
        transformer.save(folder / TRANSFORMER_FOLDER)
    return len(chosen)
