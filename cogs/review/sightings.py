"""Decide whether review watches a message, and put what it reads of one in a record."""

from dataclasses import dataclass

import discord

from s2v.archive.freshness import Freshness
from s2v.records.case import Level, Sighting, Standing
from s2v.records.message import Place, Sender
from s2v.store.tables.settings import Settings
from s2v_cogs.access.indexed_places import IndexedPlaces
from s2v_cogs.ingest.extract import Extracted
from s2v_cogs.ingest.senders import is_from_webhook
from s2v_cogs.review import sensitivity
from s2v_cogs.review.standing import standing_of


@dataclass(frozen=True)
class Sightings:
    """Makes sightings, as yet without their files."""

    indexed: IndexedPlaces
    settings: Settings
    freshness: Freshness

    def level_in(self, guild: discord.Guild, place: Place) -> Level:
        if not self.indexed.is_on(guild, place):
            return "off"
        return sensitivity.level_of(self.settings, guild, place)

    def is_watched(
        self, message: discord.Message, extracted: Extracted, author: discord.Member | None
    ) -> bool:
        """Whether a message is a member's or a webhook's, in a watched place, and not exempt."""
        guild = message.guild
        if not guild or self.level_in(guild, extracted.place) == "off":
            return False
        if extracted.sender == Sender.MEMBER:
            return not sensitivity.is_exempt(self.settings, guild, author.roles if author else ())
        # A webhook's address can leak. A bot's posts and a followed channel's are no such risk.
        is_announcer = extracted.sender == Sender.ANNOUNCER
        return is_announcer and is_from_webhook(message) and not message.flags.is_crossposted

    def of(
        self, guild: discord.Guild, extracted: Extracted, author: discord.Member | None
    ) -> Sighting:
        if extracted.sender == Sender.MEMBER:
            standing = standing_of(author, extracted.place, discord.utils.utcnow())
        else:
            standing = Standing.WEBHOOK
        return Sighting(
            message=extracted.with_text(_all_text(extracted), self.freshness.now()),
            at=extracted.edited_at or extracted.sent_at,
            level=self.level_in(guild, extracted.place),
            standing=standing,
            forwarded=bool(extracted.forwards),
            edited=extracted.edited_at is not None,
        )


def _all_text(message: Extracted) -> str:
    """Return all that a reader sees, a command's or a forward's words too."""
    texts = [
        message.opening_title,
        message.content,
        *message.forwards,
        message.poll,
        message.embeds,
    ]
    return "\n".join(dict.fromkeys(filter(None, texts)))
