"""Build every cog, and give each only what it uses."""

from discord.ext import commands

from s2v.app import App
from s2v.config import Config
from s2v.store.outbox import Outbox
from s2v_cogs.access.indexed_places import IndexedPlaces
from s2v_cogs.access.search_access import AccessProver
from s2v_cogs.access.spoilers import SpoilerChannels
from s2v_cogs.answers.new_questions import NewQuestions
from s2v_cogs.answers.on_request import AnswersOnRequest
from s2v_cogs.answers.posts import SuggestionPosts
from s2v_cogs.answers.ticks_and_tags import TicksAndTags
from s2v_cogs.background import Background
from s2v_cogs.ingest.backfill import Backfill
from s2v_cogs.ingest.events import MessageEvents
from s2v_cogs.ingest.live_batches import LiveBatches
from s2v_cogs.ingest.lost_places import LostPlaces
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.ingest.retry_queue import RetryQueue
from s2v_cogs.ingest.sweep import Sweep
from s2v_cogs.ingest.unstored_questions import UnstoredQuestions
from s2v_cogs.lifecycle.connection import Connection
from s2v_cogs.lifecycle.feature_wiring import FeatureWiring
from s2v_cogs.lifecycle.rounds import Rounds
from s2v_cogs.mydata import MyDataCommands
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.posts.quotes import Quotes
from s2v_cogs.posts.strays import Strays
from s2v_cogs.posts.updater import PostUpdater
from s2v_cogs.posts.writer import PostWriter
from s2v_cogs.review.case_log import CaseLog
from s2v_cogs.review.watching import RaidWatch
from s2v_cogs.search.compare import CompareCommand
from s2v_cogs.search.pages import PageFinder
from s2v_cogs.search.similar import SimilarCommand
from s2v_cogs.services import Services
from s2v_cogs.settings.commands import SettingsCommands
from s2v_cogs.settings.confirmation import Confirmations
from s2v_cogs.settings.index_switch import IndexSwitch
from s2v_cogs.settings.retention import Retention
from s2v_cogs.settings.status import StatusReport
from s2v_cogs.ui.member_names import MemberNames
from s2v_cogs.ui.rate_limits import Reporting
from s2v_cogs.ui.responder import Responder


