"""`/s2v`: the help, the set-up, and the group that holds every feature's commands."""

from collections.abc import Awaitable, Callable
from functools import partial

import discord
from discord import app_commands
from discord.ext import commands

from s2v.store.tables.settings import Settings
from s2v_cogs.access.coverage import Target
from s2v_cogs.refusal import Refusal
from s2v_cogs.settings import public_language
from s2v_cogs.settings.confirmation import Confirmations
from s2v_cogs.settings.help import Help
from s2v_cogs.settings.index_switch import IndexSwitch
from s2v_cogs.settings.retention import Retention
from s2v_cogs.settings.setup_guide import SetupGuides
from s2v_cogs.settings.status import StatusReport
from s2v_cogs.ui import arguments, option_readers
from s2v_cogs.ui.arguments import ChannelOption
from s2v_cogs.ui.checks import require_manager, require_moderator
from s2v_cogs.ui.prefix_commands import (
    MANAGERS_FORM,
    MODERATORS_FORM,
    PrefixForm,
    SlashAndPrefixCog,
)
from s2v_cogs.ui.reply import Origin, Reply
from s2v_cogs.ui.responder import Responder

_GROUP_FORM = PrefixForm(usage_key="s2v_usage")
_HELP_FORM = PrefixForm(read=option_readers.whole_text)
_TARGET_FORM = PrefixForm(read=option_readers.channel_or_role, check=require_manager)
_NO_OPTIONS_FORM = PrefixForm(read=option_readers.ignoring_the_rest, check=require_manager)
_LANGUAGE_FORM = PrefixForm(
    synonyms={"영어": "en", "korean": "ko"},
    usage_key="language_usage",
    check=require_manager,
)


class SettingsCommands(SlashAndPrefixCog, name="s2v settings"):
    """Declares `/s2v`, checks who is asking, and hands each subcommand on."""

    # It has no `default_permissions`. Discord would apply those to every subcommand, and hide
    # the help from members and the queues from moderators.
    s2v = app_commands.Group(
        name="s2v",
        description="Get help, moderate, and set this bot up",
        guild_only=True,
        allowed_installs=app_commands.AppInstallationType(guild=True),
        extras=_GROUP_FORM.as_extras(),
    )
    index = app_commands.Group(
        name="index",
        description="Turn indexing on or off",
        parent=s2v,
        extras=MANAGERS_FORM.as_extras(),
    )

    def __init__(
        self,
        bot: commands.Bot,
        respond: Responder,
        settings: Settings,
        guides: SetupGuides,
        index_switch: IndexSwitch,
        retention: Retention,
        status: StatusReport,
        confirmations: Confirmations,
        feature_groups: list[app_commands.Group],
        show_report: Callable[[Reply, int], Awaitable[None]] | None,
    ) -> None:
        """Without `show_report`, there is no `/s2v report`."""
        super().__init__(bot, respond)
        for group in feature_groups:
            self.s2v.add_command(group)
        if not show_report:
            self.s2v.remove_command("report")
        self._help = Help(bot)
        self._guides = guides
        self._settings = settings
        self._index_switch = index_switch
        self._retention = retention
        self._status = status
        self._confirmations = confirmations
        self._show_report = show_report

    async def cog_unload(self) -> None:
        await super().cog_unload()
        self._confirmations.close()
        self._guides.close()

    @s2v.command(name="help", extras=_HELP_FORM.as_extras())
    async def show_help(self, origin: Origin, command: str = "") -> None:
        """Show the commands that you can use, with examples

        Args:
            command: A command or a group of them, to read more about
        """
        await self._respond(origin, partial(self._help.show, topic=command))

    @s2v.command(extras=_NO_OPTIONS_FORM.as_extras())
    async def setup(self, origin: Origin) -> None:
        """Set this server up step by step"""
        await self._respond(origin, self._guides.open, check=require_manager)

    @index.command(name="on", extras=_TARGET_FORM.as_extras())
    async def index_on(
        self, origin: Origin, channel: ChannelOption | None = None, role: discord.Role | None = None
    ) -> None:
        """Store and search every public channel, or the ones that you name

        Args:
            channel: A channel, thread or category
            role: Every channel that this role can read
        """

        async def command(reply: Reply) -> None:
            await self._index_switch.turn_on(reply, await _target(reply, channel, role))

        await self._respond(origin, command, check=require_manager)

    @index.command(name="off", extras=_TARGET_FORM.as_extras())
    async def index_off(
        self, origin: Origin, channel: ChannelOption | None = None, role: discord.Role | None = None
    ) -> None:
        """Stop storing and erase: everything, or what you name

        Args:
            channel: A channel, thread or category
            role: Every channel that this role can read
        """

        async def command(reply: Reply) -> None:
            await self._index_switch.turn_off(reply, await _target(reply, channel, role))

        await self._respond(origin, command, check=require_manager)

    @s2v.command(extras=_NO_OPTIONS_FORM.as_extras())
    async def status(self, origin: Origin) -> None:
        """Show each channel's message count and state"""
        await self._respond(origin, self._status.show, check=require_manager)

    @s2v.command(extras=MODERATORS_FORM.as_extras())
    async def report(self, origin: Origin, days: app_commands.Range[int, 1, 365] = 30) -> None:
        """Show repeated and unanswered questions, and how suggestions were received

        Args:
            days: Only from the last so many days
        """

        async def command(reply: Reply) -> None:
            assert self._show_report
            await self._show_report(reply, days)

        await self._respond(origin, command, check=require_moderator)

    @s2v.command(extras=MANAGERS_FORM.as_extras())
    async def retention(
        self, origin: Origin, days: app_commands.Range[int, 0, 36_500] | None = None
    ) -> None:
        """Keep messages only for so long

        Args:
            days: How many days, or 0 for as long as they are on Discord
        """
        if days is None:
            await self._respond(origin, self._retention.show, check=require_manager)
        else:
            change = partial(self._retention.change, days=days)
            await self._respond(origin, change, check=require_manager)

    @s2v.command(extras=_LANGUAGE_FORM.as_extras())
    @app_commands.choices(
        language=[
            app_commands.Choice(name="한국어", value="ko"),
            app_commands.Choice(name="English", value="en"),
            app_commands.Choice(name="Auto / 자동", value=public_language.AUTOMATIC),
        ]
    )
    async def language(self, origin: Origin, language: str) -> None:
        """Choose the language of public replies

        Args:
            language: Auto follows the message that is answered
        """
        command = partial(public_language.change, self._settings, choice=language)
        await self._respond(origin, command, check=require_manager)


async def _target(
    reply: Reply, channel: ChannelOption | None, role: discord.Role | None
) -> Target | None:
    """Return what `index on` or `off` is about. None is the whole server."""
    if channel and role:
        raise Refusal("channel_or_role")
    if channel:
        return await arguments.channel(reply, channel.id)
    return role
