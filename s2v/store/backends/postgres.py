"""The store in PostgreSQL, which several processes can share."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from typing import Any, Self

import asyncpg

from s2v.config import Shards
from s2v.errors import StoreError, StoreLost
from s2v.store import migrations
from s2v.store.backends.database import (
    Database,
    Pages,
    Role,
    Session,
    check_format,
    missing,
    storable,
)
from s2v.store.backends.dialect import for_postgres, script_for_postgres
from s2v.store.backends.locks import being_replaced

_PAGE = 2000
AWAY_FOR = 30
"""Seconds to wait for a server that is restarting."""
# Advisory locks, each the first of a pair of keys.
_MIGRATING, _WRITING, _RUNNING, _SHARD = (migrations.APPLICATION_ID + n for n in range(4))
_LOST = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
)


def name_of(url: str) -> str:
    """Return the address without its user, password and options."""
    address = url.partition("://")[2].partition("password=")[0].rpartition("@")[2]
    return f"postgresql://{address.partition('?')[0]}"


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """The driver's own messages may hold the values of a row, so they are not passed on."""
    try:
        yield
    except (asyncpg.DataError, asyncpg.IntegrityConstraintViolationError) as error:
        raise StoreError(f"The database {name} refused a row: {type(error).__name__}.") from None
    except _LOST as error:
        raise StoreLost(f"The database {name} can't be reached: {error}. Is it running?") from None
    except asyncpg.PostgresError as error:
        raise StoreError(f"The database {name} can't be used: {error.args[0]}.") from None


def _values(row: Sequence[object]) -> list[object]:
    return [int(v) if isinstance(v, int) else storable(v) if isinstance(v, str) else v for v in row]


class _Session(Session):
    def __init__(self, name: str, connection: Any) -> None:
        self._name, self.connection = name, connection

    async def run(self, sql: str, *parameters: object) -> list[Any]:
        with _explained(self._name):
            return await _fetch(self.connection, sql, parameters)

    async def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        if values := [_values(row) for row in rows]:
            with _explained(self._name):
                await self.connection.executemany(for_postgres(sql), values)


async def _fetch(connection: Any, sql: str, parameters: Sequence[object]) -> list[Any]:
    return [*map(tuple, await connection.fetch(for_postgres(sql), *_values(parameters)))]


class _Link:
    """One connection, for one task at a time, made again when the server has been away."""

    def __init__(self, url: str, prepare: Callable[[Any], Awaitable[None]] | None = None) -> None:
        self._url, self._prepare = url, prepare
        self._connection: Any = None
        self.turn = asyncio.Lock()

    async def connect(self) -> Any:
        if not self._connection or self._connection.is_closed():
            try:
                connection = await asyncpg.connect(
                    self._url, timeout=10, server_settings={"application_name": "s2v"}
                )
            except ValueError:  # its message may quote a part of the password
                raise StoreError(
                    "The database's address is not valid. Write postgresql://USER@HOST:PORT/NAME, "
                    "and put the password in PGPASSWORD."
                ) from None
            try:
                # A plan made while a table was small would go on scanning it. These are set
                # here because PgBouncer refuses them as start-up parameters.
                await connection.execute("SET jit = off; SET enable_seqscan = off")
                if self._prepare:
                    await self._prepare(connection)
            except BaseException:
                connection.terminate()
                raise
            self._connection = connection
        return self._connection

    async def first(self, statement: Callable[[Any], Awaitable[Any]]) -> Any:
        """Run a statement that is safe to repeat, waiting for a server that is away."""
        for _ in range(AWAY_FOR):
            try:
                return await statement(await self.connect())
            except asyncpg.DataError:
                raise
            except _LOST:
                had_one = self.drop()
                await asyncio.sleep(0 if had_one else 1)
        return await statement(await self.connect())

    async def roll_back(self) -> None:
        try:
            if self._connection:
                await self._connection.execute("ROLLBACK")
        except (*_LOST, asyncpg.PostgresError):
            self.drop()

    def drop(self) -> bool:
        connection, self._connection = self._connection, None
        if connection:
            connection.terminate()
        return bool(connection)

    async def close(self) -> None:
        async with self.turn:
            if self._connection and not self._connection.is_closed():
                await self._connection.close()
            self._connection = None


