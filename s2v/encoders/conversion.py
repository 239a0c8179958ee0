"""Download the transformer once and convert it to CTranslate2's int8 format, without PyTorch."""

import hashlib
import json
import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from filelock import FileLock
from safetensors import safe_open
from tqdm import tqdm

from s2v.errors import ModelError

log = logging.getLogger(__name__)

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
TOKENIZER_FILE = "sentencepiece.bpe.model"
_SHA256 = {
    "config.json": "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
    TOKENIZER_FILE: "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
    "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
}
_ROWS_AT_ONCE = 8192
_CHECKSUMS = "SHA256SUMS"

USE_LIGHT = 'To run without it, set model = "light" in the config, or pass --model light.'


def cached_folder() -> Path:
    cache = Path(os.environ.get("S2V_CACHE") or platformdirs.user_cache_dir("s2v"))
    return cache / f"minilm-{REVISION[:8]}-int8"


def check_files(folder: Path) -> None:
    """Damaged weights would still load, and give wrong vectors. 0.1.0 wrote no checksums."""
    if not (folder / _CHECKSUMS).exists():
        with suppress(OSError):
            _write_checksums(folder)
    elif _checksums(folder) != (folder / _CHECKSUMS).read_text(errors="replace"):
        raise ValueError("its files are damaged")


def _checksums(folder: Path) -> str:
    lines = []
    for path in sorted(folder.iterdir()):
        if not path.name.startswith((".", _CHECKSUMS)):
            with path.open("rb") as file:
                lines.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n")
    return "".join(lines)


def _write_checksums(folder: Path) -> None:
    unfinished = folder / f"{_CHECKSUMS}.{os.getpid()}"
    unfinished.write_text(_checksums(folder))
    unfinished.replace(folder / _CHECKSUMS)


def converted_model() -> Path:
    """Return the folder of the converted transformer, making it on first use.

    The folder appears by one rename after its files are on disk, so it is whole or absent.
    """
    folder = cached_folder()
    cache = folder.parent
    if folder.is_dir():
        return folder
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "download.lock"):
            if not folder.is_dir():
                _prepare(cache / "unfinished", folder)
    except Exception as error:  # the hub's client raises many unrelated types
        raise ModelError(
            f"The default model needs {REPOSITORY} from huggingface.co, and it could not be "
            f"downloaded and converted into {cache}: {error}\n{USE_LIGHT}"
        ) from error
    return folder


def _prepare(scratch: Path, folder: Path) -> None:
    log.info("Downloading %s (480 MB, once)", REPOSITORY)
    shutil.rmtree(scratch, ignore_errors=True)  # what an interrupted try left
    files = {name: _download(name, scratch / "download") for name in _SHA256}
    output = scratch / "converted"
    output.mkdir()
    convert(files["config.json"], files["model.safetensors"], output)
    shutil.copyfile(files[TOKENIZER_FILE], output / TOKENIZER_FILE)
    _write_checksums(output)
    for path in output.iterdir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    output.rename(folder)
    shutil.rmtree(scratch, ignore_errors=True)


def _download(name: str, folder: Path) -> Path:
    from huggingface_hub import hf_hub_download

    path = Path(hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=folder))
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != _SHA256[name]:
        path.unlink()
        raise ModelError(f"{name} arrived damaged. The next try downloads it again.")
    return path


def convert(config_file: Path, weights_file: Path, output: Path) -> None:
    """Write a BERT checkpoint as a CTranslate2 encoder."""
    from ctranslate2 import specs

    config = json.loads(config_file.read_bytes())

    def read(name: str, rows: slice = slice(None)) -> Any:
        # Opened for each read: pages of a mapped file count as memory until it is closed.
        with safe_open(weights_file, framework="numpy") as weights:
            return weights.get_slice(name)[rows]

    def fill_linear(layer: Any, *names: str) -> None:
        weight = np.concatenate([read(f"{name}.weight") for name in names])
        layer.weight, layer.weight_scale = _quantize(weight)
        layer.bias = np.concatenate([read(f"{name}.bias") for name in names])

    def fill_norm(layer: Any, name: str) -> None:
        layer.gamma, layer.beta = read(f"{name}.LayerNorm.weight"), read(f"{name}.LayerNorm.bias")

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    size = config["vocab_size"]
    blocks = [
        _quantize(
            read("embeddings.word_embeddings.weight", slice(at, min(at + _ROWS_AT_ONCE, size)))
        )
        for at in range(0, size, _ROWS_AT_ONCE)
    ]
    words = encoder.embeddings[0]
    words.weight, words.weight_scale = (np.concatenate(part) for part in zip(*blocks, strict=True))
    del blocks
    # Every token has type 0, so that one vector joins the positions.
    encoder.position_encodings.encodings = (
        read("embeddings.position_embeddings.weight")
        + read("embeddings.token_type_embeddings.weight")[0]
    )
    fill_norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(tqdm(encoder.layer, desc="Converting the transformer")):
        name = f"encoder.layer.{number}"
        attention = layer.self_attention
        fill_linear(
            attention.linear[0], *(f"{name}.attention.self.{x}" for x in ("query", "key", "value"))
        )
        fill_linear(attention.linear[1], f"{name}.attention.output.dense")
        fill_norm(attention.layer_norm, f"{name}.attention.output")
        fill_linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        fill_linear(layer.ffn.linear_1, f"{name}.output.dense")
        fill_norm(layer.ffn.layer_norm, f"{name}.output")

    model = specs.TransformerEncoderModelSpec(encoder)
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    # Tokens go in as ids, so the vocabulary only has to be of the right size.
    model.register_vocabulary([*map(str, range(size - 1)), "<unk>"])
    model.validate()
    model.save(str(output))


def _quantize(weight: Any) -> tuple[Any, Any]:
    """Scale each row to int8, as CTranslate2 would, but without the whole table in memory."""
    scale = 127 / np.maximum(np.abs(weight).max(axis=1), 1e-12)
    return np.rint(weight * scale[:, None]).astype(np.int8), scale.astype(np.float32)
