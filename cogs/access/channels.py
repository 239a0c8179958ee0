"""Discord's kinds of channel, as places that messages are stored under."""

import discord

from s2v.records.message import Place

Channel = discord.TextChannel | discord.ForumChannel | discord.VoiceChannel | discord.StageChannel
"""A channel that holds messages, itself or in its threads."""
Source = Channel | discord.Thread
"""Anywhere that messages come from."""

TO_POST = discord.Permissions(view_channel=True, send_messages=True, embed_links=True)
"""What the bot needs to post a card in a channel."""
_HIDDEN_NAME = "___hidden___"


def channels_of(guild: discord.Guild) -> list[Channel]:
    """Return the channels that hold messages, by position."""
    found = [channel for channel in guild.channels if isinstance(channel, Channel)]
    return sorted(found, key=lambda channel: (channel.position, channel.id))


def parent_of(source: object) -> Channel | None:
    """Return a thread's channel, or the channel itself, if it is known."""
    parent = source.parent if isinstance(source, discord.Thread) else source
    return parent if isinstance(parent, Channel) else None


def place_of(source: Source) -> Place:
    if isinstance(source, discord.Thread):
        return Place(source.guild.id, source.id, source.parent_id, source.is_private())
    return Place(source.guild.id, source.id, source.id)


def link_to(place: Place, message_id: int) -> str:
    return f"https://discord.com/channels/{place.guild_id}/{place.id}/{message_id}"


async def find(
    guild: discord.Guild, channel_id: int
) -> discord.abc.GuildChannel | discord.Thread | None:
    """Return a channel or thread, asking Discord if need be: archived threads are never cached."""
    try:
        return guild.get_channel_or_thread(channel_id) or await guild.fetch_channel(channel_id)
    except (discord.NotFound, discord.Forbidden, discord.InvalidData):
        return None


def is_hidden(channel: discord.abc.GuildChannel) -> bool:
    """Whether Discord hides a channel from the bot, so that its overwrites say nothing.

    A channel that the bot can't view arrives with a stand-in name, and with one overwrite that
    denies @everyone in place of its real ones. discord.py drops the flag that marks it.
    """
    if not channel.permissions_for(channel.guild.me).view_channel:
        return True
    # The bot may hear of its new role before it is sent the real channel.
    return channel.name == _HIDDEN_NAME and len(channel.overwrites) == 1


def may_send(member: discord.Member, source: Source) -> bool:
    """Whether Discord would take a message from a member, or from the bot."""
    parent = parent_of(source)
    if parent is None:
        return False
    permissions = parent.permissions_for(member)
    if not isinstance(source, discord.Thread):
        return permissions.send_messages
    if source.locked and not permissions.manage_threads:
        return False
    return permissions.send_messages_in_threads
