"""Find the database's key, or make one for a new database."""

import logging
import os
import secrets
from datetime import UTC, datetime
from pathlib import Path

from s2v.config import Config
from s2v.errors import StoreError

log = logging.getLogger(__name__)


def from_environment() -> str:
    return os.environ.get("S2V_KEY", "").strip()


def find_key(config: Config, *, create: bool) -> tuple[str, str]:
    """Return the key, and where it came from."""
    if key := from_environment():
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
        _write(file, secrets.token_hex(32))
        log.warning(
            "Made the encryption key %s. Back it up, apart from the data: "
            "without it the stored messages can't be read.",
            file,
        )
    if key := _read(file):
        return key, str(file)
    raise StoreError(f"The key file {file} is empty. Restore it from your backup, or set S2V_KEY.")


def known_keys(config: Config) -> list[str]:
    """Return the present key, and the earlier ones that an old backup may need."""
    files = sorted(config.key_file.parent.glob(f"{config.key_file.name}*"))
    found = [from_environment(), os.environ.get("S2V_OLD_KEY", "").strip(), *map(_read, files)]
    return [key for key in dict.fromkeys(found) if key]


def pending_key(config: Config) -> str:
    """Return the key that a change of key was about to make the present one."""
    pending = _pending(config)
    return _read(pending) if pending.exists() and not from_environment() else ""


def write_pending_key(config: Config, key: str) -> None:
    _pending(config).unlink(missing_ok=True)
    _write(_pending(config), key)


def adopt_pending_key(config: Config) -> Path:
    """Return the file in which the old key is kept."""
    old = config.key_file.with_name(
        f"{config.key_file.name}.until-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    )
    _write(old, _read(config.key_file))
    _pending(config).replace(config.key_file)
    return old


def _pending(config: Config) -> Path:
    return config.key_file.with_name(f"{config.key_file.name}.new")


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise StoreError(f"The key file {file} can't be read: {error.strerror}.") from error


def _write(file: Path, key: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as new:
            new.write(f"{key}\n".encode())
            new.flush()
            os.fsync(new.fileno())
    except OSError as error:
        raise StoreError(
            f"The key file {file} can't be made: {error.strerror}. Set S2V_KEY instead."
        ) from error
