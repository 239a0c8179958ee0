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
"""The time in nanoseconds, what was done, and its ids."""


class Ledger:
    def __init__(self, path: Path | None) -> None:
        """With None nothing is written, as when entries are replayed."""
        self._path = path

    async def record(self, deed: str, *ids: object) -> int:
        """Call this inside the transaction, so that no erasure is committed and not listed."""
        now = time.time_ns()
        if self._path:
            await asyncio.to_thread(_append, self._path, json.dumps([now, deed, *ids]))
        return now


def _append(path: Path, entry: str) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(f"\n{entry}".encode())  # the break comes first, to close a torn line
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise StoreError(f"The ledger {path} can't be written: {error.strerror}.") from error


def since_backup(paths: Sequence[Path], backup: int) -> list[Entry] | None:
    """Return the entries after a backup, in order, or None if no ledger goes back that far."""
    found, is_known = [], False
    for path in dict.fromkeys(paths):
        entries = list(read(path))
        if [backup, "backup"] in entries:
            found.append(entries[entries.index([backup, "backup"]) :])
            is_known = True
        else:  # another machine's
            found.append([entry for entry in entries if entry[0] >= backup])
    return list(heapq.merge(*found, key=lambda entry: entry[0])) if is_known else None


def read(path: Path) -> Iterator[Entry]:
    try:
        with path.open("rb") as file:
            for line in file:
                with suppress(ValueError):  # a torn line's erasure was never committed
                    yield json.loads(line)
    except OSError as error:
        raise StoreError(f"The ledger {path} can't be read: {error.strerror}.") from error
