"""The store in one SQLite file, encrypted by SQLCipher."""

import asyncio
import json
import logging
import re
import shutil
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import (
    AsyncExitStack,
    ExitStack,
    asynccontextmanager,
    closing,
    contextmanager,
    suppress,
)
from pathlib import Path
from typing import Any, Self

import aiosqlite
import sqlcipher3

from s2v.errors import StoreError, WrongKey
from s2v.store import migrations
from s2v.store.backends import locks
from s2v.store.backends.database import Database, Pages, Session, check_format

log = logging.getLogger(__name__)

_PLAIN_HEADER = b"SQLite format 3\0"
_PAGE = 2000
_REWRITTEN_AT_ONCE, _REWRITTEN_ON_CLOSING = 3 * 10**6, 200 * 10**6
_BYTES_A_SECOND, _LONGEST_WAIT = 20_000, 86_400
LOCKED_FOR = 30.0
"""Seconds to wait for another program's lock."""
_REMEDIES = {
    "is full": "Free some space on its disk. Nothing that was stored is lost.",
    "I/O error": "Check that its disk works and has space. Nothing that was stored is lost.",
    "locked": "Another program is writing to it. Close that program.",
    "readonly": "Let this user write to it and to its folder.",
    "malformed": "It is damaged. Bring back a backup with `s2v restore`.",
    "not a database": "It is damaged. Bring back a backup with `s2v restore`.",
    "logic error": "It may be damaged. Run `s2v doctor`.",
}


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlcipher3.Error) as error:
        remedy = next((text for sign, text in _REMEDIES.items() if sign in str(error)), "")
        raise StoreError(f"The database {path} can't be used: {error}. {remedy}".strip()) from error


class _Unlogged(tuple[Any, ...]):
    """Parameters that hide their values: at DEBUG level aiosqlite logs every call's arguments."""

    def __repr__(self) -> str:
        return f"<{len(self)} values>"


class _Session(Session):
    def __init__(self, path: Path, connection: aiosqlite.Connection) -> None:
        self._path, self._connection = path, connection

    async def run(self, sql: str, *parameters: object) -> list[Any]:
        values = _Unlogged(json.dumps(p) if isinstance(p, list) else p for p in parameters)
        with _explained(self._path):
            return list(await self._connection.execute_fetchall(sql, values))

    async def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        if values := _Unlogged(rows):
            with _explained(self._path):
                cursor = await self._connection.executemany(sql, values)
                await cursor.close()


