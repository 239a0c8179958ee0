"""Offer earlier questions to a member who is still typing `/similar`."""

import re
from contextlib import suppress
from functools import partial

import discord
from discord import app_commands

from s2v.errors import InputError
from s2v.records.search import Kind, Match, Scope
from s2v.search import pipeline
from s2v.search.in_store import MessageSearch
from s2v.search.readings import TypedQuery
from s2v.store.tables.settings import Settings
from s2v_cogs.access.audience import Audience
from s2v_cogs.access.search_access import AccessProver
from s2v_cogs.background import Background
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.posts.match_lines import matching_text
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.excerpts import plain
from s2v_cogs.ui.rate_limits import Cooldown

_CHOICE_UNITS = 100
_QUESTIONS = 5
_SECONDS = 1.5
"""Discord waits three, and the way there and back takes some."""
_USES_A_MINUTE = 120
_INSTRUCTION_MARK = re.compile(r'["“”„＂=]|(?<!\d)[:：](?!//)')


class EarlierQuestions:
    """Searches the questions that a member may read, in the time that Discord allows."""

    def __init__(
        self,
        settings: Settings,
        messages: MessageSearch,
        prover: AccessProver,
        rechecker: Rechecker,
        background: Background,
    ) -> None:
        self._settings = settings
        self._messages = messages
        self._prover = prover
        self._rechecker = rechecker
        self._background = background
        self._cooldown = Cooldown(uses=_USES_A_MINUTE, seconds=60)

    async def choices(
        self, interaction: discord.Interaction, typed: str
    ) -> list[app_commands.Choice[str]]:
        """Return what was typed, which Enter then keeps, and the questions. Or nothing."""
        member = interaction.user
        if not isinstance(member, discord.Member) or member.guild.unavailable:
            return []
        if not self._settings.indexes_anything(member.guild.id):
            return []
        # A large index takes some seconds to load, so that begins before anything is typed.
        load = partial(self._messages.load, member.guild.id)
        self._background.start(("loading an index", member.guild.id), load)
        typed = typed.strip()
        if not typed or plain(typed, _CHOICE_UNITS) != typed:
            return []
        questions: list[str] = []

        async def find() -> None:
            with suppress(Refusal, InputError, discord.HTTPException):
                self._cooldown.spend(member.id)
                audience = Audience.private(member, interaction.channel)
                questions.extend(await self._find(audience, typed))

        # A search that is late runs on, since a recheck may be in the middle of a write.
        name = ("autocomplete", interaction.id)
        self._background.start(name, find)
        await self._background.wait_for([name], _SECONDS)
        # Nothing in a chosen question is to be taken for a filter or a phrase.
        values = {text: _INSTRUCTION_MARK.sub(" ", text) for text in questions if text}
        if not values:
            return []
        values.pop(typed, None)
        pairs = [(typed, typed), *values.items()]
        return [app_commands.Choice(name=name, value=value) for name, value in pairs]

    async def _find(self, audience: Audience, typed: str) -> list[str]:
        access = await self._prover.for_audience(audience)
        # Asking who is in a private thread would take a request for each keystroke.
        access.narrow(access.open)
        query = TypedQuery(typed, is_unfinished=True)
        scope = Scope(access.open, kind=Kind.QUESTION)
        page = slice(0, _QUESTIONS)
        searchable = await self._messages.prepare(audience.guild.id, query, scope, page)
        found = await pipeline.search(searchable, access, self._rechecker)
        return [
            plain(_question_in(match), _CHOICE_UNITS)
            for match in found.hits[page]
            if found.doubtful.isdisjoint(match.sources)
        ]


def _question_in(match: Match) -> str:
    return matching_text(match, between_pieces=" ").removeprefix("… ")
