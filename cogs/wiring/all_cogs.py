"""List the plugin's cogs, and build those of search, settings, ingest and upkeep."""

from discord import app_commands
from discord.ext import commands

from s2v.app import App
from s2v.config import Config
from s2v_cogs.ingest.events import MessageEvents, MessageObserver
from s2v_cogs.ingest.lost_places import LostPlaces
from s2v_cogs.ingest.sweep import Sweep
from s2v_cogs.ingest.unstored_questions import UnstoredQuestions
from s2v_cogs.lifecycle.connection import Connection
from s2v_cogs.lifecycle.rounds import Rounds
from s2v_cogs.mydata import MyDataCommands
from s2v_cogs.search.autocomplete import EarlierQuestions
from s2v_cogs.search.compare import CompareCommand
from s2v_cogs.search.pages import PageFinder
from s2v_cogs.search.similar import SimilarCommand
from s2v_cogs.search.slang_commands import SlangCommands
from s2v_cogs.settings.bot_commands import BotCommands
from s2v_cogs.settings.commands import SettingsCommands
from s2v_cogs.settings.confirmation import Confirmations
from s2v_cogs.settings.index_switch import IndexSwitch
from s2v_cogs.settings.retention import Retention
from s2v_cogs.settings.status import StatusReport
from s2v_cogs.wiring import answers, review
from s2v_cogs.wiring.shared import Shared


def all_cogs(bot: commands.Bot, config: Config, app: App) -> list[commands.Cog]:
    """Return the cogs. They are unloaded in this order too, and the last closes the app."""
    shared = Shared(bot, config, app)
    new_questions = answers.new_questions(shared)
    answer_queue = answers.answer_queue(shared)
    return [
        *_metrics(shared),
        *_search(shared),
        _settings(shared, answers.answer_commands(shared, answer_queue)),
        _my_data(shared),
        *answers.cogs(shared, answer_queue),
        *review.cogs(shared),
        _message_events(shared, [shared.raid_watch, new_questions]),
        new_questions,
        _connection(shared),
        _rounds(shared),
    ]


def _metrics(shared: Shared) -> list[commands.Cog]:
    if not shared.config.metrics_port:
        return []
    from s2v_cogs.lifecycle.metrics import Metrics  # needs the metrics extra

    queues = {
        "backfill": shared.backfill.depth,
        "retries": shared.retries.depth,
        "raid check": shared.raid_watch.depth,
        "ingest": shared.batches.depth,
    }
    port = shared.config.metrics_port + min(shared.config.shards.ids)
    return [Metrics(shared.bot, shared.app, port, queues, shared.batches)]


def _search(shared: Shared) -> list[commands.Cog]:
    app = shared.app
    pages = PageFinder(
        messages=app.search,
        answers=app.answer_finder,
        prover=shared.prover,
        rechecker=shared.rechecker,
        backfill=shared.backfill,
    )
    settings = shared.tables.settings
    questions = EarlierQuestions(
        settings, app.search, shared.prover, shared.rechecker, shared.background
    )
    return [
        SimilarCommand(shared.bot, shared.respond, settings, pages, questions, shared.quotes),
        CompareCommand(shared.bot, shared.respond, app.encode_queue),
    ]


def _settings(shared: Shared, answer_commands: app_commands.Group) -> commands.Cog:
    tables = shared.tables
    confirmations = Confirmations(shared.respond)
    index_switch = IndexSwitch(
        settings=tables.settings,
        places=tables.places,
        eraser=shared.app.eraser,
        indexed=shared.indexed,
        backfill=shared.backfill,
        confirmations=confirmations,
    )
    retention = Retention(
        settings=tables.settings,
        messages=tables.messages,
        eraser=shared.app.eraser,
        confirmations=confirmations,
    )
    status = StatusReport(
        settings=tables.settings,
        places=tables.places,
        messages=tables.messages,
        indexed=shared.indexed,
        backfill=shared.backfill,
    )
    bots = BotCommands(
        respond=shared.respond,
        settings=tables.settings,
        messages=tables.messages,
        eraser=shared.app.eraser,
        indexed=shared.indexed,
        backfill=shared.backfill,
        confirmations=confirmations,
    )
    return SettingsCommands(
        respond=shared.respond,
        settings=tables.settings,
        index_switch=index_switch,
        retention=retention,
        status=status,
        confirmations=confirmations,
        feature_groups=[
            bots,
            SlangCommands(shared.respond, tables.settings),
            review.review_commands(shared),
            answers.suggest_commands(shared),
            answer_commands,
        ],
        show_report=answers.report(shared),
    )


def _my_data(shared: Shared) -> commands.Cog:
    return MyDataCommands(
        respond=shared.respond,
        tables=shared.tables,
        eraser=shared.app.eraser,
        posts=shared.updater,
        own_policy=shared.config.privacy_policy,
    )


def _message_events(shared: Shared, observers: list[MessageObserver]) -> commands.Cog:
    app = shared.app
    return MessageEvents(
        shared.bot,
        shared.indexed,
        shared.tables.messages,
        app.freshness,
        app.writer,
        app.eraser,
        shared.batches,
        shared.retries,
        observers,
    )


def _connection(shared: Shared) -> commands.Cog:
    return Connection(
        shared.bot,
        shared.app.database,
        shared.tables.settings,
        shared.app.freshness,
        shared.backfill,
        shared.spoilers,
        shared.updater,
    )


def _rounds(shared: Shared) -> commands.Cog:
    app = shared.app
    tables = shared.tables
    sweep = Sweep(
        shared.bot,
        tables.settings,
        tables.places,
        tables.messages,
        app.freshness,
        shared.rechecker,
        UnstoredQuestions(shared.bot, tables.suggestions, app.freshness, app.writer, app.eraser),
    )
    return Rounds(
        bot=shared.bot,
        app=app,
        shards=shared.config.shards,
        background=shared.background,
        respond=shared.respond,
        backfill=shared.backfill,
        retries=shared.retries,
        sweep=sweep,
        answer_checks=shared.answer_checks,
        lost_places=LostPlaces(shared.bot, tables.places, app.eraser),
        posts=shared.updater,
        views=shared.views,
        strays=shared.strays,
    )
