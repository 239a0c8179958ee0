"""Work out which channel or message a command is about."""

import re

import discord
from discord import app_commands
from discord.ext import commands

from s2v_cogs.access import channels
from s2v_cogs.access.channels import Source
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.reply import Reply

ChannelOption = app_commands.AppCommandChannel | app_commands.AppCommandThread
"""A slash option left unresolved: discord.py resolves from its cache, which lacks old threads."""

MESSAGE_LINK = re.compile(
    r"<?https://(?:(?:ptb|canary|www)\.)?discord(?:app)?\.com/channels/"
    r"(?P<guild>\d{1,20}|@me)/(?P<channel>\d{1,20})/(?P<message>\d{1,20})/?>?"
)


async def channel(reply: Reply, channel_id: int) -> Source | discord.CategoryChannel:
    """Look up the channel, thread or category that an option names."""
    found = await channels.find(reply.guild, channel_id)
    if not isinstance(found, Source | discord.CategoryChannel):
        raise Refusal("unknown_channel")
    return found


async def message_meant_by(reply: Reply, text: str) -> discord.Message | None:
    """Return the message that a text is a link to, or None for any other text."""
    if isinstance(reply.origin, commands.Context):
        # The message that a command replies to comes with the command, in the same channel.
        reference = reply.origin.message.reference
        replied_to = reference.resolved if reference and reference.jump_url == text else None
        if isinstance(replied_to, discord.Message):
            return replied_to
    if link := MESSAGE_LINK.fullmatch(text.strip()):
        return await linked_message(reply, link)
    return None


async def linked_message(reply: Reply, link: re.Match[str]) -> discord.Message:
    """Fetch a message for an audience that may read it: its matches give away what it says.

    One that is hidden gets the same answer as one that doesn't exist.
    """
    refusal = Refusal("unknown_message" if reply.private else "unknown_message_here")
    if link["guild"] != str(reply.guild.id):
        raise refusal
    source = await channels.find(reply.guild, int(link["channel"]))
    if not isinstance(source, Source) or isinstance(source, discord.ForumChannel):
        raise refusal
    if not await reply.audience.readable([source]):
        raise refusal
    try:
        return await source.fetch_message(int(link["message"]))
    except (discord.NotFound, discord.Forbidden):
        raise refusal from None
