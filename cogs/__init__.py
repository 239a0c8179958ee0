"""The discord.py plugin: `await bot.load_extension("s2v_cogs")`."""

import asyncio
import os

from discord.ext import commands

from s2v.archive import Archive
from s2v.config import load_config
from s2v_cogs.backfill import Backfill
from s2v_cogs.background import Background
from s2v_cogs.compare import free_forms
from s2v_cogs.ingest import Ingest
from s2v_cogs.manage import Manage
from s2v_cogs.mydata import MyData
from s2v_cogs.quotes import Quotes
from s2v_cogs.replies import Reporting, Responder
from s2v_cogs.review.clicks import Clicks
from s2v_cogs.review.log import Log
from s2v_cogs.review.watching import Watching
from s2v_cogs.services import Services
from s2v_cogs.similar import Similar
from s2v_cogs.suggest.clicks import SuggestionClicks
from s2v_cogs.suggest.listening import Listening
from s2v_cogs.suggest.posts import SuggestionPosts
from s2v_cogs.upkeep import Upkeep


async def setup(bot: commands.Bot) -> None:
    """Add the cogs. The config is `bot.s2v_config` if set, else the file in S2V_CONFIG."""
    config = getattr(bot, "s2v_config", None) or await asyncio.to_thread(
        load_config, os.environ.get("S2V_CONFIG") or None
    )
    archive = await Archive.open(config, bot.application_id)
    try:
        # A host may load its extensions before it logs in. Then the claim waits for that.
        if bot.application_id:
            await archive.claim(bot.application_id)
        background = Background()
        services = Services(
            bot,
            config,
            archive,
            background,
            Backfill(bot, archive, background),
            Quotes(bot, archive),
            Log(bot, archive, background),
            SuggestionPosts(bot, archive),
            Reporting(),
            Responder(archive),
        )
        # Cogs are unloaded in this order too, and Upkeep closes the archive.
        for cog in (
            *(Similar, *free_forms(bot), Manage, MyData),
            *(Clicks, Watching, SuggestionClicks, Listening),
            *(Ingest, Upkeep),
        ):
            await bot.add_cog(cog(services))
    except BaseException:
        await archive.close()
        raise
