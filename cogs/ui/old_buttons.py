"""Answer the buttons that a feature posted before it was switched off."""

from typing import Any

import discord
from discord.ext import commands

from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.reply import Reply
from s2v_cogs.ui.responder import Responder


class OldButtons(commands.Cog):
    """Stands in for the cog that a feature's buttons look up by name."""

    def __init__(
        self,
        bot: commands.Bot,
        respond: Responder,
        button: type[discord.ui.DynamicItem[Any]],
        cog_name: str,
    ) -> None:
        self.__cog_name__ = cog_name
        self._bot = bot
        self._respond = respond
        self._button = button

    async def cog_load(self) -> None:
        self._bot.add_dynamic_items(self._button)

    async def cog_unload(self) -> None:
        self._bot.remove_dynamic_items(self._button)

    async def click(self, interaction: discord.Interaction, _: object) -> None:
        await self._respond(interaction, _refuse, aside=True)


async def _refuse(_: Reply) -> None:
    raise Refusal("feature_off")
