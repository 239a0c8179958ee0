"""Write a model's folder whole or not at all, and never over anything."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from s2v.errors import InputError


def require_unused(out: Path) -> None:
    """Refuse a path that is a file, or a folder with something in it."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} exists and is not an empty folder. Choose another --out.")


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """Yield a folder to fill, which then becomes `out`. Its parent may hold temporary files."""
    try:
        require_unused(out)
        out = out.resolve()
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=out.parent) as scratch:
            folder = Path(scratch) / "model"
            folder.mkdir()
            yield folder
            if out.exists():
                out.rmdir()
            folder.rename(out)
    except OSError as error:
        raise InputError(f"{out} can't be written: {error.strerror}.") from error
