"""How closely each place is watched. The narrowest setting decides."""

from collections.abc import Iterable

import discord

from s2v.records.case import Level
from s2v.records.message import Place
from s2v.store.tables.settings import Settings
from s2v_cogs.access.channels import TO_POST
from s2v_cogs.ui.language import permission_names
from s2v_cogs.ui.reply import Reply


def level_of(settings: Settings, guild: discord.Guild, place: Place) -> Level:
    levels = settings.levels.get(guild.id, {})
    channel = guild.get_channel(place.parent_id)
    if level := levels.get(place.id) or levels.get(place.parent_id):
        return level
    if place.parent_id == settings.logs.get(guild.id):
        return "off"  # moderators paste spam there
    return levels.get((channel and channel.category_id) or 0) or levels.get(guild.id, "normal")


def is_exempt(settings: Settings, guild: discord.Guild, roles: Iterable[discord.Role]) -> bool:
    levels = settings.levels.get(guild.id, {})
    return any(role.id in levels and not role.is_default() for role in roles)


async def summary(settings: Settings, reply: Reply) -> list[str]:
    """Say where cases go, and list the settings."""
    guild, levels = reply.guild, settings.levels.get(reply.guild.id, {})
    log = guild.get_channel(settings.logs.get(guild.id, 0))
    names = await reply.mentions([*levels, log.id if log else guild.id])
    lines = [reply.say("review_log", channel=names[log.id]) if log else reply.say("review_is_off")]
    if log and (missing := TO_POST & ~log.permissions_for(guild.me)).value:
        lines.append(reply.say("log_closed", names=permission_names(reply.language, missing)))
    for id, level in {guild.id: "normal", **levels}.items():
        target = f"<@&{id}>" if guild.get_role(id) else names[id]
        target = reply.say("everywhere") if id == guild.id else target
        lines.append(f"{target} · {reply.say(f'level_{level}')}")
    return lines
