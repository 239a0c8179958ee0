"""Read one public data set by its name."""

import gzip
import json
from pathlib import Path
from typing import Any

from s2v.errors import InputError


def read_lines(data: Path, name: str) -> list[str]:
    """Return the texts of DATA/corpus/NAME.txt.gz."""
    return _lines(data / "corpus", f"{name}.txt")


def read_rows(data: Path, name: str) -> list[dict[str, Any]]:
    """Return the records of DATA/train/NAME.jsonl, which may be gzipped."""
    return [json.loads(line) for line in _lines(data / "train", f"{name}.jsonl")]


def _lines(folder: Path, name: str) -> list[str]:
    if (folder / name).is_file():
        content = (folder / name).read_bytes()
    elif (folder / f"{name}.gz").is_file():
        content = gzip.decompress((folder / f"{name}.gz").read_bytes())
    else:
        raise InputError(f"{folder} has no {name} and no {name}.gz.")
    return [line for line in content.decode().split("\n") if line.strip()]