class Sqlite(Database):
    def __init__(
        self, path: Path, version: int, connections: Sequence[aiosqlite.Connection]
    ) -> None:
        super().__init__(str(path), version)
        self._path, (self._reader, self._writer) = path, connections
        self._key: str | None = None
        self._bulk_reader: aiosqlite.Connection | None = None
        self._bulk_turn = asyncio.Lock()
        self.locks = ExitStack()
        """Released when the database is closed."""
        self._has_written = False
        self._wipe_failure: str | None = None

    @classmethod
    async def open(
        cls,
        path: Path,
        key: str | None,
        *,
        format: int | None,
        locked: bool = False,
        application_id: int | None = None,
    ) -> Self:
        """Open or make a file. Unless `format` is None, bring it up to that one."""
        version, held = await asyncio.to_thread(_prepare, path, key, format, locked, application_id)
        async with AsyncExitStack() as opened:
            opened.enter_context(held)
            # A lambda, since aiosqlite would log a partial with the key in it.
            connections = [
                await opened.enter_async_context(
                    aiosqlite.Connection(lambda: _connect(path, key), 64)
                )
                for _ in range(2)
            ]
            database = cls(path, version, connections)
            database.meta = dict(await database.read("SELECT key, value FROM meta"))
            database.locks = held
            database._key = key
            database.has_traces = locked  # the last run may have left some
            opened.pop_all()
        return database

    async def read(self, sql: str, *parameters: object) -> list[Any]:
        return await _Session(self._path, self._reader).run(sql, *parameters)

    async def read_in_bulk(self, sql: str, *parameters: object) -> list[Any]:
        async with self._bulk_turn:
            if not self._bulk_reader:
                connecting = aiosqlite.Connection(lambda: _connect(self._path, self._key), 64)
                self._bulk_reader = await connecting
            return await _Session(self._path, self._bulk_reader).run(sql, *parameters)

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Pages]:
        async def pages(sql: str) -> AsyncIterator[list[Any]]:
            with _explained(self._path):
                async with self._reader.execute(sql) as cursor:
                    while rows := list(await cursor.fetchmany(_PAGE)):
                        yield rows

        await self.read("BEGIN")
        try:
            await self.read("SELECT count(*) FROM meta")  # the first read fixes what is seen
            yield pages
        finally:
            await self._reader.rollback()

    async def problems(self) -> list[str]:
        found = [text for (text,) in await self.read("PRAGMA integrity_check(5)") if text != "ok"]
        orphans = await self.read('SELECT DISTINCT "table" FROM pragma_foreign_key_check')
        return found + [f"rows in {table} lack their parents" for (table,) in orphans]

    async def after_copy(self, session: Session) -> None:
        """SQLite's numbering follows by itself."""

    @asynccontextmanager
    async def _transaction(self, exclusive: bool) -> AsyncIterator[Session]:
        session = _Session(self._path, self._writer)
        try:
            await session.run("BEGIN IMMEDIATE")
            yield session
            if session.erases:
                sql = "INSERT INTO meta VALUES ('erased_at', ?) ON CONFLICT DO NOTHING"
                await session.run(sql, int(time.time()))
            await session.run("COMMIT")
            self._has_written = True
        except BaseException:
            with suppress(sqlcipher3.Error):
                await self._writer.rollback()
            raise

    async def _wipe(self, promptly_below: int = _REWRITTEN_AT_ONCE) -> bool:
        """Rewrite the file if that is due, and empty the write-ahead log.

        Deleting zeroes a row, but SQLite leaves a copy behind where it has moved one to another
        page. Only rewriting the file removes those, which a larger file waits longer for.
        """
        run = _Session(self._path, self._writer).run
        await run("PRAGMA busy_timeout = 250")  # a backup may read for minutes
        try:
            is_rewritten = await self._rewrite_if_due(promptly_below)
            ((is_busy, *_),) = await run("PRAGMA wal_checkpoint(TRUNCATE)")
        except StoreError as error:
            self._report_wipe_failure(str(error))
            return False
        finally:
            await run(f"PRAGMA busy_timeout = {int(LOCKED_FOR * 1000)}")
        return is_rewritten and not is_busy

    async def _rewrite_if_due(self, promptly_below: int) -> bool:
        """Return whether the file has been rewritten since the last erasure."""
        run = _Session(self._path, self._writer).run
        if not (since := await run("SELECT value FROM meta WHERE key = 'erased_at'")):
            return True
        ((size,),) = await run(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        )
        is_due = time.time() - since[0][0] >= min(size / _BYTES_A_SECOND, _LONGEST_WAIT)
        if not is_due and size >= promptly_below:
            return False
        if not has_room_to_rewrite(self._path, size):
            self._report_wipe_failure(
                f"That needs {2 * size / 1e6:,.0f} MB free in {self._path.parent}. Make more room."
            )
            return False
        # The working copy is as large as the database, and encrypted alike. Left to itself,
        # SQLite would put it in the system's temporary folder, which is often small.
        folder = str(self._path.parent).replace("'", "''")
        try:
            await run("PRAGMA temp_store = FILE")
            await run(f"PRAGMA temp_store_directory = '{folder}'")
            await run("VACUUM")
            await run("DELETE FROM meta WHERE key = 'erased_at'")
        finally:
            await run("PRAGMA temp_store_directory = ''")
            await run("PRAGMA temp_store = MEMORY")
        self._wipe_failure = None
        return True

    def _report_wipe_failure(self, cause: str) -> None:
        if cause != self._wipe_failure:
            log.error(
                "Traces of erased text could not be wiped, and will be tried again. %s", cause
            )
        self._wipe_failure = cause

    def is_wipe_overdue(self) -> bool:
        """Whether, on opening, an erasure had waited far longer than it should for its wipe."""
        return time.time() - self.meta.get("erased_at", time.time()) > 2 * _LONGEST_WAIT

    async def _close(self) -> None:
        if self.has_traces and self._has_written:
            self._has_written = False
            await self._wipe(_REWRITTEN_ON_CLOSING)
        async with self._bulk_turn:
            if self._bulk_reader:
                await self._bulk_reader.close()
        await self._reader.close()
        await self._writer.close()
        self.locks.close()


