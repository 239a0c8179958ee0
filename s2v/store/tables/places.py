"""The channels and threads that messages came from, and how far each has been read."""

from collections.abc import Collection, Iterable, Sequence

from s2v.records.history import Cursor, Gap, Progress, Tally
from s2v.records.message import Place
from s2v.store.backends.database import ANY_OF, Database, Session, id_list

_COLUMNS = "guild_id, id, parent_id, private_thread"


def access_channel_of(place_id: str = "place_id") -> str:
    """Return `Place.access_channel_id` as SQL, given the column that holds the place's own id."""
    return f"CASE WHEN private_thread = 1 THEN {place_id} ELSE parent_id END"


class Places:
    def __init__(self, database: Database) -> None:
        self._database, self._read = database, database.read

    async def write(
        self, session: Session, places: Iterable[Place], progress: Sequence[Progress]
    ) -> None:
        await session.run_many(
            "INSERT INTO places VALUES (?2, ?1, ?3, ?4, 0) ON CONFLICT DO NOTHING",
            [
                (place.guild_id, place.id, place.parent_id, place.private_thread)
                for place in {*places, *(step.place for step in progress)}
            ],
        )
        await session.run_many(
            "UPDATE places SET newest_id = max(newest_id, ?) WHERE id = ?",
            [(step.newest_id, step.place.id) for step in progress],
        )
        for step in progress:
            if gap := step.remaining:
                key = (step.place.id, gap.after_id)
                await session.run("DELETE FROM gaps WHERE place_id = ? AND after_id = ?", *key)
                if gap.before_id > gap.after_id:
                    await session.run("INSERT INTO gaps VALUES (?, ?, ?)", *key, gap.before_id)

    async def erase(self, session: Session, place_ids: Iterable[int]) -> None:
        await session.run(f"DELETE FROM places WHERE id {ANY_OF}", id_list(place_ids))

    async def reopen(self, session: Session, message_ids: Iterable[int]) -> None:
        """Mark stored messages as history that is still to be read."""
        await session.run(
            f"""
            INSERT INTO gaps SELECT DISTINCT place_id, id - 1, id + 1 FROM messages
            WHERE id {ANY_OF} ON CONFLICT DO NOTHING
            """,
            id_list(message_ids),
        )

    async def swept(self, guild_id: int) -> tuple[int, int] | None:
        """Return the place and message id at which an unfinished check of a server stopped."""
        sql = "SELECT place_id, message_id FROM sweeps WHERE guild_id = ?"
        return next(iter(await self._read(sql, guild_id)), None)

    async def set_swept(self, guild_id: int, position: tuple[int, int] | None) -> None:
        async with self._database.write() as session:
            await session.run("DELETE FROM sweeps WHERE guild_id = ?", guild_id)
            if position:
                await session.run("INSERT INTO sweeps VALUES (?, ?, ?)", guild_id, *position)

    async def absent_since(
        self, guild_id: int, ids: Collection[int], now: float
    ) -> dict[int, float]:
        """Note which of a server's places are out of reach, and return since when each has been."""
        before = dict(
            await self._read("SELECT id, since FROM absences WHERE guild_id = ?", guild_id)
        )
        absent = {id: before.get(id, now) for id in ids}
        if absent != before:
            async with self._database.write() as session:
                await session.run("DELETE FROM absences WHERE guild_id = ?", guild_id)
                rows = [(guild_id, *each) for each in absent.items()]
                await session.run_many("INSERT INTO absences VALUES (?, ?, ?)", rows)
        return absent

    async def cursor(self, place_id: int) -> Cursor:
        rows = await self._read(
            """
            SELECT newest_id, after_id, before_id FROM places LEFT JOIN gaps ON place_id = id
            WHERE id = ? ORDER BY after_id DESC
            """,
            place_id,
        )
        gaps = tuple(Gap(after, before) for _, after, before in rows if before)
        return Cursor(rows[0][0], gaps) if rows else Cursor()

    async def guild_ids(self) -> set[int]:
        return {row[0] for row in await self._read("SELECT DISTINCT guild_id FROM places")}

    async def access_channel_ids(self, guild_id: int) -> set[int]:
        sql = f"SELECT DISTINCT {access_channel_of('id')} FROM places WHERE guild_id = ?"
        rows = await self._read(sql, guild_id)
        return {id for (id,) in rows}

    async def of_guild(self, guild_id: int) -> list[Place]:
        return await self._where("guild_id = ?", guild_id)

    async def private_threads(self, guild_id: int) -> list[Place]:
        return await self._where("guild_id = ? AND private_thread = 1", guild_id)

    async def within(self, channel_id: int) -> list[Place]:
        """Return a thread, or a channel with its threads."""
        return await self._where("id = ?1 OR parent_id = ?1", channel_id)

    async def tallies(self, guild_id: int) -> list[Tally]:
        rows = await self._read(
            f"""
            SELECT {_COLUMNS},
                (SELECT count(DISTINCT m.id) FROM messages m WHERE place_id = p.id),
                EXISTS (SELECT 1 FROM gaps WHERE place_id = p.id)
            FROM places p WHERE guild_id = ?
            """,
            guild_id,
        )
        return [Tally(_place(row), row[4], bool(row[5])) for row in rows]

    async def _where(self, condition: str, value: int) -> list[Place]:
        rows = await self._read(f"SELECT {_COLUMNS} FROM places WHERE {condition}", value)
        return [_place(row) for row in rows]


def _place(row: Sequence[int]) -> Place:
    return Place(row[0], row[1], row[2], bool(row[3]))
