"""What a moderator can do about a case: delete its copies, time out its accounts, or judge it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from s2v.records.case import Verdict
from s2v.review.service import ReviewService
from s2v.store.tables.cases import Cases
from s2v_cogs import clock
from s2v_cogs.access import members
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.refusal import Refusal
from s2v_cogs.review import time_outs
from s2v_cogs.review.buttons import CasePage
from s2v_cogs.review.case_panel import CasePanel
from s2v_cogs.review.deleting import CopyDeleter
from s2v_cogs.review.outcome import Outcome
from s2v_cogs.review.visible_case import VisibleCase
from s2v_cogs.ui.reply import Reply

_MENTIONS_A_FAILURE = 10


@dataclass(frozen=True)
class CaseActions:
    """Checks that the clicker may act, acts once, and tells them how it went."""

    cases: Cases
    review: ReviewService
    deleter: CopyDeleter
    panel: CasePanel
    views: PrivateViews
    _under_way: set[tuple[int, str]] = field(default_factory=set, init=False)

    async def delete(self, reply: Reply, case_page: CasePage) -> None:
        with self._alone(case_page.case_id, "delete"):
            visible = await self.panel.read_for_deleting(reply, case_page)
            _refuse_if_not_spam(visible)
            outcome = await self.deleter.delete(reply.member, visible)
            await self._mark_if_handled(visible, outcome)
        await self.views.show(reply, _describe(reply, "done_deleted", visible, outcome))

    async def time_out(self, reply: Reply, case_page: CasePage) -> None:
        if not reply.member.guild_permissions.moderate_members:
            raise Refusal("needs_moderate_members")
        with self._alone(case_page.case_id, "time out"):
            visible = await self.panel.read(reply, case_page)
            _refuse_if_not_spam(visible)
            outcome = await time_outs.time_out(self.cases, reply.member, visible)
            await self._mark_if_handled(visible, outcome)
        await self.views.show(reply, _describe(reply, "done_timed_out", visible, outcome))

    async def judge(self, reply: Reply, case_id: int, verdict: Verdict | None) -> None:
        """Give a verdict, or take one back with None."""
        with self._alone(case_id, "judge"):
            visible = await self.panel.read(reply, CasePage(case_id))
            channel_ids = {copy.place.parent_id for copy in visible.copies}
            if not members.moderates_any(reply.member, channel_ids):
                raise Refusal("moderators_only")
            earlier = visible.case.verdict
            if verdict and earlier:
                raise Refusal(f"already_{earlier}")
            if not verdict and not earlier:
                raise Refusal("already_open")
            judged_by = reply.member.id if verdict else None
            await self.review.judge(visible.case, verdict, judged_by, clock.now())
        await self.views.show(reply, reply.say(f"judged_{verdict or 'open'}"))

    async def _mark_if_handled(self, visible: VisibleCase, outcome: Outcome) -> None:
        if outcome.is_complete and not visible.hidden:
            await self.cases.mark_handled(visible.case.id, visible.copies[-1].number)

    @contextmanager
    def _alone(self, case_id: int, action: str) -> Iterator[None]:
        """Of two moderators who click at once, let one act and refuse the other."""
        if (case_id, action) in self._under_way:
            raise Refusal("under_way")
        self._under_way.add((case_id, action))
        try:
            yield
        finally:
            self._under_way.discard((case_id, action))


def _refuse_if_not_spam(visible: VisibleCase) -> None:
    if visible.case.verdict == "not_spam":
        raise Refusal("already_not_spam")


def _describe(reply: Reply, done_key: str, visible: VisibleCase, outcome: Outcome) -> str:
    if outcome.done or outcome.failed:
        lines = [reply.say(done_key, count=outcome.done)]
    else:
        lines = [reply.say("nothing_left")]
    for failure, mentions in outcome.failed.items():
        distinct = list(dict.fromkeys(mentions))
        names = " ".join(distinct[:_MENTIONS_A_FAILURE])
        why = reply.say(failure)
        lines.append(reply.say("not_done", count=len(mentions), why=why, names=names))
    if visible.hidden:
        lines.append(reply.say("left_hidden", count=visible.hidden))
    return "\n".join(lines)
