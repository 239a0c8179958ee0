"""Tell whether the bot is storing a place's messages right now."""

import discord

from s2v.records.message import Place, Sender
from s2v.store.tables.settings import Settings
from s2v_cogs.access import audience, coverage


def has_intents(client: discord.Client) -> bool:
    """Whether messages arrive with their text. If not, nothing that is read can be trusted."""
    intents = client.intents
    return intents.guilds and intents.guild_messages and intents.message_content


class IndexedPlaces:
    """The places that a rule turns on and that the bot can read."""

    def __init__(self, client: discord.Client, settings: Settings) -> None:
        self._client = client
        self._settings = settings

    @property
    def has_intents(self) -> bool:
        return has_intents(self._client)

    def is_on(self, guild: discord.Guild, place: Place) -> bool:
        rules = self._settings.rules.get(guild.id)
        if not rules or not self.has_intents:
            return False
        is_readable = audience.bot_can_read(guild.get_channel(place.parent_id))
        return is_readable and coverage.covers(rules, guild, place)

    def takes(self, guild: discord.Guild, place: Place, sender: Sender) -> bool:
        """Whether a place is on, and for this kind of sender."""
        if sender == Sender.BOT and not self._settings.takes_bots(place):
            return False
        return self.is_on(guild, place)
