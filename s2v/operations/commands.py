"""What an operator does to a whole store: back it up, restore it, change its key, move it."""

import asyncio
import os
import secrets
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from s2v.app import App
from s2v.config import Config
from s2v.errors import StoreError, WrongKey
from s2v.operations.ledger_replay import replay
from s2v.store import migrations
from s2v.store.backends import keys, locks
from s2v.store.backends.copying import copy, is_empty
from s2v.store.backends.database import Database
from s2v.store.backends.opening import open_database
from s2v.store.backends.sqlite import Sqlite, checkpoint, is_encrypted, seal
from s2v.store.ledger import Entry, Ledger, since_backup

_SIDE_FILES = ("", "-wal", "-shm")


class Restored(NamedTuple):
    messages: int
    replayed: int
    previous: Path | None
    """Where the store that was replaced now is."""


async def back_up(config: Config, file: Path) -> tuple[int, str]:
    """Write an encrypted copy, even while the bot runs. Return its size and its key's source."""
    if await asyncio.to_thread(file.exists):
        raise StoreError(f"{file} exists already. Choose another name.")
    async with await open_database(config, "guest") as source, AsyncExitStack() as stack:
        key, key_source = keys.find_key(config, create=True)
        # While nothing writes, so that each erasure is either in the copy or after this entry.
        async with source.write(exclusive=True):
            pages = await stack.enter_async_context(source.snapshot())
            mark = await Ledger(config.ledger).record("backup")
        async with _new_file(file, key, source.version) as target:
            counts = await copy(pages, target)
            async with target.write() as session:
                await session.run("INSERT OR REPLACE INTO meta VALUES ('backup', ?)", mark)
    return counts["messages"], key_source


async def restore(config: Config, file: Path, ledgers: Sequence[Path] | None) -> Restored:
    """Replace the store with a backup, less what was erased since. None replays nothing."""
    async with AsyncExitStack() as stack:
        current = (
            await stack.enter_async_context(await open_database(config, "alone"))
            if config.postgres
            else None
        )
        config.database.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not current:
            stack.enter_context(locks.as_owner(config.database))
            stack.enter_context(locks.without_guests(config.database))
        backup = await _open_backup(config, file)
        stack.push_async_callback(backup.close)
        entries = _entries(config, backup, ledgers)
        key = keys.find_key(config, create=True)[0] if config.encrypt or current else None
        staged = _beside(config.database, "restored")
        stack.callback(_remove, staged)
        async with backup.snapshot() as pages, _new_file(staged, key, backup.version) as target:
            await copy(pages, target)
        ready = await Sqlite.open(staged, key, format=len(migrations.MIGRATIONS))
        async with await App.over(_modelless(config), ready) as it:
            await replay(it, entries)
            messages = await ready.count()
            previous = _beside(config.database, f"before-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}")
            if current:
                if not await is_empty(current):
                    async with (
                        current.snapshot() as pages,
                        _new_file(previous, key, current.version) as old,
                    ):
                        await copy(pages, old)
                async with ready.snapshot() as pages:
                    await copy(pages, current)
        if not current:
            _keep_copy(config, previous)
            _put(staged, config.database)
    return Restored(messages, len(entries[1:]), previous if previous.exists() else None)


async def rekey(config: Config) -> Path | None:
    """Encrypt the store under a new key. Return where the old key file now is, if there was one."""
    if config.postgres or not config.encrypt:
        raise StoreError("Only an encrypted SQLite store has a key to change.")
    chosen = os.environ.get("S2V_NEW_KEY", "").strip()
    if keys.from_environment() and not chosen:
        raise StoreError("The key is in S2V_KEY, so put the new one in S2V_NEW_KEY.")
    staged, key = _beside(config.database, "rekeyed"), chosen or secrets.token_hex(32)
    async with AsyncExitStack() as stack:
        stack.callback(_remove, staged)
        async with await open_database(config, "alone") as source:
            assert isinstance(source, Sqlite)
            stack.enter_context(source.locks.pop_all())  # until the new file is in place
            async with source.snapshot() as pages, _new_file(staged, key, source.version) as target:
                await copy(pages, target)
        if await asyncio.to_thread(Path(f"{config.database}-wal").exists):
            raise StoreError(f"Another program has {config.database} open. Close it first.")
        if not keys.from_environment():
            keys.write_pending_key(config, key)
        _put(staged, config.database)
        return None if keys.from_environment() else keys.adopt_pending_key(config)


