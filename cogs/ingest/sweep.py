"""Go slowly through all stored messages, for what was edited or deleted while the bot was away."""

from collections.abc import Sequence
from dataclasses import dataclass

import discord

from s2v.archive.freshness import Freshness
from s2v.records.message import Message
from s2v.store.tables.messages import Messages
from s2v.store.tables.places import Places
from s2v.store.tables.settings import Settings
from s2v_cogs.access import audience
from s2v_cogs.access.indexed_places import has_intents
from s2v_cogs.ingest.recheck import Budget, Rechecker
from s2v_cogs.ingest.unstored_questions import UnstoredQuestions

REQUESTS_A_ROUND = 300
_STORE_READS_A_ROUND = 300
_HIGHEST_ID = 2**63 - 1


@dataclass
class _Pass:
    """One pass over a server's messages."""

    began: int
    is_whole: bool
    """It began at the first message, and Discord has answered throughout."""
    has_checked_quotes: bool = False


class Sweep:
    """Rechecks each server in rounds, until a whole pass is newer than any missed event."""

    def __init__(
        self,
        client: discord.Client,
        settings: Settings,
        places: Places,
        messages: Messages,
        freshness: Freshness,
        rechecker: Rechecker,
        questions: UnstoredQuestions,
    ) -> None:
        self._client = client
        self._settings = settings
        self._places = places
        self._messages = messages
        self._freshness = freshness
        self._rechecker = rechecker
        self._questions = questions
        self._passes: dict[int, _Pass] = {}
        self._clean_since: dict[int, int] = {}
        self._visited_at: dict[int, int] = {}

    def due(self) -> list[discord.Guild]:
        """Return the servers where events may have been missed, longest unvisited first."""
        if not has_intents(self._client):
            return []
        due = [
            guild
            for guild in self._client.guilds
            if not guild.unavailable
            and (self._has_doubtful_messages(guild.id) or self._questions.is_due(guild.id))
        ]
        return sorted(due, key=lambda guild: self._visited_at.get(guild.id, 0))

    async def run_round(self) -> None:
        """Do one round's share. Where it stopped is stored, so that a restart loses no ground."""
        due = self.due()
        # Unstored questions get at most half, so that many of them hold up no stored message.
        share = REQUESTS_A_ROUND // 2
        for_questions = Budget(share)
        await self._questions.run_round(due, for_questions)

        budget = Budget(REQUESTS_A_ROUND - share + for_questions.left)
        reads_left = _STORE_READS_A_ROUND
        for guild in due:
            if budget.left <= 0 or reads_left <= 0:
                break
            if not self._has_doubtful_messages(guild.id):
                continue
            self._visited_at[guild.id] = self._freshness.now()
            reads_left -= await self._continue_pass(guild, budget, reads_left)

    def _has_doubtful_messages(self, guild_id: int) -> bool:
        if not self._settings.rules.get(guild_id):
            return False
        return not self._freshness.is_confirmed(guild_id, self._clean_since.get(guild_id, 0))

    async def _continue_pass(self, guild: discord.Guild, budget: Budget, most_reads: int) -> int:
        """Go on with a server's pass, and return how many reads of the store that took."""
        start = await self._places.swept(guild.id)
        current = self._passes.setdefault(
            guild.id, _Pass(self._freshness.now(), is_whole=not start)
        )
        if not current.has_checked_quotes:  # what the bot's posts show can't wait its turn
            current.has_checked_quotes = True
            await self._check(guild, await self._messages.quoted(guild.id), budget)

        position = start
        reads = 0
        while budget.left > 0 and reads < most_reads:
            reads += 1
            place_id, message_id = position or (_HIGHEST_ID, _HIGHEST_ID)
            messages = await self._messages.before(guild.id, place_id, message_id)
            if not messages:
                position = None
                del self._passes[guild.id]
                self._clean_since[guild.id] = current.began if current.is_whole else 0
                break
            await self._check(guild, messages, budget)
            if budget.failed:
                current.is_whole = False
            # A batch that was cut short is read again. What was checked of it then costs nothing.
            if budget.left > 0 or budget.failed:
                position = (messages[-1].place.id, messages[-1].id)
        if position != start:
            await self._places.set_swept(guild.id, position)
        return reads

    async def _check(
        self, guild: discord.Guild, messages: Sequence[Message], budget: Budget
    ) -> None:
        """Recheck those that the bot can read: Discord bans one that is refused too often."""
        parent_ids = {message.place.parent_id for message in messages}
        readable = {id for id in parent_ids if audience.bot_can_read(guild.get_channel(id))}
        reachable = [message for message in messages if message.place.parent_id in readable]
        budget.failed = False
        await self._rechecker.check(reachable, budget)
