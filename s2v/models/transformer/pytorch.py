"""Run any sentence-transformers model in place of the default one. It needs the extra."""

import hashlib
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from s2v.errors import ModelError
from s2v.models.vectors import Floats


class PyTorchTransformer:
    """Encodes texts with a sentence-transformers model, on the CPU."""

    def __init__(self, name: str) -> None:
        """Load a folder, or a model from the Hugging Face hub. None of its code is run."""
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise ModelError(
                f'"{name}" is not "default", "light" or a model made by s2v. If it is a '
                "sentence-transformers model, install that extra: "
                'pip install ".[sentence-transformers]" in a clone of s2v.'
            ) from error
        self._lock = threading.Lock()  # its tokenizer can't be used by two threads at once
        try:
            self._model = SentenceTransformer(name, device="cpu", trust_remote_code=False).float()
            self.dimensions: int = self.encode(["a"]).shape[1]
        except Exception as error:  # the library and the hub's client raise many unrelated types
            raise ModelError(
                f'"{name}" is not "default", "light" or a model made by s2v, and '
                f"sentence-transformers can't load it: {error}"
            ) from error

    def encode(self, texts: Sequence[str]) -> Floats:
        with self._lock:
            vectors = self._model.encode(list(texts), show_progress_bar=False)
        return np.asarray(vectors, np.float32)

    def digest(self) -> str:
        """Hash the model's settings and weights, since a name on the hub can change its model."""
        model = self._model
        prompt = model.prompts.get(model.default_prompt_name or "")
        settings = (model.max_seq_length, prompt)
        _transformer, *later_modules = model.children()
        pooling = [module.get_config_dict() for module in later_modules]
        digest = hashlib.sha256(repr((settings, pooling)).encode())
        for tensor in model.state_dict().values():
            digest.update(tensor.contiguous().numpy().tobytes())
        return digest.hexdigest()

    def save(self, folder: Path) -> None:
        self._model.save(str(folder), create_model_card=False)