class Postgres(Database):
    def __init__(self, url: str, role: Role, shards: Shards) -> None:
        super().__init__(name_of(url), 0)
        self._role, self._shards, self._closed = role, shards, False
        self._reader, self._writer = _Link(url), _Link(url, self._take_locks)

    @classmethod
    async def open(cls, url: str, role: Role, shards: Shards, application_id: int | None) -> Self:
        database = cls(url, role, shards)
        async with AsyncExitStack() as opened:
            opened.push_async_callback(database.close)
            with _explained(database.name):
                await database._migrate(await database._writer.connect(), application_id)
            database.meta = dict(await database.read("SELECT key, value FROM meta"))
            opened.pop_all()
        return database

    async def read(self, sql: str, *parameters: object) -> list[Any]:
        async with self._reader.turn:
            with _explained(self.name):
                self._check_open()
                return list(await self._reader.first(lambda c: _fetch(c, sql, parameters)))

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Pages]:
        async def pages(sql: str) -> AsyncIterator[list[Any]]:
            with _explained(self.name):
                cursor = await connection.cursor(for_postgres(sql))
                while rows := await cursor.fetch(_PAGE):
                    yield [*map(tuple, rows)]

        async with self._reader.turn:
            with _explained(self.name):
                connection = await self._reader.connect()
                async with connection.transaction(isolation="repeatable_read", readonly=True):
                    await connection.execute("SET LOCAL enable_seqscan = on; SELECT 1 FROM meta")
                    yield pages

    async def problems(self) -> list[str]:
        encoding = await (await self._reader.connect()).fetchval("SHOW server_encoding")
        return [] if encoding == "UTF8" else [f"its encoding is {encoding}, and not UTF8"]

    async def after_copy(self, session: Session) -> None:
        assert isinstance(session, _Session)
        numbered_columns = await session.connection.fetch(
            """
            SELECT attrelid::regclass::text, attname FROM pg_attribute
            WHERE attrelid = ANY($1::text[]::regclass[]) AND attidentity != ''
            """,
            migrations.tables(self.version),
        )
        for table, column in numbered_columns:
            sequence = f"pg_get_serial_sequence('{table}', '{column}')"
            await session.connection.execute(
                f"SELECT setval({sequence}, max({column})) FROM {table}"
            )

    @asynccontextmanager
    async def _transaction(self, exclusive: bool) -> AsyncIterator[Session]:
        lock = "pg_advisory_xact_lock" + ("" if exclusive else "_shared")
        self._check_open()
        try:
            with _explained(self.name):
                await self._writer.first(
                    lambda c: c.execute(f"BEGIN; SELECT {lock}({_WRITING}, 0)")
                )
                session = _Session(self.name, await self._writer.connect())
            yield session
            with _explained(self.name):
                await session.connection.execute("COMMIT")
        except BaseException:
            await self._writer.roll_back()
            raise

    async def _wipe(self) -> bool:
        return True  # the server's own vacuuming and log are its host's concern

    async def _close(self) -> None:
        self._closed = True
        await self._reader.close()
        await self._writer.close()

    def _check_open(self) -> None:
        if self._closed:
            raise StoreError(f"The connection to {self.name} was closed.")

    async def _take_locks(self, connection: Any) -> None:
        """Hold, for as long as the connection lasts, what no other process may have."""
        running = "pg_advisory_lock" if self._role == "alone" else "pg_advisory_lock_shared"
        locks = [f"{running}({_RUNNING}, 0)"]
        if self._role == "bot":
            count = self._shards.count
            locks += [f"pg_advisory_lock({_SHARD}, {count << 16 | id})" for id in self._shards.ids]
        try:
            # A connection that has just been dropped may take a moment to let go of them.
            await connection.execute(f"SET lock_timeout = '2s'; SELECT {', '.join(locks)}")
        except asyncpg.LockNotAvailableError:
            if self._role == "guest":
                raise being_replaced(self.name) from None
            raise StoreError(
                f"Another s2v process is using {self.name}"
                + (" for the same shards." if self._role == "bot" else ". Stop it first.")
            ) from None
        await connection.execute("RESET lock_timeout")
        if self._role == "guest":
            return
        other_count = await connection.fetchval(
            f"""
            SELECT objid::bigint >> 16 FROM pg_locks l JOIN pg_database d ON d.oid = l.database
            WHERE locktype = 'advisory' AND classid = {_SHARD} AND datname = current_database()
                AND objid::bigint >> 16 != {self._shards.count}
            """
        )
        if other_count:
            raise StoreError(
                f"Another s2v process is using {self.name} with a shard count of {other_count}. "
                "Stop them all before you change it."
            )

    async def _migrate(self, connection: Any, application_id: int | None) -> None:
        """Of processes that start together, the first upgrades while the others wait."""
        async with connection.transaction():
            await connection.execute(f"SELECT pg_advisory_xact_lock({_MIGRATING}, 0)")
            owner = None
            if await connection.fetchval("SELECT to_regclass('s2v_format')"):
                self.version = await connection.fetchval("SELECT version FROM s2v_format")
                owner = await connection.fetchval(
                    "SELECT value FROM meta WHERE key = 'application'"
                )
            elif self._role == "guest":
                raise missing(self.name)
            else:
                await connection.execute("CREATE TABLE s2v_format AS SELECT 0 AS version")
            check_format(self.name, self.version, owner, application_id)
            for step in [] if self._role == "guest" else migrations.MIGRATIONS[self.version :]:
                await connection.execute(await asyncio.to_thread(script_for_postgres, step))
                await connection.execute("UPDATE s2v_format SET version = version + 1")
                self.version += 1
