"""What the cogs share."""

from dataclasses import dataclass

from discord.ext import commands

from s2v.app import App
from s2v.config import Config
from s2v_cogs.access.indexed_places import IndexedPlaces
from s2v_cogs.access.search_access import AccessProver
from s2v_cogs.answers.on_request import AnswersOnRequest
from s2v_cogs.answers.posts import SuggestionPosts
from s2v_cogs.ingest.backfill import Backfill
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.posts.quotes import Quotes
from s2v_cogs.posts.updater import PostUpdater
from s2v_cogs.review.case_log import CaseLog
from s2v_cogs.search.pages import PageFinder
from s2v_cogs.ui.rate_limits import Reporting
from s2v_cogs.ui.responder import Responder


@dataclass(frozen=True)
class Services:
    bot: commands.Bot
    config: Config
    app: App
    backfill: Backfill
    indexed: IndexedPlaces
    prover: AccessProver
    rechecker: Rechecker
    pages: PageFinder
    on_request: AnswersOnRequest
    posts: PostUpdater
    views: PrivateViews
    quotes: Quotes
    log: CaseLog
    suggestions: SuggestionPosts
    reporting: Reporting
    respond: Responder
