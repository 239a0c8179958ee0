"""Build the cogs and commands of raid review and reply suggestions."""

from collections.abc import Awaitable, Callable
from functools import partial

from discord import app_commands
from discord.ext import commands

from s2v_cogs.answers.clicks import SuggestionClicks
from s2v_cogs.answers.commands import AnswerCommands, SuggestCommands
from s2v_cogs.answers.report import report
from s2v_cogs.review.clicks import Clicks
from s2v_cogs.review.commands import ReviewCommands
from s2v_cogs.services import Services
from s2v_cogs.ui.reply import Reply


class FeatureWiring:
    """Gives each part of the two features what it uses."""

    def __init__(self, services: Services) -> None:
        self._services = services

    def review_cogs(self) -> list[commands.Cog]:
        return [Clicks(self._services)]

    def answer_cogs(self) -> list[commands.Cog]:
        return [SuggestionClicks(self._services)]

    def command_groups(self) -> list[app_commands.Group]:
        return [each(self._services) for each in (ReviewCommands, SuggestCommands, AnswerCommands)]

    def report(self) -> Callable[[Reply, int], Awaitable[None]]:
        return partial(report, self._services)
