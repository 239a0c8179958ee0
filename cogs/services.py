"""What the cogs share."""

from collections.abc import Callable
from dataclasses import dataclass

from discord.ext import commands

from s2v.archive import Archive
from s2v.config import Config
from s2v_cogs.audience import Audience
from s2v_cogs.backfill import Backfill
from s2v_cogs.background import Background
from s2v_cogs.gates import Gates, gates_for
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.posts.strays import Strays
from s2v_cogs.posts.updater import PostUpdater
from s2v_cogs.quotes import Quotes
from s2v_cogs.replies import Reporting, Responder
from s2v_cogs.review.log import Log
from s2v_cogs.setbacks import Setbacks
from s2v_cogs.spoilers import SpoilerChannels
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
    posts: PostUpdater
    views: PrivateViews
    strays: Strays
    quotes: Quotes
    log: Log
    suggestions: SuggestionPosts
    reporting: Reporting
    respond: Responder
    setbacks: Setbacks
    spoilers: SpoilerChannels
    load: Load

    async def gates(self, audience: Audience, opted_into: int | None = None) -> Gates:
        """Return what a search for an audience may draw on, given a spoiler channel it chose."""
        spoiler_ids = await self.spoilers.of_guild(audience.guild.id)
        return await gates_for(self.archive, audience, spoiler_ids - {opted_into})
