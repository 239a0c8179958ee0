"""`/s2v answers`: the commands' definitions, and who may use each."""

from functools import partial
from typing import Any

import discord
from discord import app_commands
from discord.app_commands import Range
from discord.ext import commands

from s2v.files.faq_table import MAX_CELL_CHARACTERS
from s2v_cogs.answers.answer_editor import AnswerEditor
from s2v_cogs.answers.answer_export import AnswerExport
from s2v_cogs.answers.answer_list import AnswerList
from s2v_cogs.answers.answer_queue import AnswerQueue
from s2v_cogs.answers.marking import AnswerMarker
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui import arguments, option_readers
from s2v_cogs.ui.checks import require_moderator
from s2v_cogs.ui.prefix_commands import MODERATORS_FORM, PrefixForm
from s2v_cogs.ui.reply import Reply
from s2v_cogs.ui.responder import Responder

Text = Range[str, 1, MAX_CELL_CHARACTERS]
Id = Range[int, 1, None]

_ADD_FORM = PrefixForm(
    read=option_readers.question_and_answer,
    usage_key="answers_add_usage",
    help_signature="<question> | <answer>",
    check=require_moderator,
)
_FORMATS = [
    app_commands.Choice(name="CSV", value="csv"),
    app_commands.Choice(name="Markdown", value="md"),
]


class AnswerCommands(app_commands.Group, name="answers", description="Manage the known answers"):
    """The commands about known answers. Each callback serves the prefix form too."""

    def __init__(
        self,
        respond: Responder,
        editor: AnswerEditor,
        answer_list: AnswerList,
        marker: AnswerMarker,
        queue: AnswerQueue,
        export: AnswerExport,
    ) -> None:
        super().__init__()
        self._respond = respond
        self._editor = editor
        self._answer_list = answer_list
        self._marker = marker
        self._queue = queue
        self._export = export

    @app_commands.command(extras=MODERATORS_FORM.as_extras())
    async def queue(self, origin: Any) -> None:
        """Approve, correct or dismiss the likely answers to the most repeated questions"""
        await self._respond(origin, self._queue.open, check=require_moderator)

    @app_commands.command(extras=_ADD_FORM.as_extras())
    async def add(self, origin: Any, question: Text = "", answer: Text = "") -> None:
        """Add an answer that anyone in this server may be shown

        Args:
            question: As a member would ask it
            answer: What the bot should reply
        """
        if not question or not answer:
            form = partial(self._editor.form_to_add, question=question, answer=answer)
            await self._respond.open_form(origin, form, check=require_moderator)
            return
        command = partial(self._editor.add, question=question, answer=answer)
        await self._respond(origin, command, check=require_moderator)

    @app_commands.command(extras=MODERATORS_FORM.as_extras())
    async def edit(self, origin: Any, id: Id, answer: Text = "", question: Text = "") -> None:
        """Change an answer, or bring a retired one back

        Args:
            id: The answer's number, from the list
            answer: What the bot should reply
            question: As a member would ask it
        """
        if isinstance(origin, discord.Interaction) and not question and not answer:
            form = partial(self._editor.form_to_edit, answer_id=id)
            await self._respond.open_form(origin, form, check=require_moderator)
            return
        command = partial(self._editor.edit, answer_id=id, question=question, answer=answer)
        await self._respond(origin, command, check=require_moderator)

    @app_commands.command(extras=MODERATORS_FORM.as_extras())
    async def retire(self, origin: Any, id: Id) -> None:
        """Stop offering an answer, and take down its suggestions

        Args:
            id: The answer's number, from the list
        """
        command = partial(self._editor.retire, answer_id=id)
        await self._respond(origin, command, check=require_moderator)

    @edit.autocomplete("id")
    @retire.autocomplete("id")
    async def _offer_numbers(
        self, interaction: discord.Interaction, typed: str
    ) -> list[app_commands.Choice[int]]:
        return await self._answer_list.numbers(interaction, typed)

    @app_commands.command(name="list", extras=MODERATORS_FORM.as_extras())
    async def listing(self, origin: Any, before: Id | None = None, text: Text = "") -> None:
        """List the confirmed answers: the latest, or the nearest to a text

        Args:
            before: Only answers with a lower number
            text: What to look for
        """
        if text:
            command = partial(self._answer_list.nearest, text=text)
        else:
            command = partial(self._answer_list.latest, before_id=before)
        await self._respond(origin, command, check=require_moderator)

    @app_commands.command(name="import", extras=MODERATORS_FORM.as_extras())
    async def importing(self, origin: Any, file: discord.Attachment) -> None:
        """Add answers from a table

        Args:
            file: CSV with the columns question and answer, or Q and A
        """
        command = partial(self._editor.import_table, file=file)
        await self._respond(origin, command, check=require_moderator)

    @app_commands.command(extras=MODERATORS_FORM.as_extras())
    @app_commands.choices(format=_FORMATS)
    async def export(self, origin: Any, format: str = "csv") -> None:
        """Get the confirmed answers as a file

        Args:
            format: A table, or a page
        """
        command = partial(self._export.send, suffix=format)
        await self._respond(origin, command, check=require_moderator)

    @app_commands.command()
    async def mark(self, origin: Any, link: str = "") -> None:
        """Mark a message as the answer to a question

        Args:
            link: A link to the message
        """

        async def command(reply: Reply) -> None:
            found = arguments.MESSAGE_LINK.fullmatch(link or _link_to_replied(reply))
            if not found:
                raise Refusal("mark_usage")
            await self._marker.mark(reply, await arguments.linked_message(reply, found))

        await self._respond(origin, command)


def _link_to_replied(reply: Reply) -> str:
    """Return a link to the message that a prefix command replies to, if it replies to one."""
    origin = reply.origin
    if not isinstance(origin, commands.Context) or not origin.message.reference:
        return ""
    message_id = origin.message.reference.message_id
    return f"https://discord.com/channels/{reply.guild.id}/{origin.channel.id}/{message_id}"
