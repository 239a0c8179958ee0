"""The processes that a person starts: the standalone bot and the command line."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from discord.ext.commands import Bot

__all__ = ["create_bot"]


def create_bot(config_path: str | os.PathLike[str] | None = None) -> "Bot":
    """Return the bot, not yet started. Without a path, every setting has its default."""
    # Imported here so that commands such as `s2v search` don't wait for discord.py and the cogs.
    from s2v.config import load_config
    from s2v_bot.standalone import StandaloneBot

    return StandaloneBot(load_config(config_path))
