"""Build the commands and buttons of raid review."""

from s2v_cogs.review.case_actions import CaseActions
from s2v_cogs.review.case_clicks import CaseClicks
from s2v_cogs.review.case_panel import CasePanel
from s2v_cogs.review.case_queue import CaseQueue
from s2v_cogs.review.commands import ReviewCommands
from s2v_cogs.review.deleting import CopyDeleter
from s2v_cogs.review.history_reports import HistoryReports
from s2v_cogs.review.review_settings import ReviewSettings
from s2v_cogs.review.visible_case import CaseReader
from s2v_cogs.wiring.shared import Shared


def case_clicks(shared: Shared) -> CaseClicks:
    cases = shared.tables.cases
    panel = CasePanel(cases, CaseReader(cases, shared.tables.places), shared.views)
    actions = CaseActions(
        cases=cases,
        review=shared.app.review,
        deleter=CopyDeleter(shared.bot, cases, shared.app.eraser),
        panel=panel,
        views=shared.views,
    )
    return CaseClicks(shared.bot, shared.respond, cases, panel, actions)


def review_commands(shared: Shared) -> ReviewCommands:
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
        settings=ReviewSettings(settings, shared.indexed, shared.app.review),
        queue=CaseQueue(shared.tables.cases, settings),
        history=history,
    )
