"""What the cogs share."""

from collections.abc import Callable
from dataclasses import dataclass

from discord.ext import commands

from s2v.archive import Archive
from s2v.config import Config
from s2v_cogs.audience import Audience
from s2v_cogs.backfill import Backfill
from s2v_cogs.background import Background
from s2v_cogs.quotes import Quotes
from s2v_cogs.replies import Reporting, Responder
from s2v_cogs.review.log import Log
from s2v_cogs.setbacks import Setbacks
from s2v_cogs.suggest.posts import SuggestionPosts


@dataclass
class Load:
    """How busy the cogs are, for the metrics."""

    queues: dict[str, Callable[[], int]]
    on_stored: Callable[[float], None] = lambda seconds: None


@dataclass(frozen=True)
class Services:
    bot: commands.Bot
    config: Config
    archive: Archive
    background: Background
    backfill: Backfill
    quotes: Quotes
    log: Log
    suggestions: SuggestionPosts
    reporting: Reporting
    respond: Responder
    setbacks: Setbacks
    load: Load

    async def gates(self, audience: Audience) -> frozenset[int]:
        """Return the channels and stored private threads that an audience may be shown."""
        return await audience.gates(await self.archive.places.private_threads(audience.guild.id))

    async def follow(self) -> None:
        """Bring the bot's own posts into line with what has been edited or erased."""
        await self.quotes.follow()
        await self.log.follow()
        await self.suggestions.follow()
