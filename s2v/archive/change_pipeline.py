"""Carry each change to every feature: inside its transaction, and again once it is committed."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Protocol

from s2v.errors import StoreLost
from s2v.records.changes import Change
from s2v.store.backends.database import Database, Session


class Subscriber(Protocol):
    """A feature that keeps something derived from messages, or about members."""

    async def follow(self, change: Change, transaction: "Transaction") -> None:
        """Bring the feature's tables into line, and arrange the same for what it has in memory."""


class Transaction:
    """One write to the store, with all that follows from it."""

    def __init__(self, session: Session, subscribers: Sequence[Subscriber]) -> None:
        self.session = session
        self._subscribers = subscribers
        self._after_commit: list[Callable[[], object]] = []
        self.further_work: list[Callable[[], Awaitable[None]]] = []

    async def publish(self, change: Change) -> None:
        for subscriber in self._subscribers:
            await subscriber.follow(change, self)

    def after_commit(self, step: Callable[[], object]) -> None:
        """Have a step run, and awaited if need be, once the transaction is committed."""
        self._after_commit.append(step)

    def afterwards(self, work: Callable[[], Awaitable[None]]) -> None:
        """Have work done once the transaction has given up its turn. It may begin others."""
        self.further_work.append(work)

    async def finish(self) -> None:
        for step in self._after_commit:
            if inspect.isawaitable(result := step()):
                await result


class ChangePipeline:
    """Runs transactions one at a time, so that memory follows the store in the same order."""

    def __init__(self, database: Database, on_uncertain_commit: Callable[[], None]) -> None:
        self._database = database
        self._on_uncertain_commit = on_uncertain_commit
        self._turn = asyncio.Lock()
        self.subscribers: Sequence[Subscriber] = ()

    @asynccontextmanager
    async def transaction(self, *, exclusive: bool = False) -> AsyncIterator[Transaction]:
        """Run one transaction. An exclusive one overlaps no other process's."""
        async with self._turn:
            try:
                async with self._database.write(exclusive=exclusive) as session:
                    transaction = Transaction(session, self.subscribers)
                    yield transaction
                await transaction.finish()
            except StoreLost:
                self._on_uncertain_commit()
                raise
        if self._database.has_erased:
            await self._database.wipe()
        for work in transaction.further_work:
            await work()
