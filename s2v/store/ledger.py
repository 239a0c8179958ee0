"""A file that lists, by ids alone, what a restore must not undo: erasures, above all.

It lies outside the database because it is needed when the database is lost.
"""

import asyncio
import heapq
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from s2v.errors import StoreError

Entry = list[Any]
"""One line of the ledger, as a JSON array: the time in nanoseconds, the deed, and its ids."""


class Ledger:
    """Appends entries to the ledger. Without a path it writes nothing, as during a replay."""

    def __init__(self, path: Path | None) -> None:
        self._path = path

    async def record(self, deed: str, *ids: object) -> int:
        """Write an entry through to the disk, and return its time.

        Call this inside the transaction, so that no erasure is committed without its entry.
        """
        now = time.time_ns()
        if self._path:
            await asyncio.to_thread(_append, self._path, json.dumps([now, deed, *ids]))
        return now


def _append(path: Path, entry: str) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(path, "ab", opener=_open_privately) as file:
            # The line break comes first, to end a line that a crash left half written.
            file.write(f"\n{entry}".encode())
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise StoreError(f"The ledger {path} can't be written: {error.strerror}.") from error


def _open_privately(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)


def since_backup(paths: Sequence[Path], backup: int) -> list[Entry] | None:
    """Merge the ledgers' entries from a backup's own on, or return None if none has that entry.

    `backup` is the time of the backup's entry.
    """
    backup_entry = [backup, "backup"]
    has_backup_entry = False
    tails = []
    for path in dict.fromkeys(paths):
        entries = list(read(path))
        if backup_entry in entries:
            has_backup_entry = True
            tails.append(entries[entries.index(backup_entry) :])
        else:  # another machine's ledger, where only the clock says what came later
            tails.append([entry for entry in entries if _time_of(entry) >= backup])
    if not has_backup_entry:
        return None
    return list(heapq.merge(*tails, key=_time_of))


def _time_of(entry: Entry) -> int:
    nanoseconds: int = entry[0]
    return nanoseconds


def read(path: Path) -> Iterator[Entry]:
    """Yield a ledger's entries, oldest first."""
    try:
        with path.open("rb") as file:
            for line in file:
                with suppress(ValueError):  # a half-written line's erasure was never committed
                    yield json.loads(line)
    except OSError as error:
        raise StoreError(f"The ledger {path} can't be read: {error.strerror}.") from error
