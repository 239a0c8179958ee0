"""`/s2v suggest` and `/s2v answers`"""

import asyncio
import tempfile
from pathlib import Path
from typing import Any

import discord
from discord import app_commands
from discord.app_commands import Range
from discord.ext import commands

from s2v.answers.service import Author
from s2v.errors import InputError
from s2v.files.faq_table import MAX_LENGTH, Table, read_answered
from s2v.records.answer import Offer, Trust
from s2v.text.folding import fold
from s2v_cogs import clock
from s2v_cogs.access import channels
from s2v_cogs.access.channels import TO_POST
from s2v_cogs.answers import cards, marking
from s2v_cogs.answers.posts import showable
from s2v_cogs.refusal import Refusal
from s2v_cogs.services import Services
from s2v_cogs.ui import arguments
from s2v_cogs.ui.arguments import ChannelOption
from s2v_cogs.ui.excerpts import escape
from s2v_cogs.ui.language import permission_names
from s2v_cogs.ui.reply import Reply, require_manager, require_moderator

_PAGE = 7
_MAX_FILE_MB = 10
_ECHOED = 200
Text = Range[str, 1, MAX_LENGTH]
Id = Range[int, 1, None]


class SuggestCommands(app_commands.Group, name="suggest", description="Offer earlier answers"):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services, self._settings = services, services.app.tables.settings

    @app_commands.command()
    async def on(
        self, origin: Any, channel: ChannelOption, review: ChannelOption | None = None
    ) -> None:
        """Offer an earlier answer to each new question in a channel

        Args:
            channel: A text channel or forum
            review: A staff channel that approves each suggestion first
        """

        async def command(reply: Reply) -> None:
            guild, helped = reply.guild, await arguments.channel(reply, channel.id)
            staff = await arguments.channel(reply, review.id) if review else None
            if not self._services.indexed.has_intents:
                raise Refusal("missing_intent")
            if not isinstance(helped, channels.Channel):
                raise Refusal("suggest_kind")
            if staff and (not isinstance(staff, discord.TextChannel) or staff == helped):
                raise Refusal("staff_kind")
            needed = discord.Permissions(TO_POST.value, read_message_history=True)
            if isinstance(helped, discord.ForumChannel):
                needed.update(send_messages=False, send_messages_in_threads=True)
            for each, wanted in [(helped, needed), *([(staff, TO_POST)] if staff else [])]:
                if (missing := wanted & ~each.permissions_for(guild.me)).value:
                    names = permission_names(reply.language, missing)
                    raise Refusal("suggest_closed", channel=each.mention, names=names)
            await self._settings.suggest_in(guild.id, helped.id, staff.id if staff else None)
            lines = [reply.say("suggest_on", channel=helped.mention)]
            lines += [reply.say("suggest_reviewed", channel=staff.mention)] if staff else []
            if not self._services.indexed.is_on(guild, channels.place_of(helped)):
                lines.append(reply.say("suggest_unindexed"))
            await reply.show_lines(lines)

        await self._services.respond(origin, command, check=require_manager)

    @app_commands.command()
    async def off(self, origin: Any, channel: ChannelOption | None = None) -> None:
        """Stop offering answers: everywhere, or in one channel

        Args:
            channel: A text channel or forum
        """

        async def command(reply: Reply) -> None:
            helped = self._settings.help_channels.get(reply.guild.id, {})
            if channel and channel.id not in helped:
                raise Refusal("suggest_was_off")
            await self._settings.stop_suggesting(
                reply.guild.id, [channel.id] if channel else helped
            )
            await reply.show(reply.say("suggest_off" if channel else "suggest_all_off"))

        await self._services.respond(origin, command, check=require_manager)


