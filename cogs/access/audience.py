"""Who may be shown what. Nobody is shown a message that they could not open in Discord.

A private reply has one reader, whose roles are known. A public reply is read by anyone who can
view its channel, now or later, with any mix of roles; it may draw only on channels that all of
them can read. Whatever can't be proved from roles and overwrites is left out.
"""

import asyncio
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import discord

from s2v.records.message import Place
from s2v_cogs.access import channels
from s2v_cogs.access.channels import Channel, Source
from s2v_cogs.access.permission_proof import (
    CONNECT,
    MANAGE_THREADS,
    NO_OVERWRITE,
    READ,
    RELEVANT,
    VIEW,
    Overwrite,
    Overwrites,
    Server,
    all_viewers_have,
    has_permissions,
)


def needed_to_read(channel: discord.abc.GuildChannel) -> int:
    is_voice = isinstance(channel, discord.VoiceChannel | discord.StageChannel)
    return READ | CONNECT if is_voice else READ


def lacking(reader: discord.Member | discord.Role, channel: Channel) -> discord.Permissions:
    """Return what a member, or a holder of one role, lacks to read a channel."""
    return discord.Permissions(needed_to_read(channel) & ~channel.permissions_for(reader).value)


def bot_lacks(channel: Channel) -> discord.Permissions:
    """Return what the bot is known to lack to read a channel."""
    if channels.is_hidden(channel):
        return discord.Permissions(VIEW)
    return lacking(channel.guild.me, channel)


def bot_can_read(source: object) -> bool:
    parent = channels.parent_of(source)
    return parent is not None and not bot_lacks(parent).value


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

    @property
    def channel(self) -> Channel | None:
        """The destination, or the channel that it is a thread of, if the bot can see into it."""
        named = channels.parent_of(self.destination)
        # The copy that comes with an interaction has no overwrites.
        channel = channels.parent_of(self.guild.get_channel(named.id)) if named else None
        return None if channel is None or channels.is_hidden(channel) else channel

    async def readable_channels(self) -> frozenset[int]:
        """Return the ids of all the channels whose messages may be shown."""
        return await self.readable(channels.channels_of(self.guild))

    async def readable_access_channels(self, places: Iterable[Place]) -> frozenset[int]:
        """Return those of some places' gates that may be shown.

        Each private thread among them may cost requests to Discord.
        """
        distinct = set(places)
        parent_ids = {place.parent_id for place in distinct if not place.private_thread}
        possible = await self.possible_threads(p for p in distinct if p.private_thread)
        threads = await asyncio.gather(*(channels.find(self.guild, p.id) for p in possible))
        gates = [*map(self.guild.get_channel, parent_ids), *threads]
        return await self.readable([gate for gate in gates if isinstance(gate, Source)])

    async def possible_threads(self, private_threads: Iterable[Place]) -> list[Place]:
        """Return the private threads that can't be ruled out without asking Discord."""
        threads = list(private_threads)
        found = map(self.guild.get_channel, {thread.parent_id for thread in threads})
        parents = [parent for parent in found if isinstance(parent, Channel)]
        readable = await self.readable(parents)
        threads = [thread for thread in threads if thread.parent_id in readable]
        if self.member:
            return threads
        managed = await self._prove(
            {parent.id: (self._overwrites_of(parent), READ | MANAGE_THREADS) for parent in parents}
        )
        here_id = getattr(self.destination, "id", None)
        return [each for each in threads if each.parent_id in managed or each.id == here_id]

    async def readable(self, sources: Sequence[Source]) -> frozenset[int]:
        """Return the ids of those whose messages may be shown.

        The bot must be able to read them too: it hears of no deletions elsewhere.
        """
        # Discord doesn't say who is an adult. Being in an age-restricted channel does.
        here = self.channel
        is_adult = here is not None and here.is_nsfw()

        def is_suitable(source: Source) -> bool:
            parent = channels.parent_of(source)
            return parent is not None and (is_adult or not parent.is_nsfw())

        suitable = [source for source in sources if bot_can_read(source) and is_suitable(source)]
        return await self._allowed(suitable, names_only=False)

    async def visible(self, sources: Sequence[Source]) -> frozenset[int]:
        """Return the ids of those whose names may be shown."""
        return await self._allowed(sources, names_only=True)

    async def _allowed(self, sources: Sequence[Source], *, names_only: bool) -> frozenset[int]:
        questions: dict[int, tuple[Overwrites, int]] = {}
        for source in sources:
            if channel := channels.parent_of(source):
                needed = VIEW if names_only and channel is source else needed_to_read(channel)
                questions[source.id] = (self._overwrites_of(channel), needed)
        allowed = await self._prove(questions)

        # A private thread is also closed to all but its members and holders of Manage Threads.
        private = [
            source
            for source in sources
            if source.id in allowed and isinstance(source, discord.Thread) and source.is_private()
        ]
        if not private:
            return allowed
        as_managers = {}
        for thread in private:
            overwrites, needed = questions[thread.id]
            as_managers[thread.id] = (overwrites, needed | MANAGE_THREADS)
        managed = await self._prove(as_managers)
        closed = [thread for thread in private if thread.id not in managed]
        joined = await asyncio.gather(*map(self._is_in, closed))
        outside = {thread.id for thread, is_in in zip(closed, joined, strict=True) if not is_in}
        return allowed - outside

    async def _prove(self, questions: Mapping[int, tuple[Overwrites, int]]) -> frozenset[int]:
        if not questions:
            return frozenset()
        guild, member = self.guild, self.member
        # Only the bot can hold its own role, and the bot is no reader.
        ignored = (guild.default_role, None if member else guild.self_role)
        server = Server(
            guild.default_role.permissions.value,
            {r.id: r.permissions.value & RELEVANT for r in guild.roles if r not in ignored},
        )
        if member:
            roles: Collection[int] = [role.id for role in member.roles if role.id in server.roles]
            return frozenset(
                id
                for id, (overwrites, needed) in questions.items()
                if member.id == guild.owner_id
                or has_permissions(server, overwrites, roles, member.id, needed)
            )
        # A thread's viewers are among its channel's. A hidden channel's could be anyone.
        here = self.channel
        if here is None:
            return frozenset()
        destination = self._overwrites_of(here)
        return await asyncio.to_thread(
            lambda: frozenset(
                id
                for id, (overwrites, needed) in questions.items()
                if all_viewers_have(server, destination, overwrites, needed)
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

    def _overwrites_of(self, channel: discord.abc.GuildChannel) -> Overwrites:
        roles: dict[int, Overwrite] = {}
        members: dict[int, Overwrite] = {}
        # The public `overwrites` builds an object of fifty flags for each, on the event loop.
        for each in channel._overwrites:
            overwrite = Overwrite(each.allow & RELEVANT, each.deny & RELEVANT)
            (roles if each.is_role() else members)[each.id] = overwrite
        members.pop(self.guild.me.id, None)
        members.pop(self.guild.owner_id or 0, None)
        return Overwrites(roles.pop(self.guild.id, NO_OVERWRITE), roles, members)
