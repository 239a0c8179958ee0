"""Build the cogs and commands of raid review and reply suggestions."""

from collections.abc import Awaitable, Callable

from discord import app_commands
from discord.ext import commands

from s2v_cogs.answers.answer_commands import AnswerCommands
from s2v_cogs.answers.answer_editor import AnswerEditor
from s2v_cogs.answers.answer_list import AnswerList
from s2v_cogs.answers.approval_requests import ApprovalRequests
from s2v_cogs.answers.candidate_posting import CandidatePosting
from s2v_cogs.answers.candidates import CandidateList
from s2v_cogs.answers.clicked_suggestions import ClickedSuggestions
from s2v_cogs.answers.delivery import Delivery
from s2v_cogs.answers.marking import AnswerMarker
from s2v_cogs.answers.message_menus import MessageMenus
from s2v_cogs.answers.report import QuestionReport
from s2v_cogs.answers.suggest_commands import SuggestCommands
from s2v_cogs.answers.suggestion_clicks import SuggestionClicks
from s2v_cogs.answers.voting import Voting
from s2v_cogs.review.case_actions import CaseActions
from s2v_cogs.review.case_clicks import CaseClicks
from s2v_cogs.review.case_panel import CasePanel
from s2v_cogs.review.case_queue import CaseQueue
from s2v_cogs.review.commands import ReviewCommands
from s2v_cogs.review.deleting import CopyDeleter
from s2v_cogs.review.history_reports import HistoryReports
from s2v_cogs.review.review_settings import ReviewSettings
from s2v_cogs.review.visible_case import CaseReader
from s2v_cogs.services import Services
from s2v_cogs.ui.reply import Reply


class FeatureWiring:
    """Gives each part of the two features what it uses."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._app = services.app
        self._tables = services.app.tables

    def review_cogs(self) -> list[commands.Cog]:
        return [self._case_clicks()]

    def answer_cogs(self) -> list[commands.Cog]:
        return [self._message_menus(), self._suggestion_clicks()]

    def command_groups(self) -> list[app_commands.Group]:
        """Return the groups that go under `/s2v`."""
        return [self._review_commands(), self._suggest_commands(), self._answer_commands()]

    def report(self) -> Callable[[Reply, int], Awaitable[None]]:
        """Return what carries out `/s2v report`, given the number of days."""
        services = self._services
        report = QuestionReport(
            places=self._tables.places,
            answers=self._tables.answers,
            suggestions=self._tables.suggestions,
            review=self._app.review,
            prover=services.prover,
            rechecker=services.rechecker,
            quotes=services.quotes,
            reporting=services.reporting,
        )
        return report.show

    def _case_clicks(self) -> CaseClicks:
        services = self._services
        cases = self._tables.cases
        panel = CasePanel(cases, CaseReader(cases, self._tables.places), services.views)
        actions = CaseActions(
            cases=cases,
            review=self._app.review,
            deleter=CopyDeleter(services.bot, cases, self._app.eraser),
            panel=panel,
            views=services.views,
        )
        return CaseClicks(services.bot, services.respond, cases, panel, actions)

    def _review_commands(self) -> ReviewCommands:
        services = self._services
        settings = self._tables.settings
        history = HistoryReports(
            places=self._tables.places,
            settings=settings,
            review=self._app.review,
            prover=services.prover,
            rechecker=services.rechecker,
            quotes=services.quotes,
            reporting=services.reporting,
        )
        return ReviewCommands(
            respond=services.respond,
            settings=ReviewSettings(settings, services.indexed, self._app.review),
            queue=CaseQueue(self._tables.cases, settings),
            history=history,
        )

    def _message_menus(self) -> MessageMenus:
        services = self._services
        candidates = CandidateList(
            bot=services.bot,
            settings=self._tables.settings,
            on_request=services.on_request,
            quotes=services.quotes,
        )
        return MessageMenus(services.bot, services.respond, self._marker(), candidates)

    def _suggestion_clicks(self) -> SuggestionClicks:
        services = self._services
        tables = self._tables
        clicked = ClickedSuggestions(tables.suggestions, services.suggestions)
        delivery = Delivery(
            suggestions=tables.suggestions,
            updater=services.posts,
            posts=services.suggestions,
            views=services.views,
        )
        requests = ApprovalRequests(
            settings=tables.settings,
            suggestions=tables.suggestions,
            clicked=clicked,
            rechecker=services.rechecker,
            delivery=delivery,
            views=services.views,
        )
        posting = CandidatePosting(
            bot=services.bot,
            settings=tables.settings,
            answers=tables.answers,
            suggestions=tables.suggestions,
            rechecker=services.rechecker,
            delivery=delivery,
        )
        return SuggestionClicks(
            bot=services.bot,
            respond=services.respond,
            voting=Voting(clicked, self._app.answers, services.views),
            requests=requests,
            posting=posting,
            marker=self._marker(),
        )

    def _suggest_commands(self) -> SuggestCommands:
        services = self._services
        return SuggestCommands(services.respond, self._tables.settings, services.indexed)

    def _answer_commands(self) -> AnswerCommands:
        services = self._services
        answers = self._tables.answers
        return AnswerCommands(
            respond=services.respond,
            editor=AnswerEditor(answers, self._app.answers),
            answer_list=AnswerList(
                answers=answers,
                on_request=services.on_request,
                rechecker=services.rechecker,
                quotes=services.quotes,
            ),
            marker=self._marker(),
        )

    def _marker(self) -> AnswerMarker:
        return AnswerMarker(
            messages=self._tables.messages,
            answers=self._tables.answers,
            service=self._app.answers,
            indexed=self._services.indexed,
            views=self._services.views,
        )
