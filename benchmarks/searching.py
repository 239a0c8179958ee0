"""Search a stored server as `/similar` does, without Discord."""

from s2v.records.search import Scope
from s2v.search import pipeline
from s2v.search.readings import TypedQuery


class Open:
    """The access of a member who may read some channels."""

    unchecked = frozenset()

    def __init__(self, channels):
        self.open = channels


async def search(app, guild_id, text, channels):
    """Return the readings of a typed text, and its best ten matches."""
    searchable = await app.search.prepare(guild_id, TypedQuery(text), Scope(channels), slice(0, 9))
    return searchable.readings, (await pipeline.search(searchable, Open(channels))).hits
