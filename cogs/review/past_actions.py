"""Work out what automatic action would have done about the cases that `replay` finds."""

from collections.abc import Collection, Iterable, Sequence

from s2v.records.enforcement import Action, Automation
from s2v.records.message import Message, Sender
from s2v.review.replay import PastCase
from s2v_cogs.ui.reply import Reply

_BOTH = Action.DELETE | Action.TIME_OUT
_ALL_ON = Automation(on_confirmed_spam=_BOTH, on_surest_cases=_BOTH)


def reachable_ids(case: PastCase) -> set[int]:
    """Return the ids of the copies that automatic action would touch, were all of it on."""
    return {copy.id for copy in _touched([case], _ALL_ON, Action.DELETE)}


def notes(
    reply: Reply, cases: Sequence[PastCase], shown_ids: Collection[int], present: Automation
) -> list[str]:
    """Count what the present settings would have done, and what each would if it were on."""
    if not cases:
        return []
    settings_by_key = {
        "replay_auto_present": present,
        "replay_auto_spam": Automation(on_confirmed_spam=_BOTH),
        "replay_auto_surest": Automation(on_surest_cases=_BOTH),
    }
    lines = []
    for key, automation in settings_by_key.items():
        deleted = _touched(cases, automation, Action.DELETE)
        timed_out = _touched(cases, automation, Action.TIME_OUT)
        copy_ids = {copy.id for copy in deleted if copy.id in shown_ids}
        account_ids = {
            copy.author_id
            for copy in timed_out
            if copy.id in shown_ids and copy.sender == Sender.MEMBER
        }
        lines.append(reply.say(key, copies=len(copy_ids), accounts=len(account_ids)))
    if any(reachable_ids(case) for case in cases):
        lines.append(reply.say("replay_auto_mark"))
    return lines


def _touched(cases: Iterable[PastCase], automation: Automation, action: Action) -> list[Message]:
    return [
        copy
        for case in cases
        if action in automation.action_for(case.kind, is_sure=case.is_sure)
        for copy in case.copies
        if copy.id in case.certain_ids
    ]
