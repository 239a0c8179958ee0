"""Put **Mark as answer** and **Suggest a reply** in every message's Apps menu."""

from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from s2v_cogs.answers.candidates import CandidateList
from s2v_cogs.answers.marking import AnswerMarker
from s2v_cogs.ui.responder import Responder

_MOST_MENUS = 5
"""Of one type, for the whole bot."""

_Callback = Callable[[discord.Interaction, discord.Message], Coroutine[Any, Any, None]]


class MessageMenus(commands.Cog, name="s2v answer menus"):
    """Adds the two menus, as far as the host bot's own leave room."""

    def __init__(
        self,
        bot: commands.Bot,
        respond: Responder,
        marker: AnswerMarker,
        candidates: CandidateList,
    ) -> None:
        self._tree = bot.tree
        self._respond = respond
        self._marker = marker
        self._candidates = candidates
        self._added: list[app_commands.ContextMenu] = []

    async def cog_load(self) -> None:
        self._add("Mark as answer", self._mark)
        self._add("Suggest a reply", self._suggest)

    async def cog_unload(self) -> None:
        for menu in self._added:
            self._tree.remove_command(menu.name, type=menu.type)

    def _add(self, name: str, callback: _Callback) -> None:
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

    async def _mark(self, interaction: discord.Interaction, message: discord.Message) -> None:
        await self._respond(interaction, partial(self._marker.mark, message=message))

    async def _suggest(self, interaction: discord.Interaction, message: discord.Message) -> None:
        await self._respond(interaction, partial(self._candidates.show, message=message))
