"""List the plugin's cogs, and build those that belong to no one feature."""

from discord.ext import commands

from s2v.app import App
from s2v.config import Config, Feature
from s2v_cogs.api import S2V
from s2v_cogs.ingest.events import MessageEvents, MessageObserver
from s2v_cogs.ingest.lost_places import LostPlaces
from s2v_cogs.ingest.sweep import Sweep
from s2v_cogs.ingest.unstored_questions import UnstoredQuestions
from s2v_cogs.lifecycle.connection import Connection
from s2v_cogs.lifecycle.rounds import Rounds
from s2v_cogs.mydata import MyDataCommands
from s2v_cogs.search.compare import CompareCommand
from s2v_cogs.wiring import answers, review, search, settings
from s2v_cogs.wiring.shared import Shared


def all_cogs(bot: commands.Bot, config: Config, app: App) -> list[commands.Cog]:
    """Return the cogs. They are unloaded in this order too, and the last closes the app."""
    shared = Shared(bot, config, app)
    features = [search.feature(shared), answers.feature(shared), review.feature(shared)]
    return [
        *_metrics(shared),
        _api(shared),
        settings.cog(shared, [group for feature in features for group in feature.groups]),
        _my_data(shared),
        *_compare(shared),
        *[cog for feature in features for cog in feature.cogs],
        answers.ticks_and_tags(shared),
        _message_events(shared, [each for feature in features for each in feature.observers]),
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


def _api(shared: Shared) -> commands.Cog:
    return S2V(
        shared.bot,
        search.page_finder(shared),
        answers.sure_answers(shared),
        shared.app.encode_queue,
    )


def _compare(shared: Shared) -> list[commands.Cog]:
    if not shared.config.has(Feature.COMPARE):
        return []
    return [CompareCommand(shared.bot, shared.respond, shared.app.encode_queue)]


def _my_data(shared: Shared) -> commands.Cog:
    return MyDataCommands(
        bot=shared.bot,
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
        answer_checks=shared.answer_checks if shared.config.has(Feature.SUGGESTIONS) else None,
        lost_places=LostPlaces(shared.bot, tables.places, app.eraser),
        posts=shared.updater,
        views=shared.views,
        strays=shared.strays,
    )
