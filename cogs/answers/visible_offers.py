"""Which answers one audience may be shown."""

from collections.abc import Sequence

from s2v.records.answer import Offer
from s2v.records.message import Place
from s2v_cogs.access.audience import Audience


async def showable(
    audience: Audience, offers: Sequence[Offer], asked_in: Place | None = None
) -> list[Offer]:
    """Return the offers whose question and answer the audience may read.

    With `asked_in`, the place of a new question, return none unless they may read that too.
    """
    places = {message.place for offer in offers for message in offer.sources}
    if asked_in:
        places.add(asked_in)
    readable = await audience.readable_access_channels(places)
    if asked_in and asked_in.access_channel_id not in readable:
        return []
    return [
        offer
        for offer in offers
        if all(message.place.access_channel_id in readable for message in offer.sources)
    ]
