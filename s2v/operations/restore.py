"""`s2v restore`: replace the store with a backup, less what was erased since.

The backup is copied to a staging file, and the ledger is replayed there. Only then is the store
touched, so erased text is never back in it, not even for a moment.
"""

import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from s2v.app import App
from s2v.config import Config
from s2v.errors import StoreError, WrongKey
from s2v.operations import store_files
from s2v.operations.forget import with_light_model
from s2v.operations.ledger_replay import replay
from s2v.operations.leftovers import remove_leftovers
from s2v.store import migrations
from s2v.store.backends import keys, locks
from s2v.store.backends.copying import copy, is_empty
from s2v.store.backends.database import Database
from s2v.store.backends.opening import open_database
from s2v.store.backends.sqlite import Sqlite, checkpoint, is_encrypted
from s2v.store.ledger import Entry, since_backup


class Restored(NamedTuple):
    """What a restore did."""

    messages: int
    replayed: int
    """How many ledger entries followed the backup's own."""
    previous: Path | None
    """Where the store that was replaced now is."""


async def restore(config: Config, file: Path, ledgers: Sequence[Path] | None) -> Restored:
    """Replace the store with a backup.

    `ledgers` are replayed along with the store's own. With None, not even that one is.
    """
    async with AsyncExitStack() as stack:
        postgres = await stack.enter_async_context(_sole_use(config))
        backup = await _open_backup(config, file)
        stack.push_async_callback(backup.close)
        entries = _entries_since(backup, config, ledgers)

        remove_leftovers(config.database)
        key = None
        if config.encrypt or postgres:
            key, _ = keys.find_key(config, create=True)
        staged_file = store_files.beside(config.database, store_files.RESTORED)
        stack.callback(store_files.remove, staged_file)
        await store_files.copy_to_file(backup, staged_file, key)

        staged = await Sqlite.open(staged_file, key, format=len(migrations.MIGRATIONS))
        async with await App.over(with_light_model(config), staged) as app:
            await replay(app, entries)
            message_count = await staged.count()
            ending = f"{store_files.BEFORE}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
            previous = store_files.beside(config.database, ending)
            if postgres:
                await _replace_in_postgres(postgres, staged, previous, key)
        if not postgres:  # the staged file can be renamed only now that it is closed
            _keep_sqlite_store(config, previous)
            store_files.move_into_place(staged_file, config.database)

    return Restored(
        messages=message_count,
        replayed=max(len(entries) - 1, 0),
        previous=previous if previous.exists() else None,
    )


@asynccontextmanager
async def _sole_use(config: Config) -> AsyncIterator[Database | None]:
    """Keep every other process off the store, and give the database if it is PostgreSQL.

    A SQLite store is only locked, because it may be too damaged to open.
    """
    async with AsyncExitStack() as stack:
        postgres = None
        if config.postgres:
            postgres = await stack.enter_async_context(await open_database(config, "alone"))
        config.database.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not postgres:
            stack.enter_context(locks.as_owner(config.database))
            stack.enter_context(locks.without_guests(config.database))
        yield postgres


async def _open_backup(config: Config, file: Path) -> Database:
    """Open a backup with the present key or an earlier one."""
    if not is_encrypted(file):
        raise StoreError(f"{file} is not a backup made by `s2v backup`.")
    for key in keys.known_keys(config):
        with suppress(WrongKey):
            return await Sqlite.open(file, key, format=None)
    raise StoreError(
        f"No key here opens {file}. Put the key that it was made with at {config.key_file}, "
        "or in S2V_OLD_KEY. Nothing was changed."
    )


def _entries_since(backup: Database, config: Config, ledgers: Sequence[Path] | None) -> list[Entry]:
    """Return the ledger entries to replay, starting with the backup's own."""
    if ledgers is None:
        return []
    paths = list(ledgers)
    if config.ledger.exists():
        paths.insert(0, config.ledger)
    entries = since_backup(paths, backup.meta.get("backup", 0))
    if entries is None:
        raise StoreError(
            f"The ledger {config.ledger} doesn't go back to this backup, so messages and members "
            "that were erased since would come back. Name a copy of it with --ledger, or accept "
            "that with --no-ledger. Nothing was changed."
        )
    return entries


async def _replace_in_postgres(
    postgres: Database, staged: Database, previous: Path, key: str | None
) -> None:
    """Save what PostgreSQL holds as the file `previous`, then copy the staged store over it."""
    if not await is_empty(postgres):
        await store_files.copy_to_file(postgres, previous, key)
    async with staged.snapshot() as pages:
        await copy(pages, postgres)


def _keep_sqlite_store(config: Config, previous: Path) -> None:
    """Give the store a second name, and leave it as one file that a single rename can replace.

    So a kill at any moment leaves a whole store, the old one or the new.
    """
    store = config.database
    if not store.exists():
        store_files.remove(store)  # its side files may be left
        return

    keys_to_try = keys.known_keys(config) if is_encrypted(store) else [None]
    for key in keys_to_try:
        with suppress(StoreError):  # the wrong key, or a damaged store
            checkpoint(store, key)
            break
    try:
        previous.hardlink_to(store)
    except OSError:  # some file systems have no hard links
        shutil.copy(store, previous)
    for suffix in store_files.SIDE_FILE_SUFFIXES:
        with suppress(FileNotFoundError):
            Path(f"{store}{suffix}").replace(f"{previous}{suffix}")
