"""Tell the time by discord.py's clock, which a simulator can move."""

import discord


def now() -> float:
    """Return the Unix time."""
    return discord.utils.utcnow().timestamp()
