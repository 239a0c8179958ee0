"""Who may be shown what. Nobody is shown a message that they could not open in Discord.

A private reply has one reader, whose roles are known. A public reply is read by anyone who can
view its channel, now or later, with any mix of roles; it may draw only on channels that all of
them can read. Whatever can't be proved from roles and overwrites is left out.
"""

import asyncio
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import discord

from s2v.records import Place
from s2v_cogs import channels
from s2v_cogs.channels import Channel, Source

VIEW = discord.Permissions(view_channel=True).value
READ = discord.Permissions(view_channel=True, read_message_history=True).value
CONNECT = discord.Permissions(connect=True).value
MANAGE_THREADS = discord.Permissions(manage_threads=True).value
ADMINISTRATOR = discord.Permissions(administrator=True).value
_RELEVANT = READ | CONNECT | MANAGE_THREADS | ADMINISTRATOR


class Overwrite(NamedTuple):
    allow: int = 0
    deny: int = 0

    def applied_to(self, permissions: int) -> int:
        return permissions & ~self.deny | self.allow


_NONE = Overwrite()


@dataclass(frozen=True)
class Server:
    everyone: int
    roles: Mapping[int, int]
    """The permissions of each role but @everyone."""


@dataclass(frozen=True)
class Door:
    """A channel's overwrites."""

    everyone: Overwrite
    roles: Mapping[int, Overwrite]
    members: Mapping[int, Overwrite]


def has(server: Server, door: Door, roles: Iterable[int], member: int | None, needed: int) -> bool:
    """Whether someone with these roles has the needed permissions, by Discord's algorithm."""
    base, allow, deny = server.everyone, 0, 0
    for role in roles:
        base |= server.roles[role]
        overwrite = door.roles.get(role, _NONE)
        allow, deny = allow | overwrite.allow, deny | overwrite.deny
    permissions = Overwrite(allow, deny).applied_to(door.everyone.applied_to(base))
    if member is not None and member in door.members:
        permissions = door.members[member].applied_to(permissions)
    return bool(base & ADMINISTRATOR) or permissions & needed == needed


def all_viewers_have(server: Server, destination: Door, source: Door, needed: int) -> bool:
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
    denied = [(), *((role,) for role in roles if source.roles.get(role, _NONE).deny & needed)]
    for member in (None, *members):
        admitted = [
            mix
            for mix in [(), *((role,) for role in roles)]
            if has(server, destination, mix, member, VIEW)
        ]
        for first, second in product(admitted, denied):
            mix = (*first, *second)
            if has(server, destination, mix, member, VIEW) and not has(
                server, source, mix, member, needed
            ):
                return False
    return True


def needed_to_read(channel: discord.abc.GuildChannel) -> int:
    is_voice = isinstance(channel, discord.VoiceChannel | discord.StageChannel)
    return READ | CONNECT if is_voice else READ


def lacking(reader: discord.Member | discord.Role, channel: Channel) -> discord.Permissions:
    """Return what the bot, or a holder of one role, lacks to read a channel."""
    return discord.Permissions(needed_to_read(channel) & ~channel.permissions_for(reader).value)


def bot_can_read(source: object) -> bool:
    parent = channels.parent_of(source)
    return parent is not None and not lacking(parent.guild.me, parent).value


@dataclass(frozen=True)
class Audience:
    """The readers of one reply: a single member, or else everyone who can view the channel."""

    guild: discord.Guild
    destination: object
    member: discord.Member | None

    @classmethod
    def private(cls, member: discord.Member, destination: object) -> Self:
        return cls(member.guild, destination, member)

    @classmethod
    def public(cls, guild: discord.Guild, destination: object) -> Self:
        return cls(guild, destination, None)

    async def gates(self, private_threads: Iterable[Place]) -> frozenset[int]:
        """Return the channels and private threads that a search may draw on.

        The bot must be able to read them too: it hears of no deletions elsewhere.
        """
        threads = await asyncio.gather(*(channels.find(self.guild, p.id) for p in private_threads))
        sources = [*channels.channels_of(self.guild), *threads]
        return await self.readable(
            [s for s in sources if isinstance(s, Source) and bot_can_read(s)]
        )

    async def gates_of(self, places: Iterable[Place]) -> frozenset[int]:
        """Return those of some places' gates that may be shown."""
        gates = [await channels.find(self.guild, id) for id in {p.gate_id for p in places}]
        return await self.readable([gate for gate in gates if isinstance(gate, Source)])

    async def readable(self, sources: Sequence[Source]) -> frozenset[int]:
        """Return the ids of those whose messages may be shown."""
        # Discord doesn't say who is an adult. Being in an age-restricted channel does.
        here = channels.parent_of(self.destination)
        adult = here is not None and here.is_nsfw()
        return await self._allowed(
            [s for s in sources if (p := channels.parent_of(s)) and (adult or not p.is_nsfw())],
            names_only=False,
        )

    async def visible(self, sources: Sequence[Source]) -> frozenset[int]:
        """Return the ids of those whose names may be shown."""
        return await self._allowed(sources, names_only=True)

    async def _allowed(self, sources: Sequence[Source], *, names_only: bool) -> frozenset[int]:
        private = [s for s in sources if isinstance(s, discord.Thread) and s.is_private()]
        joined = await asyncio.gather(*map(self._is_in, private))
        outside = {thread.id for thread, is_in in zip(private, joined, strict=True) if not is_in}
        questions = {}
        for source in sources:
            if channel := channels.parent_of(source):
                needed = VIEW if names_only and channel is source else needed_to_read(channel)
                needed |= MANAGE_THREADS if source.id in outside else 0
                questions[source.id] = (self._door(channel), needed)
        return await self._prove(questions)

    async def _prove(self, questions: Mapping[int, tuple[Door, int]]) -> frozenset[int]:
        guild, member = self.guild, self.member
        # Only the bot can hold its own role, and the bot is no reader.
        ignored = (guild.default_role, None if member else guild.self_role)
        server = Server(
            guild.default_role.permissions.value,
            {r.id: r.permissions.value & _RELEVANT for r in guild.roles if r not in ignored},
        )
        if member:
            roles: Collection[int] = [role.id for role in member.roles if role.id in server.roles]
            return frozenset(
                id
                for id, (door, needed) in questions.items()
                if member.id == guild.owner_id or has(server, door, roles, member.id, needed)
            )
        # A thread's viewers are among its channel's.
        here = channels.parent_of(self.destination)
        if here is None:
            return frozenset()
        destination = self._door(here)
        return await asyncio.to_thread(
            lambda: frozenset(
                id
                for id, (door, needed) in questions.items()
                if all_viewers_have(server, destination, door, needed)
            )
        )

    async def _is_in(self, thread: discord.Thread) -> bool:
        """Whether every reader can see into a private thread, Manage Threads aside."""
        if thread == self.destination:
            return True
        if self.member is None:
            return False
        try:
            await thread.fetch_member(self.member.id)
        except discord.HTTPException:
            return False
        return True

    def _door(self, channel: discord.abc.GuildChannel) -> Door:
        roles: dict[int, Overwrite] = {}
        members: dict[int, Overwrite] = {}
        # The public `overwrites` builds an object of fifty flags for each, on the event loop.
        for each in channel._overwrites:
            overwrite = Overwrite(each.allow & _RELEVANT, each.deny & _RELEVANT)
            (roles if each.is_role() else members)[each.id] = overwrite
        members.pop(self.guild.me.id, None)
        members.pop(self.guild.owner_id or 0, None)
        return Door(roles.pop(self.guild.id, _NONE), roles, members)
