"""Build the parts that several cogs use."""

from functools import partial

import discord
from discord.ext import commands

from s2v.app import App
from s2v.config import Config, Feature
from s2v.store.outbox import Outbox
from s2v_cogs.access.indexed_places import IndexedPlaces
from s2v_cogs.access.search_access import AccessProver
from s2v_cogs.access.spoilers import SpoilerChannels
from s2v_cogs.answers.posts import SuggestionPosts
from s2v_cogs.api.announcer import Announcer
from s2v_cogs.background import Background
from s2v_cogs.ingest.answer_checks import AnswerChecks
from s2v_cogs.ingest.backfill import Backfill
from s2v_cogs.ingest.live_batches import LiveBatches
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.ingest.retry_queue import RetryQueue
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.posts.quotes import Quotes
from s2v_cogs.posts.strays import Strays
from s2v_cogs.posts.updater import PostUpdater
from s2v_cogs.posts.writer import PostWriter
from s2v_cogs.review.case_log import CaseLog
from s2v_cogs.review.sightings import Sightings
from s2v_cogs.review.watching import RaidWatch
from s2v_cogs.ui.member_names import MemberNames
from s2v_cogs.ui.rate_limits import Reporting
from s2v_cogs.ui.responder import Responder


class Shared:
    """One of each such part. Only the wiring sees this: a cog is given the parts themselves."""

    def __init__(self, bot: commands.Bot, config: Config, app: App) -> None:
        self.bot = bot
        self.config = config
        self.app = app
        self.tables = app.tables
        self.background = Background()
        self.respond = Responder(app.tables.settings)
        self.reporting = Reporting()
        self._build_access()
        self._build_ingest()
        self._build_posts()

    def _build_access(self) -> None:
        self.indexed = IndexedPlaces(self.bot, self.tables.settings)
        self.spoilers = SpoilerChannels(self.bot)
        self.prover = AccessProver(self.tables.places, self.spoilers)

    def _build_ingest(self) -> None:
        app = self.app
        tables = self.tables
        self.retries = RetryQueue(app.freshness)
        self.answer_checks = AnswerChecks(self.bot, tables.answers, app.answers)
        self.backfill = Backfill(
            self.bot,
            self.background,
            self.indexed,
            tables.settings,
            tables.places,
            app.freshness,
            app.writer,
            on_read=self._history_read,
        )
        self.batches = LiveBatches(app.writer, self.backfill, self.retries)
        self.rechecker = Rechecker(
            self.bot,
            tables.messages,
            tables.answers,
            app.freshness,
            app.writer,
            app.eraser,
            app.answers,
        )
        self.raid_watch = RaidWatch(
            self.bot,
            self.background,
            Sightings(self.indexed, tables.settings, app.freshness),
            tables,
            app.review,
            self.rechecker,
        )
        if self.config.has(Feature.REVIEW):
            self.backfill.on_unseen = self.raid_watch.note_unseen

    def _history_read(self, guild: discord.Guild) -> None:
        self.raid_watch.check_missed(guild)
        if self.config.has(Feature.SUGGESTIONS):
            check = partial(self.answer_checks.check, guild)
            self.background.start_or_repeat(("checking answers", guild.id), check)

    def _build_posts(self) -> None:
        tables = self.tables
        outbox = Outbox(self.config.data_dir)
        writer = PostWriter(self.bot, outbox)
        names = MemberNames()
        self.views = PrivateViews()
        self.strays = Strays(self.bot, self.config.shards, tables.posts, outbox, writer)
        self.quotes = Quotes(tables.posts, writer, self.views, names)
        announcer = Announcer(self.bot)
        # These run even for a feature that is off, whose posts must still lose what is erased.
        self.case_log = CaseLog(tables.cases, tables.settings, tables.places, announcer.case_opened)
        self.suggestion_posts = SuggestionPosts(
            tables.answers, tables.suggestions, names, announcer.suggestion_posted
        )
        self.updater = PostUpdater(
            self.bot,
            self.background,
            tables.posts,
            writer,
            self.views,
            kinds=[self.strays, self.quotes, self.case_log, self.suggestion_posts],
        )
        self.app.database.on_commit = self.updater.wake
