"""What the cogs share."""

from collections.abc import Callable
from dataclasses import dataclass

from discord.ext import commands

from s2v.app import Archive
from s2v.config import Config
from s2v_cogs.access.audience import Audience
from s2v_cogs.access.search_access import SearchAccess, gates_for
from s2v_cogs.access.spoilers import SpoilerChannels
from s2v_cogs.answers.posts import SuggestionPosts
from s2v_cogs.background import Background
from s2v_cogs.ingest.backfill import Backfill
from s2v_cogs.ingest.retry_queue import RetryQueue
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.posts.quotes import Quotes
from s2v_cogs.posts.strays import Strays
from s2v_cogs.posts.updater import PostUpdater
from s2v_cogs.review.log import Log
from s2v_cogs.ui.reply import Reporting, Responder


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
    setbacks: RetryQueue
    spoilers: SpoilerChannels
    load: Load

    async def gates(self, audience: Audience, opted_into: int | None = None) -> SearchAccess:
        """Return what a search for an audience may draw on, given a spoiler channel it chose."""
        spoiler_ids = await self.spoilers.of_guild(audience.guild.id)
        return await gates_for(self.archive, audience, spoiler_ids - {opted_into})
