"""Keep s2v's processes out of each other's way on a PostgreSQL database.

An advisory lock is named by two numbers. The first is a `_Lock`. The second is 0, except that for
a shard it holds the shard count and the shard's id.
"""

from enum import IntEnum

import asyncpg

from s2v.config import Shards
from s2v.errors import StoreError
from s2v.store.backends.database import Role
from s2v.store.backends.locks import being_replaced
from s2v.store.migrations import APPLICATION_ID

_SHARD_ID_BITS = 16


class _Lock(IntEnum):
    """What a lock guards."""

    MIGRATING = APPLICATION_ID
    WRITING = APPLICATION_ID + 1
    RUNNING = APPLICATION_ID + 2
    SHARD = APPLICATION_ID + 3


async def begin_write(connection: asyncpg.Connection, *, exclusive: bool) -> None:
    """Begin a transaction. An exclusive one waits for those of all other processes."""
    take = "pg_advisory_xact_lock" if exclusive else "pg_advisory_xact_lock_shared"
    await connection.execute(f"BEGIN; SELECT {take}({_Lock.WRITING}, 0)")


async def wait_to_migrate(connection: asyncpg.Connection) -> None:
    """Wait until no other process is migrating, and keep them off until this transaction ends."""
    await connection.execute(f"SELECT pg_advisory_xact_lock({_Lock.MIGRATING}, 0)")


async def hold_for_role(
    connection: asyncpg.Connection, name: str, role: Role, shards: Shards
) -> None:
    """Take a role's locks for as long as the connection lasts, or say who is in the way."""
    take = "pg_advisory_lock" if role == "alone" else "pg_advisory_lock_shared"
    calls = [f"{take}({_Lock.RUNNING}, 0)"]
    if role == "bot":
        for shard_id in shards.ids:
            count_and_id = (shards.count << _SHARD_ID_BITS) | shard_id
            calls.append(f"pg_advisory_lock({_Lock.SHARD}, {count_and_id})")
    try:
        # A connection that has just been dropped may take a moment to let go of them.
        await connection.execute(f"SET lock_timeout = '2s'; SELECT {', '.join(calls)}")
    except asyncpg.LockNotAvailableError:
        raise _in_use_error(name, role) from None
    await connection.execute("RESET lock_timeout")
    if role != "guest":
        await _check_shard_count(connection, name, shards.count)


def _in_use_error(name: str, role: Role) -> StoreError:
    if role == "guest":
        return being_replaced(name)
    if role == "bot":
        return StoreError(f"Another s2v process is using {name} for the same shards.")
    return StoreError(f"Another s2v process is using {name}. Stop it first.")


async def _check_shard_count(connection: asyncpg.Connection, name: str, count: int) -> None:
    """Refuse to run beside a process with another count, whose servers would overlap ours."""
    other_count = await connection.fetchval(
        f"""
        SELECT objid::bigint >> {_SHARD_ID_BITS}
        FROM pg_locks JOIN pg_database ON pg_database.oid = pg_locks.database
        WHERE locktype = 'advisory'
            AND classid = {_Lock.SHARD}
            AND datname = current_database()
            AND objid::bigint >> {_SHARD_ID_BITS} != {count}
        """
    )
    if other_count:
        raise StoreError(
            f"Another s2v process is using {name} with a shard count of {other_count}. "
            "Stop them all before you change it."
        )
