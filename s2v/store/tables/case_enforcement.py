"""What was done about a case's copies and accounts, and which cases the bot has yet to act on."""

from collections.abc import Iterable
from typing import NamedTuple

from s2v.records.enforcement import Penalty
from s2v.store.backends.database import ANY_OF, Database
from s2v.store.tables.case_changes import mark_outdated


class DueCase(NamedTuple):
    """A case that has gained copies since the bot last saw whether to act on it."""

    id: int
    guild_id: int


class Enforcement:
    """Reads and writes the columns of `cases` and `copies` that say what was done."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def due(self) -> list[DueCase]:
        rows = await self._database.read("SELECT id, guild_id FROM cases WHERE filings > enforced")
        return [DueCase(case_id, guild_id) for case_id, guild_id in rows]

    async def record_enforced(self, case_id: int, filings: int) -> None:
        """Note that all is done that a case called for when it had had so many filings."""
        async with self._database.write() as session:
            await session.run("UPDATE cases SET enforced = ? WHERE id = ?", filings, case_id)

    async def record_automatic_deletion(self, case_id: int, numbers: Iterable[int]) -> None:
        """Note that the bot deleted these copies without a click."""
        async with self._database.write() as session:
            await session.run(
                f"UPDATE copies SET auto_deleted = 1 WHERE case_id = ? AND number {ANY_OF}",
                case_id,
                list(numbers),
            )
            await mark_outdated(session, [case_id])

    async def record_penalty(
        self,
        case_id: int,
        numbers: Iterable[int],
        penalty: Penalty,
        *,
        timed_out_until: float | None = None,
        is_automatic: bool = False,
    ) -> None:
        """Note what was last done to the author of these copies. `NONE` is a lifted time-out."""
        async with self._database.write() as session:
            await session.run(
                f"""
                UPDATE copies SET penalty = ?, timed_out_until = ?, auto_timed_out = ?
                WHERE case_id = ? AND number {ANY_OF}
                """,
                int(penalty),
                timed_out_until,
                is_automatic,
                case_id,
                list(numbers),
            )
            await mark_outdated(session, [case_id])
