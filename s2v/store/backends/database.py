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
"""Matches against a list of any length, bound as `id_list(ids)`."""

Role = Literal["bot", "guest", "alone"]
"""Who opens the store. A bot makes and upgrades it. A guest, such as `s2v forget`, works beside
a bot. A command that replaces or moves the store needs it alone."""
Pages = Callable[[str], AsyncIterator[list[Any]]]


def id_list(ids: Iterable[int]) -> list[int]:
    return list(ids)


def storable(text: str) -> str:
    """JSON can carry half a surrogate pair, which UTF-8 can't, and NUL, which PostgreSQL can't."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


class Session(ABC):
    erases = False
    """Set when the transaction removes or replaces someone's text."""

    @abstractmethod
    async def run(self, sql: str, *parameters: object) -> list[Any]: ...

    @abstractmethod
    async def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...


class Database(ABC):
    """One connection writes; another reads what is committed, so no search waits for a write."""

    def __init__(self, name: str, version: int) -> None:
        self.name, self.version = name, version
        self.meta: dict[str, int] = {}
        """As it was on opening."""
        self.has_traces = False
        """Erased text may be left in the database's files, for `wipe` to remove."""
        self.has_erased = False
        """Something was erased since `wipe` last ran."""
        self.ledger = Ledger(None)
        """Where to list each change that a restore must not undo."""
        self.after_commit: Callable[[], None] = lambda: None
        self._writing = asyncio.Lock()
        self._foreign: StoreError | None = None

    @abstractmethod
    async def read(self, sql: str, *parameters: object) -> list[Any]: ...

    async def read_in_bulk(self, sql: str, *parameters: object) -> list[Any]:
        """Run one step of a long read, such as loading an index, that no search waits behind."""
        return await self.read(sql, *parameters)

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
    def _transaction(self, exclusive: bool) -> AbstractAsyncContextManager[Session]: ...

    @abstractmethod
    async def _wipe(self) -> bool:
        """Return whether no trace is left."""

    @abstractmethod
    async def _close(self) -> None: ...

    @property
    def run_number(self) -> int:
        """Greater than on any earlier opening that wrote."""
        return self.meta.get("runs", 0) + 1

    async def ping(self) -> None:
        await self.read("SELECT count(*) FROM meta")

    async def count(self) -> int:
        return int((await self.read("SELECT count(*) FROM messages"))[0][0])

    async def claim(self, application_id: int) -> None:
        """Bind the store to a Discord application. Under any other, nothing can be written."""
        if (owner := self.meta.get("application", application_id)) != application_id:
            self._foreign = foreign(self.name, owner, application_id)
        async with self.write() as session:
            await session.run(
                """
                INSERT INTO meta VALUES ('application', ?), ('runs', ?)
                ON CONFLICT (key) DO UPDATE SET value = max(meta.value, excluded.value)
                """,
                *(application_id, self.run_number),
            )
        self.meta["application"] = application_id

    @asynccontextmanager
    async def write(self, *, exclusive: bool = False) -> AsyncIterator[Session]:
        """Run one transaction. An exclusive one overlaps no other process's."""
        if self._foreign:
            raise self._foreign
        async with self._writing, self._transaction(exclusive) as session:
            yield session
        self.has_erased |= session.erases
        self.has_traces |= session.erases
        self.after_commit()

    async def wipe(self) -> None:
        """Remove what can now be removed of the traces of erased text."""
        async with self._writing:
            self.has_erased = False
            self.has_traces = not await self._wipe()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        async with self._writing:
            await self._close()


def check_format(name: str, version: int, owner: int | None, application_id: int | None) -> None:
    if version > len(migrations.MIGRATIONS):
        raise StoreError(
            f"{name} was written by a newer s2v (format {version}; this one reads up to "
            f"{len(migrations.MIGRATIONS)}). Upgrade s2v. Nothing was changed."
        )
    if owner and application_id and application_id != owner:
        raise foreign(name, owner, application_id)


def foreign(name: str, owner: int, application_id: int) -> StoreError:
    return ForeignStore(
        f"{name} belongs to Discord application {owner}, but this token is for application "
        f"{application_id}. Use that application's token, or give this one its own data_dir."
    )


def missing(name: str) -> StoreError:
    return NoStore(f"There is no store at {name}. Is this the bot's config? Name it with --config.")