class Wiring:
    """The parts that cogs share, each built once. Nothing but `setup` is given this."""

    def __init__(self, bot: commands.Bot, config: Config, app: App) -> None:
        self._bot = bot
        self._config = config
        self._app = app
        self._tables = app.tables
        self._background = Background()
        self._respond = Responder(app.tables.settings)
        self._reporting = Reporting()
        self._build_access()
        self._build_ingest()
        self._build_posts()
        self._features = FeatureWiring(self._services)

    def cogs(self) -> list[commands.Cog]:
        """Return the cogs. They are unloaded in this order too, and the last closes the app."""
        return [
            *self._metrics(),
            *self._search(),
            self._settings(),
            self._my_data(),
            *self._review(),
            *self._answers(),
            self._message_events(),
            self._connection(),
            self._rounds(),
        ]

    def _build_access(self) -> None:
        self._indexed = IndexedPlaces(self._bot, self._tables.settings)
        self._spoilers = SpoilerChannels(self._bot)
        self._prover = AccessProver(self._tables.places, self._spoilers)

    def _build_ingest(self) -> None:
        app = self._app
        tables = self._tables
        self._retries = RetryQueue(app.freshness)
        self._backfill = Backfill(
            self._bot,
            self._background,
            self._indexed,
            tables.settings,
            tables.places,
            app.freshness,
            app.writer,
        )
        self._batches = LiveBatches(app.writer, self._backfill, self._retries)
        self._rechecker = Rechecker(
            self._bot,
            tables.messages,
            tables.answers,
            app.freshness,
            app.writer,
            app.eraser,
            app.answers,
        )
        self._raid_watch = RaidWatch(
            self._background,
            self._indexed,
            tables.settings,
            app.freshness,
            app.review,
            self._rechecker,
        )

    def _build_posts(self) -> None:
        tables = self._tables
        outbox = Outbox(self._config.data_dir)
        writer = PostWriter(self._bot, outbox)
        names = MemberNames()
        self._views = PrivateViews()
        self._strays = Strays(self._bot, self._config.shards, tables.posts, outbox, writer)
        self._quotes = Quotes(tables.posts, writer, self._views, names)
        self._log = CaseLog(tables.cases, tables.settings, tables.places)
        self._suggestion_posts = SuggestionPosts(tables.answers, tables.suggestions, names)
        self._posts = PostUpdater(
            self._bot,
            self._background,
            writer,
            self._views,
            kinds=[self._strays, self._quotes, self._log, self._suggestion_posts],
        )
        self._app.database.after_commit = self._posts.wake

    @property
    def _services(self) -> Services:
        app = self._app
        return Services(
            bot=self._bot,
            config=self._config,
            app=app,
            backfill=self._backfill,
            indexed=self._indexed,
            prover=self._prover,
            rechecker=self._rechecker,
            pages=PageFinder(
                app.search, app.answer_finder, self._prover, self._rechecker, self._backfill
            ),
            on_request=AnswersOnRequest(app.answer_finder, self._prover, self._rechecker),
            posts=self._posts,
            views=self._views,
            quotes=self._quotes,
            log=self._log,
            suggestions=self._suggestion_posts,
            reporting=self._reporting,
            respond=self._respond,
        )

    def _metrics(self) -> list[commands.Cog]:
        if not self._config.metrics_port:
            return []
        from s2v_cogs.lifecycle.metrics import Metrics  # needs the metrics extra

        queues = {
            "backfill": self._backfill.depth,
            "retries": self._retries.depth,
            "raid check": self._raid_watch.depth,
            "ingest": self._batches.depth,
        }
        port = self._config.metrics_port + min(self._config.shards.ids)
        return [Metrics(self._bot, self._app, port, queues, self._batches)]

    def _search(self) -> list[commands.Cog]:
        app = self._app
        pages = PageFinder(
            messages=app.search,
            answers=app.answer_finder,
            prover=self._prover,
            rechecker=self._rechecker,
            backfill=self._backfill,
        )
        return [
            SimilarCommand(self._bot, self._respond, self._tables.settings, pages, self._quotes),
            CompareCommand(self._bot, self._respond, app.encode_queue),
        ]

    def _settings(self) -> commands.Cog:
        tables = self._tables
        confirmations = Confirmations(self._respond)
        index_switch = IndexSwitch(
            settings=tables.settings,
            places=tables.places,
            eraser=self._app.eraser,
            indexed=self._indexed,
            backfill=self._backfill,
            confirmations=confirmations,
        )
        retention = Retention(
            settings=tables.settings,
            messages=tables.messages,
            eraser=self._app.eraser,
            confirmations=confirmations,
        )
        status = StatusReport(
            settings=tables.settings,
            places=tables.places,
            messages=tables.messages,
            indexed=self._indexed,
            backfill=self._backfill,
        )
        return SettingsCommands(
            respond=self._respond,
            settings=tables.settings,
            index_switch=index_switch,
            retention=retention,
            status=status,
            confirmations=confirmations,
            feature_groups=self._features.command_groups(),
            show_report=self._features.report(),
        )

    def _my_data(self) -> commands.Cog:
        return MyDataCommands(
            respond=self._respond,
            tables=self._tables,
            eraser=self._app.eraser,
            posts=self._posts,
            own_policy=self._config.privacy_policy,
        )

    def _review(self) -> list[commands.Cog]:
        return self._features.review_cogs()

    def _answers(self) -> list[commands.Cog]:
        tables = self._tables
        return [
            *self._features.answer_cogs(),
            TicksAndTags(
                self._bot, tables.messages, tables.opt_outs, tables.suggestions, self._app.answers
            ),
        ]

    def _message_events(self) -> commands.Cog:
        app = self._app
        new_questions = NewQuestions(
            self._tables.settings,
            self._tables.suggestions,
            app.freshness,
            app.writer,
            app.answer_finder,
            self._prover,
            self._rechecker,
        )
        return MessageEvents(
            self._bot,
            self._indexed,
            self._tables.messages,
            app.freshness,
            app.writer,
            app.eraser,
            self._batches,
            self._retries,
            observers=[self._raid_watch, new_questions],
        )

    def _connection(self) -> commands.Cog:
        return Connection(
            self._bot,
            self._app.database,
            self._tables.settings,
            self._app.freshness,
            self._backfill,
            self._spoilers,
            self._posts,
        )

    def _rounds(self) -> commands.Cog:
        app = self._app
        tables = self._tables
        sweep = Sweep(
            self._bot,
            tables.settings,
            tables.places,
            tables.messages,
            app.freshness,
            self._rechecker,
            UnstoredQuestions(self._bot, tables.suggestions, app.freshness, app.writer, app.eraser),
        )
        return Rounds(
            bot=self._bot,
            app=app,
            shards=self._config.shards,
            background=self._background,
            respond=self._respond,
            backfill=self._backfill,
            retries=self._retries,
            sweep=sweep,
            lost_places=LostPlaces(self._bot, tables.places, app.eraser),
            posts=self._posts,
            views=self._views,
            strays=self._strays,
        )
