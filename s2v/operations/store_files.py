"""Write and replace SQLite files so that a kill at any moment leaves no half-written store."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from s2v.errors import StoreError
from s2v.store.backends.copying import copy
from s2v.store.backends.database import Database
from s2v.store.backends.sqlite import Sqlite, seal

SIDE_FILE_SUFFIXES = ("-wal", "-shm")
"""SQLite keeps its write-ahead log, and the index of that, beside the database."""

# The endings of the files that are written beside a store or a backup.
UNFINISHED = "unfinished"
RESTORED = "restored"
REKEYED = "rekeyed"
BEFORE = "before"


@asynccontextmanager
async def new_store(path: Path, key: str | None, format: int) -> AsyncIterator[Database]:
    """Give an empty store to fill, which appears under its name only when it is whole."""
    unfinished = unfinished_name(path)
    remove(unfinished)
    remove(path)
    try:
        async with await Sqlite.open(unfinished, key, format=format) as database:
            yield database
            async with database.write() as session:  # a fresh copy has no traces
                await session.run("DELETE FROM meta WHERE key = 'erased_at'")
            await database.wipe()
            if database.has_traces:  # closing would leave the rest in the log, unremarked
                raise StoreError(f"{path} could not be written to its end. Is its disk full?")
        seal(unfinished, key)
        move_into_place(unfinished, path)
    finally:
        remove(unfinished)


async def copy_to_file(source: Database, path: Path, key: str | None) -> None:
    """Copy a store, as it is now and in its own format, into a new SQLite file."""
    async with source.snapshot() as pages, new_store(path, key, source.version) as target:
        await copy(pages, target)


def beside(path: Path, ending: str) -> Path:
    """Name a working file in a store's own folder, from where a rename is atomic."""
    return path.with_name(f"{path.name}.{ending}")


def unfinished_name(path: Path) -> Path:
    """Name the file in which a new store is written until it is whole."""
    return beside(path, UNFINISHED)


def move_into_place(finished: Path, path: Path) -> None:
    """Flush a file to the disk, then give it its name with one rename."""
    with finished.open("rb+") as file:
        os.fsync(file.fileno())
    finished.replace(path)


def remove(path: Path) -> None:
    """Delete whatever exists of a store and its side files."""
    path.unlink(missing_ok=True)
    for suffix in SIDE_FILE_SUFFIXES:
        Path(f"{path}{suffix}").unlink(missing_ok=True)