def has_room_to_rewrite(path: Path, size: int) -> bool:
    return shutil.disk_usage(path.parent).free > 2 * size


def is_encrypted(path: Path) -> bool | None:
    """Return None if there is no database yet."""
    with _explained(path), suppress(FileNotFoundError), path.open("rb") as file:
        if header := file.read(len(_PLAIN_HEADER)):
            return header != _PLAIN_HEADER
    return None


def seal(path: Path, key: str | None) -> None:
    """Make a closed file one that can be read where nothing can be written."""
    with _explained(path), closing(_connect(path, key)) as connection:
        connection.execute("PRAGMA journal_mode = DELETE")


def checkpoint(path: Path, key: str | None) -> None:
    """Move all that is committed from the write-ahead log into the file itself."""
    with _explained(path), closing(_connect(path, key)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _prepare(
    path: Path, key: str | None, format: int | None, locked: bool, application_id: int | None
) -> tuple[int, ExitStack]:
    """Check that the file is ours to use, and only then lock and upgrade it."""
    with _explained(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        try:
            connection = _connect(path, key)
        except sqlcipher3.DatabaseError as error:
            if key and "not a database" in str(error):
                raise WrongKey(str(path)) from error
            raise
        with closing(connection), ExitStack() as held:
            version = _check(connection, path, application_id)
            if locked:
                held.enter_context(locks.as_owner(path))
            if format is not None:
                connection.execute("PRAGMA journal_mode = WAL")
                version = _migrate(connection, format)
            return version, held.pop_all()


def _migrate(connection: Any, format: int) -> int:
    """Apply each missing step in one transaction with its number."""
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    for number in range(version + 1, format + 1):
        connection.executescript(
            f"""
            BEGIN IMMEDIATE;
            {migrations.sqlite_script(number)}
            PRAGMA application_id = {migrations.APPLICATION_ID};
            PRAGMA user_version = {number};
            COMMIT;
            """
        )
    return max(version, format)


def _check(connection: Any, path: Path, application_id: int | None) -> int:
    """Return the schema's version, after refusing a file that is newer or someone else's."""

    def value(sql: str) -> int:
        row = connection.execute(sql).fetchone()
        return int(row[0]) if row else 0

    version, owner = value("PRAGMA user_version"), 0
    if value("SELECT count(*) FROM sqlite_schema"):
        if value("PRAGMA application_id") != migrations.APPLICATION_ID:
            raise StoreError(f"{path} is another program's database. Set database to a new file.")
        owner = value("SELECT value FROM meta WHERE key = 'application'")
    check_format(str(path), version, owner, application_id)
    return version


def _connect(path: Path, key: str | None) -> Any:
    connection = sqlcipher3.connect(path, isolation_level=None, timeout=LOCKED_FOR)
    try:
        if key:
            # 64 hex digits are a full-strength key as they are. Anything else is stretched.
            secret = f"x'{key}'" if re.fullmatch(r"[0-9a-fA-F]{64}", key) else key
            connection.execute("PRAGMA key = '{}'".format(secret.replace("'", "''")))
            connection.execute("PRAGMA cipher_log_level = NONE")
        connection.executescript(
            """
            SELECT count(*) FROM sqlite_schema;
            PRAGMA foreign_keys = ON;
            PRAGMA secure_delete = ON;
            PRAGMA temp_store = MEMORY;
            PRAGMA cache_size = -16000;
            PRAGMA journal_size_limit = 16000000;
            """
        )
    except BaseException:
        connection.close()
        raise
    return connection
