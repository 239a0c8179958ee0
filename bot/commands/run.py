"""`s2v run`"""

import argparse
import asyncio
import re
from dataclasses import replace

import discord

from s2v.config import Shards
from s2v.errors import ConfigError
from s2v.models.transformer.conversion import converted_model
from s2v_bot import standalone
from s2v_bot.commands.options import Commands, add_config, config_of, positive
from s2v_bot.commands.terminal import log_to_terminal
from s2v_bot.restart_backoff import backing_off

_MAX_SHARDS = 10_000


def add_to(commands: Commands) -> None:
    run = commands.add_parser("run", help="run the Discord bot, with its token in DISCORD_TOKEN")
    add_config(run)
    run.add_argument("--shards", metavar="IDS", help="this process's, as 0-3 or 0,2; default: all")
    run.add_argument("--shard-count", metavar="N", type=positive, help="in all processes together")
    run.set_defaults(command=_run)


def read_shards(typed: str | None, count: int | None) -> Shards:
    if not count or count > _MAX_SHARDS:
        if typed is not None or count:
            raise ConfigError(f"Give --shard-count, from 1 to {_MAX_SHARDS:,}, for --shards.")
        return Shards()
    ids: set[int] = set()
    for part in (f"0-{count - 1}" if typed is None else typed).split(","):
        span = re.fullmatch(r"\s*([0-9]{1,5})(?:-([0-9]{1,5}))?\s*", part)
        if not span or not int(span[1]) <= int(span[2] or span[1]) < count:
            raise ConfigError(f"--shards takes numbers from 0 to {count - 1}, as 0-3 or 0,2.")
        ids.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    return Shards(tuple(sorted(ids)), count)


def _run(options: argparse.Namespace) -> None:
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # s2v has no voice
    config = replace(config_of(options), shards=read_shards(options.shards, options.shard_count))
    token = standalone.token_from_environment()
    log_to_terminal("%(asctime)s %(levelname)s %(name)s: %(message)s")
    with backing_off(config):
        if config.model == "default":
            converted_model()  # before the event loop, where Ctrl+C can still stop the download
        asyncio.run(standalone.serve(standalone.bot_for(config), token))
