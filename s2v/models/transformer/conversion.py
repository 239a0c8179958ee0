"""Download the default transformer once, and keep it in the cache, converted to int8.

s2v up to 0.2.0 cached weights whose products saturate on x86 processors without VNNI. Such a
"saturating" folder is requantized, which saves downloading the model again.
"""

import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs
from filelock import FileLock

from s2v.errors import ModelError
from s2v.models.model_files import file_sha256
from s2v.models.transformer.bert import convert
from s2v.models.transformer.quantization import requantize_model_file

log = logging.getLogger(__name__)

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
TOKENIZER_FILE = "sentencepiece.bpe.model"
_SHA256 = {
    "config.json": "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
    TOKENIZER_FILE: "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
    "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
}
_CHECKSUMS_FILE = "SHA256SUMS"
_MODEL_FILE = "model.bin"
_CONVERTED_FILES = (_MODEL_FILE, TOKENIZER_FILE, "config.json", "vocabulary.json")
_FOLDER = f"minilm-{REVISION[:8]}-int8-v2"
_SATURATING_FOLDER = f"minilm-{REVISION[:8]}-int8"

USE_LIGHT = 'To run without it, set model = "light" in the config, or pass --model light.'


def cached_folder() -> Path:
    """Return the folder that holds the transformer, or that will after the download."""
    cache = Path(os.environ.get("S2V_CACHE") or platformdirs.user_cache_dir("s2v"))
    if (cache / _SATURATING_FOLDER).is_dir() and not (cache / _FOLDER).is_dir():
        return cache / _SATURATING_FOLDER
    return cache / _FOLDER


def check_files(folder: Path) -> None:
    """Raise ValueError if a file has changed. Damaged weights would load, and give wrong vectors.

    A folder without checksums, as 0.1.0 wrote it, is taken on trust.
    """
    checksums_file = folder / _CHECKSUMS_FILE
    if not checksums_file.exists():
        return
    if _checksums(folder) != checksums_file.read_text(errors="replace"):
        raise ValueError("its files are damaged")


def _checksums(folder: Path) -> str:
    """List the folder's files as sha256sum does."""
    lines = []
    for path in sorted(folder.iterdir()):
        if not path.name.startswith((".", _CHECKSUMS_FILE)):
            lines.append(f"{file_sha256(path)}  {path.name}\n")
    return "".join(lines)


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
            (output / _CHECKSUMS_FILE).write_text(_checksums(output))
            for path in output.iterdir():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            output.rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _download_and_convert(output: Path) -> None:
    log.info("Downloading %s (480 MB, once)", REPOSITORY)
    download_folder = output.with_name("download")
    files = {name: _download(name, download_folder) for name in _SHA256}
    convert(files["config.json"], files["model.safetensors"], output)
    shutil.copyfile(files[TOKENIZER_FILE], output / TOKENIZER_FILE)


def _download(name: str, folder: Path) -> Path:
    from huggingface_hub import hf_hub_download

    path = Path(hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=folder))
    if file_sha256(path) != _SHA256[name]:
        path.unlink()
        raise ModelError(f"{name} arrived damaged. The next try downloads it again.")
    return path


def _copy_requantized(source: Path, output: Path) -> None:
    """Copy a converted model, with weights that can't saturate."""
    for name in _CONVERTED_FILES:
        shutil.copyfile(source / name, output / name)
    requantize_model_file(output / _MODEL_FILE)
