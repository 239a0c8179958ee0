"""**Post**: suggest the candidate that a member picked from **Suggest a reply**."""

from dataclasses import dataclass, field

import discord
from discord.ext import commands

from s2v.answers.notice_items import items_of
from s2v.records.answer import Offer
from s2v.store.tables.answers import Answers
from s2v.store.tables.settings import Settings
from s2v.store.tables.suggestions import Suggestions
from s2v_cogs import clock
from s2v_cogs.access import audience, channels, members
from s2v_cogs.access.audience import Audience
from s2v_cogs.answers.buttons import AnswerClick, hash_texts
from s2v_cogs.answers.delivery import Delivery
from s2v_cogs.answers.visible_offers import showable
from s2v_cogs.ingest.extract import extract
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui import language
from s2v_cogs.ui.rate_limits import Cooldown
from s2v_cogs.ui.reply import Reply

_POSTS_A_MINUTE = 6
"""In one channel or thread."""


@dataclass(frozen=True)
class CandidatePosting:
    """Files a picked candidate as a suggestion, if it may still be shown there."""

    bot: commands.Bot
    settings: Settings
    answers: Answers
    suggestions: Suggestions
    rechecker: Rechecker
    delivery: Delivery
    _cooldown: Cooldown = field(default_factory=lambda: Cooldown(_POSTS_A_MINUTE, 60), init=False)

    async def post(self, reply: Reply, click: AnswerClick) -> None:
        guild = reply.guild
        source = reply.origin.channel
        if not isinstance(source, channels.Source) or isinstance(source, discord.ForumChannel):
            raise Refusal("server_only")
        channel_id = channels.place_of(source).parent_id
        help_channel = self.settings.help_channels.get(guild.id, {}).get(channel_id)
        if not help_channel:
            raise Refusal("posting_is_off")
        if not channels.may_send(reply.member, source):
            raise Refusal("cannot_speak")
        if not channels.may_send(guild.me, source) or not audience.bot_can_read(source):
            raise Refusal("not_posted")
        offers = await self._offers(Audience.public(guild, source), click)
        try:
            message = await source.fetch_message(click.message_id)
        except discord.NotFound:
            raise Refusal("suggestion_gone") from None
        self._cooldown.spend(source.id)

        # A moderator's click is the approval that anyone else's has to wait for.
        parent = channels.parent_of(source)
        is_moderator = members.is_moderator(reply.member, [parent] if parent else [])
        staff_channel_id = None if is_moderator else help_channel.staff_channel_id
        suggestion_id = await self._file(reply, message, offers, staff_channel_id)
        await self.delivery.wait_and_report(reply, suggestion_id)

    async def _offers(self, readers: Audience, click: AnswerClick) -> list[Offer]:
        """Return the picked offer, if it still says what the member was shown."""
        offers = [
            item
            for offer in await self.answers.offers([click.id])
            for item in items_of(offer)
            if not offer.retired and hash_texts(item) == click.text_hash
        ]
        offers = await showable(readers, offers)
        if not offers or not await self.rechecker.are_current(offers):
            raise Refusal("suggestion_gone")
        return offers

    async def _file(
        self,
        reply: Reply,
        message: discord.Message,
        offers: list[Offer],
        staff_channel_id: int | None,
    ) -> int:
        asked = await extract(self.bot, message)
        if not asked:
            raise Refusal("server_only")
        text = "\n".join(asked.as_question).strip()
        suggestion_id = await self.suggestions.create(
            asked.with_text(text, read_at=0),
            offers,
            language.choose(None, self.settings.languages.get(reply.guild.id), text),
            clock.now(),
            card_channel_id=staff_channel_id,
            posted_by=reply.member.id,
        )
        if not suggestion_id:
            raise Refusal("already_suggested")
        return suggestion_id
