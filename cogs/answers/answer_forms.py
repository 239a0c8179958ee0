"""The form in which a moderator writes or corrects an answer."""

from collections.abc import Awaitable, Callable
from functools import partial

import discord

from s2v.files.faq_table import MAX_CELL_CHARACTERS
from s2v_cogs.ui.checks import require_moderator
from s2v_cogs.ui.reply import Reply
from s2v_cogs.ui.responder import Responder

_OPEN_SECONDS = 1800

Submit = Callable[[Reply, str, str], Awaitable[None]]
"""Takes the question and the answer. One that was left as it stood is empty."""


class AnswerForm(discord.ui.Modal):
    """Has a field for the answer, and one for the question unless that is None."""

    def __init__(
        self, reply: Reply, respond: Responder, submit: Submit, question: str | None, answer: str
    ) -> None:
        super().__init__(title=reply.say("form_title"), timeout=_OPEN_SECONDS)
        self._respond = respond
        self._submit = submit
        self._question = None
        if question is not None:
            self._question = self._add_field("question", reply.say("form_question"), question)
        self._answer = self._add_field("answer", reply.say("form_answer"), answer)

    def _add_field(self, name: str, label: str, text: str) -> discord.ui.TextInput["AnswerForm"]:
        field = discord.ui.TextInput["AnswerForm"](
            custom_id=name,
            style=discord.TextStyle.paragraph,
            default=text[:MAX_CELL_CHARACTERS] or None,
            max_length=MAX_CELL_CHARACTERS,
        )
        self.add_item(discord.ui.Label(text=label, component=field))
        return field

    async def on_submit(self, interaction: discord.Interaction, /) -> None:
        question = _if_changed(self._question) if self._question else ""
        submit = partial(self._run, question=question, answer=_if_changed(self._answer))
        await self._respond(interaction, submit, check=require_moderator)

    async def _run(self, reply: Reply, question: str, answer: str) -> None:
        await self._submit(reply, question, answer)


def _if_changed(field: discord.ui.TextInput[AnswerForm]) -> str:
    typed = field.value.strip()
    return "" if typed == (field.default or "").strip() else typed
