"""Delete the working files of a backup, restore or rekey that was killed.

They hold messages, no erasure reaches them, and nobody was told that they exist.
"""

import glob
import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from s2v.operations import store_files

log = logging.getLogger(__name__)

_NOTE_ENDING = "writing-backup"


def remove_leftovers(database: Path) -> None:
    """Delete what killed commands left. The store must be locked, so that none is at work."""
    try:
        _remove_staged_stores(database)
        _remove_unfinished_backups(database)
    except OSError as error:
        log.warning(
            "%s is left from a command that was cut short, and can't be deleted: %s.",
            error.filename,
            error.strerror,
        )


@contextmanager
def noting_backup(database: Path, backup: Path) -> Iterator[None]:
    """Keep a note beside the store of where a backup is being written, which may be anywhere.

    The note is locked for as long as its process lives.
    """
    note = store_files.beside(database, f"{secrets.token_hex(4)}.{_NOTE_ENDING}")
    note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _holding(note):
        note.write_bytes(os.fsencode(backup.absolute()))
        try:
            yield
        finally:
            note.unlink()


def _remove_staged_stores(database: Path) -> None:
    for ending in (store_files.RESTORED, store_files.REKEYED):
        staged = store_files.beside(database, ending)
        store_files.remove(staged)
        store_files.remove(store_files.unfinished_name(staged))
    for previous in _files_beside(database, f"{store_files.BEFORE}-*"):
        if previous.suffix == f".{store_files.UNFINISHED}":
            store_files.remove(previous)
        elif _is_second_name(previous, database):
            previous.unlink()


def _is_second_name(previous: Path, database: Path) -> bool:
    """Return whether a restore linked to the store, but never replaced it or took its log."""
    with suppress(FileNotFoundError):
        return previous.samefile(database) and not Path(f"{previous}-wal").exists()
    return False


def _remove_unfinished_backups(database: Path) -> None:
    for note in _files_beside(database, f"*.{_NOTE_ENDING}"):
        # The backup is still being written, or has just been finished.
        with suppress(Timeout, FileNotFoundError), _holding(note):
            if backup := os.fsdecode(note.read_bytes()):
                store_files.remove(store_files.unfinished_name(Path(backup)))
            note.unlink()


def _files_beside(database: Path, ending_pattern: str) -> list[Path]:
    return list(database.parent.glob(f"{glob.escape(database.name)}.{ending_pattern}"))


@contextmanager
def _holding(note: Path) -> Iterator[None]:
    """Lock a note, or raise `Timeout` if another process holds it."""
    lock_file = store_files.beside(note, "lock")
    lock = FileLock(lock_file, blocking=False, mode=0o600)
    lock.acquire()
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            lock_file.unlink()
