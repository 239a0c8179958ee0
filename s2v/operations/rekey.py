"""`s2v rekey`: encrypt a SQLite store under a new key."""

import asyncio
import os
import secrets
from contextlib import ExitStack
from pathlib import Path

from s2v.config import Config
from s2v.errors import StoreError
from s2v.operations import store_files
from s2v.operations.leftovers import remove_leftovers
from s2v.store.backends import keys
from s2v.store.backends.opening import open_database
from s2v.store.backends.sqlite import Sqlite

_KEY_BYTES = 32


async def rekey(config: Config) -> Path | None:
    """Replace the store with a copy under a new key.

    Returns where the old key file now is, or None if the key is in the environment.
    """
    if config.postgres or not config.encrypt:
        raise StoreError("Only an encrypted SQLite store has a key to change.")
    key = _new_key()
    staged_file = store_files.beside(config.database, store_files.REKEYED)
    with ExitStack() as stack:
        async with await open_database(config, "alone") as source:
            assert isinstance(source, Sqlite)
            stack.enter_context(source.locks.pop_all())  # until the new file is in place
            remove_leftovers(config.database)
            stack.callback(store_files.remove, staged_file)
            await store_files.copy_to_file(source, staged_file, key)
        if await asyncio.to_thread(Path(f"{config.database}-wal").exists):
            raise StoreError(f"Another program has {config.database} open. Close it first.")

        if keys.from_environment():
            store_files.move_into_place(staged_file, config.database)
            return None
        # Both keys are on the disk during the rename, so the store opens wherever this is killed.
        keys.write_pending_key(config, key)
        store_files.move_into_place(staged_file, config.database)
        return keys.adopt_pending_key(config)


def _new_key() -> str:
    """Return the key that the operator chose, or else a random one."""
    if chosen := os.environ.get("S2V_NEW_KEY", "").strip():
        return chosen
    if keys.from_environment():
        raise StoreError("The key is in S2V_KEY, so put the new one in S2V_NEW_KEY.")
    return secrets.token_hex(_KEY_BYTES)
