"""Which of a case's copies a server's standing settings call for an action on."""

from collections.abc import Iterable

from s2v.records.case import Case, Copy
from s2v.records.enforcement import USUAL_TIME_OUT, Action, Automation
from s2v_cogs.review import penalties


def may_be_acted_on(copy: Copy) -> bool:
    """Whether the bot may do anything about a copy without a click."""
    return copy.is_certain and not copy.spared


def to_delete(automation: Automation, case: Case, copies: Iterable[Copy]) -> list[Copy]:
    """Return the copies that should be deleted, and have not been."""
    return [copy for copy in _due(automation, case, copies, Action.DELETE) if not copy.deleted]


def to_time_out(automation: Automation, case: Case, copies: Iterable[Copy]) -> list[Copy]:
    """Return the copies whose authors should be timed out, and have not been."""
    return penalties.owing(_due(automation, case, copies, Action.TIME_OUT), USUAL_TIME_OUT)


def _due(automation: Automation, case: Case, copies: Iterable[Copy], action: Action) -> list[Copy]:
    def is_due(copy: Copy) -> bool:
        is_late = case.verdict == "spam" and copy.number > case.last_judged_number
        return action in automation.action_for(case.kind, is_sure=case.is_sure, is_late=is_late)

    return [copy for copy in copies if may_be_acted_on(copy) and is_due(copy)]