class AnswerCommands(app_commands.Group, name="answers", description="Manage the known answers"):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services, self._book = services, services.app.answers

    @app_commands.command()
    async def add(self, origin: Any, question: Text, answer: Text) -> None:
        """Add an answer that anyone in this server may be shown

        Args:
            question: As a member would ask it
            answer: What the bot should reply
        """

        async def command(reply: Reply) -> None:
            if not fold(question):
                raise Refusal("nothing_to_match")
            added = await self._add(reply, [(question, answer)])
            await reply.show(
                reply.say("answer_added", id=added[0], question=escape(question[:_ECHOED]))
                if added
                else reply.say("answer_known")
            )

        await self._services.respond(origin, command, check=require_moderator)

    @app_commands.command()
    async def edit(self, origin: Any, id: Id, answer: Text = "", question: Text = "") -> None:
        """Change an answer, or bring a retired one back

        Args:
            id: The answer's number, from the list
            answer: What the bot should reply
            question: As a member would ask it
        """

        async def command(reply: Reply) -> None:
            offer = await self._offer(reply, id)
            if question and (offer.asked_in or not fold(question)):
                raise Refusal("question_is_theirs" if offer.asked_in else "nothing_to_match")
            now = clock.now()
            await self._book.edit(reply.guild.id, offer, question, answer, self._author(reply), now)
            await reply.show(reply.say("answer_edited", id=id))

        await self._services.respond(origin, command, check=require_moderator)

    @app_commands.command()
    async def retire(self, origin: Any, id: Id) -> None:
        """Stop offering an answer, and take down its suggestions

        Args:
            id: The answer's number, from the list
        """

        async def command(reply: Reply) -> None:
            await self._offer(reply, id)
            await self._book.retire(reply.guild.id, id)
            await reply.show(reply.say("answer_retired", id=id))

        await self._services.respond(origin, command, check=require_moderator)

    @app_commands.command(name="list")
    async def listing(self, origin: Any, before: Id | None = None, text: Text = "") -> None:
        """List the trusted answers: the latest, or the nearest to a text

        Args:
            before: Only answers with a lower number
            text: What to look for
        """
        await self._services.respond(
            origin, lambda reply: self._list(reply, before, text), check=require_moderator
        )

    @app_commands.command(name="import")
    async def importing(self, origin: Any, file: discord.Attachment) -> None:
        """Add answers from a table

        Args:
            file: CSV with the columns question and answer, or Q and A
        """

        async def command(reply: Reply) -> None:
            if file.size > _MAX_FILE_MB * 10**6:
                raise Refusal("file_too_large", megabytes=_MAX_FILE_MB)
            table = await asyncio.to_thread(_read, file.filename, await file.read())
            await reply.show(reply.say("importing", count=len(table.pairs)))
            added = len(await self._add(reply, table.pairs))
            counts = {"known": len(table.pairs) - added, "skipped": table.skipped}
            await reply.show(reply.say("imported", count=added, **counts))

        await self._services.respond(origin, command, check=require_moderator)

    @app_commands.command()
    async def mark(self, origin: Any, link: str = "") -> None:
        """Mark a reply, or a message in a thread, as the answer

        Args:
            link: A link to the message
        """

        async def command(reply: Reply) -> None:
            replied = origin.message.reference if isinstance(origin, commands.Context) else None
            here = f"https://discord.com/channels/{reply.guild.id}/{origin.channel.id}"
            found = arguments.MESSAGE_LINK.fullmatch(
                link or f"{here}/{replied and replied.message_id}"
            )
            if not found:
                raise Refusal("mark_usage")
            await marking.mark(self._services, reply, await arguments.linked_message(reply, found))

        await self._services.respond(origin, command)

    def _author(self, reply: Reply) -> Author:
        return reply.member.id, reply.member.display_name

    async def _add(self, reply: Reply, pairs: list[tuple[str, str]]) -> list[int]:
        now = clock.now()
        try:
            return await self._book.add(reply.guild.id, pairs, self._author(reply), now)
        except InputError as error:
            raise Refusal("not_imported", why=escape(str(error))) from None

    async def _offer(self, reply: Reply, id: int) -> Offer:
        """An answer that the moderator can't read is as good as not there."""
        offers = await self._services.app.tables.answers.of_answer(reply.guild.id, id)
        if not (offers := await showable(reply.own_audience, offers)):
            raise Refusal("unknown_answer")
        return offers[0]

    async def _list(self, reply: Reply, before: int | None, text: str) -> None:
        guild, footer = reply.guild, ""
        if text:
            found = await self._services.on_request.find(
                reply.audience, [text], Trust.SOLVED, _PAGE
            )
            offers = [offer for offer, _ in found]
        else:
            latest = await self._services.app.tables.answers.latest(
                guild.id, before or 1 << 62, 30 * _PAGE
            )
            readable = await showable(reply.audience, latest)
            offers = [
                offer
                for offer in readable[:_PAGE]
                if await self._services.rechecker.are_current([offer])
            ]
            if len(readable) > _PAGE:
                footer = reply.say("answers_more", id=readable[_PAGE - 1].answer_id)
        if not offers:
            raise Refusal("no_answers")
        lines = [
            x for o in offers for x in cards.listed(o, f"#{o.answer_id}", guild, reply.language)
        ]
        await self._services.quotes.post(reply, "answers", lines, footer, None)


def _read(name: str, content: bytes) -> Table:
    suffix = Path(name).suffix
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table" + (suffix if suffix[1:].isalnum() else "")[:8])
        path.write_bytes(content)
        try:
            return read_answered(path)
        except InputError as error:
            why = str(error).removeprefix(f"{path}: ")[:500]
            raise Refusal("not_imported", why=escape(why)) from None
