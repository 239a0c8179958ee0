"""Find the database's key, or make one for a new database."""

import logging
import os
import secrets
import tempfile
from pathlib import Path

from s2v.config import Config
from s2v.errors import StoreError

log = logging.getLogger(__name__)


def find_key(config: Config, *, create: bool) -> tuple[str, str]:
    """Return the key, and where it came from."""
    if key := os.environ.get("S2V_KEY", "").strip():
        return key, "S2V_KEY"
    file = config.key_file
    if not file.exists():
        if not create:
            raise StoreError(
                f"{config.database} is encrypted, and its key is missing. "
                f"Restore {file} from your backup, or set S2V_KEY."
            )
        if file.is_relative_to(config.data_dir):
            raise StoreError(
                f"The key file {file} would lie inside data_dir. "
                "Give data_dir a folder of its own, or set S2V_KEY."
            )
        _create(file)
    if key := file.read_text(encoding="utf-8-sig", errors="replace").strip():
        return key, str(file)
    raise StoreError(f"The key file {file} is empty. Restore it from your backup, or set S2V_KEY.")


def _create(file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    # A temporary file is owner-only, and a link never replaces a key that is already there.
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as unfinished:
        unfinished.write(secrets.token_hex(32) + "\n")
        unfinished.flush()
        os.fsync(unfinished.fileno())
        os.link(unfinished.name, file)
    log.warning(
        "Made the encryption key %s. Back it up, apart from the data: "
        "without it the stored messages can't be read.",
        file,
    )
