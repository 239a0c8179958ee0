"""Copy a whole store into another database, and prove that the copy is the same."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from tqdm import tqdm

from s2v.errors import StoreError
from s2v.store import migrations
from s2v.store.backends.database import Database, Pages, storable


async def copy(pages: Pages, target: Database) -> dict[str, int]:
    """Replace all that the target holds, in one transaction. Return each table's rows."""
    tables = migrations.tables(target.version)
    counts, sums = dict.fromkeys(tables, 0), dict.fromkeys(tables, 0)
    with tqdm(desc="Copying", unit=" rows", delay=2, leave=False) as progress:
        async with target.write(exclusive=True) as session:
            for table in reversed(tables):
                await session.run(f"DELETE FROM {table}")
            for table in tables:
                async for rows in pages(f"SELECT * FROM {table} ORDER BY 1"):
                    marks = ", ".join("?" * len(rows[0]))
                    await session.run_many(f"INSERT INTO {table} VALUES ({marks})", rows)
                    counts[table] += len(rows)
                    sums[table] += _digest(rows)
                    progress.update(len(rows))
            await target.after_copy(session)
    async with target.snapshot() as copied:
        for table in tables:
            if (
                sum([_digest(rows) async for rows in copied(f"SELECT * FROM {table}")])
                != sums[table]
            ):
                raise StoreError(f"The copy in {target.name} differs in {table}. Don't use it.")
    return counts


async def is_empty(database: Database) -> bool:
    tables = [table for table in migrations.tables(database.version) if table != "meta"]
    return not any([await database.read(f"SELECT 1 FROM {table} LIMIT 1") for table in tables])


def _digest(rows: Iterable[Sequence[Any]]) -> int:
    """A sum, so that the order of the rows doesn't matter."""
    total = 0
    for row in rows:
        digest = hashlib.blake2b(digest_size=16)
        for value in row:
            plain = storable(value) if isinstance(value, str) else value
            digest.update(plain if isinstance(plain, bytes) else repr(plain).encode() + b"\0")
        total += int.from_bytes(digest.digest())
    return total
