"""Ask Discord what history doesn't say of an answer: if a moderator wrote it, and who reacted.

Each takes requests, so it is asked only about the messages that turned out to be answers.
"""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import discord

from s2v.answers.service import AnswerService
from s2v.records.answer import Offer
from s2v.records.message import Approval, Message, Sender
from s2v.store.tables.answers import Answers
from s2v_cogs.access import audience, members
from s2v_cogs.ingest import approvals
from s2v_cogs.refusal import Refusal

log = logging.getLogger(__name__)

_ANSWERS_AT_ONCE = 500


@dataclass(frozen=True)
class AnswerChecks:
    """Goes through the unconfirmed answers that are new."""

    bot: discord.Client
    answers: Answers
    service: AnswerService

    async def check_all(self) -> None:
        for guild_id in await self.answers.guild_ids_with_unchecked():
            if (guild := self.bot.get_guild(guild_id)) and not guild.unavailable:
                await self.check(guild)

    async def check(self, guild: discord.Guild) -> None:
        try:
            while True:
                ids, offers = await self.answers.unchecked(guild.id, _ANSWERS_AT_ONCE)
                if not ids:
                    return
                pieces = {
                    p.id: p
                    for offer in offers
                    for p in offer.answer_pieces
                    if p.sender == Sender.MEMBER
                }
                reacted_ids = await self.answers.approved(pieces, "unread")
                found = await self._by_moderators(guild, list(pieces.values()))
                for message_id in reacted_ids:
                    found += await self._by_reactions(guild, pieces[message_id], offers)
                await self.service.note_checked(guild.id, ids, found, reacted_ids)
        except (discord.HTTPException, Refusal) as error:
            log.warning("Answers in server %d will be checked later: %s", guild.id, error)

    async def _by_moderators(
        self, guild: discord.Guild, messages: Sequence[Message]
    ) -> list[tuple[int, Approval]]:
        authors = await members.look_up(guild, (message.author_id for message in messages))
        return [
            (message.id, Approval(author.id, "wrote", by_moderator=True, witnessed=False))
            for message in messages
            if (author := authors.get(message.author_id))
            and members.moderates_any(author, [message.place.parent_id])
        ]

    async def _by_reactions(
        self, guild: discord.Guild, stored: Message, offers: Sequence[Offer]
    ) -> list[tuple[int, Approval]]:
        """Return the reactions that count: an asker's, and a moderator's ✅."""
        place = stored.place
        # Discord bans a bot that is refused too often.
        if not audience.bot_can_read(guild.get_channel(place.parent_id)):
            return []
        asker_ids = {m.author_id for o in offers if stored in o.answer_pieces for m in o.asked_in}
        channel = self.bot.get_partial_messageable(place.id, guild_id=guild.id)
        with suppress(discord.NotFound, discord.Forbidden):
            message = await channel.fetch_message(stored.id)
            given = (await approvals.by_reactions([message], guild, place))[stored.id]
            return [(stored.id, a) for a in given if a.by_moderator or a.user_id in asker_ids]
        return []
