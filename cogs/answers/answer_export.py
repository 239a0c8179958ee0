"""`/s2v answers export`: give a moderator the confirmed answers as a file."""

import asyncio
import io
from dataclasses import dataclass

import discord

from s2v.files.faq_export import FaqEntry, as_markdown, as_table
from s2v.records.answer import Offer
from s2v.store.tables.answers import Answers
from s2v_cogs.access.channels import link_to
from s2v_cogs.answers.visible_offers import showable
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.rate_limits import Reporting
from s2v_cogs.ui.reply import FILE_BYTES, Reply


@dataclass(frozen=True)
class AnswerExport:
    """Sends the file privately, since a file can't follow the messages that it quotes."""

    answers: Answers
    rechecker: Rechecker
    reporting: Reporting

    async def send(self, reply: Reply, suffix: str) -> None:
        with self.reporting.alone(reply.guild.id):
            offers = []
            async for page in self.answers.confirmed(reply.guild.id):
                offers += await showable(reply.own_audience, page)
            sources = list({message for offer in offers for message in offer.sources})
            unchanged = set(await self.rechecker.unchanged(sources))
        current = [offer for offer in offers if unchanged.issuperset(offer.sources)]
        if not current:
            raise Refusal("no_answers")
        entries = sorted(dict.fromkeys(map(_entry, current)), key=lambda entry: entry.number)
        write = as_table if suffix == "csv" else as_markdown
        content, is_whole = await asyncio.to_thread(write, entries, FILE_BYTES)
        try:
            await reply.send_privately(discord.File(io.BytesIO(content), f"s2v-faq.{suffix}"))
        except discord.Forbidden:
            raise Refusal("note_no_dm") from None

        keys = ["answers_exported" if reply.private else "note_by_dm"]
        if len(current) < len(offers):
            keys.append("note_changed")
        if not is_whole:
            keys.append("note_cut")
        await reply.show(" ".join(map(reply.say, keys)))


def _entry(offer: Offer) -> FaqEntry:
    answer = offer.answered_in
    link = link_to(answer.place, answer.id) if answer else ""
    return FaqEntry(offer.answer_id, offer.question, offer.answer, link)
