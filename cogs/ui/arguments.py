"""Work out which channel, role or message a command is about."""

import re

import discord
from discord import app_commands

from s2v_cogs.access import channels
from s2v_cogs.access.channels import Source
from s2v_cogs.access.coverage import Target
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.reply import Reply

ChannelOption = app_commands.AppCommandChannel | app_commands.AppCommandThread
"""A slash option left unresolved: discord.py resolves from its cache, which lacks old threads."""

MESSAGE_LINK = re.compile(
    r"<?https://(?:(?:ptb|canary|www)\.)?discord(?:app)?\.com/channels/"
    r"(?P<guild>\d{1,20}|@me)/(?P<channel>\d{1,20})/(?P<message>\d{1,20})/?>?"
)
_MENTION_OR_ID = re.compile(r"<(?:#|@&)(\d{1,20})>|(\d{15,20})")


async def channel(reply: Reply, channel_id: int) -> Source | discord.CategoryChannel:
    found = await channels.find(reply.guild, channel_id)
    if not isinstance(found, Source | discord.CategoryChannel):
        raise Refusal("unknown_channel")
    return found


async def target(reply: Reply, typed: str) -> Target | None:
    """Read a mention, id or name. A typo is refused, never taken to mean the whole server."""
    guild = reply.guild
    if not typed:
        return None
    if match := _MENTION_OR_ID.fullmatch(typed):
        id = int(match[1] or match[2])
        return guild.get_role(id) or await channel(reply, id)
    name = typed.strip('"').lstrip("#@").casefold()
    options: list[Target] = [*channels.channels_of(guild), *guild.categories, *guild.roles]
    named = [option for option in options if option.name.lstrip("#@").casefold() == name]
    if len(named) != 1:
        raise Refusal("ambiguous_target" if named else "unknown_target")
    return named[0]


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
