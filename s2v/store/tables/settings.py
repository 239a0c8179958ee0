"""Each server's settings: what is indexed, reviewed and suggested, and for how long it is kept."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any

from s2v.records.answer import HelpChannel
from s2v.records.case import Level
from s2v.records.enforcement import Action, Automation
from s2v.records.history import Rule
from s2v.records.ids import id_at
from s2v.records.message import Place
from s2v.store.backends.database import Database, Session

_PROGRESS_TABLES = ["sweeps", "absences", "rereadings", "unsegmented"]
"""These say how far the upkeep of each server has come, and are erased with its settings."""


class Settings:
    """Writes settings to the store, and holds them all in memory, where they are read."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.rules: dict[int, Mapping[int, Rule]] = {}
        """What is indexed: by server, then by the id of the role, category, channel or thread."""
        self.languages: dict[int, str] = {}
        self.retention: dict[int, int] = {}
        """How many days each server keeps its messages."""
        self.logs: dict[int, int] = {}
        """The channel for cases, in each server where review is on."""
        self.levels: dict[int, dict[int, Level]] = {}
        """Review's sensitivity: by server, then by role, category, channel, thread or server."""
        self.allowed_domains: dict[int, set[str]] = {}
        """By server: the registered domains that review takes for familiar."""
        self._automation: dict[int, Automation] = {}
        self.help_channels: dict[int, dict[int, HelpChannel]] = {}
        """By server: the channels with suggestions on."""
        self.slang: dict[int, dict[str, str]] = {}
        """By server: what each of its own words means. Both are folded."""
        self.bot_channels: dict[int, set[int]] = {}
        """By server: the channels in which every bot's messages are stored."""

    async def load(self) -> None:
        """Read every server's settings into memory."""
        read = self._database.read
        rules: dict[int, dict[int, Rule]] = {}
        for guild_id, target_id, kind, on, parent_id in await read("SELECT * FROM rules"):
            rules.setdefault(guild_id, {})[target_id] = Rule(kind, bool(on), parent_id)
        self.rules = dict(rules)
        self.languages = dict(await read("SELECT guild_id, language FROM languages"))
        self.retention = dict(await read("SELECT guild_id, days FROM retention"))
        self.logs = dict(await read("SELECT guild_id, channel_id FROM review_logs"))
        for guild_id, target_id, level in await read("SELECT * FROM review_levels"):
            self.levels.setdefault(guild_id, {})[target_id] = level
        for guild_id, domain in await read("SELECT * FROM allowed_domains"):
            self.allowed_domains.setdefault(guild_id, set()).add(domain)
        for guild_id, on_spam, on_surest, role_id in await read("SELECT * FROM automation"):
            self._automation[guild_id] = Automation(Action(on_spam), Action(on_surest), role_id)
        for channel_id, guild_id, staff_id, confirmed_only in await read(
            "SELECT * FROM help_channels"
        ):
            help_channel = HelpChannel(staff_id, bool(confirmed_only))
            self.help_channels.setdefault(guild_id, {})[channel_id] = help_channel
        for guild_id, word, meaning in await read("SELECT * FROM slang"):
            self.slang.setdefault(guild_id, {})[word] = meaning
        for channel_id, guild_id in await read("SELECT * FROM bot_channels"):
            self.bot_channels.setdefault(guild_id, set()).add(channel_id)

    def guild_ids(self) -> set[int]:
        """Return the servers that have any setting."""
        guild_ids: set[int] = set()
        for by_guild in self._by_table().values():
            guild_ids.update(guild_id for guild_id, value in by_guild.items() if value)
        return guild_ids

    def indexes_anything(self, guild_id: int) -> bool:
        return any(rule.on for rule in self.rules.get(guild_id, {}).values())

    async def write_rules(self, session: Session, guild_id: int, rules: Mapping[int, Rule]) -> None:
        """Replace a server's indexing rules. Update `rules` once that is committed."""
        await session.run("DELETE FROM rules WHERE guild_id = ?", guild_id)
        await session.run_many(
            "INSERT INTO rules VALUES (?, ?, ?, ?, ?)",
            [(guild_id, id, rule.kind, rule.on, rule.parent_id) for id, rule in rules.items()],
        )

    async def set_retention(self, guild_id: int, days: int | None) -> None:
        await self._database.ledger.record("retention", guild_id, days)
        await self._set("retention", self.retention, guild_id, days)

    async def set_language(self, guild_id: int, language: str | None) -> None:
        await self._set("languages", self.languages, guild_id, language)

    async def set_log(self, guild_id: int, channel_id: int | None) -> None:
        """Turn review on with a channel for its cases, or off with None."""
        await self._database.ledger.record("log", guild_id, channel_id)
        await self._set("review_logs", self.logs, guild_id, channel_id)

    async def set_level(self, guild_id: int, target_id: int, level: Level | None) -> None:
        """Set review's sensitivity for a target, or with None remove its own setting."""
        async with self._database.write() as session:
            sql = "DELETE FROM review_levels WHERE guild_id = ? AND target_id = ?"
            await session.run(sql, guild_id, target_id)
            if level:
                sql = "INSERT INTO review_levels VALUES (?, ?, ?)"
                await session.run(sql, guild_id, target_id, level)
        if level:
            self.levels.setdefault(guild_id, {})[target_id] = level
        else:
            self.levels.get(guild_id, {}).pop(target_id, None)

    async def set_domain_allowed(self, guild_id: int, domain: str, *, allowed: bool) -> None:
        """Have review take a registered domain for familiar, or no longer."""
        async with self._database.write() as session:
            sql = "DELETE FROM allowed_domains WHERE guild_id = ? AND domain = ?"
            await session.run(sql, guild_id, domain)
            if allowed:
                await session.run("INSERT INTO allowed_domains VALUES (?, ?)", guild_id, domain)
        # A new set, since the raid check may be reading the old one in another thread.
        domains = self.allowed_domains.get(guild_id, set())
        self.allowed_domains[guild_id] = domains | {domain} if allowed else domains - {domain}

    def automation(self, guild_id: int) -> Automation:
        """Return what a server has the bot do about its cases without a click."""
        return self._automation.get(guild_id, Automation())

    async def set_automation(self, guild_id: int, automation: Automation) -> None:
        row = (
            guild_id,
            int(automation.on_confirmed_spam),
            int(automation.on_surest_cases),
            automation.ping_role_id,
        )
        async with self._database.write() as session:
            await session.run("DELETE FROM automation WHERE guild_id = ?", guild_id)
            await session.run("INSERT INTO automation VALUES (?, ?, ?, ?)", *row)
            await self._database.ledger.record("automation", *row)
        self._automation[guild_id] = automation

    async def suggest_in(
        self,
        guild_id: int,
        channel_id: int,
        staff_channel_id: int | None,
        confirmed_only: bool = True,
    ) -> None:
        """Turn suggestions on in a channel. With a staff channel, they wait there for approval.

        A ledger from before format 5 doesn't say `confirmed_only`.
        """
        help_channel = HelpChannel(staff_channel_id, confirmed_only)
        async with self._database.write() as session:
            await session.run("DELETE FROM help_channels WHERE channel_id = ?", channel_id)
            sql = "INSERT INTO help_channels VALUES (?, ?, ?, ?)"
            await session.run(sql, channel_id, guild_id, *help_channel)
            await self._database.ledger.record("suggest", guild_id, channel_id, *help_channel)
        self.help_channels.setdefault(guild_id, {})[channel_id] = help_channel

    async def stop_suggesting(self, guild_id: int, channel_ids: Iterable[int]) -> None:
        for channel_id in list(channel_ids):
            async with self._database.write() as session:
                sql = "DELETE FROM help_channels WHERE guild_id = ? AND channel_id = ?"
                await session.run(sql, guild_id, channel_id)
                await self._database.ledger.record("stop suggesting", guild_id, [channel_id])
            self.help_channels.get(guild_id, {}).pop(channel_id, None)

    async def set_slang(self, guild_id: int, word: str, meaning: str | None) -> None:
        """Teach a server's word, or with None forget it."""
        async with self._database.write() as session:
            await session.run("DELETE FROM slang WHERE guild_id = ? AND word = ?", guild_id, word)
            if meaning:
                await session.run("INSERT INTO slang VALUES (?, ?, ?)", guild_id, word, meaning)
        # A new dictionary, since a search may be reading the old one in another thread.
        slang = {**self.slang.get(guild_id, {}), word: meaning or ""}
        self.slang[guild_id] = {word: meaning for word, meaning in slang.items() if meaning}

    async def write_bot_channels(
        self, session: Session, guild_id: int, channel_ids: Collection[int]
    ) -> None:
        """Replace the channels that take every bot's messages. Update `bot_channels` on commit."""
        await session.run("DELETE FROM bot_channels WHERE guild_id = ?", guild_id)
        rows = [(channel_id, guild_id) for channel_id in channel_ids]
        await session.run_many("INSERT INTO bot_channels VALUES (?, ?)", rows)

    def takes_bots(self, place: Place) -> bool:
        """Whether a place's channel takes every bot's and application's messages."""
        return place.parent_id in self.bot_channels.get(place.guild_id, ())

    async def drop_channel(self, guild_id: int, channel_id: int) -> None:
        """Remove the settings that name a deleted channel."""
        affected_ids = [
            help_channel_id
            for help_channel_id, (staff_channel_id, _) in self.help_channels.get(
                guild_id, {}
            ).items()
            if channel_id in (help_channel_id, staff_channel_id)
        ]
        await self.stop_suggesting(guild_id, affected_ids)
        if self.logs.get(guild_id) == channel_id:
            await self.set_log(guild_id, None)
        if channel_id in self.levels.get(guild_id, {}):
            await self.set_level(guild_id, channel_id, None)

    async def drop_role(self, guild_id: int, role_id: int) -> None:
        """Remove review's settings that name a deleted role."""
        automation = self.automation(guild_id)
        if automation.ping_role_id == role_id:
            await self.set_automation(guild_id, replace(automation, ping_role_id=None))
        if role_id in self.levels.get(guild_id, {}):
            await self.set_level(guild_id, role_id, None)

    async def drop_guild(self, session: Session, guild_id: int) -> None:
        """Erase a server's settings. Call `unload` once that is committed."""
        for table in list(self._by_table()) + _PROGRESS_TABLES:
            await session.run(f"DELETE FROM {table} WHERE guild_id = ?", guild_id)

    def unload(self, guild_id: int) -> None:
        """Drop a server's settings from memory."""
        for values in self._by_table().values():
            values.pop(guild_id, None)

    def oldest_id(self, guild_id: int, now: float) -> int:
        """Return the id before which a server's messages are past its retention."""
        days = self.retention.get(guild_id)
        return id_at(now - timedelta(days=days).total_seconds()) if days else 0

    def _by_table(self) -> dict[str, dict[int, Any]]:
        """Return the copy in memory of each table, which is keyed by server."""
        return {
            "rules": self.rules,
            "languages": self.languages,
            "review_logs": self.logs,
            "review_levels": self.levels,
            "allowed_domains": self.allowed_domains,
            "automation": self._automation,
            "help_channels": self.help_channels,
            "retention": self.retention,
            "slang": self.slang,
            "bot_channels": self.bot_channels,
        }

    async def _set(self, table: str, values: dict[int, Any], guild_id: int, value: object) -> None:
        """Set a server's one value in a table and in its copy, or remove it with None."""
        async with self._database.write() as session:
            await session.run(f"DELETE FROM {table} WHERE guild_id = ?", guild_id)
            if value:
                await session.run(f"INSERT INTO {table} VALUES (?, ?)", guild_id, value)
        if value:
            values[guild_id] = value
        else:
            values.pop(guild_id, None)
