"""Discord's permission algorithm, and the proof that all who can view one channel read another."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import discord

VIEW = discord.Permissions(view_channel=True).value
READ = discord.Permissions(view_channel=True, read_message_history=True).value
CONNECT = discord.Permissions(connect=True).value
MANAGE_THREADS = discord.Permissions(manage_threads=True).value
ADMINISTRATOR = discord.Permissions(administrator=True).value
RELEVANT = READ | CONNECT | MANAGE_THREADS | ADMINISTRATOR


class Overwrite(NamedTuple):
    allow: int = 0
    deny: int = 0

    def applied_to(self, permissions: int) -> int:
        return permissions & ~self.deny | self.allow


NO_OVERWRITE = Overwrite()


@dataclass(frozen=True)
class Server:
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
    base, allow, deny = server.everyone, 0, 0
    for role in roles:
        base |= server.roles[role]
        overwrite = overwrites.roles.get(role, NO_OVERWRITE)
        allow, deny = allow | overwrite.allow, deny | overwrite.deny
    permissions = Overwrite(allow, deny).applied_to(overwrites.everyone.applied_to(base))
    if member is not None and member in overwrites.members:
        permissions = overwrites.members[member].applied_to(permissions)
    return bool(base & ADMINISTRATOR) or permissions & needed == needed


def all_viewers_have(
    server: Server, destination: Overwrites, source: Overwrites, needed: int
) -> bool:
    """Whether every possible member who can view the destination has `needed` in the source.

    If some mix of roles lets a member in at the destination and not at the source, then so do
    at most two of those roles: one that grants the view, and one that the source denies.
    Dropping the rest can neither take the view away nor grant what was lacking. So trying
    those pairs, for each member with an overwrite and for one without, tries everyone.
    """
    roles = {
        (permissions, destination.roles.get(role), source.roles.get(role)): role
        for role, permissions in server.roles.items()
    }.values()
    members = {
        (destination.members.get(member), source.members.get(member)): member
        for member in (*destination.members, *source.members)
    }.values()
    denied = [
        (),
        *((role,) for role in roles if source.roles.get(role, NO_OVERWRITE).deny & needed),
    ]
    for member in (None, *members):
        admitted = [
            mix
            for mix in [(), *((role,) for role in roles)]
            if has_permissions(server, destination, mix, member, VIEW)
        ]
        for first, second in product(admitted, denied):
            mix = (*first, *second)
            if has_permissions(server, destination, mix, member, VIEW) and not has_permissions(
                server, source, mix, member, needed
            ):
                return False
    return True
