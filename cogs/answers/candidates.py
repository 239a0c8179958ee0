"""**Suggest a reply**: list the known answers that are nearest to a message."""

from dataclasses import dataclass

import discord
from discord.ext import commands

from s2v.records.answer import Offer, Trust
from s2v.store.tables.settings import Settings
from s2v_cogs.access import channels
from s2v_cogs.access.audience import Audience
from s2v_cogs.answers import cards
from s2v_cogs.answers.buttons import AnswerAction, AnswerButton, AnswerClick, hash_texts
from s2v_cogs.answers.on_request import AnswersOnRequest
from s2v_cogs.answers.visible_offers import showable
from s2v_cogs.ingest.extract import extract
from s2v_cogs.posts.quotes import Quotes
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.reply import Reply

_CANDIDATES_LISTED = 5


@dataclass(frozen=True)
class CandidateList:
    """Shows candidates privately, each with a button that posts it."""

    bot: commands.Bot
    settings: Settings
    on_request: AnswersOnRequest
    quotes: Quotes

    async def show(self, reply: Reply, message: discord.Message) -> None:
        guild = reply.guild
        asked = await extract(self.bot, message)
        if not asked:
            raise Refusal("server_only")
        found = await self.on_request.find(
            reply.audience,
            asked.as_question,
            least=Trust.REPLY,
            count=_CANDIDATES_LISTED,
            without_id=message.id,
        )
        offers = [each.offer for each in found]
        public = await showable(Audience.public(guild, message.channel), offers)
        parent = channels.parent_of(message.channel)
        help_channels = self.settings.help_channels.get(guild.id, {})
        is_help_channel = parent is not None and parent.id in help_channels

        lines = []
        view = discord.ui.View(timeout=None)
        for number, (offer, score) in enumerate(found, start=1):
            lines += cards.listed(offer, f"{number}. {score:.0%}", guild, reply.language)
            button = _post_button(offer, message, reply.say("button_post", number=number))
            button.item.disabled = not is_help_channel or offer not in public
            view.add_item(button)
        footer = ""
        if not is_help_channel:
            footer = reply.say("posting_is_off")
        elif len(public) < len(found):
            footer = reply.say("note_not_postable")
        await self.quotes.post(reply, "candidates", lines, footer, view)


def _post_button(offer: Offer, message: discord.Message, label: str) -> AnswerButton:
    click = AnswerClick(
        action=AnswerAction.POST,
        id=offer.question_id,
        message_id=message.id,
        text_hash=hash_texts(offer),
    )
    return AnswerButton(click, label)
