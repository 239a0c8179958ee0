"""Let moderators add, import, edit and retire the known answers."""

import asyncio
import tempfile
from dataclasses import dataclass
from pathlib import Path

import discord

from s2v.answers.service import AnswerService, Author
from s2v.errors import InputError
from s2v.files.faq_table import Table, read_faq_table
from s2v.records.answer import NOTICES, Offer
from s2v.store.tables.answers import Answers
from s2v.text.folding import fold
from s2v_cogs import clock
from s2v_cogs.answers.answer_forms import AnswerForm
from s2v_cogs.answers.visible_offers import showable
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.excerpts import escape
from s2v_cogs.ui.reply import Reply
from s2v_cogs.ui.responder import Responder

_MAX_FILE_MEGABYTES = 10
_ECHOED_QUESTION_CHARACTERS = 200
_ECHOED_ERROR_CHARACTERS = 500
_SUFFIX_CHARACTERS = 8


@dataclass(frozen=True)
class AnswerEditor:
    """Carries out the `/s2v answers` commands that change an answer."""

    respond: Responder
    answers: Answers
    service: AnswerService
    rechecker: Rechecker

    async def form_to_add(self, reply: Reply, question: str, answer: str) -> AnswerForm:
        async def submit(reply: Reply, new_question: str, new_answer: str) -> None:
            await self.add(reply, new_question or question, new_answer or answer)

        return AnswerForm(reply, self.respond, submit, question, answer)

    async def form_to_edit(self, reply: Reply, answer_id: int) -> AnswerForm:
        offer = await self._readable_offer(reply, answer_id)
        if not await self.rechecker.are_current([offer]):
            raise Refusal("suggestion_gone")

        async def submit(reply: Reply, question: str, answer: str) -> None:
            await self.edit(reply, answer_id, question, answer)

        question = None if offer.sources else offer.question
        return AnswerForm(reply, self.respond, submit, question, offer.answer)

    async def add(self, reply: Reply, question: str, answer: str) -> None:
        if not fold(question) or not answer:
            raise Refusal("nothing_to_match")
        added_ids = await self._add_pairs(reply, [(question, answer)])
        if added_ids:
            echoed = escape(question[:_ECHOED_QUESTION_CHARACTERS])
            await reply.show(reply.say("answer_added", id=added_ids[0], question=echoed))
        else:
            await reply.show(reply.say("answer_known"))

    async def import_table(self, reply: Reply, file: discord.Attachment) -> None:
        if file.size > _MAX_FILE_MEGABYTES * 10**6:
            raise Refusal("file_too_large", megabytes=_MAX_FILE_MEGABYTES)
        table = await asyncio.to_thread(_read_table, file.filename, await file.read())
        await reply.show(reply.say("importing", count=len(table.pairs)))
        added = len(await self._add_pairs(reply, table.pairs))
        known = len(table.pairs) - added
        await reply.show(reply.say("imported", count=added, known=known, skipped=table.skipped))

    async def edit(self, reply: Reply, answer_id: int, question: str, answer: str) -> None:
        offer = await self._readable_offer(reply, answer_id)
        if offer.trust in NOTICES and (question or answer):
            raise Refusal("notice_is_theirs")
        if question and offer.asked_in:
            raise Refusal("question_is_theirs")
        if question and not fold(question):
            raise Refusal("nothing_to_match")
        author = _author(reply)
        await self.service.edit(reply.guild.id, offer, question, answer, author, clock.now())
        await reply.show(reply.say("answer_edited", id=answer_id))

    async def retire(self, reply: Reply, answer_id: int) -> None:
        await self._readable_offer(reply, answer_id)
        await self.service.retire(reply.guild.id, answer_id)
        await reply.show(reply.say("answer_retired", id=answer_id))

    async def _add_pairs(self, reply: Reply, pairs: list[tuple[str, str]]) -> list[int]:
        """Add questions with their answers, and return the ids of those that are new."""
        try:
            return await self.service.add(reply.guild.id, pairs, _author(reply), clock.now())
        except InputError as error:
            raise Refusal("not_imported", why=escape(str(error))) from None

    async def _readable_offer(self, reply: Reply, answer_id: int) -> Offer:
        """Return an answer. One that the moderator can't read is as good as not there."""
        offers = await self.answers.of_answer(reply.guild.id, answer_id)
        readable = await showable(reply.own_audience, offers)
        if not readable:
            raise Refusal("unknown_answer")
        return readable[0]


def _author(reply: Reply) -> Author:
    return reply.member.id, reply.member.display_name


def _read_table(filename: str, content: bytes) -> Table:
    """Read an upload. Of its name only a plain suffix is used, to tell the format."""
    suffix = Path(filename).suffix
    if not suffix.removeprefix(".").isalnum():
        suffix = ""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table" + suffix[:_SUFFIX_CHARACTERS])
        path.write_bytes(content)
        try:
            return read_faq_table(path)
        except InputError as error:
            why = str(error).removeprefix(f"{path}: ")[:_ECHOED_ERROR_CHARACTERS]
            raise Refusal("not_imported", why=escape(why)) from None
