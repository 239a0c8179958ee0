"""`s2v run`"""

import argparse
import asyncio
import os
from pathlib import Path

import discord

from s2v.config import load_config
from s2v.encoders.conversion import converted_model
from s2v_bot import standalone
from s2v_bot.commands.options import Commands
from s2v_bot.commands.terminal import log_to_terminal


def add_to(commands: Commands) -> None:
    run = commands.add_parser("run", help="run the Discord bot, with its token in DISCORD_TOKEN")
    run.add_argument(
        "--config", type=Path, help="default: S2V_CONFIG, else config.toml in this folder, if any"
    )
    run.set_defaults(command=_run)


def _run(options: argparse.Namespace) -> None:
    local = Path("config.toml")
    path = options.config or os.environ.get("S2V_CONFIG") or (local if local.exists() else None)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # s2v has no voice
    config = load_config(path)
    token = standalone.token_from_environment()
    log_to_terminal("%(asctime)s %(levelname)s %(name)s: %(message)s")
    if config.model == "default":
        converted_model()  # before the event loop, where Ctrl+C can still stop the download
    asyncio.run(standalone.serve(standalone.StandaloneBot(config), token))
