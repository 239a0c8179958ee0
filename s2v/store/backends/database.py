"""What the store needs of a database. Queries are written once, in SQLite's dialect."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, Literal, Self

from s2v.errors import ForeignStore, NoStore, StoreError
from s2v.store import migrations
from s2v.store.ledger import Ledger

ANY_OF = "IN (SELECT value FROM json_each(?))"
"""Matches against a list of any length, bound as `list(ids)`."""

PAGE_ROWS = 2000
"""How many rows a snapshot reads at a time."""

Role = Literal["bot", "guest", "alone"]
"""Who opens the store.

- "bot" makes and upgrades it.
- "guest" is a command that works beside a running bot, such as `s2v forget`.
- "alone" is a command that replaces or moves the store, and so keeps every other process off.
"""

Pages = Callable[[str], AsyncIterator[list[Any]]]
"""Runs a query on a snapshot, and yields its rows a page at a time."""


def storable(text: str) -> str:
    """Replace the characters that a database would refuse.

    JSON can carry half a surrogate pair, which UTF-8 can't, and NUL, which PostgreSQL can't.
    """
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


class Session(ABC):
    """The statements of one transaction, as `Database.write` gives it."""

    has_erased = False
    """Set this when the transaction removes or replaces someone's text, so that it is wiped."""

    @abstractmethod
    async def run(self, sql: str, *parameters: object) -> list[Any]:
        """Run a statement, and return its rows."""

    @abstractmethod
    async def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """Run a statement once for each row of parameters."""


class Database(ABC):
    """An open store, in SQLite or PostgreSQL.

    One connection writes. Others read what is committed, so no search waits for a write.
    """

    def __init__(self, name: str, version: int) -> None:
        self.name = name
        """The file, or the address without its password."""
        self.version = version
        """The store's format: how many migrations it has had."""
        self.meta: dict[str, int] = {}
        """The meta table, as it was on opening."""
        self.has_traces = False
        """Erased text may be left in the database's files, for `wipe` to remove."""
        self.has_erased = False
        """Something was erased since `wipe` last ran."""
        self.ledger = Ledger(None)
        """Where to list each change that a restore must not undo."""
        self.on_commit: Callable[[], None] = lambda: None
        """Called after each commit. The plugin sets it to wake its post updater."""
        self._write_lock = asyncio.Lock()
        self._write_refusal: StoreError | None = None

    @abstractmethod
    async def read(self, sql: str, *parameters: object) -> list[Any]:
        """Run a query on what is committed, and return its rows."""

    @abstractmethod
    async def read_in_bulk(self, sql: str, *parameters: object) -> list[Any]:
        """Run one step of a long read, such as loading an index, without holding up `read`."""

    async def read_pages(
        self, sql: str, *parameters: object, key: str, size: int, after: int = 0
    ) -> AsyncIterator[list[Any]]:
        """Run a long query a page at a time. It must start with `key`, and end in a WHERE clause.

        The first page is an ordinary read, so that a small server never queues behind a large one.
        """
        paged_sql = f"{sql} AND {key} > ? ORDER BY {key} LIMIT {size}"
        rows = await self.read(paged_sql, *parameters, after)
        while rows:
            yield rows
            if len(rows) < size:
                return
            last_key = rows[-1][0]
            rows = await self.read_in_bulk(paged_sql, *parameters, last_key)

    @abstractmethod
    def snapshot(self) -> AbstractAsyncContextManager[Pages]:
        """Give a way to run long queries, all on the data as it is now."""

    @abstractmethod
    async def problems(self) -> list[str]:
        """Check the whole database, and return what is damaged."""

    @abstractmethod
    async def after_copy(self, session: Session) -> None:
        """Make new rows' numbers follow those that were copied in."""

    @abstractmethod
    def _transaction(self, exclusive: bool) -> AbstractAsyncContextManager[Session]:
        """Begin a transaction. Commit it at the end, or roll it back on an exception."""

    @abstractmethod
    async def _wipe(self) -> bool:
        """Remove traces of erased text, and return whether none is left."""

    @abstractmethod
    async def _close(self) -> None:
        """Close the connections, and release the locks."""

    async def _load_meta(self) -> None:
        self.meta = dict(await self.read("SELECT key, value FROM meta"))

    @property
    def run_number(self) -> int:
        """This opening's number, greater than that of any earlier one that claimed the store."""
        return self.meta.get("runs", 0) + 1

    async def ping(self) -> None:
        """Raise a `StoreError` unless the database answers."""
        await self.read("SELECT count(*) FROM meta")

    async def count(self) -> int:
        """Return how many messages are stored."""
        ((count,),) = await self.read("SELECT count(*) FROM messages")
        return int(count)

    async def claim(self, application_id: int) -> None:
        """Bind the store to a Discord application. Under any other, nothing can be written."""
        owner = self.meta.get("application", application_id)
        if owner != application_id:
            self._write_refusal = _foreign_store_error(self.name, owner, application_id)
        async with self.write() as session:
            await session.run(
                """
                INSERT INTO meta VALUES ('application', ?), ('runs', ?)
                ON CONFLICT (key) DO UPDATE SET value = max(meta.value, excluded.value)
                """,
                application_id,
                self.run_number,
            )
        self.meta["application"] = application_id

    @asynccontextmanager
    async def write(self, *, exclusive: bool = False) -> AsyncIterator[Session]:
        """Run one transaction. An exclusive one overlaps no other process's."""
        if self._write_refusal:
            raise self._write_refusal
        async with self._write_lock, self._transaction(exclusive) as session:
            yield session
        self.has_erased |= session.has_erased
        self.has_traces |= session.has_erased
        self.on_commit()

    async def wipe(self) -> None:
        """Remove what can now be removed of the traces of erased text."""
        async with self._write_lock:
            self.has_erased = False
            self.has_traces = not await self._wipe()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Wait for the transaction that is running, and close the database."""
        async with self._write_lock:
            await self._close()


def check_usable(name: str, version: int, owner: int | None, application_id: int | None) -> None:
    """Refuse a store that is in a newer format, or is another Discord application's."""
    if version > len(migrations.MIGRATIONS):
        raise StoreError(
            f"{name} was written by a newer s2v (format {version}; this one reads up to "
            f"{len(migrations.MIGRATIONS)}). Upgrade s2v. Nothing was changed."
        )
    if owner and application_id and application_id != owner:
        raise _foreign_store_error(name, owner, application_id)


def _foreign_store_error(name: str, owner: int, application_id: int) -> StoreError:
    return ForeignStore(
        f"{name} belongs to Discord application {owner}, but this token is for application "
        f"{application_id}. Use that application's token, or give this one its own data_dir."
    )


def closed_error(name: str) -> StoreError:
    return StoreError(f"The connection to {name} was closed.")


def no_store_error(name: str) -> StoreError:
    return NoStore(f"There is no store at {name}. Is this the bot's config? Name it with --config.")
