"""`s2v backup`: write an encrypted copy of the store, even while the bot runs."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path
from typing import NamedTuple

from s2v.config import Config
from s2v.errors import StoreError
from s2v.operations import store_files
from s2v.operations.leftovers import noting_backup, remove_leftovers
from s2v.store.backends import keys
from s2v.store.backends.copying import copy
from s2v.store.backends.opening import open_database
from s2v.store.ledger import Ledger


class BackedUp(NamedTuple):
    """What a backup holds, and what opens it."""

    messages: int
    key_source: str
    """The file or environment variable that holds its key."""


async def back_up(config: Config, file: Path) -> BackedUp:
    """Copy the store as it is at one moment, and mark that moment in the ledger."""
    if await asyncio.to_thread(file.exists):
        raise StoreError(f"{file} exists already. Choose another name.")
    async with await open_database(config, "guest") as source, AsyncExitStack() as stack:
        remove_leftovers(config.database)
        stack.enter_context(noting_backup(config.database, file))
        key, key_source = keys.find_key(config, create=True)
        # While nothing writes, so that each erasure is either in the copy or after this entry.
        async with source.write(exclusive=True):
            pages = await stack.enter_async_context(source.snapshot())
            entry_time = await Ledger(config.ledger).record("backup")
        async with store_files.new_store(file, key, source.version) as target:
            row_counts = await copy(pages, target)
            async with target.write() as session:
                await session.run("INSERT OR REPLACE INTO meta VALUES ('backup', ?)", entry_time)
    return BackedUp(row_counts["messages"], key_source)
