"""Make a model of a sentence-transformers one, whitened on text that the operator brings."""

import random
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from s2v.encoders.weights import BUNDLED, FILE, TRANSFORMER_FOLDER, Weights
from s2v.errors import InputError, ModelError
from s2v.models import BUILT_IN, load_other_transformer, locate
from s2v.text.folding import fold

LEAST_TEXTS = 500
MOST_TEXTS = 10_000
"""Past this, a sample is used: more would only take longer."""


def whiten(model: str, texts: Iterable[str], out: Path) -> int:
    """Write a folder that holds all that the model needs, and return how many texts were used."""
    source = locate(model, Path())
    if source in BUILT_IN or (Path(source) / FILE).is_file():
        raise ModelError(f'"{model}" is whitened already. Name a sentence-transformers model.')
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} exists and is not an empty folder. Choose another --out.")
    distinct = sorted(set(map(fold, texts)) - {""})
    if len(distinct) < LEAST_TEXTS:
        raise InputError(
            f"Whitening needs at least {LEAST_TEXTS} different texts, and got {len(distinct)}."
        )
    chosen = random.Random(0).sample(distinct, min(len(distinct), MOST_TEXTS))
    transformer = load_other_transformer(source, model)
    bundled, _ = Weights.load(BUNDLED)
    try:
        out = out.resolve()
        out.parent.mkdir(parents=True, exist_ok=True)
        # The folder appears by one rename, so it is whole or absent.
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=out.parent) as scratch:
            folder, calibration = Path(scratch) / "model", transformer.calibrate(chosen)
            weights = replace(bundled, calibration=calibration, token_weights=None)
            replace(weights, own_transformer=True).save(folder)
            transformer.save(folder / TRANSFORMER_FOLDER)
            if out.exists():
                out.rmdir()
            folder.rename(out)
    except OSError as error:
        raise InputError(f"{out} can't be written: {error.strerror}.") from error
    return len(chosen)
