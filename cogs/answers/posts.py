"""How a suggestion and its request for approval look."""

from collections.abc import Sequence
from dataclasses import replace

import discord

from s2v.records.answer import Offer, Suggestion
from s2v.records.message import Place
from s2v.records.post import OutdatedPost
from s2v.store.tables.answers import Answers
from s2v.store.tables.suggestions import Suggestions
from s2v_cogs.access import channels
from s2v_cogs.access.audience import Audience
from s2v_cogs.answers import cards
from s2v_cogs.posts.kinds import Look, Revision
from s2v_cogs.ui.excerpts import DESCRIPTION_LIMIT, length
from s2v_cogs.ui.member_names import MemberNames


async def showable(audience: Audience, offers: Sequence[Offer], *also: Place) -> list[Offer]:
    """Return the offers whose question and answer the audience may read, if `also` those places."""
    places = {message.place for offer in offers for message in offer.sources}
    access_channel_ids = await audience.readable_access_channels([*places, *also])
    if any(place.access_channel_id not in access_channel_ids for place in also):
        return []
    return [
        o for o in offers if all(m.place.access_channel_id in access_channel_ids for m in o.sources)
    ]


class SuggestionPosts:
    """The kind of post that offers an earlier answer, or asks staff whether to."""

    name = "suggestion"
    seconds_apart = 0.0

    def __init__(self, answers: Answers, suggestions: Suggestions, names: MemberNames) -> None:
        self._names = names
        self._answers = answers
        self._suggestions = suggestions

    async def offers(self, suggestion: Suggestion) -> list[Offer]:
        """Return what is left of a suggestion's offers."""
        if not suggestion.asked_id:
            return []
        offers = await self._answers.offers(await self._suggestions.question_ids(suggestion.id))
        # Read again, since an answer that was edited in between is no longer on offer.
        ids = await self._suggestions.question_ids(suggestion.id)
        left = [offer for offer in offers if offer.question_id in ids and not offer.retired]
        return sorted(left, key=lambda offer: ids.index(offer.question_id))

    async def outdated(self) -> list[OutdatedPost]:
        return await self._suggestions.outdated()

    async def revise(self, guild: discord.Guild, post: OutdatedPost) -> Revision | None:
        suggestion = await self._suggestions.get(post.id)
        if not suggestion or suggestion.version != post.version:
            return None
        where = await channels.find(guild, suggestion.place.access_channel_id)
        offers = await showable(Audience.public(guild, where), await self.offers(suggestion))
        if suggestion.state == "pending":
            revision = await self._request(guild, suggestion, offers)
        elif suggestion.card_id:
            revision = self._without_request(suggestion)
        else:
            revision = self._post(guild, suggestion, offers)
        if revision.look and (text := revision.look.embed.description):
            room = DESCRIPTION_LIMIT - length(text)
            named = await self._names.fill_in(guild, [text], room, but_for=[suggestion.posted_by])
            revision.look.embed.description = named[0]
        return revision

    def _post(
        self, guild: discord.Guild, suggestion: Suggestion, offers: Sequence[Offer]
    ) -> Revision:
        async def record(message_id: int | None) -> None:
            shown = replace(suggestion, post_id=message_id, shown=suggestion.version)
            await self._suggestions.record(shown)

        look = None
        if offers and suggestion.state == "posted":
            buttons = cards.buttons(suggestion, "solved", "rejected")
            look = Look(cards.post(suggestion, offers, guild), buttons, suggestion.asked_id)
        elif offers and suggestion.state == "solved" and suggestion.post_id:
            look = Look(cards.post(suggestion, offers, guild), cards.buttons(suggestion))
        return Revision(suggestion.place.id, suggestion.post_id, look, record, is_urgent=True)

    async def _request(
        self, guild: discord.Guild, suggestion: Suggestion, offers: Sequence[Offer]
    ) -> Revision:
        async def record(message_id: int | None) -> None:
            shown = replace(suggestion, card_id=message_id, shown=suggestion.version)
            await self._suggestions.record(shown)

        channel_id = suggestion.card_channel_id or 0
        look = None
        if offers:
            staff = Audience.public(guild, guild.get_channel(channel_id))
            if len(await showable(staff, offers, suggestion.place)) == len(offers):
                buttons = cards.buttons(suggestion, "approve", "dismiss")
                look = Look(cards.request(suggestion, offers, guild), buttons)
            else:
                look = Look(cards.request(suggestion, [], guild), cards.buttons(suggestion, "show"))
        return Revision(channel_id, suggestion.card_id, look, record, is_urgent=True)

    def _without_request(self, suggestion: Suggestion) -> Revision:
        """Take down a request that has been decided. The post itself is the next step."""

        async def record(_: int | None) -> None:
            await self._suggestions.record(replace(suggestion, card_id=None))

        return Revision(suggestion.card_channel_id or 0, suggestion.card_id, None, record)
