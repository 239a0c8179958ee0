"""The channels and threads that messages came from, and how far each has been read."""

from collections.abc import Collection, Iterable, Sequence

from s2v.records.history import Cursor, Gap, Progress, Tally
from s2v.records.message import Place
from s2v.store.backends.database import ANY_OF, Database, Session


def access_channel_of(place_id: str = "place_id") -> str:
    """Return `Place.access_channel_id` as SQL, given the column that holds the place's own id."""
    return f"CASE WHEN private_thread = 1 THEN {place_id} ELSE parent_id END"


class Places:
    """Reads and writes the tables `places`, `gaps`, `sweeps` and `absences`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._read = database.read

    async def write(
        self, session: Session, places: Iterable[Place], progress: Sequence[Progress]
    ) -> None:
        """Store the places that are new, and how far the reading of each has come."""
        all_places = set(places).union(step.place for step in progress)
        await session.run_many(
            """
            INSERT INTO places (id, guild_id, parent_id, private_thread, newest_id)
            VALUES (?, ?, ?, ?, 0) ON CONFLICT DO NOTHING
            """,
            [
                (place.id, place.guild_id, place.parent_id, place.private_thread)
                for place in all_places
            ],
        )
        await session.run_many(
            "UPDATE places SET newest_id = max(newest_id, ?) WHERE id = ?",
            [(step.newest_id, step.place.id) for step in progress],
        )
        for step in progress:
            if step.remaining:
                await _narrow_gap(session, step.place.id, step.remaining)

    async def erase(self, session: Session, place_ids: Iterable[int]) -> None:
        """Erase places with their gaps. Their messages must be gone already."""
        await session.run(f"DELETE FROM places WHERE id {ANY_OF}", list(place_ids))

    async def reopen(self, session: Session, message_ids: Iterable[int]) -> None:
        """Mark stored messages as history that is still to be read."""
        await session.run(
            f"""
            INSERT INTO gaps SELECT DISTINCT place_id, id - 1, id + 1 FROM messages
            WHERE id {ANY_OF} ON CONFLICT DO NOTHING
            """,
            list(message_ids),
        )

    async def reopen_channels(self, session: Session, channel_ids: Collection[int]) -> None:
        """Mark all the history of some channels, with their threads, as still to be read."""
        within = f"FROM places WHERE parent_id {ANY_OF}"
        await session.run(
            f"DELETE FROM gaps WHERE place_id IN (SELECT id {within})", [*channel_ids]
        )
        sql = f"INSERT INTO gaps SELECT id, 0, newest_id + 1 {within} AND newest_id > 0"
        await session.run(sql, [*channel_ids])

    async def reread_channels(self, channel_ids: Collection[int]) -> None:
        """Do as `reopen_channels`, in a transaction of its own."""
        async with self._database.write() as session:
            await self.reopen_channels(session, channel_ids)

    async def swept(self, guild_id: int) -> tuple[int, int] | None:
        """Return the place and message id at which an unfinished check of a server stopped."""
        sql = "SELECT place_id, message_id FROM sweeps WHERE guild_id = ?"
        rows = await self._read(sql, guild_id)
        if not rows:
            return None
        place_id, message_id = rows[0]
        return place_id, message_id

    async def set_swept(self, guild_id: int, position: tuple[int, int] | None) -> None:
        """Note the place and message id that a check has reached, or with None that it is over."""
        async with self._database.write() as session:
            await session.run("DELETE FROM sweeps WHERE guild_id = ?", guild_id)
            if position:
                place_id, message_id = position
                sql = "INSERT INTO sweeps VALUES (?, ?, ?)"
                await session.run(sql, guild_id, place_id, message_id)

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
                rows = [(guild_id, id, since) for id, since in absent.items()]
                await session.run_many("INSERT INTO absences VALUES (?, ?, ?)", rows)
        return absent

    async def cursor(self, place_id: int) -> Cursor:
        """Return how far a place has been read."""
        rows = await self._read(
            """
            SELECT newest_id, after_id, before_id FROM places LEFT JOIN gaps ON place_id = id
            WHERE id = ? ORDER BY after_id DESC
            """,
            place_id,
        )
        if not rows:
            return Cursor()
        newest_id, _, _ = rows[0]
        gaps = tuple(Gap(after_id, before_id) for _, after_id, before_id in rows if before_id)
        return Cursor(newest_id, gaps)

    async def guild_ids(self) -> set[int]:
        rows = await self._read("SELECT DISTINCT guild_id FROM places")
        return {guild_id for (guild_id,) in rows}

    async def access_channel_ids(self, guild_id: int) -> set[int]:
        """Return the channels and private threads that decide who may see a server's messages."""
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
        """Count the stored messages in each of a server's places."""
        rows = await self._read(
            """
            SELECT id, parent_id, private_thread,
                (SELECT count(DISTINCT m.id) FROM messages m WHERE place_id = p.id),
                EXISTS (SELECT 1 FROM gaps WHERE place_id = p.id)
            FROM places p WHERE guild_id = ?
            """,
            guild_id,
        )
        return [
            Tally(
                place=Place(guild_id, id, parent_id, bool(private_thread)),
                messages=count,
                unfinished=bool(has_gaps),
            )
            for id, parent_id, private_thread, count, has_gaps in rows
        ]

    async def _where(self, condition: str, value: int) -> list[Place]:
        sql = f"SELECT guild_id, id, parent_id, private_thread FROM places WHERE {condition}"
        return [
            Place(guild_id, id, parent_id, bool(private_thread))
            for guild_id, id, parent_id, private_thread in await self._read(sql, value)
        ]


async def _narrow_gap(session: Session, place_id: int, remaining: Gap) -> None:
    """Replace a gap with what is left of it, if anything is."""
    sql = "DELETE FROM gaps WHERE place_id = ? AND after_id = ?"
    await session.run(sql, place_id, remaining.after_id)
    if remaining.before_id > remaining.after_id:
        sql = "INSERT INTO gaps VALUES (?, ?, ?)"
        await session.run(sql, place_id, remaining.after_id, remaining.before_id)
