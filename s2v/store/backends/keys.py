"""Find, make and change the key that encrypts a SQLite store and all backups.

The key is in S2V_KEY, or else in the file s2v.key. While `s2v rekey` runs, the next one is
*pending* in s2v.key.new. Earlier ones are kept as s2v.key.until-TIME.
"""

import logging
import os
import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from s2v.config import Config
from s2v.errors import StoreError

log = logging.getLogger(__name__)

_KEY_BYTES = 32


class FoundKey(NamedTuple):
    """A key, and where it came from."""

    key: str
    source: str
    """S2V_KEY, or the path of a file."""


def from_environment() -> str:
    """Return the key in S2V_KEY, or "" if there is none."""
    return os.environ.get("S2V_KEY", "").strip()


def find_key(config: Config, *, create: bool) -> FoundKey:
    """Return the present key. If there is none, make one or raise, as `create` says."""
    if key := from_environment():
        return FoundKey(key, "S2V_KEY")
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
        _write(file, secrets.token_hex(_KEY_BYTES))
        log.warning(
            "Made the encryption key %s. Back it up, apart from the data: "
            "without it the stored messages can't be read.",
            file,
        )
    if key := _read(file):
        return FoundKey(key, str(file))
    raise StoreError(f"The key file {file} is empty. Restore it from your backup, or set S2V_KEY.")


def known_keys(config: Config) -> list[str]:
    """Return the present key, and the earlier ones that an old backup may need."""
    files = sorted(config.key_file.parent.glob(f"{config.key_file.name}*"))
    found = [from_environment(), os.environ.get("S2V_OLD_KEY", "").strip()]
    found += [_read(file) for file in files]
    return [key for key in dict.fromkeys(found) if key]


def pending_key(config: Config) -> str:
    """Return the key that an unfinished `s2v rekey` left, or "" if there is none."""
    file = _pending_file(config)
    if from_environment() or not file.exists():
        return ""
    return _read(file)


def write_pending_key(config: Config, key: str) -> None:
    """Save a new key before the store is replaced, so that a crash can't lose it."""
    _pending_file(config).unlink(missing_ok=True)
    _write(_pending_file(config), key)


def adopt_pending_key(config: Config) -> Path:
    """Make the pending key the present one. Return the file in which the old key is kept."""
    now = datetime.now(UTC)
    old = config.key_file.with_name(f"{config.key_file.name}.until-{now:%Y%m%d-%H%M%S-%f}")
    _write(old, _read(config.key_file))
    _pending_file(config).replace(config.key_file)
    return old


def _pending_file(config: Config) -> Path:
    return config.key_file.with_name(f"{config.key_file.name}.new")


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise StoreError(f"The key file {file} can't be read: {error.strerror}.") from error


def _write(file: Path, key: str) -> None:
    """Make a key file that only its owner can read. It must not exist yet."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with os.fdopen(descriptor, "wb") as new:
            new.write(f"{key}\n".encode())
            new.flush()
            os.fsync(new.fileno())
    except OSError as error:
        raise StoreError(
            f"The key file {file} can't be made: {error.strerror}. Set S2V_KEY instead."
        ) from error
