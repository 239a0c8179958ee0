"""Discord's kinds of channel, as places that messages are stored under."""

import discord

from s2v.records import Place

Channel = discord.TextChannel | discord.ForumChannel | discord.VoiceChannel | discord.StageChannel
"""A channel that holds messages, itself or in its threads."""
Source = Channel | discord.Thread


def channels_of(guild: discord.Guild) -> list[Channel]:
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
    """Look in the cache and then ask Discord, since archived threads are never cached."""
    try:
        return guild.get_channel_or_thread(channel_id) or await guild.fetch_channel(channel_id)
    except (discord.NotFound, discord.Forbidden, discord.InvalidData):
        return None
