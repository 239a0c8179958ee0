"""What a feature that can be switched off adds to the bot."""

from collections.abc import Sequence
from dataclasses import dataclass

from discord import app_commands
from discord.ext import commands

from s2v_cogs.ingest.events import MessageObserver


@dataclass(frozen=True)
class FeatureParts:
    """One feature's share of the bot. Nothing that erases belongs here: that is always on."""

    cogs: Sequence[commands.Cog] = ()
    groups: Sequence[app_commands.Group] = ()
    """Its subcommands of `/s2v`."""
    observers: Sequence[MessageObserver] = ()
    """What it hands new messages to."""
