"""Open the database that a config names, with its key and its locks."""

import asyncio
import importlib
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from s2v.config import Config, Shards
from s2v.errors import StoreError, WrongKey
from s2v.store import migrations
from s2v.store.backends import keys, locks
from s2v.store.backends.database import Database, Role, no_store_error
from s2v.store.backends.sqlite import Sqlite, is_encrypted


async def open_database(
    config: Config, role: Role = "bot", application_id: int | None = None
) -> Database:
    """Open the store. With `application_id`, refuse one that is another Discord application's."""
    if config.postgres:
        return await _open_postgres(config.postgres, role, config.shards, application_id)
    return await _open_sqlite(config, role, application_id)


async def _open_postgres(
    url: str, role: Role, shards: Shards, application_id: int | None
) -> Database:
    try:
        # In a thread, since importing sqlglot would stall a host's event loop.
        postgres = await asyncio.to_thread(importlib.import_module, "s2v.store.backends.postgres")
    except ImportError:
        raise StoreError('PostgreSQL needs an extra: pip install "s2v[postgres]"') from None
    database: Database = await postgres.Postgres.open(url, role, shards, application_id)
    return database


async def _open_sqlite(config: Config, role: Role, application_id: int | None) -> Sqlite:
    path = config.database
    encrypted = await asyncio.to_thread(is_encrypted, path)
    is_new = encrypted is None
    if is_new and role != "bot":
        raise no_store_error(str(path))
    with ExitStack() as held:
        # Before the key is read, which a rekey would change.
        if role == "guest":
            held.enter_context(locks.as_guest(path))
        elif role == "alone":
            held.enter_context(locks.without_guests(path))
        if not is_new and encrypted != config.encrypt:
            raise _encryption_mismatch_error(path, expects_encryption=config.encrypt)
        database = await _open_with_key(config, role, application_id, is_new=is_new)
        database.locks.enter_context(held.pop_all())
    return database


async def _open_with_key(
    config: Config, role: Role, application_id: int | None, *, is_new: bool
) -> Sqlite:
    """Find the SQLite file's key, or make one for a new file, and open the file with it."""
    open_with = partial(
        Sqlite.open,
        config.database,
        format=None if role == "guest" else len(migrations.MIGRATIONS),
        locked=role != "guest",
        application_id=application_id,
    )
    if not config.encrypt:
        return await open_with(None)
    found = await asyncio.to_thread(keys.find_key, config, create=is_new)
    with suppress(WrongKey):
        return await open_with(found.key)
    # `s2v rekey` may have been cut short between replacing the store and replacing the key.
    if pending_key := await asyncio.to_thread(keys.pending_key, config):
        with suppress(WrongKey):
            database = await open_with(pending_key)
            await asyncio.to_thread(keys.adopt_pending_key, config)
            return database
    raise StoreError(
        f"The key in {found.source} does not open {config.database}. Use the key that the database "
        "was made with, or if it is that one, restore a backup. Nothing was changed."
    )


def _encryption_mismatch_error(path: Path, *, expects_encryption: bool) -> StoreError:
    if expects_encryption:
        return StoreError(
            f"{path} is not encrypted. Set encrypt = false to use it, or move it away."
        )
    return StoreError(f"{path} is encrypted, or not a database. Remove encrypt = false to open it.")
