"""Build the commands, buttons and listeners of reply suggestions."""

from collections.abc import Awaitable, Callable

from s2v.config import Feature
from s2v_cogs.answers.answer_commands import AnswerCommands
from s2v_cogs.answers.answer_editor import AnswerEditor
from s2v_cogs.answers.answer_export import AnswerExport
from s2v_cogs.answers.answer_list import AnswerList
from s2v_cogs.answers.answer_queue import AnswerQueue
from s2v_cogs.answers.approval_requests import ApprovalRequests
from s2v_cogs.answers.buttons import COG_NAME, AnswerButton
from s2v_cogs.answers.candidate_posting import CandidatePosting
from s2v_cogs.answers.candidates import CandidateList
from s2v_cogs.answers.clicked_suggestions import ClickedSuggestions
from s2v_cogs.answers.delivery import Delivery
from s2v_cogs.answers.marking import AnswerMarker
from s2v_cogs.answers.message_menus import MessageMenus
from s2v_cogs.answers.new_questions import NewQuestions
from s2v_cogs.answers.on_request import AnswersOnRequest
from s2v_cogs.answers.report import QuestionReport
from s2v_cogs.answers.suggest_commands import SuggestCommands
from s2v_cogs.answers.suggest_settings import SuggestSettings
from s2v_cogs.answers.suggestion_clicks import SuggestionClicks
from s2v_cogs.answers.sure_answers import SureAnswers
from s2v_cogs.answers.ticks_and_tags import TicksAndTags
from s2v_cogs.answers.voting import Voting
from s2v_cogs.ui.old_buttons import OldButtons
from s2v_cogs.ui.reply import Reply
from s2v_cogs.wiring.feature_parts import FeatureParts
from s2v_cogs.wiring.shared import Shared


def feature(shared: Shared) -> FeatureParts:
    """Return all that suggestions add to the bot."""
    if not shared.config.has(Feature.SUGGESTIONS):
        return FeatureParts(cogs=[OldButtons(shared.bot, shared.respond, AnswerButton, COG_NAME)])
    queue = _answer_queue(shared)
    new_questions = _new_questions(shared)
    return FeatureParts(
        cogs=[_message_menus(shared), _suggestion_clicks(shared, queue), new_questions],
        groups=[
            SuggestCommands(shared.respond, suggest_settings(shared)),
            _answer_commands(shared, queue),
        ],
        observers=[new_questions],
    )


def ticks_and_tags(shared: Shared) -> TicksAndTags:
    """Return the listener that keeps stored answers true, which search shows too."""
    tables = shared.tables
    return TicksAndTags(
        shared.bot,
        tables.messages,
        tables.answers,
        tables.opt_outs,
        tables.suggestions,
        shared.app.answers,
    )


def _new_questions(shared: Shared) -> NewQuestions:
    app = shared.app
    return NewQuestions(
        shared.bot,
        shared.background,
        shared.tables.settings,
        shared.tables.suggestions,
        app.freshness,
        app.writer,
        sure_answers(shared),
    )


def sure_answers(shared: Shared) -> SureAnswers:
    return SureAnswers(shared.app.answer_finder, shared.prover, shared.rechecker)


def suggest_settings(shared: Shared) -> SuggestSettings:
    return SuggestSettings(shared.tables.settings, shared.indexed)


def _answer_queue(shared: Shared) -> AnswerQueue:
    return AnswerQueue(
        respond=shared.respond,
        places=shared.tables.places,
        answers=shared.tables.answers,
        service=shared.app.answers,
        topics=shared.app.question_topics,
        prover=shared.prover,
        rechecker=shared.rechecker,
        quotes=shared.quotes,
        views=shared.views,
        reporting=shared.reporting,
    )


def _answer_commands(shared: Shared, queue: AnswerQueue) -> AnswerCommands:
    answers = shared.tables.answers
    return AnswerCommands(
        respond=shared.respond,
        editor=AnswerEditor(shared.respond, answers, shared.app.answers, shared.rechecker),
        answer_list=_answer_list(shared),
        marker=_marker(shared),
        queue=queue,
        export=AnswerExport(answers, shared.rechecker, shared.reporting),
    )


def _answer_list(shared: Shared) -> AnswerList:
    return AnswerList(shared.tables.answers, _on_request(shared), shared.rechecker, shared.quotes)


def report(shared: Shared) -> Callable[[Reply, int], Awaitable[None]]:
    """Return what carries out `/s2v report`, given the number of days."""
    report = QuestionReport(
        places=shared.tables.places,
        answers=shared.tables.answers,
        suggestions=shared.tables.suggestions,
        topics=shared.app.question_topics,
        finder=shared.app.answer_finder,
        prover=shared.prover,
        rechecker=shared.rechecker,
        quotes=shared.quotes,
        reporting=shared.reporting,
    )
    return report.show


def _message_menus(shared: Shared) -> MessageMenus:
    candidates = CandidateList(
        bot=shared.bot,
        settings=shared.tables.settings,
        on_request=_on_request(shared),
        quotes=shared.quotes,
    )
    return MessageMenus(shared.bot, shared.respond, _marker(shared), candidates)


def _suggestion_clicks(shared: Shared, queue: AnswerQueue) -> SuggestionClicks:
    tables = shared.tables
    clicked = ClickedSuggestions(tables.suggestions, shared.suggestion_posts)
    delivery = Delivery(
        suggestions=tables.suggestions,
        updater=shared.updater,
        posts=shared.suggestion_posts,
        views=shared.views,
    )
    requests = ApprovalRequests(
        settings=tables.settings,
        suggestions=tables.suggestions,
        clicked=clicked,
        rechecker=shared.rechecker,
        delivery=delivery,
        views=shared.views,
    )
    posting = CandidatePosting(
        bot=shared.bot,
        settings=tables.settings,
        answers=tables.answers,
        suggestions=tables.suggestions,
        rechecker=shared.rechecker,
        delivery=delivery,
    )
    return SuggestionClicks(
        bot=shared.bot,
        respond=shared.respond,
        voting=Voting(clicked, shared.app.answers, shared.views),
        requests=requests,
        posting=posting,
        answer_list=_answer_list(shared),
        queue=queue,
        marker=_marker(shared),
    )


def _marker(shared: Shared) -> AnswerMarker:
    return AnswerMarker(
        messages=shared.tables.messages,
        answers=shared.tables.answers,
        service=shared.app.answers,
        indexed=shared.indexed,
        rechecker=shared.rechecker,
        quotes=shared.quotes,
        views=shared.views,
    )


def _on_request(shared: Shared) -> AnswersOnRequest:
    return AnswersOnRequest(shared.app.answer_finder, shared.prover, shared.rechecker)
