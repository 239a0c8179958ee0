"""What managers and members have chosen. It is small, so it is kept in memory too."""

from collections.abc import Iterable, Mapping

from s2v.records import Rule
from s2v.review.records import Level
from s2v.store.database import Database, Session


class Settings:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.rules: dict[int, Mapping[int, Rule]] = {}
        """By server, then by the id of the role, category, channel or thread."""
        self.languages: dict[int, str] = {}
        self.opted_out: set[int] = set()
        self.logs: dict[int, int] = {}
        """The channel for cases, in each server where review is on."""
        self.levels: dict[int, dict[int, Level]] = {}
        """By server, then by the id of the role, category, channel, thread or server."""
        self.help_channels: dict[int, dict[int, int | None]] = {}
        """By server: the channels with suggestions on, each with where they go for approval."""

    async def load(self) -> None:
        read = self._database.read
        rules: dict[int, dict[int, Rule]] = {}
        for guild_id, target_id, kind, on, parent_id in await read("SELECT * FROM rules"):
            rules.setdefault(guild_id, {})[target_id] = Rule(kind, bool(on), parent_id)
        self.rules = dict(rules)
        self.languages = dict(await read("SELECT guild_id, language FROM languages"))
        self.opted_out = {user_id for (user_id,) in await read("SELECT user_id FROM opt_outs")}
        self.logs = dict(await read("SELECT guild_id, channel_id FROM review_logs"))
        for guild_id, target_id, level in await read("SELECT * FROM review_levels"):
            self.levels.setdefault(guild_id, {})[target_id] = level
        for channel_id, guild_id, staff_id in await read("SELECT * FROM help_channels"):
            self.help_channels.setdefault(guild_id, {})[channel_id] = staff_id

    def guild_ids(self) -> set[int]:
        by_guild = (self.rules, self.languages, self.logs, self.levels, self.help_channels)
        return {guild_id for each in by_guild for guild_id, value in each.items() if value}

    async def write_rules(self, session: Session, guild_id: int, rules: Mapping[int, Rule]) -> None:
        await session.run("DELETE FROM rules WHERE guild_id = ?", guild_id)
        await session.run_many(
            "INSERT INTO rules VALUES (?, ?, ?, ?, ?)",
            [(guild_id, id, rule.kind, rule.on, rule.parent_id) for id, rule in rules.items()],
        )

    async def write_opt_out(self, session: Session, user_id: int) -> None:
        await session.run("INSERT OR IGNORE INTO opt_outs VALUES (?)", user_id)

    async def resume(self, user_id: int) -> bool:
        """End a member's opt-out, and return whether there was one."""
        async with self._database.write() as session:
            rows = await session.run("DELETE FROM opt_outs WHERE user_id = ? RETURNING 1", user_id)
        self.opted_out.discard(user_id)
        return bool(rows)

    async def set_language(self, guild_id: int, language: str | None) -> None:
        async with self._database.write() as session:
            await session.run("DELETE FROM languages WHERE guild_id = ?", guild_id)
            if language:
                await session.run("INSERT INTO languages VALUES (?, ?)", guild_id, language)
        if language:
            self.languages[guild_id] = language
        else:
            self.languages.pop(guild_id, None)

    async def set_log(self, guild_id: int, channel_id: int | None) -> None:
        async with self._database.write() as session:
            await session.run("DELETE FROM review_logs WHERE guild_id = ?", guild_id)
            if channel_id:
                await session.run("INSERT INTO review_logs VALUES (?, ?)", guild_id, channel_id)
        if channel_id:
            self.logs[guild_id] = channel_id
        else:
            self.logs.pop(guild_id, None)

    async def set_level(self, guild_id: int, target_id: int, level: Level | None) -> None:
        key = (guild_id, target_id)
        async with self._database.write() as session:
            await session.run(
                "DELETE FROM review_levels WHERE guild_id = ? AND target_id = ?", *key
            )
            if level:
                await session.run("INSERT INTO review_levels VALUES (?, ?, ?)", *key, level)
        if level:
            self.levels.setdefault(guild_id, {})[target_id] = level
        else:
            self.levels.get(guild_id, {}).pop(target_id, None)

    async def suggest_in(
        self, guild_id: int, channel_id: int, staff_channel_id: int | None
    ) -> None:
        async with self._database.write() as session:
            await session.run("DELETE FROM help_channels WHERE channel_id = ?", channel_id)
            sql = "INSERT INTO help_channels VALUES (?, ?, ?)"
            await session.run(sql, channel_id, guild_id, staff_channel_id)
        self.help_channels.setdefault(guild_id, {})[channel_id] = staff_channel_id

    async def stop_suggesting(self, guild_id: int, channel_ids: Iterable[int]) -> None:
        for channel_id in list(channel_ids):
            async with self._database.write() as session:
                sql = "DELETE FROM help_channels WHERE guild_id = ? AND channel_id = ?"
                await session.run(sql, guild_id, channel_id)
            self.help_channels.get(guild_id, {}).pop(channel_id, None)

    async def drop_channel(self, guild_id: int, channel_id: int) -> None:
        helped = self.help_channels.get(guild_id, {}).items()
        await self.stop_suggesting(guild_id, (each[0] for each in helped if channel_id in each))
        if self.logs.get(guild_id) == channel_id:
            await self.set_log(guild_id, None)
        if channel_id in self.levels.get(guild_id, {}):
            await self.set_level(guild_id, channel_id, None)

    async def drop_guild(self, guild_id: int) -> None:
        async with self._database.write() as session:
            for table in ("languages", "review_logs", "review_levels", "help_channels"):
                await session.run(f"DELETE FROM {table} WHERE guild_id = ?", guild_id)
        for by_guild in (self.languages, self.logs, self.levels, self.help_channels):
            by_guild.pop(guild_id, None)
