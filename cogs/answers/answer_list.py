"""`/s2v answers list`: show the confirmed answers, a page at a time, and offer their numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import discord
from discord import app_commands

from s2v.records.answer import Offer, Trust
from s2v.store.tables.answers import Answers
from s2v_cogs.access import members
from s2v_cogs.access.audience import Audience
from s2v_cogs.answers import cards
from s2v_cogs.answers.buttons import AnswerAction, AnswerButton, AnswerClick
from s2v_cogs.answers.on_request import AnswersOnRequest
from s2v_cogs.answers.visible_offers import showable
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.posts.quotes import Quotes
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.excerpts import plain
from s2v_cogs.ui.reply import Reply

_ANSWERS_A_PAGE = 7
_ANSWERS_READ = 30 * _ANSWERS_A_PAGE
"""More than a page, since the readers may be barred from many."""
_ABOVE_EVERY_ID = 1 << 62
_CHOICES = 25
_CHOICE_UNITS = 100
_LONGEST_NUMBER = 12


@dataclass(frozen=True)
class AnswerList:
    """Lists the answers that a reply's readers may see."""

    answers: Answers
    on_request: AnswersOnRequest
    rechecker: Rechecker
    quotes: Quotes

    async def nearest(self, reply: Reply, text: str) -> None:
        found = await self.on_request.find(reply.audience, [text], Trust.SOLVED, _ANSWERS_A_PAGE)
        await self._show(reply, [each.offer for each in found], view=None)

    async def latest(self, reply: Reply, before_id: int | None) -> None:
        guild_id = reply.guild.id
        latest = await self.answers.latest(guild_id, before_id or _ABOVE_EVERY_ID, _ANSWERS_READ)
        readable = await showable(reply.audience, latest)
        page = readable[:_ANSWERS_A_PAGE]

        view = discord.ui.View(timeout=None)
        if before_id and (later := await self._later(reply, before_id)):
            back = AnswerClick(AnswerAction.LIST, later[0].answer_id + 1)
            view.add_item(AnswerButton(back, reply.say("back")))
        if len(readable) > len(page):
            more = AnswerClick(AnswerAction.LIST, page[-1].answer_id)
            view.add_item(AnswerButton(more, reply.say("more")))
        current = [offer for offer in page if await self.rechecker.are_current([offer])]
        await self._show(reply, current, view)

    async def numbers(
        self, interaction: discord.Interaction, typed: str
    ) -> list[app_commands.Choice[int]]:
        """Offer a moderator the latest answers whose number or words hold what is typed."""
        member = interaction.user
        if not isinstance(member, discord.Member) or not members.is_moderator(member):
            return []
        wanted = typed.strip().removeprefix("#").casefold()
        offers = await self.answers.latest(member.guild.id, _ABOVE_EVERY_ID, _ANSWERS_READ)
        if wanted.isdecimal() and len(wanted) <= _LONGEST_NUMBER:
            offers = (await self.answers.of_answer(member.guild.id, int(wanted)))[:1] + offers
        names = {}
        for offer in await showable(Audience.private(member, interaction.channel), offers):
            # There is no time to check a message with Discord, so a doubtful one isn't quoted.
            is_current = all(map(self.rechecker.is_current, offer.sources))
            words = f"{offer.question} → {offer.answer}" if is_current else ""
            name = f"#{offer.answer_id} {plain(words, len(words))}"
            if wanted in name.casefold():
                names[offer.answer_id] = plain(name, _CHOICE_UNITS)
        return [app_commands.Choice(name=name, value=id) for id, name in names.items()][:_CHOICES]

    async def _later(self, reply: Reply, from_id: int) -> list[Offer]:
        """Return the page before the one that starts below an id, latest first."""
        later = await self.answers.earliest(reply.guild.id, from_id, _ANSWERS_READ)
        return (await showable(reply.audience, later))[-_ANSWERS_A_PAGE:]

    async def _show(
        self, reply: Reply, offers: Sequence[Offer], view: discord.ui.View | None
    ) -> None:
        if not offers:
            raise Refusal("no_answers")
        lines = []
        for offer in offers:
            lines += cards.listed(offer, f"#{offer.answer_id}", reply.guild, reply.language)
        await self.quotes.post(reply, "answers", lines, "", view)
