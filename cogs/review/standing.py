"""Tell who posted, from what Discord shows of them at that moment. Nothing of it is kept."""

from datetime import datetime, timedelta

import discord

from s2v.records.case import Standing
from s2v.records.message import Place
from s2v_cogs.access import members

_YOUNG_ACCOUNT = timedelta(days=30)
_SETTLED_WITH_ROLE = timedelta(days=2)
"""A role can be had for a click, so it shortens the time as a newcomer, and doesn't end it."""


def standing_of(author: discord.Member | None, place: Place, posted_at: datetime) -> Standing:
    """Return a member's standing in a place. Someone who has left counts as a newcomer."""
    if author is None or author.joined_at is None:
        return Standing.NEWCOMER
    if members.moderates_any(author, [place.parent_id]):
        return Standing.STAFF
    guild = author.guild
    if posted_at - author.created_at < members.scaled_to_age(_YOUNG_ACCOUNT, guild, posted_at):
        return Standing.NEWCOMER
    has_role = any(not role.is_default() for role in author.roles)
    if has_role and posted_at - author.joined_at >= _SETTLED_WITH_ROLE:
        return Standing.REGULAR
    return Standing.NEWCOMER if members.is_new(author, posted_at) else Standing.REGULAR
