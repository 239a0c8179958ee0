"""Which channels and threads a server's rules turn on. The narrowest rule decides."""

from collections.abc import Mapping

import discord

from s2v.records.history import Rule
from s2v.records.message import Place
from s2v_cogs.access import audience, channels
from s2v_cogs.access.channels import Channel, Source

Rules = Mapping[int, Rule]
"""By the id of the channel, thread, category or role that each is about."""
Target = Source | discord.CategoryChannel | discord.Role


def covers(rules: Rules, guild: discord.Guild, place: Place) -> bool:
    """Whether the rules turn a place on. A private thread needs a rule of its own."""
    if place.private_thread:
        return place.id in rules and rules[place.id].on
    channel = guild.get_channel(place.parent_id)
    if not isinstance(channel, Channel):
        return False
    if rule := named_rule(rules, place, channel):
        return rule.on
    return any(not audience.lacking(role, channel).value for role in _roles(rules, guild))


def is_undecided(rules: Rules, guild: discord.Guild, place: Place) -> bool:
    """Whether only a role could cover a place, and Discord hides which roles can read it."""
    channel = guild.get_channel(place.parent_id)
    if place.private_thread or not isinstance(channel, Channel):
        return False
    if named_rule(rules, place, channel) or not channels.is_hidden(channel):
        return False
    return bool(_roles(rules, guild))


def named_rule(rules: Rules, place: Place, channel: Channel) -> Rule | None:
    """Return the rule for a place itself, else for its channel, else for its category."""
    return rules.get(place.id) or rules.get(channel.id) or rules.get(channel.category_id or 0)


def contains(target: Target | None, place: Place) -> bool:
    """Whether a command about this target is about this place. A role is about them all."""
    if isinstance(target, discord.CategoryChannel):
        channel = target.guild.get_channel(place.parent_id)
        return channel is not None and channel.category_id == target.id
    if isinstance(target, Source):
        return target.id in (place.id, place.parent_id)
    return True


def turned_on(rules: Rules, target: Target) -> Rules:
    """Return the rules with a target turned on.

    Narrower rules stay, so that what was turned off by name is never turned on in passing.
    """
    return {**rules, target.id: _rule(target, on=True)}


def turned_off(rules: Rules, target: Target | None) -> Rules:
    """Return the rules with a target and all inside it turned off. None is the whole server."""
    if target is None:
        return {}
    if isinstance(target, discord.Role):
        return {id: rule for id, rule in rules.items() if id != target.id}
    kept = {}
    for id, rule in rules.items():
        place = Place(guild_id=target.guild.id, id=id, parent_id=rule.parent_id or id)
        if not rule.on or not contains(target, place):
            kept[id] = rule
    return {**kept, target.id: _rule(target, on=False)}


def _roles(rules: Rules, guild: discord.Guild) -> list[discord.Role]:
    """Return the roles that have a rule and still exist."""
    found = (guild.get_role(id) for id, rule in rules.items() if rule.kind == "role")
    return [role for role in found if role]


def _rule(target: Target, *, on: bool) -> Rule:
    if isinstance(target, discord.Role):
        return Rule("role", on)
    if isinstance(target, discord.Thread):
        return Rule("private_thread" if target.is_private() else "thread", on, target.parent_id)
    if isinstance(target, discord.CategoryChannel):
        return Rule("category", on)
    return Rule("channel", on)
