"""Keep a suggestion's messages true to the store: its post, and its request for approval."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import discord

from s2v.answers.notice_items import items_of
from s2v.records.answer import Offer, Suggestion
from s2v.records.post import KindName, OutdatedPost
from s2v.store.tables.answers import Answers
from s2v.store.tables.suggestions import Suggestions
from s2v_cogs.access import channels
from s2v_cogs.access.audience import Audience
from s2v_cogs.answers import buttons, cards
from s2v_cogs.answers.buttons import AnswerAction
from s2v_cogs.answers.visible_offers import showable
from s2v_cogs.posts.kinds import Look, Revision
from s2v_cogs.ui.excerpts import DESCRIPTION_LIMIT, length
from s2v_cogs.ui.member_names import MemberNames


class SuggestionPosts:
    """Tells the post updater how each suggestion should look."""

    name: KindName = "suggestion"
    seconds_apart = 0.0

    def __init__(
        self,
        answers: Answers,
        suggestions: Suggestions,
        names: MemberNames,
        on_posted: Callable[[Suggestion, int], None],
    ) -> None:
        """`on_posted` is given each suggestion that reaches its asker, with its post's id."""
        self._on_posted = on_posted
        self._names = names
        self._answers = answers
        self._suggestions = suggestions

    async def offers(self, suggestion: Suggestion) -> list[Offer]:
        """Return what is left of a suggestion's offers."""
        if not suggestion.asked_id:
            return []
        question_ids = [id for id, _ in await self._suggestions.offered(suggestion.id)]
        offer_of = {offer.question_id: offer for offer in await self._answers.offers(question_ids)}
        left = []
        # Read again, since an answer that was edited in between is no longer on offer.
        for question_id, item in await self._suggestions.offered(suggestion.id):
            offer = offer_of.get(question_id)
            if offer and not offer.retired:
                left += [each for each in items_of(offer) if each.item == item]
        return left

    async def revise(self, guild: discord.Guild, post: OutdatedPost) -> Revision | None:
        suggestion = await self._suggestions.get(post.id)
        if not suggestion or suggestion.version != post.version:
            return None
        channel = await channels.find(guild, suggestion.place.access_channel_id)
        offers = await showable(Audience.public(guild, channel), await self.offers(suggestion))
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
            if message_id and not suggestion.post_id:
                self._on_posted(suggestion, message_id)

        look = None
        if offers and suggestion.state == "posted":
            view = buttons.for_suggestion(suggestion, AnswerAction.SOLVED, AnswerAction.REJECTED)
            look = Look(cards.post(suggestion, offers, guild), view, reply_to=suggestion.asked_id)
        elif offers and suggestion.state == "solved" and suggestion.post_id:
            no_buttons = discord.ui.View(timeout=None)
            look = Look(cards.post(suggestion, offers, guild), no_buttons)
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
            look = await _request_look(staff, suggestion, offers)
        return Revision(channel_id, suggestion.card_id, look, record, is_urgent=True)

    def _without_request(self, suggestion: Suggestion) -> Revision:
        """Take down a request that has been decided. The post itself is the next step."""

        async def record(_: int | None) -> None:
            await self._suggestions.record(replace(suggestion, card_id=None))

        return Revision(suggestion.card_channel_id or 0, suggestion.card_id, None, record)


async def _request_look(staff: Audience, suggestion: Suggestion, offers: Sequence[Offer]) -> Look:
    """Show a request in full only if everyone in the staff channel may read all of it."""
    readable = await showable(staff, offers, suggestion.place)
    if len(readable) < len(offers):
        view = buttons.for_suggestion(suggestion, AnswerAction.SHOW)
        return Look(cards.request(suggestion, [], staff.guild), view)
    view = buttons.for_suggestion(suggestion, AnswerAction.APPROVE, AnswerAction.DISMISS)
    return Look(cards.request(suggestion, offers, staff.guild), view)
