"""Copy a whole store into another database, and prove that the copy is the same."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from s2v.errors import StoreError
from s2v.progress import counting
from s2v.store import migrations
from s2v.store.backends.database import Database, Pages, storable


async def copy(pages: Pages, target: Database) -> dict[str, int]:
    """Replace all that the target holds with a snapshot of a store in the same format.

    It takes one transaction. Return how many rows each table has.
    """
    tables = migrations.tables(target.version)
    row_counts = dict.fromkeys(tables, 0)
    checksums = dict.fromkeys(tables, 0)
    with counting("Copying", total=None) as advance:
        async with target.write(exclusive=True) as session:
            for table in reversed(tables):
                await session.run(f"DELETE FROM {table}")
            for table in tables:
                async for rows in pages(f"SELECT * FROM {table} ORDER BY 1"):
                    placeholders = ", ".join("?" for _column in rows[0])
                    await session.run_many(f"INSERT INTO {table} VALUES ({placeholders})", rows)
                    row_counts[table] += len(rows)
                    checksums[table] += _checksum(rows)
                    advance(len(rows))
            await target.after_copy(session)
    with counting("Verifying", total=sum(row_counts.values())) as advance:
        await _verify(target, checksums, advance)
    return row_counts


async def is_empty(database: Database) -> bool:
    """Return whether a store holds nothing but its own bookkeeping."""
    for table in migrations.tables(database.version):
        if table != "meta" and await database.read(f"SELECT 1 FROM {table} LIMIT 1"):
            return False
    return True


async def _verify(
    target: Database, checksums: Mapping[str, int], on_rows_read: Callable[[int], object]
) -> None:
    """Read every table back, and compare it with what was written."""
    async with target.snapshot() as pages:
        for table, expected in checksums.items():
            actual = 0
            async for rows in pages(f"SELECT * FROM {table}"):
                actual += _checksum(rows)
                on_rows_read(len(rows))
            if actual != expected:
                raise StoreError(f"The copy in {target.name} differs in {table}. Don't use it.")


def _checksum(rows: Iterable[Sequence[Any]]) -> int:
    """Add up the rows' hashes, so that their order doesn't matter. It holds within one process."""
    total = 0
    for row in rows:
        as_stored = [storable(value) if isinstance(value, str) else value for value in row]
        total += hash(tuple(as_stored))
    return total
