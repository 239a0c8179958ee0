"""Remove the traces of erased text from a SQLite file and its write-ahead log.

Deleting zeroes a row, but SQLite leaves a copy behind where it has moved one to another page.
Only rewriting the file removes those. That holds up all writes, so a larger file waits longer
for it. `erased_at`, in the meta table, is the time of the oldest erasure that is waiting.
"""

import logging
import shutil
import time
from pathlib import Path

from s2v.errors import StoreError
from s2v.store.backends.database import Session
from s2v.store.backends.sqlite import connections

log = logging.getLogger(__name__)

REWRITE_AT_ONCE_BYTES = 3 * 10**6
"""A smaller file is rewritten after every erasure."""
REWRITE_ON_CLOSING_BYTES = 200 * 10**6
"""A smaller file is rewritten when it is closed, if it holds traces."""
_BYTES_PER_SECOND_OF_WAIT = 20_000
_LONGEST_WAIT_SECONDS = 86_400
_READER_TIMEOUT_MILLISECONDS = 250
"""How long a wipe waits for readers. A backup may read for minutes."""


async def note_erasure(session: Session) -> None:
    """Record, in the transaction that erases, that the file will have to be rewritten."""
    await session.run(
        "INSERT INTO meta VALUES ('erased_at', ?) ON CONFLICT DO NOTHING", int(time.time())
    )


def is_overdue(erased_at: int) -> bool:
    """Return whether an erasure has waited far longer than any file should for its rewrite."""
    return time.time() - erased_at > 2 * _LONGEST_WAIT_SECONDS


def has_room_to_rewrite(path: Path, size: int) -> bool:
    """Return whether the disk can take a working copy of the file, and as much in its log."""
    return shutil.disk_usage(path.parent).free > 2 * size


class Wiper:
    """Wipes one file through its writing connection, and logs each cause of failure once."""

    def __init__(self, path: Path, writer: Session) -> None:
        self._path = path
        self._writer = writer
        self._last_failure: str | None = None

    async def wipe(self, *, at_once_below_bytes: int) -> bool:
        """Rewrite the file if that is due, and empty the log. Return whether no trace is left."""
        await self._writer.run(f"PRAGMA busy_timeout = {_READER_TIMEOUT_MILLISECONDS}")
        try:
            is_file_clean = await self._rewrite_if_due(at_once_below_bytes)
            ((is_log_in_use, _, _),) = await self._writer.run("PRAGMA wal_checkpoint(TRUNCATE)")
        except StoreError as error:
            self._report_failure(str(error))
            return False
        finally:
            usual_timeout = int(connections.LOCK_TIMEOUT_SECONDS * 1000)
            await self._writer.run(f"PRAGMA busy_timeout = {usual_timeout}")
        return is_file_clean and not is_log_in_use

    async def _rewrite_if_due(self, at_once_below_bytes: int) -> bool:
        """Return whether the file has been rewritten since the last erasure."""
        waiting = await self._writer.run("SELECT value FROM meta WHERE key = 'erased_at'")
        if not waiting:
            return True
        ((erased_at,),) = waiting
        ((size,),) = await self._writer.run(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        )
        wait_seconds = min(size / _BYTES_PER_SECOND_OF_WAIT, _LONGEST_WAIT_SECONDS)
        if size >= at_once_below_bytes and time.time() - erased_at < wait_seconds:
            return False
        if not has_room_to_rewrite(self._path, size):
            self._report_failure(
                f"That needs {2 * size / 1e6:,.0f} MB free in {self._path.parent}. Make more room."
            )
            return False
        await self._rewrite()
        self._last_failure = None
        return True

    async def _rewrite(self) -> None:
        # The working copy is as large as the database, and encrypted alike. Left to itself,
        # SQLite would put it in the system's temporary folder, which is often small.
        folder = connections.quoted(str(self._path.parent))
        try:
            await self._writer.run("PRAGMA temp_store = FILE")
            await self._writer.run(f"PRAGMA temp_store_directory = {folder}")
            await self._writer.run("VACUUM")
            await self._writer.run("DELETE FROM meta WHERE key = 'erased_at'")
        finally:
            await self._writer.run("PRAGMA temp_store_directory = ''")
            await self._writer.run("PRAGMA temp_store = MEMORY")

    def _report_failure(self, cause: str) -> None:
        if cause != self._last_failure:
            log.error(
                "Traces of erased text could not be wiped, and will be tried again. %s", cause
            )
        self._last_failure = cause
