"""Each server's index in memory: loaded on first use, and kept in step with the store.

Loading holds up no writer and no other server. What is committed meanwhile is kept in a backlog,
and applied before the index is used.
"""

import asyncio
from collections import OrderedDict, deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakValueDictionary

from s2v.records.search import Entry
from s2v.search.server_index import ServerIndex
from s2v.store.tables import Tables

Update = Callable[[ServerIndex], None]


class IndexCache:
    """The loaded indexes, within a budget of bytes. The one in use stays, however large it is."""

    def __init__(self, tables: Tables, code_size: int, budget: int) -> None:
        self._messages = tables.messages
        self._segments = tables.segments
        self._answers = tables.answers
        self._code_size = code_size
        self.budget = budget
        self._loaded: OrderedDict[int, ServerIndex] = OrderedDict()
        """The longest unused first."""
        self._backlogs: dict[int, deque[Update]] = {}
        """For each index that is being loaded."""
        self._load_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._used: set[int] = set()
        self._scanner = ThreadPoolExecutor(1, "s2v scan")

    def __len__(self) -> int:
        return len(self._loaded)

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(index.size for index in self._loaded.values())

    async def get(self, guild_id: int) -> ServerIndex:
        self._used.add(guild_id)
        while guild_id not in self._loaded:
            async with self._load_locks.setdefault(guild_id, asyncio.Lock()):
                if guild_id not in self._loaded:
                    await self._load(guild_id)
        self._loaded.move_to_end(guild_id)
        return self._loaded[guild_id]

    async def put(self, guild_id: int, entries: Sequence[Entry]) -> None:
        if entries:
            await self._update(guild_id, lambda index: index.put(entries))

    async def remove(self, guild_id: int, keys: Sequence[int]) -> None:
        await self._update(guild_id, lambda index: index.remove(keys))
        if (index := self._loaded.get(guild_id)) and index.mostly_waste:
            self.drop(guild_id)

    async def remove_authors(self, author_ids: Collection[int]) -> None:
        for guild_id in {*self._loaded, *self._backlogs}:
            await self._update(guild_id, lambda index: index.remove_authors(author_ids))

    async def note_answers(self, guild_id: int, message_ids: Collection[int]) -> None:
        """Read anew how far these messages are answered."""
        if message_ids and (guild_id in self._loaded or guild_id in self._backlogs):
            levels = await self._answers.levels(message_ids)
            await self._update(guild_id, lambda index: index.set_answered(levels))

    def drop(self, guild_id: int) -> None:
        self._loaded.pop(guild_id, None)
        self._backlogs.pop(guild_id, None)

    def drop_all(self) -> None:
        self._loaded.clear()
        self._backlogs.clear()

    def drop_idle(self) -> None:
        """Drop the indexes that nobody has searched since the last call."""
        for guild_id in self._loaded.keys() - self._used:
            self.drop(guild_id)
        self._used.clear()

    async def close(self) -> None:
        self.drop_all()
        await asyncio.to_thread(self._scanner.shutdown)

    async def _update(self, guild_id: int, update: Update) -> None:
        if guild_id in self._backlogs:
            self._backlogs[guild_id].append(update)
        elif index := self._loaded.get(guild_id):
            await asyncio.to_thread(update, index)

    async def _load(self, guild_id: int) -> None:
        """Read an index from the store. It is thrown away if it is dropped meanwhile."""
        index = ServerIndex(self._code_size, self._scanner)
        backlog = self._backlogs[guild_id] = deque[Update]()
        try:
            for table in (self._messages, self._segments):
                async for entries in table.entries(guild_id):
                    await asyncio.to_thread(index.put, entries)
            await asyncio.to_thread(index.settle)
            async for levels in self._answers.all_levels(guild_id):
                await asyncio.to_thread(index.set_answered, levels)
            while backlog:
                await asyncio.to_thread(backlog.popleft(), index)
        finally:
            is_wanted = self._backlogs.pop(guild_id, None) is backlog
        if is_wanted:
            self._loaded[guild_id] = index
            while self.size > self.budget and len(self._loaded) > 1:
                self._loaded.popitem(last=False)
