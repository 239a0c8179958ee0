"""`/s2v suggest`: choose the help channels, in which new questions get a suggestion."""

from functools import partial
from typing import Any

import discord
from discord import app_commands

from s2v.store.tables.settings import Settings
from s2v_cogs.access import channels
from s2v_cogs.access.channels import TO_POST, Channel
from s2v_cogs.access.indexed_places import IndexedPlaces
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui import arguments
from s2v_cogs.ui.arguments import ChannelOption
from s2v_cogs.ui.checks import require_manager
from s2v_cogs.ui.language import permission_names
from s2v_cogs.ui.prefix_commands import MANAGERS_FORM
from s2v_cogs.ui.reply import Reply
from s2v_cogs.ui.responder import Responder

_ANSWER_CHOICES = [
    app_commands.Choice(name="All / 모두", value="all"),
    app_commands.Choice(name="Confirmed only / 확인된것만", value="confirmed"),
]


class SuggestCommands(app_commands.Group, name="suggest", description="Offer earlier answers"):
    """Turns suggestions on and off. Each callback serves the prefix form too."""

    def __init__(self, respond: Responder, settings: Settings, indexed: IndexedPlaces) -> None:
        super().__init__()
        self._respond = respond
        self._settings = settings
        self._indexed = indexed

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    @app_commands.choices(answers=_ANSWER_CHOICES)
    async def on(
        self,
        origin: Any,
        channel: ChannelOption,
        review: ChannelOption | None = None,
        answers: str | None = None,
    ) -> None:
        """Offer an earlier answer to each new question in a channel

        Args:
            channel: A text channel or forum
            review: A staff channel that approves each suggestion first
            answers: Whether unconfirmed answers are shown too
        """
        command = partial(self._turn_on, channel=channel, review=review, answers=answers)
        await self._respond(origin, command, check=require_manager)

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    async def off(self, origin: Any, channel: ChannelOption | None = None) -> None:
        """Stop offering answers: everywhere, or in one channel

        Args:
            channel: A text channel or forum
        """
        await self._respond(origin, partial(self._turn_off, channel=channel), check=require_manager)

    async def _turn_on(
        self,
        reply: Reply,
        channel: ChannelOption,
        review: ChannelOption | None,
        answers: str | None,
    ) -> None:
        guild = reply.guild
        help_channel = await arguments.channel(reply, channel.id)
        staff = await arguments.channel(reply, review.id) if review else None
        if not self._indexed.has_intents:
            raise Refusal("missing_intent")
        if not isinstance(help_channel, Channel):
            raise Refusal("suggest_kind")
        if staff is not None and not isinstance(staff, discord.TextChannel):
            raise Refusal("staff_kind")
        if staff == help_channel:
            raise Refusal("staff_kind")
        _require_bot_has(reply, help_channel, _needed_to_suggest(help_channel))
        if staff:
            _require_bot_has(reply, staff, TO_POST)

        before = self._settings.help_channels.get(guild.id, {}).get(help_channel.id)
        confirmed_only = (
            answers == "confirmed" if answers else bool(before and before.confirmed_only)
        )
        staff_id = staff.id if staff else None
        # Changing which answers are shown mustn't end their approval.
        if answers and before and not staff:
            staff_id = before.staff_channel_id
        await self._settings.suggest_in(guild.id, help_channel.id, staff_id, confirmed_only)
        lines = [reply.say("suggest_on", channel=help_channel.mention)]
        lines.append(reply.say("suggest_confirmed" if confirmed_only else "suggest_unconfirmed"))
        if staff_id:
            lines.append(reply.say("suggest_reviewed", channel=f"<#{staff_id}>"))
        if not self._indexed.is_on(guild, channels.place_of(help_channel)):
            lines.append(reply.say("suggest_unindexed"))
        await reply.show_lines(lines)

    async def _turn_off(self, reply: Reply, channel: ChannelOption | None) -> None:
        guild_id = reply.guild.id
        help_channels = self._settings.help_channels.get(guild_id, {})
        if not channel:
            await self._settings.stop_suggesting(guild_id, help_channels)
            await reply.show(reply.say("suggest_all_off"))
        elif channel.id in help_channels:
            await self._settings.stop_suggesting(guild_id, [channel.id])
            await reply.show(reply.say("suggest_off"))
        else:
            raise Refusal("suggest_was_off")


def _needed_to_suggest(channel: Channel) -> discord.Permissions:
    needed = discord.Permissions(TO_POST.value, read_message_history=True)
    if isinstance(channel, discord.ForumChannel):
        needed.update(send_messages=False, send_messages_in_threads=True)
    return needed


def _require_bot_has(reply: Reply, channel: Channel, needed: discord.Permissions) -> None:
    missing = needed & ~channel.permissions_for(reply.guild.me)
    if missing.value:
        names = permission_names(reply.language, missing)
        raise Refusal("suggest_closed", channel=channel.mention, names=names)
