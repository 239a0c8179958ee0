"""Download the transformer once and convert it to CTranslate2's int8 format, without PyTorch."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import platformdirs
from filelock import FileLock
from numpy.typing import NDArray
from safetensors import safe_open
from tqdm import tqdm

from s2v.errors import ModelError
from s2v.models.vectors import Floats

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
_INT8_MAX = 127
_CHECKSUMS = "SHA256SUMS"
_MODEL_FILE = "model.bin"
_MODEL_FILE_VERSION = 6
_FOLDER = f"minilm-{REVISION[:8]}-int8-v2"
_SATURATING_FOLDER = f"minilm-{REVISION[:8]}-int8"
"""What s2v up to 0.2.0 converted: its weights saturate on x86 processors without VNNI."""

USE_LIGHT = 'To run without it, set model = "light" in the config, or pass --model light.'

Int8s = NDArray[np.int8]


def cached_folder() -> Path:
    """Return the folder that holds the transformer, or that will after the download."""
    cache = Path(os.environ.get("S2V_CACHE") or platformdirs.user_cache_dir("s2v"))
    if (cache / _SATURATING_FOLDER).is_dir() and not (cache / _FOLDER).is_dir():
        return cache / _SATURATING_FOLDER
    return cache / _FOLDER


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

    Load it through `without_saturation`, because a read-only cache can't be upgraded.
    """
    folder = cached_folder()
    if folder.name == _SATURATING_FOLDER:
        return _upgrade(folder)
    if folder.is_dir():
        return folder
    try:
        _create_once(folder, _download_and_convert)
    except Exception as error:  # the hub's client raises many unrelated types
        raise ModelError(
            f"The default model needs {REPOSITORY} from huggingface.co, and it could not be "
            f"downloaded and converted into {folder.parent}: {error}\n{USE_LIGHT}"
        ) from error
    return folder


@contextmanager
def without_saturation(folder: Path) -> Iterator[Path]:
    """Yield the folder to load: this one, or a temporary requantized copy if it saturates."""
    with ExitStack() as stack:
        if folder.name == _SATURATING_FOLDER:
            try:
                copy = Path(stack.enter_context(TemporaryDirectory(prefix="s2v-")))
                _copy_requantized(folder, copy)
                folder = copy
            except OSError as error:
                log.warning(
                    "Vectors are slightly less accurate on x86 processors without VNNI until s2v "
                    "starts once with 130 MB that it can write in %s: %s",
                    folder.parent,
                    error,
                )
        yield folder


def _upgrade(saturating: Path) -> Path:
    """Return a requantized copy beside the folder, or the folder itself if none can be made.

    The original stays, for an earlier s2v that shares the cache.
    """
    folder = saturating.with_name(_FOLDER)

    def fill(output: Path) -> None:
        check_files(saturating)  # or the copy's checksums would vouch for damaged weights
        _copy_requantized(saturating, output)

    try:
        _create_once(folder, fill)
    except (OSError, ValueError) as error:
        log.info("The transformer in %s can't be upgraded there: %s", saturating, error)
        return saturating
    return folder


