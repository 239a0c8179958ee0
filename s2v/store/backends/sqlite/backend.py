"""`Database`, implemented on a SQLite file."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Self

import sqlcipher3

from s2v.store.backends.database import PAGE_ROWS, Database, Pages, Session
from s2v.store.backends.sqlite import files, wiping
from s2v.store.backends.sqlite.connections import (
    LazyReader,
    SqliteSession,
    connect_in_thread,
    explaining_errors,
)


class Sqlite(Database):
    """An open SQLite store, with a connection each for writes, reads and bulk reads."""

    def __init__(
        self,
        path: Path,
        version: int,
        *,
        writer: SqliteSession,
        reader: SqliteSession,
        bulk_reader: LazyReader,
        locks: ExitStack,
    ) -> None:
        super().__init__(str(path), version)
        self.locks = locks
        """Released when the database is closed."""
        self._path = path
        self._writer = writer
        self._reader = reader
        self._bulk_reader = bulk_reader
        self._wiper = wiping.Wiper(path, writer)
        self._has_written = False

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
        """Open or make a file. Unless `format` is None, bring it up to that one.

        With `locked`, no other process can open it that way until it is closed.
        """
        prepared = await asyncio.to_thread(
            files.prepare, path, key, format=format, locked=locked, application_id=application_id
        )
        async with AsyncExitStack() as on_failure:
            on_failure.enter_context(prepared.locks)
            reader = await connect_in_thread(path, key)
            on_failure.push_async_callback(reader.close)
            writer = await connect_in_thread(path, key)
            on_failure.push_async_callback(writer.close)
            database = cls(
                path,
                prepared.version,
                writer=writer,
                reader=reader,
                bulk_reader=LazyReader(path, key),
                locks=prepared.locks,
            )
            await database._load_meta()
            database.has_traces = locked  # the last run may have left some
            on_failure.pop_all()
        return database

    async def read(self, sql: str, *parameters: object) -> list[Any]:
        return await self._reader.run(sql, *parameters)

    async def read_in_bulk(self, sql: str, *parameters: object) -> list[Any]:
        return await self._bulk_reader.run(sql, *parameters)

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Pages]:
        """Hold a transaction on the reading connection, so `read` sees that moment too."""
        await self._reader.run("BEGIN")
        try:
            await self._reader.run("SELECT count(*) FROM meta")  # the first read fixes the moment
            yield self._read_pages
        finally:
            await self._reader.connection.rollback()

    async def _read_pages(self, sql: str) -> AsyncIterator[list[Any]]:
        with explaining_errors(self._path):
            async with self._reader.connection.execute(sql) as cursor:
                while rows := list(await cursor.fetchmany(PAGE_ROWS)):
                    yield rows

    async def problems(self) -> list[str]:
        report = await self.read("PRAGMA integrity_check(5)")
        orphaned = await self.read('SELECT DISTINCT "table" FROM pragma_foreign_key_check')
        found = [line for (line,) in report if line != "ok"]
        found += [f"rows in {table} lack their parents" for (table,) in orphaned]
        return found

    async def after_copy(self, session: Session) -> None:
        """Do nothing: SQLite numbers new rows after the copied ones by itself."""

    def is_wipe_overdue(self) -> bool:
        """Return whether, on opening, an erasure had waited far too long for its wipe."""
        return "erased_at" in self.meta and wiping.is_overdue(self.meta["erased_at"])

    @asynccontextmanager
    async def _transaction(self, exclusive: bool) -> AsyncIterator[Session]:
        # SQLite has one writer at a time, so every transaction is exclusive.
        session = SqliteSession(self._path, self._writer.connection)  # `erases` starts unset
        try:
            await session.run("BEGIN IMMEDIATE")
            yield session
            if session.has_erased:
                await wiping.note_erasure(session)
            await session.run("COMMIT")
            self._has_written = True
        except BaseException:
            with suppress(sqlcipher3.Error):
                await session.connection.rollback()
            raise

    async def _wipe(self) -> bool:
        return await self._wiper.wipe(at_once_below_bytes=wiping.REWRITE_AT_ONCE_BYTES)

    async def _close(self) -> None:
        await self._bulk_reader.close()
        if self.has_traces and self._has_written:
            self._has_written = False  # so that closing again wipes nothing
            await self._wiper.wipe(at_once_below_bytes=wiping.REWRITE_ON_CLOSING_BYTES)
        await self._reader.close()
        await self._writer.close()
        self.locks.close()
