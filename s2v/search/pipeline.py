"""The steps of every search, for messages, answers and files: retrieve, rank, check, recheck.

Access is applied before ranking, so nothing hidden is counted or crowds anything out. Only what
would cost a request to Discord waits until it is known to matter: whether the readers are in a
private thread, and whether a message that may have changed unseen is still as it was stored.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from s2v.records.message import Message

Candidate = TypeVar("Candidate")
Hit = TypeVar("Hit")

_RECHECK_ROUNDS = 10


class Searchable(ABC, Generic[Candidate, Hit]):
    """One query against one collection: stored messages, known answers, or a file's rows."""

    @abstractmethod
    async def retrieve(self, access_channel_ids: frozenset[int]) -> Sequence[Candidate]:
        """Return the scored candidates in some channels and private threads."""

    @abstractmethod
    async def rank(self, candidates: Sequence[Candidate]) -> list[Hit]:
        """Return those that make the list, best first."""

    async def contenders(self, thread_ids: frozenset[int], hits: Sequence[Hit]) -> set[int]:
        """Return some of the private threads that hold something good enough for the list."""
        return set()

    def shown_messages(self, hits: Sequence[Hit]) -> list[Message]:
        """Return the stored messages that showing these hits would quote."""
        return []


class Access(Protocol):
    """What the readers of a search may be shown."""

    @property
    def open(self) -> frozenset[int]:
        """The channels and private threads that they are proved to read."""

    @property
    def unchecked(self) -> frozenset[int]:
        """The private threads that they might."""

    async def check(self, thread_ids: Collection[int]) -> None:
        """Open or rule out some unchecked threads."""


class Recheck(Protocol):
    """Compares stored messages with Discord, where an edit or a deletion may have been missed."""

    def is_current(self, message: Message) -> bool: ...

    async def refresh(self, messages: Collection[Message]) -> bool:
        """Bring messages up to date in the store, and return whether Discord answered at all."""


@dataclass(frozen=True)
class Outcome(Generic[Hit]):
    """The result of a search."""

    hits: list[Hit]
    doubtful: set[Message]
    """The hits' messages that could not be rechecked, and so must not be shown."""


async def search(
    searchable: Searchable[Candidate, Hit],
    access: Access | None = None,
    recheck: Recheck | None = None,
) -> Outcome[Hit]:
    """Run a search. A file needs neither access nor a recheck."""
    rounds_left = _RECHECK_ROUNDS
    while True:
        candidates = await searchable.retrieve(access.open if access else frozenset())
        hits = await searchable.rank(candidates)

        if access and access.unchecked:
            contenders = await searchable.contenders(access.unchecked, hits)
            if contenders & access.unchecked:
                await access.check(contenders)
                continue

        if recheck is None:
            return Outcome(hits, doubtful=set())
        doubtful = {
            each for each in searchable.shown_messages(hits) if not recheck.is_current(each)
        }
        if not doubtful or not rounds_left:
            return Outcome(hits, doubtful)
        # A recheck may erase or change a hit, which lets another onto the list.
        rounds_left = rounds_left - 1 if await recheck.refresh(doubtful) else 0


def search_at_once(searchable: Searchable[Candidate, Hit]) -> list[Hit]:
    """Run a search that waits for nothing. Unlike `asyncio.run`, this works inside a loop too."""
    try:
        search(searchable).send(None)
    except StopIteration as finished:
        outcome: Outcome[Hit] = finished.value
        return outcome.hits
    raise RuntimeError("The search has to wait, so it needs an event loop.")
