"""The processes that a person starts: the standalone bot and the command line."""

from s2v_bot.standalone import create_bot

__all__ = ["create_bot"]
