"""Build `/s2v`, and the commands that set a server up."""

from discord import app_commands
from discord.ext import commands

from s2v.config import Feature
from s2v_cogs.settings.bot_commands import BotCommands
from s2v_cogs.settings.commands import SettingsCommands
from s2v_cogs.settings.confirmation import Confirmations
from s2v_cogs.settings.index_switch import IndexSwitch
from s2v_cogs.settings.retention import Retention
from s2v_cogs.settings.setup_guide import SetupGuides
from s2v_cogs.settings.setup_steps import SetupSteps
from s2v_cogs.settings.status import StatusReport
from s2v_cogs.wiring import answers, review
from s2v_cogs.wiring.shared import Shared


def cog(shared: Shared, feature_groups: list[app_commands.Group]) -> commands.Cog:
    """Return `/s2v`, with the subcommands of the features that are on."""
    has_review = shared.config.has(Feature.REVIEW)
    has_suggestions = shared.config.has(Feature.SUGGESTIONS)
    tables = shared.tables
    confirmations = Confirmations(shared.respond)
    index_switch = IndexSwitch(
        settings=tables.settings,
        places=tables.places,
        eraser=shared.app.eraser,
        indexed=shared.indexed,
        backfill=shared.backfill,
        confirmations=confirmations,
    )
    retention = Retention(
        settings=tables.settings,
        messages=tables.messages,
        eraser=shared.app.eraser,
        confirmations=confirmations,
    )
    status = StatusReport(
        settings=tables.settings,
        places=tables.places,
        messages=tables.messages,
        indexed=shared.indexed,
        backfill=shared.backfill,
        has_review=has_review,
        has_suggestions=has_suggestions,
    )
    bots = BotCommands(
        respond=shared.respond,
        settings=tables.settings,
        messages=tables.messages,
        eraser=shared.app.eraser,
        indexed=shared.indexed,
        backfill=shared.backfill,
        confirmations=confirmations,
    )
    steps = SetupSteps(
        settings=tables.settings,
        index_switch=index_switch,
        suggestions=answers.suggest_settings(shared) if has_suggestions else None,
        review=review.review_settings(shared) if has_review else None,
    )
    return SettingsCommands(
        bot=shared.bot,
        respond=shared.respond,
        settings=tables.settings,
        guides=SetupGuides(shared.respond, steps),
        index_switch=index_switch,
        retention=retention,
        status=status,
        confirmations=confirmations,
        feature_groups=[bots, *feature_groups],
        show_report=answers.report(shared) if has_suggestions else None,
    )
