"""Check with Discord the questions that have a suggestion, but are not among the stored messages.

A help channel need not be indexed. Its suggestions still have to go when their questions do.
"""

from dataclasses import dataclass

import discord

from s2v.archive.erasing import Eraser
from s2v.archive.freshness import Freshness
from s2v.archive.writing import MessageWriter
from s2v.store.tables.suggestions import Suggestions, UnstoredQuestion
from s2v_cogs.access import audience
from s2v_cogs.ingest.recheck import UNKNOWN_CHANNEL, Budget

_HIGHEST_ID = 2**63 - 1
_QUESTIONS_A_ROUND = 300


@dataclass
class _Pass:
    """One pass over a server's questions, from the latest suggestion down."""

    began: int
    before_suggestion_id: int = _HIGHEST_ID
    is_whole: bool = True
    """Discord has answered throughout."""


class UnstoredQuestions:
    """Fetches each such question once after events were missed, at a request apiece."""

    def __init__(
        self,
        client: discord.Client,
        suggestions: Suggestions,
        freshness: Freshness,
        writer: MessageWriter,
        eraser: Eraser,
    ) -> None:
        self._client = client
        self._suggestions = suggestions
        self._freshness = freshness
        self._writer = writer
        self._eraser = eraser
        self._passes: dict[int, _Pass] = {}
        self._clean_since: dict[int, int] = {}

    def is_due(self, guild_id: int) -> bool:
        """Whether events may have been missed since a server's last whole pass began."""
        return not self._freshness.is_confirmed(guild_id, self._clean_since.get(guild_id, 0))

    async def run_round(self, guilds: list[discord.Guild], budget: Budget) -> None:
        """Go on with the passes of those servers that are due, while the budget lasts."""
        due = [guild for guild in guilds if self.is_due(guild.id)]
        if not due:
            return
        now = self._freshness.now()
        with_questions = await self._suggestions.guild_ids_with_unstored_questions()
        for guild in due:
            if guild.id not in with_questions:
                self._passes.pop(guild.id, None)
                self._clean_since[guild.id] = now
            elif budget.left > 0:
                await self._continue_pass(guild, budget)

    async def _continue_pass(self, guild: discord.Guild, budget: Budget) -> None:
        current = self._passes.setdefault(guild.id, _Pass(self._freshness.now()))
        questions = await self._suggestions.unstored_questions(
            guild.id, current.before_suggestion_id, _QUESTIONS_A_ROUND
        )
        for question in questions:
            if budget.left <= 0:
                return
            # Discord bans a bot that is refused too often.
            if audience.bot_can_read(guild.get_channel(question.place.parent_id)):
                budget.left -= 1
                if not await self._check(guild, question):
                    current.is_whole = False
            current.before_suggestion_id = question.suggestion_id
        if len(questions) < _QUESTIONS_A_ROUND:
            del self._passes[guild.id]
            self._clean_since[guild.id] = current.began if current.is_whole else 0

    async def _check(self, guild: discord.Guild, question: UnstoredQuestion) -> bool:
        """Follow a question's deletion or edit, and return whether Discord gave an answer."""
        place = question.place
        channel = self._client.get_partial_messageable(place.id, guild_id=guild.id)
        try:
            message = await channel.fetch_message(question.message_id)
        except discord.NotFound as error:
            if error.code == UNKNOWN_CHANNEL:
                await self._eraser.delete_channel(guild.id, place.id)
            else:
                await self._eraser.delete([question.message_id])
            return True
        except discord.Forbidden:
            return True  # access that comes back makes the server doubtful again
        except discord.HTTPException:
            return False

        # Only a request for approval shows the question's words.
        if question.is_pending:
            if message.edited_at and message.edited_at.timestamp() >= question.suggested_at:
                await self._writer.note_unstored_edit(message.id, message.content)
            elif message.id == place.id and (post := guild.get_thread(place.id)):
                await self._suggestions.question_renamed(post.id, post.name)
        return True
