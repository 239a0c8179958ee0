"""Connect to PostgreSQL, connect again when it has been away, and explain the driver's errors."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from typing import TypeVar

import asyncpg

from s2v.errors import StoreError, StoreLost
from s2v.store.backends.database import closed_error

RECONNECT_ATTEMPTS = 30
"""How often to try a server that may be restarting."""
_RECONNECT_PAUSE_SECONDS = 1
_CONNECT_TIMEOUT_SECONDS = 10
_POOL_CONNECTIONS = 3
_CONNECTION_LOST = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
)

_Result = TypeVar("_Result")


def public_name(url: str) -> str:
    """Return the address without its user, password and options, even if it is malformed."""
    _, _, address = url.partition("://")
    address, _, _ = address.partition("password=")
    _, _, address = address.rpartition("@")
    address, _, _ = address.partition("?")
    return f"postgresql://{address}"


@contextmanager
def explaining_errors(name: str) -> Iterator[None]:
    """Turn the driver's errors into a `StoreError`, without details that may quote a row."""
    try:
        yield
    except (asyncpg.DataError, asyncpg.IntegrityConstraintViolationError) as error:
        raise StoreError(f"The database {name} refused a row: {type(error).__name__}.") from None
    except _CONNECTION_LOST as error:
        raise StoreLost(f"The database {name} can't be reached: {error}. Is it running?") from None
    except asyncpg.PostgresError as error:
        raise StoreError(f"The database {name} can't be used: {error.args[0]}.") from None


async def connect(url: str) -> asyncpg.Connection:
    """Open a connection with s2v's session settings."""
    try:
        connection = await asyncpg.connect(
            url, timeout=_CONNECT_TIMEOUT_SECONDS, server_settings={"application_name": "s2v"}
        )
    except ValueError:  # its message may quote a part of the password
        raise StoreError(
            "The database's address is not valid. Write postgresql://USER@HOST:PORT/NAME, "
            "and put the password in PGPASSWORD."
        ) from None
    try:
        # A plan made while a table was small would go on scanning it. These are set here
        # because PgBouncer refuses them as start-up parameters.
        await connection.execute("SET jit = off; SET enable_seqscan = off")
    except BaseException:
        connection.terminate()
        raise
    return connection


class _ConnectionSource(ABC):
    """Lends connections, and replaces those that are lost, until it is closed."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._is_closed = False

    @abstractmethod
    def _acquire(self) -> AbstractAsyncContextManager[asyncpg.Connection]:
        """Lend an open connection, making one if need be."""

    def check_open(self) -> None:
        if self._is_closed:
            raise closed_error(public_name(self._url))

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[asyncpg.Connection]:
        """Lend a connection, and discard it if it turns out to be lost."""
        self.check_open()
        async with self._acquire() as connection:
            try:
                yield connection
            except _CONNECTION_LOST:
                with suppress(asyncpg.InterfaceError):  # the pool may have taken it back
                    connection.terminate()
                raise

    async def retrying(self, work: Callable[[asyncpg.Connection], Awaitable[_Result]]) -> _Result:
        """Do work that is safe to repeat, waiting for a server that is away."""
        for _ in range(RECONNECT_ATTEMPTS):
            had_connection = False
            try:
                async with self.borrow() as connection:
                    had_connection = True
                    return await work(connection)
            except asyncpg.DataError:
                raise
            except _CONNECTION_LOST:
                # After a stale connection, the server may well be back already.
                if not had_connection:
                    await asyncio.sleep(_RECONNECT_PAUSE_SECONDS)
        async with self.borrow() as connection:
            return await work(connection)


class ReadPool(_ConnectionSource):
    """A few connections for reads. Each is opened when all the others are busy, and then kept."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._pool = asyncpg.create_pool(
            connect=self._connect,
            reset=self._keep_settings,
            min_size=0,
            max_size=_POOL_CONNECTIONS,
            max_inactive_connection_lifetime=0,
        )

    async def open(self) -> None:
        """Make the pool ready. It doesn't connect yet."""
        await self._pool

    async def close(self) -> None:
        """Wait for the reads that are running, and close every connection."""
        self._is_closed = True
        await self._pool.close()

    def _acquire(self) -> AbstractAsyncContextManager[asyncpg.Connection]:
        acquiring: AbstractAsyncContextManager[asyncpg.Connection] = self._pool.acquire()
        return acquiring

    async def _connect(self, *_args: object, **_options: object) -> asyncpg.Connection:
        return await connect(self._url)

    async def _keep_settings(self, _connection: asyncpg.Connection) -> None:
        """Stand in for the pool's reset after each read, which would undo the session settings.

        A read leaves nothing behind to reset.
        """


class Writer(_ConnectionSource):
    """The one connection that writes, for one task at a time.

    It is outside the pool because it holds the process's locks, which last as long as a session.
    """

    def __init__(
        self, url: str, take_locks: Callable[[asyncpg.Connection], Awaitable[None]]
    ) -> None:
        super().__init__(url)
        self._take_locks = take_locks
        self._connection: asyncpg.Connection | None = None

    async def roll_back(self) -> None:
        """End the transaction, if need be by dropping the connection."""
        if self._connection:
            try:
                await self._connection.execute("ROLLBACK")
            except (*_CONNECTION_LOST, asyncpg.PostgresError):
                self._connection.terminate()

    async def close(self) -> None:
        self._is_closed = True
        if self._connection and not self._connection.is_closed():
            await self._connection.close()

    @asynccontextmanager
    async def _acquire(self) -> AsyncIterator[asyncpg.Connection]:
        if not self._connection or self._connection.is_closed():
            connection = await connect(self._url)
            try:
                await self._take_locks(connection)
            except BaseException:
                connection.terminate()
                raise
            self._connection = connection
        yield self._connection
