"""`/s2v bots`: choose where every bot's and application's messages are stored."""

from functools import partial
from typing import Any

import discord
from discord import app_commands

from s2v.archive.erasing import Eraser
from s2v.store.tables.messages import Messages
from s2v.store.tables.settings import Settings
from s2v_cogs.access import channels
from s2v_cogs.access.indexed_places import IndexedPlaces
from s2v_cogs.ingest.backfill import Backfill
from s2v_cogs.refusal import Refusal
from s2v_cogs.settings.confirmation import Confirmations
from s2v_cogs.ui import arguments
from s2v_cogs.ui.arguments import ChannelOption
from s2v_cogs.ui.checks import require_manager
from s2v_cogs.ui.prefix_commands import MANAGERS_FORM
from s2v_cogs.ui.reply import Reply
from s2v_cogs.ui.responder import Responder


class BotCommands(app_commands.Group, name="bots", description="Search what bots say too"):
    """Turns bots' messages on and off. Each callback serves the prefix form too."""

    def __init__(
        self,
        respond: Responder,
        settings: Settings,
        messages: Messages,
        eraser: Eraser,
        indexed: IndexedPlaces,
        backfill: Backfill,
        confirmations: Confirmations,
    ) -> None:
        super().__init__()
        self._respond = respond
        self._settings = settings
        self._messages = messages
        self._eraser = eraser
        self._indexed = indexed
        self._backfill = backfill
        self._confirmations = confirmations

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    async def on(self, origin: Any, channel: ChannelOption) -> None:
        """Store every bot's and app's messages in an indexed channel

        Args:
            channel: A text, voice or stage channel, or a forum
        """
        await self._respond(origin, partial(self._turn_on, named=channel), check=require_manager)

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    async def off(self, origin: Any, channel: ChannelOption | None = None) -> None:
        """Stop that and erase them: everywhere, or in one channel

        Args:
            channel: A text, voice or stage channel, or a forum
        """
        await self._respond(origin, partial(self._turn_off, named=channel), check=require_manager)

    async def _turn_on(self, reply: Reply, named: ChannelOption) -> None:
        guild = reply.guild
        channel = await arguments.channel(reply, named.id)
        if isinstance(channel, discord.Thread | discord.CategoryChannel):
            raise Refusal("bots_kind")
        if not self._indexed.is_on(guild, channels.place_of(channel)):
            raise Refusal("bots_unindexed")
        await self._eraser.take_bots(guild.id, [channel.id], on=True)
        self._backfill.reread(guild, [channel.id])
        mentions = await reply.mentions([channel.id])
        await reply.show(reply.say("bots_on", channel=mentions[channel.id]))

    async def _turn_off(self, reply: Reply, named: ChannelOption | None) -> None:
        channel_ids = self._settings.bot_channels.get(reply.guild.id, set())
        if named:
            channel_ids = channel_ids & {named.id}
        if not channel_ids:
            raise Refusal("bots_not_on")

        async def erase(click: Reply) -> None:
            count = await self._eraser.take_bots(click.guild.id, channel_ids, on=False)
            await click.show(click.say("bots_off", count=count))

        count = len(await self._messages.of_bots(channel_ids))
        await self._confirmations.ask(reply, reply.say("bots_confirm_off", count=count), erase)
