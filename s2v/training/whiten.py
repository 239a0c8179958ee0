"""Make a model of a sentence-transformers one, whitened on text that the operator brings."""

import random
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from s2v.errors import InputError, ModelError
from s2v.models.blend.weights import BUNDLED, FILE, TRANSFORMER_FOLDER, Weights
from s2v.models.loading import load_other_transformer
from s2v.records.model_names import BUILT_IN, locate
from s2v.text.folding import fold
from s2v.training.folders import new_folder, require_unused

LEAST_TEXTS = 500
MOST_TEXTS = 10_000
"""Past this, a sample is used: more would only take longer."""


def whiten(model: str, texts: Iterable[str], out: Path) -> int:
    """Write a folder that holds all that the model needs, and return how many texts were used."""
    source = locate(model, Path())
    if source in BUILT_IN or (Path(source) / FILE).is_file():
        raise ModelError(f'"{model}" is whitened already. Name a sentence-transformers model.')
    require_unused(out)
    distinct = sorted(set(map(fold, texts)) - {""})
    if len(distinct) < LEAST_TEXTS:
        raise InputError(
            f"Whitening needs at least {LEAST_TEXTS} different texts, and got {len(distinct)}."
        )
    chosen = random.Random(0).sample(distinct, min(len(distinct), MOST_TEXTS))
    transformer = load_other_transformer(source, model)
    bundled, _ = Weights.load(BUNDLED)
    with new_folder(out) as folder:
        weights = replace(bundled, calibration=transformer.calibrate(chosen), token_weights=None)
        replace(weights, own_transformer=True).save(folder)
        transformer.save(folder / TRANSFORMER_FOLDER)
    return len(chosen)
