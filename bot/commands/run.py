"""`s2v run`: start the standalone bot, on all shards or some."""

import argparse
import asyncio
import re
from dataclasses import replace

from s2v.config import Shards
from s2v.errors import ConfigError
from s2v.models.loading import download_for
from s2v.models.transformer.conversion import converted_model
from s2v_bot.commands.options import Commands, add_config, config_of, positive
from s2v_bot.commands.terminal import log_to_terminal
from s2v_bot.restart_backoff import backing_off

_MAX_SHARDS = 10_000
_SHARD_RANGE = re.compile(r"(?P<first>[0-9]{1,5})(?:-(?P<last>[0-9]{1,5}))?")


def add_to(commands: Commands) -> None:
    run = commands.add_parser("run", help="run the Discord bot, with its token in DISCORD_TOKEN")
    add_config(run)
    run.add_argument("--shards", metavar="IDS", help="this process's, as 0-3 or 0,2; default: all")
    run.add_argument("--shard-count", metavar="N", type=positive, help="in all processes together")
    run.set_defaults(command=_run, shows_progress=False)


def _run(options: argparse.Namespace) -> None:
    # Imported here so that the other commands don't wait for discord.py and the cogs.
    from s2v_bot import standalone

    standalone.silence_voice_warnings()
    config = config_of(options)
    config = replace(config, shards=read_shards(options.shards, options.shard_count))
    token = standalone.token_from_environment()
    log_to_terminal("%(asctime)s %(levelname)s %(name)s: %(message)s")
    with backing_off(config):
        if download := download_for(config.model):
            converted_model(download)  # before the event loop, where Ctrl+C can still stop it
        asyncio.run(standalone.serve(standalone.bot_for(config), token))


def read_shards(ranges: str | None, count: int | None) -> Shards:
    """Turn the values of --shards, such as "0-3,6", and of --shard-count into shards."""
    if ranges is None and not count:
        return Shards()
    if not count or count > _MAX_SHARDS:
        raise ConfigError(f"Give --shard-count, from 1 to {_MAX_SHARDS:,}, for --shards.")
    if ranges is None:
        return Shards(tuple(range(count)), count)
    ids: set[int] = set()
    for part in ranges.split(","):
        ids.update(_read_range(part, count))
    return Shards(tuple(sorted(ids)), count)


def _read_range(text: str, count: int) -> range:
    if match := _SHARD_RANGE.fullmatch(text.strip()):
        first = int(match["first"])
        last = int(match["last"] or first)
        if first <= last < count:
            return range(first, last + 1)
    raise ConfigError(f"--shards takes numbers from 0 to {count - 1}, as 0-3 or 0,2.")