def _create_once(folder: Path, fill: Callable[[Path], None]) -> None:
    """Make a model folder with its checksums, unless another process does so first.

    The folder appears by one rename after its files are on disk, so it is whole or absent.
    """
    cache = folder.parent
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "download.lock"):
        if folder.is_dir():
            return
        scratch = cache / "unfinished"
        shutil.rmtree(scratch, ignore_errors=True)  # what a killed process left
        output = scratch / "converted"
        output.mkdir(parents=True)
        try:
            fill(output)
            _write_checksums(output)
            for path in output.iterdir():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            output.rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _download_and_convert(output: Path) -> None:
    log.info("Downloading %s (480 MB, once)", REPOSITORY)
    files = {name: _download(name, output.with_name("download")) for name in _SHA256}
    convert(files["config.json"], files["model.safetensors"], output)
    shutil.copyfile(files[TOKENIZER_FILE], output / TOKENIZER_FILE)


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
        layer.weight, layer.weight_scale = _quantize_linear(weight)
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
        _quantize_embeddings(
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


def _quantize_embeddings(weight: Floats) -> tuple[Int8s, Floats]:
    """Scale each row to the whole range of int8. These rows are looked up, never multiplied."""
    return _quantize(weight, peaks=np.abs(weight).max(axis=1))


def _quantize_linear(weight: Floats) -> tuple[Int8s, Floats]:
    """Scale each row to as much of int8's range as every processor multiplies exactly.

    An x86 processor without VNNI multiplies two neighbouring weights by inputs of up to 255, and
    adds the products in 16 bits, which saturate (VPMADDUBSW). So each pair's sum must fit int8
    too. Rounding may take it to 128, and 255 * 128 still fits. The usual remedy, 7-bit weights,
    gives vectors with half as much error again.
    """
    largest_weights = np.abs(weight).max(axis=1)
    largest_pairs = np.abs(weight[:, 0::2] + weight[:, 1::2]).max(axis=1)
    return _quantize(weight, peaks=np.maximum(largest_weights, largest_pairs))


def _quantize(weight: Floats, peaks: Floats) -> tuple[Int8s, Floats]:
    """Return the rows in int8, and the scale of each, which takes its peak to 127."""
    scale = _INT8_MAX / np.maximum(peaks, 1e-12)
    return np.rint(weight * scale[:, None]).astype(np.int8), scale.astype(np.float32)


class _Variable(NamedTuple):
    """Where an array lies in CTranslate2's model file."""

    shape: list[int]
    offset: int
    byte_count: int

    def read(self, file: BinaryIO, dtype: type[np.generic]) -> Floats:
        file.seek(self.offset)
        values = np.frombuffer(file.read(self.byte_count), dtype)
        return values.reshape(self.shape).astype(np.float32)

    def write(self, file: BinaryIO, values: Int8s | Floats) -> None:
        file.seek(self.offset)
        file.write(values.tobytes())


def _copy_requantized(source: Path, output: Path) -> None:
    """Copy a converted model, and scale its linear layers so that they can't saturate.

    This rounds the weights a second time, which costs little accuracy and saves the download.
    """
    for name in (_MODEL_FILE, TOKENIZER_FILE, "config.json", "vocabulary.json"):
        shutil.copyfile(source / name, output / name)
    with (output / _MODEL_FILE).open("rb+") as file:
        variables = _list_variables(file)
        for name, weight in variables.items():
            if "/linear_" in name and name.endswith("/weight"):
                scale = variables[f"{name}_scale"]
                restored = weight.read(file, np.int8) / scale.read(file, np.float32)[:, None]
                new_weight, new_scale = _quantize_linear(restored)
                weight.write(file, new_weight)
                scale.write(file, new_scale)


def _list_variables(file: BinaryIO) -> dict[str, _Variable]:
    """Return a model file's arrays by name. CTranslate2 has no reader for Python."""

    def read_integer(byte_count: int) -> int:
        data = file.read(byte_count)
        if len(data) < byte_count:
            raise ValueError(f"{_MODEL_FILE} is cut short")
        return int.from_bytes(data, "little")

    def read_string() -> str:
        return file.read(read_integer(2)).rstrip(b"\0").decode()

    if read_integer(4) != _MODEL_FILE_VERSION:
        raise ValueError(f"{_MODEL_FILE} is in an unknown format")
    read_string()  # the kind of model
    read_integer(4)  # that kind's revision
    variables = {}
    for _ in range(read_integer(4)):
        name = read_string()
        rank = read_integer(1)
        shape = [read_integer(4) for _ in range(rank)]
        read_integer(1)  # the type of the elements
        byte_count = read_integer(4)
        variables[name] = _Variable(shape=shape, offset=file.tell(), byte_count=byte_count)
        file.seek(byte_count, os.SEEK_CUR)
    return variables
