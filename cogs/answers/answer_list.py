"""`/s2v answers list`: show the trusted answers."""

from collections.abc import Sequence
from dataclasses import dataclass

from s2v.records.answer import Offer, Trust
from s2v.store.tables.answers import Answers
from s2v_cogs.answers import cards
from s2v_cogs.answers.on_request import AnswersOnRequest
from s2v_cogs.answers.visible_offers import showable
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.posts.quotes import Quotes
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.reply import Reply

_ANSWERS_A_PAGE = 7
_ANSWERS_READ = 30 * _ANSWERS_A_PAGE
"""More than a page, since the readers may be barred from many."""
_ABOVE_EVERY_ID = 1 << 62


@dataclass(frozen=True)
class AnswerList:
    """Lists one page of the answers that a reply's readers may see."""

    answers: Answers
    on_request: AnswersOnRequest
    rechecker: Rechecker
    quotes: Quotes

    async def nearest(self, reply: Reply, text: str) -> None:
        found = await self.on_request.find(reply.audience, [text], Trust.SOLVED, _ANSWERS_A_PAGE)
        await self._show(reply, [each.offer for each in found], footer="")

    async def latest(self, reply: Reply, before_id: int | None) -> None:
        before_id = before_id or _ABOVE_EVERY_ID
        latest = await self.answers.latest(reply.guild.id, before_id, _ANSWERS_READ)
        readable = await showable(reply.audience, latest)
        page = readable[:_ANSWERS_A_PAGE]
        current = [offer for offer in page if await self.rechecker.are_current([offer])]
        footer = ""
        if len(readable) > len(page):
            footer = reply.say("answers_more", id=page[-1].answer_id)
        await self._show(reply, current, footer)

    async def _show(self, reply: Reply, offers: Sequence[Offer], footer: str) -> None:
        if not offers:
            raise Refusal("no_answers")
        lines = []
        for offer in offers:
            lines += cards.listed(offer, f"#{offer.answer_id}", reply.guild, reply.language)
        await self.quotes.post(reply, "answers", lines, footer, None)
