"""Find and load the model that a name stands for."""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from s2v.encoders import conversion
from s2v.encoders.blend import Blend
from s2v.encoders.meaning import MeaningEncoder
from s2v.encoders.other_transformer import OtherTransformer
from s2v.encoders.transformer import Transformer
from s2v.encoders.weights import BUNDLED, FILE, TRANSFORMER_FOLDER, Weights
from s2v.errors import ModelError

BUILT_IN = ("default", "light")

# Raise this whenever a change to the code changes any vector: stores then rebuild theirs.
_RECIPE = 2
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


class Model(NamedTuple):
    blend: Blend
    fingerprint: str


def locate(name: str, folder: Path) -> str:
    """Return a built-in name or OWNER/NAME on the hub as it is, and a path in full.

    A name that starts with a folder that exists is a path, so a slip in one downloads nothing.
    """
    if name in BUILT_IN or (_HUB_NAME.fullmatch(name) and not (folder / name).parent.exists()):
        return name
    return str((folder / Path(name).expanduser()).resolve())


def load_model(model: str | os.PathLike[str]) -> Model:
    name = (
        locate(model, Path()) if isinstance(model, str) else str(Path(model).expanduser().resolve())
    )
    folder = BUNDLED if name in BUILT_IN else Path(name)
    meaning, identity = None, ""
    if (folder / FILE).is_file():
        weights, digest = Weights.load(folder)
        if weights.calibration and weights.own_transformer:
            other = OtherTransformer(str(_existing(folder / TRANSFORMER_FOLDER, model)))
            meaning, identity = MeaningEncoder(other, weights.calibration), other.digest()
        elif weights.calibration and name != "light":
            network = Transformer(conversion.converted_model(), weights.token_weights)
            meaning, identity = MeaningEncoder(network, weights.calibration), conversion.REVISION
    else:
        other = load_other_transformer(name, model)
        weights, digest = Weights.load(BUNDLED)
        meaning, identity = MeaningEncoder(other, other.calibrate()), other.digest()
    fingerprint = hashlib.sha256(f"{_RECIPE} {digest} {identity}".encode()).hexdigest()[:16]
    return Model(Blend(weights.words, weights.spelling, meaning), fingerprint)


def load_other_transformer(located: str, typed: object) -> OtherTransformer:
    path = Path(located)
    return OtherTransformer(str(_existing(path, typed)) if path.is_absolute() else located)


def _existing(folder: Path, typed: object) -> Path:
    if not any((folder / name).is_file() for name in ("modules.json", "config.json")):
        raise ModelError(
            f'There is no model "{typed}": {folder} holds none. Use "default", "light", a folder '
            "made by s2v, or a sentence-transformers model's folder or OWNER/NAME."
        )
    return folder
