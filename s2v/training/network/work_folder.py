"""Keep each finished piece of training, so that a run that is stopped can go on from there."""

import hashlib
import json
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from s2v.errors import InputError
from s2v.models.model_files import whole_file
from s2v.models.vectors import Floats, row_numbers
from s2v.training.network.encoder import TrainableEncoder
from s2v.training.network.trainer import Course, Learner, train
from s2v.training.samples import analyzed
from s2v.training.word_vectors import WordTable

log = logging.getLogger(__name__)

_SETTINGS_FILE = "settings.json"
_TEXTS_A_FILE = 5000
"""Vectors are saved this many at a time, so that an interruption loses little."""


def digest_of(value: object) -> str:
    """Return a name for a value, which any change to it changes."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()


class WorkFolder:
    """The checkpoints and results of one run. Each method makes its result only if it is absent."""

    def __init__(self, path: Path, settings: dict[str, object]) -> None:
        """`settings` is all that the results depend on. A folder of another run is refused."""
        self.path = path
        wanted = json.dumps(settings, indent=2).encode()
        if self.file(_SETTINGS_FILE, lambda: wanted).read_bytes() != wanted:
            raise InputError(
                f"{path} holds a run with other data or settings, which {_SETTINGS_FILE} lists. "
                "Choose another --work."
            )

    def file(self, name: str, make: Callable[[], bytes]) -> Path:
        path = self.path / name
        if not path.exists():
            content = make()
            with whole_file(path) as file:
                file.write(content)
        return path

    def word_table(self, name: str, make: Callable[[], WordTable]) -> WordTable:
        path = self.path / f"{name}.npz"
        if not path.exists():
            table = make()
            with whole_file(path) as file:
                np.savez(file, words=list(table.rows), vectors=table.vectors)
        with np.load(path) as arrays:
            words = arrays["words"].tolist()
            return WordTable(row_numbers(words), arrays["vectors"])

    def vectors(
        self, name: str, texts: Sequence[str], encoder: Callable[[], TrainableEncoder]
    ) -> dict[str, Floats]:
        """Return an encoder's vector of each text. It is only loaded if some are missing."""
        distinct = list(dict.fromkeys(texts))
        vectors: dict[str, Floats] = {}
        for start in tqdm(range(0, len(distinct), _TEXTS_A_FILE), f"Vectors of the {name} network"):
            block = distinct[start : start + _TEXTS_A_FILE]
            path = self.path / f"{name}-vectors" / f"{digest_of(block)}.npy"
            if not path.exists():
                encoded = encoder().encode(analyzed(block))
                with whole_file(path) as file:
                    np.save(file, encoded)
            vectors.update(zip(block, np.load(path), strict=True))
        return vectors

    def train(self, name: str, learner: Learner, prepare: Callable[[], Course]) -> None:
        """Leave the learner trained: by the course that `prepare` returns, or from its file."""
        path = self.path / f"{name}.pt"
        if path.exists():
            learner.load_state_dict(torch.load(path, weights_only=True))
            return
        course = prepare()
        log.info("Training: %s", name)
        train(learner, course, self.path / f"{name}-checkpoints")
        with whole_file(path) as file:
            torch.save(learner.state_dict(), file)
