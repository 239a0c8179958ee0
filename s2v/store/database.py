"""Open the database without harming it, and run statements on it off the event loop."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from pathlib import Path
from typing import Any, Self

import aiosqlite
import sqlcipher3

from s2v.config import Config
from s2v.errors import StoreError
from s2v.store import migrations
from s2v.store.keys import find_key

_PLAIN_HEADER = b"SQLite format 3\0"

ANY_OF = "IN (SELECT value FROM json_each(?))"
"""Matches against a list of any length, bound as `id_list(ids)`."""


def id_list(ids: Iterable[int]) -> str:
    return json.dumps(list(ids))


class _Unlogged(tuple[Any, ...]):
    """Parameters that hide their values: at DEBUG level aiosqlite logs every call's arguments."""

    def __repr__(self) -> str:
        return f"<{len(self)} values>"


class Session:
    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._connection = connection

    async def run(self, sql: str, *parameters: object) -> list[Any]:
        return list(await self._connection.execute_fetchall(sql, _Unlogged(parameters)))

    async def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        cursor = await self._connection.executemany(sql, _Unlogged(rows))
        await cursor.close()


class Database:
    """One connection writes; another reads what is committed, so no search waits for a write."""

    def __init__(
        self, path: Path, reader: aiosqlite.Connection, writer: aiosqlite.Connection
    ) -> None:
        self._path = path
        self._connections = (reader, writer)
        self._writer = writer
        self._writing = asyncio.Lock()
        self._foreign: StoreError | None = None
        self._meta: dict[str, int] = {}
        self.read = Session(reader).run

    @classmethod
    async def open(cls, config: Config, application_id: int | None = None) -> Self:
        key = await asyncio.to_thread(_prepare, config, application_id)
        async with AsyncExitStack() as opened:
            reader, writer = [
                await opened.enter_async_context(
                    # A lambda, since aiosqlite would log a partial with the key in it.
                    aiosqlite.Connection(lambda: _connect(config.database, key), 64)
                )
                for _ in range(2)
            ]
            database = cls(config.database, reader, writer)
            database._meta = dict(await database.read("SELECT key, value FROM meta"))
            opened.pop_all()
        return database

    @property
    def run_number(self) -> int:
        """Greater than on any earlier opening that wrote."""
        return self._meta.get("runs", 0) + 1

    async def claim(self, application_id: int) -> None:
        """Bind the store to a Discord application. Under any other, nothing can be written."""
        owner = self._meta.setdefault("application", application_id)
        if owner != application_id:
            self._foreign = _foreign(self._path, owner, application_id)
        async with self.write() as session:
            await session.run_many(
                "INSERT OR REPLACE INTO meta VALUES (?, ?)",
                [("application", owner), ("runs", self.run_number)],
            )

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Session]:
        """Run one transaction."""
        if self._foreign:
            raise self._foreign
        async with self._writing:
            session = Session(self._writer)
            try:
                await session.run("BEGIN IMMEDIATE")
                yield session
                await self._writer.commit()
            except BaseException:
                await self._writer.rollback()
                raise

    async def flush_log(self) -> None:
        """Empty the write-ahead log, which holds earlier versions of erased pages."""
        async with self._writing:
            await Session(self._writer).run("PRAGMA wal_checkpoint(TRUNCATE)")

    async def close(self) -> None:
        async with self._writing:
            for connection in self._connections:
                await connection.close()


def _prepare(config: Config, application_id: int | None) -> str | None:
    """Check that the file is ours to use, bring its schema up to date, and return its key."""
    path = config.database
    try:
        header = b""
        if path.exists():
            with path.open("rb") as file:
                header = file.read(len(_PLAIN_HEADER))
        if header and (header == _PLAIN_HEADER) == config.encrypt:
            raise StoreError(
                f"{path} is not encrypted. Set encrypt = false to use it, or move it away."
                if config.encrypt
                else f"{path} is encrypted, or not a database. Remove encrypt = false to open it."
            )
        key, source = find_key(config, create=not header) if config.encrypt else (None, "")
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not header:
            path.touch(mode=0o600)
        try:
            connection = _connect(path, key)
        except sqlcipher3.DatabaseError as error:
            if key and "not a database" in str(error):
                raise StoreError(
                    f"The key in {source} does not open {path}. "
                    "Use the key that the database was made with. Nothing was changed."
                ) from error
            raise
        with closing(connection):
            version = _check(connection, path, application_id)
            connection.execute("PRAGMA journal_mode = WAL")
            migrations.migrate(connection, version)
    except (OSError, sqlcipher3.Error) as error:
        raise StoreError(f"The database {path} can't be opened: {error}") from error
    return key


def _check(connection: Any, path: Path, application_id: int | None) -> int:
    """Return the schema's version, after refusing a file that is newer or someone else's."""

    def value(sql: str) -> int:
        row = connection.execute(sql).fetchone()
        return int(row[0]) if row else 0

    version = value("PRAGMA user_version")
    if version > len(migrations.MIGRATIONS):
        raise StoreError(
            f"{path} was written by a newer s2v (format {version}; this one reads up to "
            f"{len(migrations.MIGRATIONS)}). Upgrade s2v. Nothing was changed."
        )
    if value("SELECT count(*) FROM sqlite_schema"):
        if value("PRAGMA application_id") != migrations.APPLICATION_ID:
            raise StoreError(f"{path} is another program's database. Set database to a new file.")
        owner = value("SELECT value FROM meta WHERE key = 'application'")
        if owner and application_id not in (None, owner):
            raise _foreign(path, owner, application_id)
    return version


def _foreign(path: Path, owner: int, application_id: int | None) -> StoreError:
    return StoreError(
        f"{path} belongs to Discord application {owner}, but this token is for application "
        f"{application_id}. Use that application's token, or give this one its own data_dir."
    )


def _connect(path: Path, key: str | None) -> Any:
    connection = sqlcipher3.connect(path, isolation_level=None, timeout=30)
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
