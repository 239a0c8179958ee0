"""Post suggestions and requests for approval, and keep them true to what they quote."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

import discord
from discord.ext import commands

from s2v.answers.records import Offer, Suggestion
from s2v.archive import Archive
from s2v.records import Place
from s2v_cogs import channels
from s2v_cogs.audience import Audience
from s2v_cogs.quotes import THREAD_IS_ARCHIVED
from s2v_cogs.replies import NO_PINGS, Reply
from s2v_cogs.suggest import cards

log = logging.getLogger(__name__)


async def showable(audience: Audience, offers: Sequence[Offer], *also: Place) -> list[Offer]:
    """Return the offers whose question and answer the audience may read, if `also` those places."""
    places = {message.place for offer in offers for message in offer.sources}
    gate_ids = await audience.gates_of([*places, *also])
    if any(place.gate_id not in gate_ids for place in also):
        return []
    return [o for o in offers if all(m.place.gate_id in gate_ids for m in o.sources)]


class SuggestionPosts:
    def __init__(self, bot: commands.Bot, archive: Archive) -> None:
        self._bot = bot
        self._answers, self._suggestions = archive.book.answers, archive.book.suggestions
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._refused: set[int] = set()
        self._watching: dict[tuple[int, int], Reply] = {}
        """Private views of requests, by suggestion and reader."""

    async def watch(self, suggestion: Suggestion, reply: Reply) -> None:
        """Close a private view of a request as soon as anything about it changes."""
        self._watching[suggestion.id, reply.user.id] = reply
        now = await self._suggestions.get(suggestion.id)
        if not now or now.version > suggestion.version:
            await self._close_views(suggestion.id)

    def unwatch(self, id: int, reply: Reply) -> None:
        if reply.on_button:
            self._watching.pop((id, reply.user.id), None)

    async def _close_views(self, id: int) -> None:
        for key, reply in list(self._watching.items()):
            if (key[0] == id or reply.expired) and self._watching.pop(key, None) is not None:
                with suppress(discord.HTTPException):
                    if not reply.expired:
                        await reply.show(reply.say("suggestion_gone"))

    async def offers(self, suggestion: Suggestion) -> list[Offer]:
        """Return what is left of a suggestion's offers."""
        ids = await self._suggestions.question_ids(suggestion.id) if suggestion.asked_id else []
        offers = [offer for offer in await self._answers.offers(ids) if not offer.retired]
        return sorted(offers, key=lambda offer: ids.index(offer.question_id))

    async def follow(self) -> None:
        for behind in await self._suggestions.behind():
            guild = self._bot.get_guild(behind.place.guild_id)
            if not guild or guild.unavailable or behind.id in self._refused:
                continue
            async with self._locks.setdefault(behind.id, asyncio.Lock()):
                try:
                    while (
                        now := await self._suggestions.get(behind.id)
                    ) and now.shown < now.version:
                        await self._update(guild, now)
                except discord.HTTPException as error:
                    log.warning(
                        "Could not edit suggestion %d, and will try again: %s", behind.id, error
                    )
                    self._refused.add(behind.id)

    async def retry(self) -> None:
        self._refused.clear()
        await self.follow()

    async def _update(self, guild: discord.Guild, suggestion: Suggestion) -> None:
        state, post_id, card_id = suggestion.state, suggestion.post_id, suggestion.card_id
        await self._close_views(suggestion.id)
        where = await channels.find(guild, suggestion.place.id)
        offers = await showable(Audience.public(guild, where), await self.offers(suggestion))
        if card_id and (state != "pending" or not offers):
            await self._delete(suggestion.card_channel_id or 0, card_id)
            card_id = None
        if offers and state == "pending":
            card_id = await self._request(guild, suggestion, offers)
        elif offers and (state == "posted" or (state == "solved" and post_id)):
            post_id = await self._post(guild, suggestion, offers)
        elif post_id:
            await self._delete(suggestion.place.id, post_id)
            post_id = None
        if not post_id and not card_id and state in ("pending", "posted"):
            await self._suggestions.decide(suggestion.id, state, "withdrawn")
        await self._suggestions.record(replace(suggestion, post_id=post_id, card_id=card_id))

    async def _post(
        self, guild: discord.Guild, it: Suggestion, offers: Sequence[Offer]
    ) -> int | None:
        view = cards.buttons(it, *["solved", "rejected"] * (it.state == "posted"))
        asked = discord.MessageReference(message_id=it.asked_id or 0, channel_id=it.place.id)
        return await self._show(it.place.id, it.post_id, cards.post(it, offers, guild), view, asked)

    async def _request(
        self, guild: discord.Guild, it: Suggestion, offers: Sequence[Offer]
    ) -> int | None:
        staff = guild.get_channel(it.card_channel_id or 0)
        shown = await showable(Audience.public(guild, staff), offers, it.place)
        shown = shown if len(shown) == len(offers) else []
        view = cards.buttons(it, *(["approve", "dismiss"] if shown else ["show"]))
        return await self._show(
            it.card_channel_id or 0, it.card_id, cards.request(it, shown, guild), view
        )

    async def _show(
        self,
        channel_id: int,
        message_id: int | None,
        embed: discord.Embed,
        view: discord.ui.View,
        reference: Any = None,
    ) -> int | None:
        """Send or edit a message, and return its id if it is there."""
        channel = self._bot.get_partial_messageable(channel_id)
        parts: dict[str, Any] = {"embed": embed, "view": view, "allowed_mentions": NO_PINGS}
        try:
            if message_id:
                await channel.get_partial_message(message_id).edit(**parts)
                return message_id
            return (await channel.send(reference=reference, **parts)).id
        except discord.NotFound:
            return None
        except discord.HTTPException as error:
            if not message_id:  # a suggestion that came late would be no help
                log.warning("Could not post a suggestion in channel %d: %s", channel_id, error)
                return None
            if error.code != THREAD_IS_ARCHIVED:
                raise
            await self._delete(channel_id, message_id)  # all that an archived thread allows
            return None

    async def _delete(self, channel_id: int, message_id: int) -> None:
        with suppress(discord.NotFound):
            await (
                self._bot.get_partial_messageable(channel_id)
                .get_partial_message(message_id)
                .delete()
            )
