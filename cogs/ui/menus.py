"""Add entries to every message's Apps menu, as far as the host bot's own leave room."""

from collections.abc import Callable, Coroutine
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

_MOST_MENUS = 5
"""Of one type, for the whole bot."""

_Callback = Callable[[discord.Interaction, discord.Message], Coroutine[Any, Any, None]]


class Menus:
    """The entries that one cog has added."""

    def __init__(self, bot: commands.Bot) -> None:
        self._tree = bot.tree
        self._added: list[app_commands.ContextMenu] = []

    def add(self, name: str, callback: _Callback) -> None:
        menu = app_commands.ContextMenu(
            name=name,
            callback=callback,
            allowed_contexts=app_commands.AppCommandContext(guild=True),
            allowed_installs=app_commands.AppInstallationType(guild=True),
        )
        has_room = len(self._tree.get_commands(type=menu.type)) < _MOST_MENUS
        is_taken = self._tree.get_command(name, type=menu.type) is not None
        if has_room and not is_taken:
            self._tree.add_command(menu)
            self._added.append(menu)

    def remove_all(self) -> None:
        for menu in self._added:
            self._tree.remove_command(menu.name, type=menu.type)
        self._added.clear()
