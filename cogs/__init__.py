"""The discord.py plugin: `await bot.load_extension("s2v_cogs")`."""

import asyncio
import os
from dataclasses import replace

from discord.ext import commands

from s2v.app import App
from s2v.config import Shards, load_config, require_metrics_extra
from s2v.operations.ledger_replay import take_over_opt_outs
from s2v.operations.leftovers import remove_leftovers
from s2v_cogs import clock
from s2v_cogs.wiring.all_cogs import all_cogs


async def setup(bot: commands.Bot) -> None:
    """Add the cogs. The config is `bot.s2v_config` if set, else the file in S2V_CONFIG."""
    config = getattr(bot, "s2v_config", None) or await asyncio.to_thread(
        load_config, os.environ.get("S2V_CONFIG") or None
    )
    if config.metrics_port:
        require_metrics_extra()
    config = replace(config, shards=_shards_of(bot))
    app = await App.open(config, bot.application_id, clock=clock.now)
    try:
        await asyncio.to_thread(remove_leftovers, config.database)
        await take_over_opt_outs(app, config.ledger)
        # A host may load its extensions before it logs in. Then the claim waits for that.
        if bot.application_id:
            await app.database.claim(bot.application_id)
        for cog in all_cogs(bot, config, app):
            await bot.add_cog(cog)
    except BaseException:
        await app.close()
        raise


def _shards_of(bot: commands.Bot) -> Shards:
    """Return the shards that a bot names. One that names none has them all."""
    ids = getattr(bot, "shard_ids", None) or ([] if bot.shard_id is None else [bot.shard_id])
    return Shards(tuple(ids), bot.shard_count) if ids and bot.shard_count else Shards()
