"""The channels and private threads that one search may draw on.

Whether someone is in a private thread takes a request to Discord, and a server may have hundreds.
So a thread is asked about only once it is known to hold a match.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from s2v.app import Archive
from s2v.models.vectors import Floats
from s2v.records.message import Place
from s2v.records.search import Scope
from s2v_cogs.access.audience import Audience


@dataclass
class SearchAccess:
    """What an audience is proved to read, and the private threads that it might."""

    archive: Archive
    audience: Audience
    open: frozenset[int]
    unchecked: dict[int, Place]

    def narrow(self, access_channel_ids: Collection[int]) -> None:
        """Leave out all other gates."""
        self.open = self.open.intersection(access_channel_ids)
        self.unchecked = {
            id: place for id, place in self.unchecked.items() if id in access_channel_ids
        }

    async def check_all(self) -> frozenset[int]:
        """Ask about every thread, and return the open gates."""
        await self._check(list(self.unchecked))
        return self.open

    async def check_matching(
        self, vector: Floats, scope: Scope, count: int, least_score: float = 0
    ) -> bool:
        """Ask about the threads with the best matches. Return whether there were any."""
        if not self.unchecked:
            return False
        unchecked = replace(scope, access_channel_ids=frozenset(self.unchecked))
        results = await self.archive.search(self.audience.guild.id, vector, unchecked, count)
        matches = [match.message for match in results.matches if match.score >= least_score]
        if not matches:
            return False
        # A match stands for all its copies, which may be in other threads.
        with_copies = await self.archive.messages.places_of_copies(matches)
        await self._check({message.place.id for message in matches} | with_copies)
        return True

    async def _check(self, place_ids: Iterable[int]) -> None:
        threads = [self.unchecked.pop(id) for id in place_ids if id in self.unchecked]
        self.open |= await self.audience.readable_access_channels(threads)


async def gates_for(
    archive: Archive, audience: Audience, spoiler_ids: frozenset[int]
) -> SearchAccess:
    """Prove what needs no request. A spoiler channel is drawn on only inside itself."""
    if here := audience.channel:
        spoiler_ids -= {here.id}
    stored = await archive.places.private_threads(audience.guild.id)
    threads = await audience.possible_threads(
        thread for thread in stored if thread.parent_id not in spoiler_ids
    )
    readable = await audience.readable_channels()
    return SearchAccess(
        archive, audience, readable - spoiler_ids, {each.id: each for each in threads}
    )
