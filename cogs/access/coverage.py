"""Which channels and threads a server's rules turn on. The narrowest rule decides."""

from collections.abc import Mapping

import discord

from s2v.records.history import Rule
from s2v.records.message import Place
from s2v_cogs.access import audience, channels
from s2v_cogs.access.channels import Channel, Source

Rules = Mapping[int, Rule]
Target = Source | discord.CategoryChannel | discord.Role


def covers(rules: Rules, guild: discord.Guild, place: Place) -> bool:
    if place.private_thread:
        return place.id in rules and rules[place.id].on
    channel = guild.get_channel(place.parent_id)
    if not isinstance(channel, Channel):
        return False
    if rule := named_rule(rules, place, channel):
        return rule.on
    roles = (guild.get_role(id) for id, rule in rules.items() if rule.kind == "role")
    return any(role and not audience.lacking(role, channel).value for role in roles)


def is_undecided(rules: Rules, guild: discord.Guild, place: Place) -> bool:
    """Whether only a role could cover a place, and Discord hides which roles can read it."""
    channel = guild.get_channel(place.parent_id)
    if place.private_thread or not isinstance(channel, Channel):
        return False
    if named_rule(rules, place, channel) or not channels.is_hidden(channel):
        return False
    return any(rule.kind == "role" and guild.get_role(id) for id, rule in rules.items())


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
    """Narrower rules stay, so that what was turned off by name is never turned on in passing."""
    return {**rules, target.id: _rule(target, on=True)}


def turned_off(rules: Rules, target: Target | None) -> Rules:
    """Turn off a target with everything inside it, or the whole server for None."""
    if target is None:
        return {}
    if isinstance(target, discord.Role):
        return {id: rule for id, rule in rules.items() if id != target.id}
    kept = {
        id: rule
        for id, rule in rules.items()
        if not (rule.on and contains(target, Place(target.guild.id, id, rule.parent_id or id)))
    }
    return {**kept, target.id: _rule(target, on=False)}


def _rule(target: Target, *, on: bool) -> Rule:
    if isinstance(target, discord.Role):
        return Rule("role", on)
    if isinstance(target, discord.Thread):
        return Rule("private_thread" if target.is_private() else "thread", on, target.parent_id)
    return Rule("category" if isinstance(target, discord.CategoryChannel) else "channel", on)
