"""The channels and private threads that one search may draw on.

Whether someone is in a private thread takes a request to Discord, and a server may have hundreds.
So the search pipeline asks about a thread only once it is known to hold a match.
"""

from collections.abc import Collection

from s2v.records.message import Place
from s2v.store.tables.places import Places
from s2v_cogs.access.audience import Audience
from s2v_cogs.access.spoilers import SpoilerChannels


class SearchAccess:
    """What an audience is proved to read, and the private threads that it might."""

    def __init__(
        self, audience: Audience, channel_ids: frozenset[int], threads: Collection[Place]
    ) -> None:
        self._audience = audience
        self.open = channel_ids
        """The ids of the access channels that the audience is proved to read."""
        self.unchecked_threads = {thread.id: thread for thread in threads}

    @property
    def unchecked(self) -> frozenset[int]:
        return frozenset(self.unchecked_threads)

    def narrow(self, access_channel_ids: Collection[int]) -> None:
        """Leave out every other channel and private thread."""
        self.open = self.open.intersection(access_channel_ids)
        for thread_id in self.unchecked.difference(access_channel_ids):
            del self.unchecked_threads[thread_id]

    async def check(self, thread_ids: Collection[int]) -> None:
        """Ask Discord about some threads, and open those that the audience may read."""
        threads = [self.unchecked_threads.pop(id) for id in self.unchecked.intersection(thread_ids)]
        self.open |= await self._audience.readable_access_channels(threads)

    async def check_all(self) -> frozenset[int]:
        """Ask about every thread, and return all that is open."""
        await self.check(self.unchecked)
        return self.open


class AccessProver:
    """Works out, without a request for any thread, what an audience may search."""

    def __init__(self, places: Places, spoilers: SpoilerChannels) -> None:
        self._places = places
        self._spoilers = spoilers

    async def for_audience(self, audience: Audience, opted_into: int | None = None) -> SearchAccess:
        """Return what an audience may search.

        A spoiler channel is drawn on only inside itself, or if it is the one opted into.
        """
        guild_id = audience.guild.id
        here_id = audience.channel.id if audience.channel else None
        spoiler_ids = await self._spoilers.of_guild(guild_id) - {here_id, opted_into}
        stored = await self._places.private_threads(guild_id)
        threads = await audience.possible_threads(
            thread for thread in stored if thread.parent_id not in spoiler_ids
        )
        readable = await audience.readable_channels()
        return SearchAccess(audience, readable - spoiler_ids, threads)
