"""Keep one card for each case in the moderators' log channel."""

from collections.abc import Callable
from functools import partial

import discord

from s2v.records.case import Case
from s2v.records.post import KindName, OutdatedPost
from s2v.store.tables.case_rows import NO_CARD
from s2v.store.tables.cases import Cases
from s2v.store.tables.places import Places
from s2v.store.tables.settings import Settings
from s2v_cogs.access.audience import Audience
from s2v_cogs.posts.kinds import Look, Revision
from s2v_cogs.review import cards, controls
from s2v_cogs.review.buttons import CasePage
from s2v_cogs.review.visible_case import CaseReader
from s2v_cogs.ui import language

SECONDS_APART = 1.1
"""A channel takes about five messages or edits in five seconds."""


class CaseLog:
    """Tells the post updater how each card should look."""

    name: KindName = "case"

    def __init__(
        self,
        cases: Cases,
        settings: Settings,
        places: Places,
        on_first_card: Callable[[Case, int, int], None],
    ) -> None:
        """`on_first_card` is given each case once, with the ids of the log and of its card."""
        self._on_first_card = on_first_card
        self._cases = cases
        self._reader = CaseReader(cases, places, settings)
        self._settings = settings
        self.seconds_apart = SECONDS_APART

    async def revise(self, guild: discord.Guild, post: OutdatedPost) -> Revision | None:
        case = await self._cases.get(post.id)
        if not case:
            return None
        channel = guild.get_channel(post.channel_id or 0)
        # A message that someone deleted comes back only if the raid goes on.
        was_deleted = case.card_id == NO_CARD
        if was_deleted or not isinstance(channel, discord.TextChannel):
            record = partial(self._cases.record_card, case, None)
            return Revision.record_only(record)
        record = partial(self._record, case, channel.id)
        visible = await self._reader.read(Audience.public(guild, channel), case)
        if visible.expired and not case.card_id:
            return Revision(channel.id, message_id=None, look=None, record=record)
        spoken = self._language(guild, visible.text)
        ping_role_id = self._settings.automation(guild.id).ping_role_id
        look = Look(
            cards.embed(visible, guild, spoken),
            controls.for_case(visible, spoken, CasePage(case.id), private=False),
            ping=None if case.was_posted else guild.get_role(ping_role_id or 0),
        )
        return Revision(channel.id, case.card_id, look, record)

    async def _record(self, case: Case, channel_id: int, card_id: int | None) -> None:
        await self._cases.record_card(case, channel_id, card_id)
        if card_id and not case.was_posted:
            self._on_first_card(case, channel_id, card_id)

    def _language(self, guild: discord.Guild, text: str) -> str:
        """Go by the server's setting, then the case's text, then the server's locale."""
        chosen = self._settings.languages.get(guild.id)
        locale = None if text or chosen else guild.preferred_locale
        return language.choose(locale, chosen, text)