async def copy_store(config: Config, url: str) -> dict[str, int]:
    """Copy the SQLite store into an empty PostgreSQL database. Return each table's rows."""
    source_config, target_config = replace(config, postgres=None), replace(config, postgres=url)
    async with (
        await open_database(source_config, "alone") as source,
        await open_database(target_config, "alone") as target,
    ):
        if not await is_empty(target):
            raise StoreError(f"{target.name} holds a store already. Use an empty database.")
        async with source.snapshot() as pages:
            return await copy(pages, target)


async def forget(config: Config, user_id: int) -> int:
    """Do what `/mydata forget` does, even while the bot runs."""
    async with await App.open(_modelless(config), role="guest") as app:
        return await app.eraser.forget(user_id)


def _modelless(config: Config) -> Config:
    """Erasing encodes nothing, so it needn't wait for a transformer."""
    return replace(config, model="light", words=None, tokens=None)


@asynccontextmanager
async def _new_file(path: Path, key: str | None, format: int) -> AsyncIterator[Database]:
    """Make a store that appears under its name only when it is whole."""
    unfinished = _beside(path, "unfinished")
    for leftover in (unfinished, path):
        _remove(leftover)
    try:
        async with await Sqlite.open(unfinished, key, format=format) as database:
            yield database
            async with database.write() as session:  # a fresh copy has no traces
                await session.run("DELETE FROM meta WHERE key = 'erased_at'")
            await database.wipe()
            if database.has_traces:  # closing would leave the rest in the log, unremarked
                raise StoreError(f"{path} could not be written to its end. Is its disk full?")
        seal(unfinished, key)
        _put(unfinished, path)
    finally:
        _remove(unfinished)


async def _open_backup(config: Config, file: Path) -> Database:
    if not is_encrypted(file):
        raise StoreError(f"{file} is not a backup made by `s2v backup`.")
    for key in keys.known_keys(config):
        with suppress(WrongKey):
            return await Sqlite.open(file, key, format=None)
    raise StoreError(
        f"No key here opens {file}. Put the key that it was made with at {config.key_file}, "
        "or in S2V_OLD_KEY. Nothing was changed."
    )


def _entries(config: Config, backup: Database, ledgers: Sequence[Path] | None) -> list[Entry]:
    if ledgers is None:
        return []
    own = [config.ledger] * config.ledger.exists()
    entries = since_backup([*own, *ledgers], backup.meta.get("backup", 0))
    if entries is None:
        raise StoreError(
            f"The ledger {config.ledger} doesn't go back to this backup, so messages and members "
            "that were erased since would come back. Name a copy of it with --ledger, or accept "
            "that with --no-ledger. Nothing was changed."
        )
    return entries


def _beside(path: Path, ending: str) -> Path:
    return path.with_name(f"{path.name}.{ending}")


def _put(finished: Path, path: Path) -> None:
    with finished.open("rb+") as file:
        os.fsync(file.fileno())
    finished.replace(path)


def _keep_copy(config: Config, copy: Path) -> None:
    """Give the store a second name, and leave it as one file that a single rename can replace.

    So a kill at any moment leaves a whole store, the old one or the new.
    """
    store = config.database
    if not store.exists():
        _remove(store)
        return
    for key in keys.known_keys(config) if is_encrypted(store) else [None]:
        with suppress(StoreError):  # the wrong key, or a damaged store
            checkpoint(store, key)
            break
    try:
        copy.hardlink_to(store)
    except OSError:  # some file systems have no hard links
        shutil.copy(store, copy)
    for side in ("-wal", "-shm"):
        with suppress(FileNotFoundError):
            Path(f"{store}{side}").replace(f"{copy}{side}")


def _remove(path: Path) -> None:
    for side in _SIDE_FILES:
        Path(f"{path}{side}").unlink(missing_ok=True)
