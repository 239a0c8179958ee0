"""`Database`, implemented on PostgreSQL."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any, Self

import asyncpg

from s2v.config import Shards
from s2v.store import migrations
from s2v.store.backends.database import (
    PAGE_ROWS,
    Database,
    Pages,
    Role,
    Session,
    check_usable,
    no_store_error,
    storable,
)
from s2v.store.backends.postgres import advisory_locks
from s2v.store.backends.postgres.connections import (
    ReadPool,
    Writer,
    connect,
    explaining_errors,
    public_name,
)
from s2v.store.backends.postgres.dialect import for_postgres, script_for_postgres


class Postgres(Database):
    """An open PostgreSQL store, with one connection for writes and a small pool for reads."""

    def __init__(self, url: str, role: Role, shards: Shards) -> None:
        super().__init__(public_name(url), version=0)
        self._url = url
        self._role = role
        take_locks = partial(advisory_locks.hold_for_role, name=self.name, role=role, shards=shards)
        self._writer = Writer(url, take_locks)
        self._readers = ReadPool(url)
        self._bulk_lock = asyncio.Lock()
        """Bulk reads take turns, so that they never hold more than one of the pool."""

    @classmethod
    async def open(cls, url: str, role: Role, shards: Shards, application_id: int | None) -> Self:
        """Connect and take the role's locks. Unless it is a guest, make or upgrade the store."""
        database = cls(url, role, shards)
        await database._readers.open()
        async with AsyncExitStack() as on_failure:
            on_failure.push_async_callback(database.close)
            with explaining_errors(database.name):
                async with database._writer.borrow() as connection:
                    await database._prepare_schema(connection, application_id)
            await database._load_meta()
            on_failure.pop_all()
        return database

    async def read(self, sql: str, *parameters: object) -> list[Any]:
        with explaining_errors(self.name):
            return await self._readers.retrying(partial(_fetch, sql=sql, parameters=parameters))

    async def read_in_bulk(self, sql: str, *parameters: object) -> list[Any]:
        async with self._bulk_lock:
            return await self.read(sql, *parameters)

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Pages]:
        """Hold a transaction on a connection of its own, since it may last for minutes."""
        self._readers.check_open()
        with explaining_errors(self.name):
            connection = await connect(self._url)
            try:
                async with connection.transaction(isolation="repeatable_read", readonly=True):
                    await connection.execute("SET LOCAL enable_seqscan = on")
                    await connection.execute("SELECT 1 FROM meta")  # this fixes the moment
                    yield partial(self._read_pages, connection)
            finally:
                connection.terminate()

    async def _read_pages(
        self, connection: asyncpg.Connection, sql: str
    ) -> AsyncIterator[list[Any]]:
        with explaining_errors(self.name):
            cursor = await connection.cursor(for_postgres(sql))
            while records := await cursor.fetch(PAGE_ROWS):
                yield [tuple(record) for record in records]

    async def problems(self) -> list[str]:
        ((encoding,),) = await self.read("SELECT current_setting('server_encoding')")
        if encoding != "UTF8":
            return [f"its encoding is {encoding}, and not UTF8"]
        return []

    async def after_copy(self, session: Session) -> None:
        assert isinstance(session, _PostgresSession)
        identity_columns = await session.connection.fetch(
            """
            SELECT attrelid::regclass::text, attname FROM pg_attribute
            WHERE attrelid = ANY($1::text[]::regclass[]) AND attidentity != ''
            """,
            migrations.tables(self.version),
        )
        for table, column in identity_columns:
            sequence = f"pg_get_serial_sequence('{table}', '{column}')"
            await session.connection.execute(
                f"SELECT setval({sequence}, max({column})) FROM {table}"
            )

    @asynccontextmanager
    async def _transaction(self, exclusive: bool) -> AsyncIterator[Session]:
        async def begin(connection: asyncpg.Connection) -> _PostgresSession:
            await advisory_locks.begin_write(connection, exclusive=exclusive)
            return _PostgresSession(self.name, connection)

        try:
            with explaining_errors(self.name):
                session = await self._writer.retrying(begin)
            yield session
            with explaining_errors(self.name):
                await session.connection.execute("COMMIT")
        except BaseException:
            await self._writer.roll_back()
            raise

    async def _wipe(self) -> bool:
        return True  # the server's own vacuuming and log are its host's concern

    async def _close(self) -> None:
        await self._readers.close()
        await self._writer.close()

    async def _prepare_schema(
        self, connection: asyncpg.Connection, application_id: int | None
    ) -> None:
        """Check the store, and make or upgrade it. Processes that start together take turns."""
        async with connection.transaction():
            await advisory_locks.wait_to_migrate(connection)
            if await connection.fetchval("SELECT to_regclass('s2v_format')"):
                self.version = await connection.fetchval("SELECT version FROM s2v_format")
                owner = await connection.fetchval(
                    "SELECT value FROM meta WHERE key = 'application'"
                )
                check_usable(self.name, self.version, owner, application_id)
            elif self._role == "guest":
                raise no_store_error(self.name)
            else:
                await connection.execute("CREATE TABLE s2v_format AS SELECT 0 AS version")
            if self._role != "guest":
                await self._migrate(connection)

    async def _migrate(self, connection: asyncpg.Connection) -> None:
        for step in migrations.MIGRATIONS[self.version :]:
            script = await asyncio.to_thread(script_for_postgres, step)
            await connection.execute(script)
            await connection.execute("UPDATE s2v_format SET version = version + 1")
            self.version += 1


class _PostgresSession(Session):
    """Translates statements, and runs them in the writer's transaction."""

    def __init__(self, name: str, connection: asyncpg.Connection) -> None:
        self._name = name
        self.connection = connection

    async def run(self, sql: str, *parameters: object) -> list[Any]:
        with explaining_errors(self._name):
            return await _fetch(self.connection, sql, parameters)

    async def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        if values := [_bindable(row) for row in rows]:
            with explaining_errors(self._name):
                await self.connection.executemany(for_postgres(sql), values)


async def _fetch(
    connection: asyncpg.Connection, sql: str, parameters: Sequence[object]
) -> list[Any]:
    records = await connection.fetch(for_postgres(sql), *_bindable(parameters))
    return [tuple(record) for record in records]


def _bindable(parameters: Sequence[object]) -> list[object]:
    """Return parameters as asyncpg takes them: booleans and enums as numbers, text without NUL."""
    values: list[object] = []
    for value in parameters:
        if isinstance(value, int):
            values.append(int(value))
        elif isinstance(value, str):
            values.append(storable(value))
        else:
            values.append(value)
    return values
