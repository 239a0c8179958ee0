"""Put **Mark as answer** and **Suggest a reply** in every message's Apps menu."""

from functools import partial

import discord
from discord.ext import commands

from s2v_cogs.answers.candidates import CandidateList
from s2v_cogs.answers.marking import AnswerMarker
from s2v_cogs.ui.host_commands import HostCommands
from s2v_cogs.ui.responder import Responder


class MessageMenus(commands.Cog, name="s2v answer menus"):
    """Adds the two menus, as far as the host bot's own leave room."""

    def __init__(
        self,
        bot: commands.Bot,
        respond: Responder,
        marker: AnswerMarker,
        candidates: CandidateList,
    ) -> None:
        self._host_commands = HostCommands(bot)
        self._respond = respond
        self._marker = marker
        self._candidates = candidates

    async def cog_load(self) -> None:
        self._host_commands.add_menu("Mark as answer", self._mark)
        self._host_commands.add_menu("Suggest a reply", self._suggest)

    async def cog_unload(self) -> None:
        self._host_commands.remove_all()

    async def _mark(self, interaction: discord.Interaction, message: discord.Message) -> None:
        await self._respond(interaction, partial(self._marker.mark, message=message))

    async def _suggest(self, interaction: discord.Interaction, message: discord.Message) -> None:
        await self._respond(interaction, partial(self._candidates.show, message=message))
