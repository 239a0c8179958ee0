"""Which of a case's copies a server's standing settings call for an action on."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import discord

from s2v.records.case import Case, Copy
from s2v.records.enforcement import USUAL_TIME_OUT, Action, Automation
from s2v_cogs.review import penalties
from s2v_cogs.review.deleting import may_delete
from s2v_cogs.review.outcome import Failure


class DueActions(NamedTuple):
    """The copies that await an action, by whether the bot has the permission for it."""

    to_delete: list[Copy]
    to_time_out: list[Copy]
    cannot_delete: list[Copy]
    cannot_time_out: list[Copy]

    @property
    def missing_permissions(self) -> set[Failure]:
        """Why the bot can't do all that is due."""
        failures = set()
        if self.cannot_delete:
            failures.add(Failure.BOT_LACKS_MANAGE_MESSAGES)
        if self.cannot_time_out:
            failures.add(Failure.BOT_LACKS_TIMEOUT_MEMBERS)
        return failures


def may_be_acted_on(copy: Copy) -> bool:
    """Whether the bot may do anything about a copy without a click."""
    return copy.is_certain and not copy.spared


def due_in(
    guild: discord.Guild, automation: Automation, case: Case, copies: Sequence[Copy]
) -> DueActions:
    """Return what should be done about some of a case's copies, and has not been."""
    undeleted = [copy for copy in _due(automation, case, copies, Action.DELETE) if not copy.deleted]
    owing = penalties.owing(_due(automation, case, copies, Action.TIME_OUT), USUAL_TIME_OUT)
    may_time_out = penalties.may_give(guild.me, USUAL_TIME_OUT)
    return DueActions(
        to_delete=[copy for copy in undeleted if may_delete(guild.me, copy)],
        to_time_out=owing if may_time_out else [],
        cannot_delete=[copy for copy in undeleted if not may_delete(guild.me, copy)],
        cannot_time_out=[] if may_time_out else owing,
    )


def _due(automation: Automation, case: Case, copies: Iterable[Copy], action: Action) -> list[Copy]:
    def is_due(copy: Copy) -> bool:
        is_late = case.verdict == "spam" and copy.number > case.last_judged_number
        return action in automation.action_for(case.kind, is_sure=case.is_sure, is_late=is_late)

    return [copy for copy in copies if may_be_acted_on(copy) and is_due(copy)]
