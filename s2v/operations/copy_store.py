"""`s2v copy-store`: move from SQLite to PostgreSQL."""

from dataclasses import replace

from s2v.config import Config
from s2v.errors import StoreError
from s2v.store.backends.copying import copy, is_empty
from s2v.store.backends.opening import open_database


async def copy_store(config: Config, url: str) -> dict[str, int]:
    """Copy the SQLite store into an empty PostgreSQL database. Return each table's row count."""
    sqlite_config = replace(config, postgres=None)
    postgres_config = replace(config, postgres=url)
    async with (
        await open_database(sqlite_config, "alone") as source,
        await open_database(postgres_config, "alone") as target,
    ):
        if not await is_empty(target):
            raise StoreError(f"{target.name} holds a store already. Use an empty database.")
        async with source.snapshot() as pages:
            return await copy(pages, target)
