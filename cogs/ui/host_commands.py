"""Add s2v's commands to a bot that may have commands of its own.

One policy covers slash commands, message menus, prefix commands and their aliases: the host keeps
what it has, and the log says what s2v skipped.
"""

import logging
from collections.abc import Callable, Coroutine
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from s2v_cogs.ui.language import KOREAN_NAMES
from s2v_cogs.ui.option_values import SlashCommand

log = logging.getLogger(__name__)

SPARE_PREFIX = "s2v-"
"""Goes before the name of an essential command, if the host has that name."""
KOREAN_NAME_TAKEN = "korean_name_taken"
"""The key in a command's `extras` that tells the translator to leave its name alone."""

AppCommand = SlashCommand | app_commands.Group | app_commands.ContextMenu
PrefixCommand = commands.Command[Any, ..., Any]
_MenuCallback = Callable[[discord.Interaction, discord.Message], Coroutine[Any, Any, None]]


def is_ours(command: object) -> bool:
    """Whether a command of any kind is s2v's, and not the host's."""
    module = getattr(command, "module", None) or ""
    return module.startswith("s2v_cogs.")


class HostCommands:
    """The commands that one cog has added to the bot."""

    def __init__(self, bot: commands.Bot) -> None:
        self._bot = bot
        self._app_commands: list[AppCommand] = []
        self.prefix_commands: list[PrefixCommand] = []

    def add_menu(self, name: str, callback: _MenuCallback) -> None:
        """Add an entry to every message's Apps menu."""
        menu = app_commands.ContextMenu(
            name=name,
            callback=callback,
            allowed_contexts=app_commands.AppCommandContext(guild=True),
            allowed_installs=app_commands.AppInstallationType(guild=True),
        )
        self._add_to_tree(menu, "message menu")

    def add_slash(self, command: SlashCommand | app_commands.Group, *, is_essential: bool) -> None:
        """Add a slash command. An essential one takes its spare name rather than be skipped."""
        if is_essential and self._bot.tree.get_command(command.name):
            command.name = _spare_name("slash command", command.name)
        self._add_to_tree(command, "slash command")

    def add_prefix(self, command: PrefixCommand, *, is_essential: bool) -> None:
        """Add a prefix command under those of its names that are free."""
        if is_essential and self._bot.get_command(command.name):
            command.name = _spare_name("prefix command", command.name)
        free_names = []
        for name in (command.name, *command.aliases):
            if self._bot.get_command(name):
                _log_taken("prefix command", name)
            else:
                free_names.append(name)
        if not free_names:
            return
        command.name = free_names[0]
        command.aliases = free_names[1:]
        self._bot.add_command(command)
        self.prefix_commands.append(command)

    def remove_all(self) -> None:
        """Remove what was added, but nothing that the host has since put in its place."""
        tree = self._bot.tree
        for app_command in self._app_commands:
            kind = _type_of(app_command)
            if tree.get_command(app_command.name, type=kind) is app_command:
                tree.remove_command(app_command.name, type=kind)
        for command in self.prefix_commands:
            if self._bot.get_command(command.name) is command:
                self._bot.remove_command(command.name)
        self._app_commands.clear()
        self.prefix_commands.clear()

    def _add_to_tree(self, command: AppCommand, kind: str) -> None:
        tree = self._bot.tree
        try:
            tree.add_command(command)
        except app_commands.CommandAlreadyRegistered:
            _log_taken(kind, command.name)
            return
        except app_commands.CommandLimitReached:
            log.warning('Skipped the %s "%s": the bot has no room for another.', kind, command.name)
            return
        self._app_commands.append(command)

        korean_name = KOREAN_NAMES.get(command.name.removeprefix(SPARE_PREFIX))
        if korean_name and tree.get_command(korean_name, type=_type_of(command)):
            _log_taken(f"Korean name of a {kind}", korean_name)
            command.extras = {**command.extras, KOREAN_NAME_TAKEN: True}


def _type_of(command: AppCommand) -> discord.AppCommandType:
    if isinstance(command, app_commands.ContextMenu):
        return command.type
    return discord.AppCommandType.chat_input


def _spare_name(kind: str, name: str) -> str:
    spare = SPARE_PREFIX + name
    log.warning('The %s "%s" is the host\'s, so s2v\'s own is named "%s".', kind, name, spare)
    return spare


def _log_taken(kind: str, name: str) -> None:
    log.warning('Skipped the %s "%s": the host has its own.', kind, name)
