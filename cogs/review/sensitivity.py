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
    """Return the level of the place itself, else of its channel, its category or the server."""
    levels = settings.levels.get(guild.id, {})
    if place.id in levels:
        return levels[place.id]
    if place.parent_id in levels:
        return levels[place.parent_id]
    if place.parent_id == settings.logs.get(guild.id):
        return "off"  # moderators paste spam there
    channel = guild.get_channel(place.parent_id)
    if channel and channel.category_id in levels:
        return levels[channel.category_id]
    return levels.get(guild.id, "normal")


def is_exempt(settings: Settings, guild: discord.Guild, roles: Iterable[discord.Role]) -> bool:
    """Whether any of these roles is exempt from review."""
    levels = settings.levels.get(guild.id, {})
    # @everyone has the server's id, under which the server's own level is kept.
    return any(role.id in levels and not role.is_default() for role in roles)


async def summary(settings: Settings, reply: Reply) -> list[str]:
    """Say where cases go, and list the settings."""
    guild = reply.guild
    levels = settings.levels.get(guild.id, {})
    log = guild.get_channel(settings.logs.get(guild.id, 0))
    mentions = await reply.mentions([*levels, log.id] if log else levels)

    if log:
        lines = [reply.say("review_log", channel=mentions[log.id])]
        missing = TO_POST & ~log.permissions_for(guild.me)
        if missing.value:
            lines.append(reply.say("log_closed", names=permission_names(reply.language, missing)))
    else:
        lines = [reply.say("review_is_off")]
    for target_id, level in ({guild.id: "normal"} | levels).items():
        if target_id == guild.id:
            target = reply.say("everywhere")
        elif guild.get_role(target_id):
            target = f"<@&{target_id}>"
        else:
            target = mentions[target_id]
        lines.append(f"{target} · {reply.say(f'level_{level}')}")
    return lines
