"""`/s2v`: the commands for members with Manage Server."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from s2v_cogs.access.coverage import Target
from s2v_cogs.refusal import Refusal
from s2v_cogs.services import Services
from s2v_cogs.settings.index_switch import Indexing
from s2v_cogs.settings.status import status_lines
from s2v_cogs.ui import arguments
from s2v_cogs.ui.prefix_commands import prefix_command
from s2v_cogs.ui.reply import Context, Origin, Reply, require_manager, require_moderator

_LANGUAGES = {
    "en": ("en", "english", "영어"),
    "ko": ("ko", "korean", "한국어"),
    None: ("auto", "자동"),
}

Switch = Callable[[Reply, Target | None], Awaitable[None]]


class Manage(commands.Cog, name="s2v settings"):
    slash = app_commands.Group(
        name="s2v",
        description="Choose what is searchable in this server",
        guild_only=True,
        allowed_installs=app_commands.AppInstallationType(guild=True),
        default_permissions=discord.Permissions(manage_guild=True),
    )
    slash_index = app_commands.Group(
        name="index", description="Turn indexing on or off", parent=slash
    )

    def __init__(
        self,
        services: Services,
        groups: list[app_commands.Group],
        report: Callable[[Reply, int], Awaitable[None]],
    ) -> None:
        self._services = services
        self._report = report
        self._indexing = Indexing(services)
        for group in groups:
            self.slash.add_command(group)
        for slash in (*groups, self.slash_report, self.slash_retention):
            self.prefixed.add_command(prefix_command(slash, services.respond))

    async def cog_unload(self) -> None:
        self._indexing.close()

    @commands.group(name="s2v", invoke_without_command=True)
    async def prefixed(self, ctx: Context) -> None:
        """Choose what is searchable in this server"""
        await self._as_manager(ctx, self._usage)

    @prefixed.group("index", aliases=["색인"], invoke_without_command=True)  # type: ignore[arg-type]
    async def prefixed_index(self, ctx: Context) -> None:
        """Turn indexing on or off"""
        await self._as_manager(ctx, self._usage)

    @slash_index.command(name="on")
    async def slash_on(
        self,
        interaction: discord.Interaction,
        channel: arguments.ChannelOption | None = None,
        role: discord.Role | None = None,
    ) -> None:
        """Store and search every public channel, or the ones that you name

        Args:
            channel: A channel, thread or category
            role: Every channel that this role can read
        """
        await self._switch_chosen(interaction, self._indexing.turn_on, channel, role)

    @prefixed_index.command(name="on", aliases=["켜기"])  # type: ignore[arg-type]
    async def prefixed_on(self, ctx: Context, *, target: str = "") -> None:
        """Store and search every public channel, or the ones that you name"""
        await self._switch_typed(ctx, self._indexing.turn_on, target)

    @slash_index.command(name="off")
    async def slash_off(
        self,
        interaction: discord.Interaction,
        channel: arguments.ChannelOption | None = None,
        role: discord.Role | None = None,
    ) -> None:
        """Stop storing and erase: everything, or what you name

        Args:
            channel: A channel, thread or category
            role: Every channel that this role can read
        """
        await self._switch_chosen(interaction, self._indexing.turn_off, channel, role)

    @prefixed_index.command(name="off", aliases=["끄기"])  # type: ignore[arg-type]
    async def prefixed_off(self, ctx: Context, *, target: str = "") -> None:
        """Stop storing and erase: everything, or what you name"""
        await self._switch_typed(ctx, self._indexing.turn_off, target)

    @slash.command(name="status")
    async def slash_status(self, interaction: discord.Interaction) -> None:
        """Show each channel's message count and state"""
        await self._as_manager(interaction, self._status)

    @prefixed.command(name="status", aliases=["상태"])  # type: ignore[arg-type]
    async def prefixed_status(self, ctx: Context) -> None:
        """Show each channel's message count and state"""
        await self._as_manager(ctx, self._status)

    @slash.command(name="report")
    async def slash_report(self, origin: Any, days: app_commands.Range[int, 1, 365] = 30) -> None:
        """Show repeated and unanswered questions, and how suggestions were received

        Args:
            days: Only from the last so many days
        """
        await self._services.respond(
            origin, lambda reply: self._report(reply, days), check=require_moderator
        )

    @slash.command(name="retention")
    async def slash_retention(
        self, origin: Any, days: app_commands.Range[int, 0, 36_500] | None = None
    ) -> None:
        """Keep messages only for so long

        Args:
            days: How many days, or 0 for as long as they are on Discord
        """
        await self._as_manager(origin, partial(self._indexing.set_retention, days=days))

    @slash.command(name="language")
    @app_commands.choices(
        language=[
            app_commands.Choice(name="한국어", value="ko"),
            app_commands.Choice(name="English", value="en"),
            app_commands.Choice(name="Auto / 자동", value="auto"),
        ]
    )
    async def slash_language(self, interaction: discord.Interaction, language: str) -> None:
        """Choose the language of public replies

        Args:
            language: Auto follows the message that is answered
        """
        await self._as_manager(interaction, lambda reply: self._set_language(reply, language))

    @prefixed.command(name="language", aliases=["언어"])  # type: ignore[arg-type]
    async def prefixed_language(self, ctx: Context, *, language: str = "") -> None:
        """Choose the language of public replies"""
        await self._as_manager(ctx, lambda reply: self._set_language(reply, language))

    async def _as_manager(
        self, origin: Origin, command: Callable[[Reply], Awaitable[None]]
    ) -> None:
        await self._services.respond(origin, command, check=require_manager)

    async def _switch_chosen(
        self,
        interaction: discord.Interaction,
        switch: Switch,
        channel: arguments.ChannelOption | None,
        role: discord.Role | None,
    ) -> None:
        async def command(reply: Reply) -> None:
            if channel and role:
                raise Refusal("channel_or_role")
            await switch(reply, await arguments.channel(reply, channel.id) if channel else role)

        await self._as_manager(interaction, command)

    async def _switch_typed(self, ctx: Context, switch: Switch, typed: str) -> None:
        async def command(reply: Reply) -> None:
            await switch(reply, await arguments.target(reply, typed))

        await self._as_manager(ctx, command)

    async def _usage(self, reply: Reply) -> None:
        await reply.show(reply.say("s2v_usage"))

    async def _status(self, reply: Reply) -> None:
        await reply.show_lines(await status_lines(self._services, reply))

    async def _set_language(self, reply: Reply, typed: str) -> None:
        chosen = [code for code, names in _LANGUAGES.items() if typed.casefold() in names]
        if not chosen:
            raise Refusal("language_usage")
        await self._services.app.tables.settings.set_language(reply.guild.id, chosen[0])
        reply.language = chosen[0] or reply.language
        await reply.show(reply.say("language_set" if chosen[0] else "language_auto"))
