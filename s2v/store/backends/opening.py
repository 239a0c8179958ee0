"""Open the database that a config names, with its key."""

import asyncio
import importlib
from contextlib import ExitStack, suppress

from s2v.config import Config
from s2v.errors import StoreError, WrongKey
from s2v.store import migrations
from s2v.store.backends import keys, locks
from s2v.store.backends.database import Database, Role, missing
from s2v.store.backends.sqlite import Sqlite, is_encrypted


async def open_database(
    config: Config, role: Role = "bot", application_id: int | None = None
) -> Database:
    if config.postgres:
        try:
            postgres = await asyncio.to_thread(
                importlib.import_module, "s2v.store.backends.postgres"
            )
        except ImportError:
            raise StoreError('PostgreSQL needs an extra: pip install "s2v[postgres]"') from None
        opened: Database = await postgres.Postgres.open(
            config.postgres, role, config.shards, application_id
        )
        return opened

    path = config.database
    encrypted = await asyncio.to_thread(is_encrypted, path)
    if encrypted is None and role != "bot":
        raise missing(str(path))
    with ExitStack() as held:
        # Before the key is read, which a rekey would change.
        if role == "guest":
            held.enter_context(locks.as_guest(path))
        elif role == "alone":
            held.enter_context(locks.without_guests(path))
        database = await _open_sqlite(config, role, application_id, encrypted)
        database.locks.enter_context(held.pop_all())
    return database


async def _open_sqlite(
    config: Config, role: Role, application_id: int | None, encrypted: bool | None
) -> Sqlite:
    path = config.database
    if encrypted not in (None, config.encrypt):
        raise StoreError(
            f"{path} is not encrypted. Set encrypt = false to use it, or move it away."
            if config.encrypt
            else f"{path} is encrypted, or not a database. Remove encrypt = false to open it."
        )

    async def with_key(key: str | None) -> Sqlite:
        format = None if role == "guest" else len(migrations.MIGRATIONS)
        locked = role != "guest"
        return await Sqlite.open(
            path, key, format=format, locked=locked, application_id=application_id
        )

    if not config.encrypt:
        return await with_key(None)
    key, source = await asyncio.to_thread(keys.find_key, config, create=encrypted is None)
    with suppress(WrongKey):
        return await with_key(key)
    if pending := await asyncio.to_thread(keys.pending_key, config):
        with suppress(WrongKey):  # `s2v rekey` was cut short between its last two steps
            database = await with_key(pending)
            await asyncio.to_thread(keys.adopt_pending_key, config)
            return database
    raise StoreError(
        f"The key in {source} does not open {path}. Use the key that the database was made with, "
        "or if it is that one, restore a backup. Nothing was changed."
    )
