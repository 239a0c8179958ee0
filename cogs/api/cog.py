"""The cog through which a host bot searches, finds answers and encodes."""

from collections.abc import Iterable
from typing import overload

import discord
from discord.ext import commands

from s2v.errors import S2VError
from s2v.models.vectors import Floats
from s2v.records import search as records
from s2v.search.encode_queue import EncodeQueue
from s2v_cogs.access.audience import Audience
from s2v_cogs.access.channels import Source, link_to
from s2v_cogs.answers.cards import vouched_for
from s2v_cogs.answers.on_request import ScoredOffer
from s2v_cogs.answers.sure_answers import SureAnswers
from s2v_cogs.api.results import Answer, Match
from s2v_cogs.posts.match_lines import matching_text
from s2v_cogs.refusal import Refusal
from s2v_cogs.search.pages import DEFAULT_COUNT, PageFinder, Search
from s2v_cogs.ui.excerpts import hide_spoilers

Destination = Source
"""Where results may be shown: a server's channel or thread."""

_MOST_MATCHES = 25
_LONGEST_QUERY_CHARACTERS = 4000
"""The longest message on Discord."""


class S2V(commands.Cog, name="S2V"):
    """s2v for a host bot's own code.

    `search` and `suggest` take exactly one audience, and return only what it may read.
    `shown_in` is everyone who can view a channel or thread. `shown_to` is one member, for a reply
    that nobody else sees.
    """

    def __init__(
        self,
        bot: commands.Bot,
        pages: PageFinder,
        sure_answers: SureAnswers,
        encode_queue: EncodeQueue,
    ) -> None:
        self._bot = bot
        self._pages = pages
        self._sure_answers = sure_answers
        self._encode_queue = encode_queue
        self._is_loaded = True

    async def cog_unload(self) -> None:
        self._is_loaded = False

    @overload
    async def search(self, text: str, *, shown_in: Destination, top: int = ...) -> list[Match]: ...

    @overload
    async def search(
        self, text: str, *, shown_to: discord.Member, top: int = ...
    ) -> list[Match]: ...

    async def search(
        self,
        text: str,
        *,
        shown_in: Destination | None = None,
        shown_to: discord.Member | None = None,
        top: int = DEFAULT_COUNT,
    ) -> list[Match]:
        """Return the messages that `/similar` would show for a text, the best first."""
        self._require_loaded()
        if not 1 <= top <= _MOST_MATCHES:
            raise ValueError(f"top goes from 1 to {_MOST_MATCHES}.")
        audience = await self._audience(shown_in, shown_to)
        if not audience:
            return []
        search = Search(text=text[:_LONGEST_QUERY_CHARACTERS], count=top)
        try:
            page = await self._pages.find(audience, search, number=0)
        except Refusal:  # the text has no words, or Discord didn't answer
            return []
        return [_match(each) for each in page.matches]

    @overload
    async def suggest(
        self, text: str, *, shown_in: Destination, confirmed_only: bool = ...
    ) -> list[Answer]: ...

    @overload
    async def suggest(
        self, text: str, *, shown_to: discord.Member, confirmed_only: bool = ...
    ) -> list[Answer]: ...

    async def suggest(
        self,
        text: str,
        *,
        shown_in: Destination | None = None,
        shown_to: discord.Member | None = None,
        confirmed_only: bool = True,
    ) -> list[Answer]:
        """Return the answers that s2v is sure enough of to offer for a question. Often none."""
        self._require_loaded()
        audience = await self._audience(shown_in, shown_to)
        if not audience:
            return []
        try:
            found = await self._sure_answers.find(
                audience,
                [text[:_LONGEST_QUERY_CHARACTERS]],
                is_post=False,
                confirmed_only=confirmed_only,
            )
        except Refusal:  # Discord didn't say who the answers' authors are
            return []
        return [_answer(each) for each in found]

    async def encode(self, texts: Iterable[str]) -> Floats:
        """Return a float32 row for each text, of length 1, or 0 if it has nothing to match.

        It uses the model that the bot has loaded, in turns, so that members' searches go first.
        """
        self._require_loaded()
        if isinstance(texts, str):
            raise TypeError("encode() takes a list of texts.")
        return await self._encode_queue.vectors(list(texts))

    @property
    def fingerprint(self) -> str:
        """Differs between models whose vectors must not be compared."""
        return self._encode_queue.model.fingerprint

    async def _audience(self, shown_in: object, shown_to: object) -> Audience | None:
        """Return the readers as they are now, or None if they or their server have gone.

        A host may have kept its channel or member since before a change of roles, which discord.py
        doesn't carry over to every object.
        """
        if shown_to is None and isinstance(shown_in, Destination):
            guild = self._available(shown_in.guild.id)
            return Audience.public(guild, shown_in) if guild else None
        if shown_in is None and isinstance(shown_to, discord.Member):
            guild = self._available(shown_to.guild.id)
            if not guild:
                return None
            try:
                return Audience.private(await guild.fetch_member(shown_to.id), destination=None)
            except discord.NotFound:
                return None
        raise TypeError(
            "Say who will see the results, with one of shown_in= (a server's channel or thread) "
            "and shown_to= (a discord.Member)."
        )

    def _available(self, guild_id: int) -> discord.Guild | None:
        guild = self._bot.get_guild(guild_id)
        return guild if guild and not guild.unavailable else None

    def _require_loaded(self) -> None:
        if not self._is_loaded:
            raise S2VError('s2v was unloaded or reloaded. Call bot.get_cog("S2V") again.')


def _match(match: records.Match) -> Match:
    message = match.message
    return Match(
        message_id=message.id,
        channel_id=message.place.id,
        author_id=message.author_id,
        text=hide_spoilers(matching_text(match, between_pieces="\n")),
        score=float(match.score),
        jump_url=link_to(message.place, message.id),
    )


def _answer(found: ScoredOffer) -> Answer:
    offer = found.offer
    message = offer.answered_in
    return Answer(
        message_id=message.id if message else None,
        text=hide_spoilers(vouched_for(offer.answer, offer)),
        question=hide_spoilers(vouched_for(offer.question, offer)),
        score=float(found.score),
        jump_url=link_to(message.place, message.id) if message else None,
        is_confirmed=offer.trust.is_confirmed,
    )
