"""Who may be shown what. Nobody is shown a message that they could not open in Discord.

A private reply has one reader, whose roles are known. A public reply is read by anyone who can
view its channel, now or later, with any mix of roles; it may draw only on channels that all of
them can read. Whatever can't be proved from roles and overwrites is left out.
"""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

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


class _Requirement(NamedTuple):
    """The permissions that every reader must have in a channel with these overwrites."""

    overwrites: Overwrites
    needed: int

    def with_manage_threads(self) -> Self:
        return self._replace(needed=self.needed | MANAGE_THREADS)


def needed_to_read(channel: discord.abc.GuildChannel) -> int:
    is_voice = isinstance(channel, discord.VoiceChannel | discord.StageChannel)
    return (READ | CONNECT) if is_voice else READ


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
        """Return the ids of these places' access channels whose messages may be shown.

        A place's access channel decides who reads it: a private thread itself, or else its channel.
        Each private thread among them may cost requests to Discord.
        """
        distinct = set(places)
        parent_ids = {place.parent_id for place in distinct if not place.private_thread}
        possible = await self.possible_threads(p for p in distinct if p.private_thread)
        lookups = [channels.find(self.guild, thread.id) for thread in possible]
        found = await asyncio.gather(*lookups)
        found += [self.guild.get_channel(parent_id) for parent_id in parent_ids]
        return await self.readable([each for each in found if isinstance(each, Source)])

    async def possible_threads(self, private_threads: Iterable[Place]) -> list[Place]:
        """Return the private threads that can't be ruled out without asking Discord."""
        threads = list(private_threads)
        parent_ids = {thread.parent_id for thread in threads}
        found = [self.guild.get_channel(parent_id) for parent_id in parent_ids]
        parents = [parent for parent in found if isinstance(parent, Channel)]
        readable = await self.readable(parents)
        threads = [thread for thread in threads if thread.parent_id in readable]
        if self.member:
            return threads
        to_manage = {
            parent.id: _Requirement(self._overwrites_of(parent), READ | MANAGE_THREADS)
            for parent in parents
        }
        managed = await self._prove(to_manage)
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
        """Return the ids of those that every reader may read, or with `names_only` see listed."""
        requirements = {}
        for source in sources:
            channel = channels.parent_of(source)
            if not channel:
                continue
            # A thread's name is seen only by those who can read its channel.
            is_view_enough = names_only and channel is source
            needed = VIEW if is_view_enough else needed_to_read(channel)
            requirements[source.id] = _Requirement(self._overwrites_of(channel), needed)
        allowed = await self._prove(requirements)
        private_threads = [
            source
            for source in sources
            if source.id in allowed and isinstance(source, discord.Thread) and source.is_private()
        ]
        if not private_threads:
            return allowed
        return allowed - await self._closed(private_threads, requirements)

    async def _closed(
        self, private_threads: Sequence[discord.Thread], requirements: Mapping[int, _Requirement]
    ) -> set[int]:
        """Return the ids of the private threads that some reader may be unable to open.

        One is open only to its members and to holders of Manage Threads.
        """
        managed = await self._prove(
            {thread.id: requirements[thread.id].with_manage_threads() for thread in private_threads}
        )
        unmanaged = [thread for thread in private_threads if thread.id not in managed]
        lookups = [self._is_in(thread) for thread in unmanaged]
        joined = await asyncio.gather(*lookups)
        return {thread.id for thread, is_in in zip(unmanaged, joined, strict=True) if not is_in}

    async def _prove(self, requirements: Mapping[int, _Requirement]) -> frozenset[int]:
        """Return the ids whose requirement every reader is sure to meet."""
        if not requirements:
            return frozenset()
        if self.member:
            return self._met_by_member(self.member, requirements)
        return await self._met_by_all_viewers(requirements)

    def _met_by_member(
        self, member: discord.Member, requirements: Mapping[int, _Requirement]
    ) -> frozenset[int]:
        if member.id == self.guild.owner_id:
            return frozenset(requirements)
        server = self._server()
        role_ids = [role.id for role in member.roles if role.id in server.roles]
        return frozenset(
            source_id
            for source_id, (overwrites, needed) in requirements.items()
            if has_permissions(server, overwrites, role_ids, member.id, needed)
        )

    async def _met_by_all_viewers(self, requirements: Mapping[int, _Requirement]) -> frozenset[int]:
        # A thread's viewers are among its channel's. A hidden channel's could be anyone.
        here = self.channel
        if here is None:
            return frozenset()
        # Only the bot can hold its own role, and the bot is no reader.
        server = self._server(without=self.guild.self_role)
        destination = self._overwrites_of(here)

        def prove() -> frozenset[int]:
            return frozenset(
                source_id
                for source_id, (overwrites, needed) in requirements.items()
                if all_viewers_have(server, destination, overwrites, needed)
            )

        return await asyncio.to_thread(prove)

    def _server(self, without: discord.Role | None = None) -> Server:
        everyone = self.guild.default_role
        roles = {
            role.id: role.permissions.value & RELEVANT
            for role in self.guild.roles
            if role not in (everyone, without)
        }
        return Server(everyone.permissions.value, roles)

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
        """Return a channel's overwrites, without those of the bot and the server's owner."""
        roles: dict[int, Overwrite] = {}
        members: dict[int, Overwrite] = {}
        # The public `overwrites` builds an object of fifty flags for each, on the event loop.
        for each in channel._overwrites:
            overwrite = Overwrite(each.allow & RELEVANT, each.deny & RELEVANT)
            if each.is_role():
                roles[each.id] = overwrite
            else:
                members[each.id] = overwrite
        members.pop(self.guild.me.id, None)
        members.pop(self.guild.owner_id or 0, None)
        everyone = roles.pop(self.guild.id, NO_OVERWRITE)
        return Overwrites(everyone, roles, members)
