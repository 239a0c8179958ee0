"""Build the commands and buttons of raid review."""

from discord.ext import commands

from s2v.config import Feature
from s2v_cogs.review.allowed_domains import AllowedDomains
from s2v_cogs.review.automatic_action import AutomaticAction
from s2v_cogs.review.automation_settings import AutomationSettings
from s2v_cogs.review.buttons import COG_NAME, CaseControl
from s2v_cogs.review.case_actions import CaseActions
from s2v_cogs.review.case_clicks import CaseClicks
from s2v_cogs.review.case_panel import CasePanel
from s2v_cogs.review.case_queue import CaseQueue
from s2v_cogs.review.commands import ReviewCommands
from s2v_cogs.review.deleting import CopyDeleter
from s2v_cogs.review.history_reports import HistoryReports
from s2v_cogs.review.penalties import Penalizer
from s2v_cogs.review.report_menu import ReportMenu
from s2v_cogs.review.review_settings import ReviewSettings
from s2v_cogs.review.visible_case import CaseReader
from s2v_cogs.ui.old_buttons import OldButtons
from s2v_cogs.wiring.feature_parts import FeatureParts
from s2v_cogs.wiring.shared import Shared


def feature(shared: Shared) -> FeatureParts:
    """Return all that review adds to the bot."""
    if not shared.config.has(Feature.REVIEW):
        return FeatureParts(cogs=[OldButtons(shared.bot, shared.respond, CaseControl, COG_NAME)])
    return FeatureParts(
        cogs=_cogs(shared),
        groups=[_review_commands(shared)],
        observers=[shared.raid_watch],
    )


def review_settings(shared: Shared) -> ReviewSettings:
    return ReviewSettings(shared.tables.settings, shared.indexed, shared.app.review)


def _cogs(shared: Shared) -> list[commands.Cog]:
    """Return the cogs that act on cases: by a click, by a report, and by themselves."""
    tables = shared.tables
    cases = tables.cases
    reader = CaseReader(cases, tables.places, tables.settings)
    panel = CasePanel(cases, reader, shared.views)
    deleter = CopyDeleter(shared.bot, cases, tables.enforcement, shared.app.eraser)
    penalizer = Penalizer(shared.bot, cases, tables.enforcement)
    automatic = AutomaticAction(
        bot=shared.bot,
        background=shared.background,
        settings=tables.settings,
        cases=cases,
        enforcement=tables.enforcement,
        reader=reader,
        deleter=deleter,
        penalizer=penalizer,
    )
    shared.raid_watch.on_filed = automatic.start
    actions = CaseActions(
        cases=cases,
        review=shared.app.review,
        deleter=deleter,
        penalizer=penalizer,
        panel=panel,
        views=shared.views,
        on_cleaned=automatic.start,
    )
    return [
        CaseClicks(shared.bot, shared.respond, cases, panel, actions),
        ReportMenu(shared.bot, shared.respond, cases, panel, shared.raid_watch.report),
        automatic,
    ]


def _review_commands(shared: Shared) -> ReviewCommands:
    settings = shared.tables.settings
    history = HistoryReports(
        places=shared.tables.places,
        settings=settings,
        review=shared.app.review,
        prover=shared.prover,
        rechecker=shared.rechecker,
        quotes=shared.quotes,
        reporting=shared.reporting,
    )
    return ReviewCommands(
        respond=shared.respond,
        settings=review_settings(shared),
        automation=AutomationSettings(settings),
        domains=AllowedDomains(settings),
        queue=CaseQueue(shared.tables.cases, settings),
        history=history,
    )
