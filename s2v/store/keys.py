"""Find the database's key, or make one for a new database."""

import logging
import os
import secrets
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
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as new:
            new.write(secrets.token_hex(32) + "\n")
            new.flush()
            os.fsync(new.fileno())
    except OSError as error:
        raise StoreError(
            f"The key file {file} can't be made: {error.strerror}. Set S2V_KEY instead."
        ) from error
    log.warning(
        "Made the encryption key %s. Back it up, apart from the data: "
        "without it the stored messages can't be read.",
        file,
    )
