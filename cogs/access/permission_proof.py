"""Discord's permission algorithm, and the proof that all who can view one channel read another."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import discord

VIEW = discord.Permissions(view_channel=True).value
READ = discord.Permissions(view_channel=True, read_message_history=True).value
CONNECT = discord.Permissions(connect=True).value
MANAGE_THREADS = discord.Permissions(manage_threads=True).value
ADMINISTRATOR = discord.Permissions(administrator=True).value
RELEVANT = READ | CONNECT | MANAGE_THREADS | ADMINISTRATOR
"""The only permissions that bear on who may read."""


class Overwrite(NamedTuple):
    """The permissions that a channel allows and denies to one role or member, as bits."""

    allow: int = 0
    deny: int = 0

    def applied_to(self, permissions: int) -> int:
        return (permissions & ~self.deny) | self.allow


NO_OVERWRITE = Overwrite()


@dataclass(frozen=True)
class Server:
    """The permissions that a server's roles give, before any overwrite."""

    everyone: int
    roles: Mapping[int, int]
    """The permissions of each role but @everyone."""


@dataclass(frozen=True)
class Overwrites:
    """A channel's overwrites."""

    everyone: Overwrite
    roles: Mapping[int, Overwrite]
    members: Mapping[int, Overwrite]


def has_permissions(
    server: Server, overwrites: Overwrites, roles: Iterable[int], member: int | None, needed: int
) -> bool:
    """Whether someone with these roles has the needed permissions, by Discord's algorithm."""
    base = server.everyone
    allowed_by_roles = 0
    denied_by_roles = 0
    for role in roles:
        base |= server.roles[role]
        overwrite = overwrites.roles.get(role, NO_OVERWRITE)
        allowed_by_roles |= overwrite.allow
        denied_by_roles |= overwrite.deny
    if base & ADMINISTRATOR:
        return True
    permissions = overwrites.everyone.applied_to(base)
    permissions = Overwrite(allowed_by_roles, denied_by_roles).applied_to(permissions)
    if member is not None and member in overwrites.members:
        permissions = overwrites.members[member].applied_to(permissions)
    return (permissions & needed) == needed


def all_viewers_have(
    server: Server, destination: Overwrites, source: Overwrites, needed: int
) -> bool:
    """Whether every possible member who can view the destination has `needed` in the source.

    If some mix of roles lets a member in at the destination and not at the source, then so do
    at most two of those roles: one that grants the view, and one that the source denies.
    Dropping the rest can neither take the view away nor grant what was lacking. So trying
    those pairs, for each member with an overwrite and for one without, tries everyone.
    """
    roles = _distinct_roles(server, destination, source)
    no_role: tuple[int, ...] = ()
    at_most_one_role = [no_role] + [(role,) for role in roles]
    denied_roles = [role for role in roles if source.roles.get(role, NO_OVERWRITE).deny & needed]
    at_most_one_denied_role = [no_role] + [(role,) for role in denied_roles]

    for member in [None, *_distinct_members(destination, source)]:
        for granting in at_most_one_role:
            if not has_permissions(server, destination, granting, member, VIEW):
                continue
            for denied in at_most_one_denied_role:
                mix = granting + denied
                can_view = has_permissions(server, destination, mix, member, VIEW)
                if can_view and not has_permissions(server, source, mix, member, needed):
                    return False
    return True


def _distinct_roles(server: Server, destination: Overwrites, source: Overwrites) -> list[int]:
    """Return one of each set of roles that have the same effect in both channels."""
    by_effect = {
        (permissions, destination.roles.get(role), source.roles.get(role)): role
        for role, permissions in server.roles.items()
    }
    return list(by_effect.values())


def _distinct_members(destination: Overwrites, source: Overwrites) -> list[int]:
    """Return one of each set of members who have the same overwrites in both channels."""
    by_effect = {
        (destination.members.get(member), source.members.get(member)): member
        for member in destination.members.keys() | source.members.keys()
    }
    return list(by_effect.values())
