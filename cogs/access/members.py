"""Look members up, and tell who among them moderates."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

import discord

from s2v_cogs.refusal import Refusal

AT_ONCE = 100
"""The most members that one request can ask for."""
_LONGEST_NAME = 32
_NEW_FOR = timedelta(days=7)
_NEW_SHARE_OF_SERVERS_AGE = 0.1


class Rank(NamedTuple):
    """A member's place in the role hierarchy. Ranks compare as Discord compares them."""

    is_owner: bool
    top_role: discord.Role


async def look_up(guild: discord.Guild, ids: Iterable[int]) -> dict[int, discord.Member]:
    """Return those still in the server, as they are now. This needs no Members intent."""
    wanted = sorted(set(ids))
    found: dict[int, discord.Member] = {}
    for start in range(0, len(wanted), AT_ONCE):
        batch = wanted[start : start + AT_ONCE]
        try:
            members = await guild.query_members(user_ids=batch, limit=AT_ONCE, cache=False)
        except TimeoutError:
            raise Refusal("discord_failed") from None
        found |= {member.id: member for member in members}
    return found


async def established(guild: discord.Guild, ids: Collection[int]) -> set[int]:
    """Return those who are in the server, and not new to it."""
    return {id for id, member in (await look_up(guild, ids)).items() if not is_new(member)}


def is_new(member: discord.Member, at: datetime | None = None) -> bool:
    """Whether someone joined in the last week, or in the week before a given time."""
    if not member.joined_at:
        return True
    at = at or discord.utils.utcnow()
    return at - member.joined_at < scaled_to_age(_NEW_FOR, member.guild, at)


def scaled_to_age(period: timedelta, guild: discord.Guild, at: datetime) -> timedelta:
    """Shorten a period of being new, so that a young server's first members are not."""
    return min(period, (at - guild.created_at) * _NEW_SHARE_OF_SERVERS_AGE)


async def named(guild: discord.Guild, name: str) -> list[discord.Member]:
    """Return the members with a user name, or else with a display name, in any letter case."""
    try:
        found = await guild.query_members(query=name[:_LONGEST_NAME], limit=AT_ONCE, cache=False)
    except TimeoutError:
        raise Refusal("discord_failed") from None
    wanted = name.casefold()
    by_user_name = [member for member in found if member.name.casefold() == wanted]
    return by_user_name or [member for member in found if member.display_name.casefold() == wanted]


def is_moderator(member: discord.Member, channels: Iterable[discord.abc.GuildChannel] = ()) -> bool:
    """Whether someone moderates the whole server, or one of these channels."""
    permissions = member.guild_permissions
    if permissions.manage_guild or permissions.manage_messages or permissions.moderate_members:
        return True
    return any(each.permissions_for(member).manage_messages for each in channels)


def moderates_any(member: discord.Member, channel_ids: Iterable[int]) -> bool:
    """Like `is_moderator`, for channels known by id. Deleted ones count for nothing."""
    found = (member.guild.get_channel(channel_id) for channel_id in channel_ids)
    return is_moderator(member, [channel for channel in found if channel])


def rank(member: discord.Member) -> Rank:
    return Rank(is_owner=member.id == member.guild.owner_id, top_role=member.top_role)
