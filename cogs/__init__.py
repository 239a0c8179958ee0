"""The discord.py plugin: `await bot.load_extension("s2v_cogs")`."""

import asyncio
import os
from dataclasses import replace

import discord
from discord.ext import commands

from s2v.app import Archive
from s2v.config import Config, Shards, load_config
from s2v.operations.ledger_replay import take_over_opt_outs
from s2v.store.outbox import Outbox
from s2v_cogs.access.spoilers import SpoilerChannels
from s2v_cogs.answers.clicks import SuggestionClicks
from s2v_cogs.answers.listening import Listening
from s2v_cogs.answers.posts import SuggestionPosts
from s2v_cogs.background import Background
from s2v_cogs.ingest.backfill import Backfill
from s2v_cogs.ingest.events import Ingest
from s2v_cogs.ingest.retry_queue import RetryQueue
from s2v_cogs.lifecycle import Upkeep
from s2v_cogs.metrics import Metrics
from s2v_cogs.mydata import MyData
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.posts.quotes import Quotes
from s2v_cogs.posts.strays import Strays
from s2v_cogs.posts.updater import PostUpdater
from s2v_cogs.posts.writer import PostWriter
from s2v_cogs.review.clicks import Clicks
from s2v_cogs.review.log import Log
from s2v_cogs.review.watching import Watching
from s2v_cogs.search.compare import free_forms
from s2v_cogs.search.similar import Similar
from s2v_cogs.services import Load, Services
from s2v_cogs.settings.commands import Manage
from s2v_cogs.ui.member_names import MemberNames
from s2v_cogs.ui.reply import Reporting, Responder


async def setup(bot: commands.Bot) -> None:
    """Add the cogs. The config is `bot.s2v_config` if set, else the file in S2V_CONFIG."""
    config = getattr(bot, "s2v_config", None) or await asyncio.to_thread(
        load_config, os.environ.get("S2V_CONFIG") or None
    )
    config = replace(config, shards=_shards_of(bot))
    archive = await Archive.open(config, bot.application_id)
    archive.clock = lambda: discord.utils.utcnow().timestamp()
    try:
        await take_over_opt_outs(archive, config.ledger)
        # A host may load its extensions before it logs in. Then the claim waits for that.
        if bot.application_id:
            await archive.claim(bot.application_id)
        services = _services(bot, config, archive)
        answering = [Similar, *free_forms(bot), Manage, MyData, Clicks, SuggestionClicks]
        listening = [Watching, Listening, Ingest]
        # Cogs are unloaded in this order too, and Upkeep closes the archive.
        for cog in [*[Metrics] * bool(config.metrics_port), *answering, *listening, Upkeep]:
            await bot.add_cog(cog(services))
    except BaseException:
        await archive.close()
        raise


def _shards_of(bot: commands.Bot) -> Shards:
    """A bot that names no shards has them all."""
    ids = getattr(bot, "shard_ids", None) or ([] if bot.shard_id is None else [bot.shard_id])
    return Shards(tuple(ids), bot.shard_count) if ids and bot.shard_count else Shards()


def _services(bot: commands.Bot, config: Config, archive: Archive) -> Services:
    background, setbacks = Background(), RetryQueue(archive.freshness)
    backfill = Backfill(bot, archive, background)
    outbox = Outbox(config.data_dir)
    writer = PostWriter(bot, outbox)
    views = PrivateViews()
    strays = Strays(bot, config.shards, archive.posts, outbox, writer)
    names = MemberNames()
    quotes = Quotes(archive.posts, writer, views, names)
    log = Log(archive.cases, archive.settings)
    suggestions = SuggestionPosts(archive.book.answers, archive.book.suggestions, names)
    posts = PostUpdater(bot, background, writer, views, [strays, quotes, log, suggestions])
    archive.database.after_commit = posts.wake
    return Services(
        bot=bot,
        config=config,
        archive=archive,
        background=background,
        backfill=backfill,
        posts=posts,
        views=views,
        strays=strays,
        quotes=quotes,
        log=log,
        suggestions=suggestions,
        reporting=Reporting(),
        respond=Responder(archive),
        setbacks=setbacks,
        spoilers=SpoilerChannels(bot),
        load=Load({"backfill": backfill.depth, "retries": setbacks.__len__}),
    )
