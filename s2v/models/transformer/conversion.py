"""Download a published transformer once, and keep it in the cache, converted to int8."""

import logging
import os
import shutil
from pathlib import Path

import platformdirs
from filelock import FileLock

from s2v.errors import ModelError
from s2v.models.model_files import file_sha256, write_checksums
from s2v.models.transformer.bert import convert
from s2v.models.transformer.published import CHECKPOINT_FILE, CONFIG_FILE, Download

log = logging.getLogger(__name__)

USE_LIGHT = 'To run without it, set model = "light" in the config, or pass --model light.'


def cached_folder(published: Download) -> Path:
    """Return the folder that holds the transformer, or that will after the download."""
    cache = Path(os.environ.get("S2V_CACHE") or platformdirs.user_cache_dir("s2v"))
    return cache / published.folder_name


def converted_model(published: Download) -> Path:
    """Return the folder of the converted transformer, making it on first use."""
    folder = cached_folder(published)
    if folder.is_dir():
        return folder
    try:
        _create_once(folder, published)
    except Exception as error:  # the hub's client raises many unrelated types
        raise ModelError(
            f"This model needs {published.repository} from huggingface.co, and it could not be "
            f"downloaded and converted into {folder.parent}: {error}\n{USE_LIGHT}"
        ) from error
    return folder


def _create_once(folder: Path, published: Download) -> None:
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
            files = _in_hub_cache(published) or _download(published, scratch / "download")
            convert(files[CONFIG_FILE], files[CHECKPOINT_FILE], output)
            shutil.copyfile(files[published.tokenizer_file], output / published.tokenizer_file)
            write_checksums(output)
            for path in output.iterdir():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            output.rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _in_hub_cache(published: Download) -> dict[str, Path] | None:
    """Return the files by name, if Hugging Face's own cache holds them all, undamaged.

    A cache that was filled from the main branch will do, as long as the files are the same.
    """
    from huggingface_hub import try_to_load_from_cache

    files = {}
    for name, sha256 in published.sha256.items():
        for revision in (published.revision, "main"):
            found = try_to_load_from_cache(published.repository, name, revision=revision)
            if isinstance(found, str) and file_sha256(Path(found)) == sha256:
                files[name] = Path(found)
                break
        else:
            return None
    return files


def _download(published: Download, folder: Path) -> dict[str, Path]:
    """Fetch the files into a folder of their own, so that only the converted model is kept."""
    from huggingface_hub import hf_hub_download

    log.info("Downloading %s (%d MB, once)", published.repository, published.megabytes)
    files = {}
    for name, sha256 in published.sha256.items():
        path = hf_hub_download(
            published.repository, name, revision=published.revision, local_dir=folder
        )
        files[name] = Path(path)
        if file_sha256(files[name]) != sha256:
            raise ModelError(f"{name} arrived damaged. The next try downloads it again.")
    return files
