"""Connect to a SQLite file, run statements on it, and explain the driver's errors."""

import asyncio
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import aiosqlite
import sqlcipher3

from s2v.errors import StoreError
from s2v.store.backends.database import Session, closed_error

LOCK_TIMEOUT_SECONDS = 30.0
"""How long to wait for another program's lock."""
_ITERATION_ROWS = 64
"""aiosqlite's own default, which its constructor requires."""
_RAW_KEY = re.compile(r"[0-9a-fA-F]{64}")
"""A key that has full strength as it is. SQLCipher stretches any other, as a passphrase."""
_REMEDIES = {
    "is full": "Free some space on its disk. Nothing that was stored is lost.",
    "I/O error": "Check that its disk works and has space. Nothing that was stored is lost.",
    "locked": "Another program is writing to it. Close that program.",
    "readonly": "Let this user write to it and to its folder.",
    "malformed": "It is damaged. Bring back a backup with `s2v restore`.",
    "not a database": "It is damaged. Bring back a backup with `s2v restore`.",
    "logic error": "It may be damaged. Run `s2v doctor`.",
}
"""What the operator can do, by a phrase in SQLite's message."""


@contextmanager
def explaining_errors(path: Path) -> Iterator[None]:
    """Turn the driver's and the system's errors into a `StoreError` that says what to do."""
    try:
        yield
    except (OSError, sqlcipher3.Error) as error:
        remedy = next((text for phrase, text in _REMEDIES.items() if phrase in str(error)), "")
        raise StoreError(f"The database {path} can't be used: {error}. {remedy}".strip()) from error


def quoted(text: str) -> str:
    """Return a text as a SQL literal, for a PRAGMA, which takes no parameters."""
    escaped = text.replace("'", "''")
    return f"'{escaped}'"


def connect(path: Path, key: str | None) -> sqlcipher3.Connection:
    """Open a blocking connection. It fails at once if the key is wrong."""
    connection = sqlcipher3.connect(path, isolation_level=None, timeout=LOCK_TIMEOUT_SECONDS)
    try:
        if key:
            secret = f"x'{key}'" if _RAW_KEY.fullmatch(key) else key
            connection.execute(f"PRAGMA key = {quoted(secret)}")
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


async def connect_in_thread(path: Path, key: str | None) -> "SqliteSession":
    """Open a connection that works in a thread of its own."""
    with explaining_errors(path):
        # A lambda, since aiosqlite would log a partial with the key in it.
        connection = await aiosqlite.Connection(lambda: connect(path, key), _ITERATION_ROWS)
    return SqliteSession(path, connection)


class _HiddenParameters(tuple[Any, ...]):
    """Parameters that hide their values: at DEBUG level aiosqlite logs every call's arguments."""

    def __repr__(self) -> str:
        return f"<{len(self)} values>"


class SqliteSession(Session):
    """Runs statements on one connection. A list is bound as JSON, which `ANY_OF` reads."""

    def __init__(self, path: Path, connection: aiosqlite.Connection) -> None:
        self._path = path
        self.connection = connection

    async def run(self, sql: str, *parameters: object) -> list[Any]:
        values = _HiddenParameters(
            json.dumps(value) if isinstance(value, list) else value for value in parameters
        )
        with explaining_errors(self._path):
            return list(await self.connection.execute_fetchall(sql, values))

    async def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        if values := _HiddenParameters(rows):
            with explaining_errors(self._path):
                cursor = await self.connection.executemany(sql, values)
                await cursor.close()

    async def close(self) -> None:
        await self.connection.close()


class LazyReader:
    """A reading connection that is opened at its first use, and never once it is closed."""

    def __init__(self, path: Path, key: str | None) -> None:
        self._path = path
        self._key = key
        self._session: SqliteSession | None = None
        self._is_closed = False
        self._lock = asyncio.Lock()

    async def run(self, sql: str, *parameters: object) -> list[Any]:
        async with self._lock:
            if self._is_closed:
                raise closed_error(str(self._path))
            if self._session is None:
                self._session = await connect_in_thread(self._path, self._key)
            return await self._session.run(sql, *parameters)

    async def close(self) -> None:
        async with self._lock:
            self._is_closed = True
            if self._session:
                await self._session.close()
