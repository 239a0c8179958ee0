"""What a moderator can do about a case: delete, penalize, judge, or all three at once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import discord

from s2v.records.case import Verdict
from s2v.records.enforcement import Penalty
from s2v.review.service import ReviewService
from s2v.store.tables.cases import Cases
from s2v_cogs import clock
from s2v_cogs.access import members
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.refusal import Refusal
from s2v_cogs.review import penalties
from s2v_cogs.review.buttons import CasePage
from s2v_cogs.review.case_panel import CasePanel
from s2v_cogs.review.deleting import CopyDeleter
from s2v_cogs.review.orders import Order
from s2v_cogs.review.outcome import Outcome
from s2v_cogs.review.penalties import Penalizer
from s2v_cogs.review.penalty_wording import about_penalty
from s2v_cogs.review.visible_case import VisibleCase
from s2v_cogs.ui.reply import Reply, pack


@dataclass(frozen=True)
class CaseActions:
    """Checks that the clicker may act, acts once, and tells them how it went."""

    cases: Cases
    review: ReviewService
    deleter: CopyDeleter
    penalizer: Penalizer
    panel: CasePanel
    views: PrivateViews
    on_cleaned: Callable[[discord.Guild, int], None]
    """Called with a case's id, to remove the copies that came while its panel was open."""
    _under_way: set[tuple[int, str]] = field(default_factory=set, init=False)

    async def clean_up(self, reply: Reply, case_page: CasePage) -> None:
        """Delete, confirm as spam and penalize. Penalties are slow, so they come last."""
        case_id = case_page.case_id
        with self._alone(case_id, "delete"), self._alone(case_id, "penalize"):
            visible = await self.panel.read_for_acting(reply, case_page)
            deleted = await self._delete(reply, visible)
            is_cleaned = await self._confirm_as_cleaned(reply, case_id)
            self.on_cleaned(reply.guild, case_id)
            penalized = await self._penalize(reply, visible, case_page.penalty)
        lines = _deletion_lines(reply, deleted)
        lines += _penalty_lines(reply, penalized, case_page.penalty)
        lines.append(reply.say("judged_spam"))
        if deleted.done or not deleted.failed:  # or else later copies can't be deleted either
            lines.append(reply.say("done_cleaned" if is_cleaned else "done_not_cleaned"))
        await self._report(reply, visible, lines)

    async def delete(self, reply: Reply, case_page: CasePage) -> None:
        with self._alone(case_page.case_id, "delete"):
            visible = await self.panel.read_for_acting(reply, case_page)
            outcome = await self._delete(reply, visible)
            await self._mark_if_handled(visible, outcome)
        await self._report(reply, visible, _deletion_lines(reply, outcome))

    async def penalize(self, reply: Reply, case_page: CasePage) -> None:
        with self._alone(case_page.case_id, "penalize"):
            visible = await self.panel.read_for_acting(reply, case_page)
            outcome = await self._penalize(reply, visible, case_page.penalty)
            await self._mark_if_handled(visible, outcome)
        await self._report(reply, visible, _penalty_lines(reply, outcome, case_page.penalty))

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
        lines = [reply.say(f"judged_{verdict or 'open'}")]
        if verdict == "not_spam":
            lines += await self._lift_time_outs(reply, case_id)
        await self.views.show(reply, "\n".join(lines))

    async def _delete(self, reply: Reply, visible: VisibleCase) -> Outcome:
        copies = visible.to_delete
        authors = await members.look_up(reply.guild, (copy.author_id for copy in copies))
        order = Order.by_click(reply.member, visible.case.id)
        return await self.deleter.delete(order, copies, authors)

    async def _penalize(self, reply: Reply, visible: VisibleCase, penalty: Penalty) -> Outcome:
        copies = penalties.owing(visible.chosen, penalty)
        authors = await members.look_up(reply.guild, (copy.author_id for copy in copies))
        order = Order.by_click(reply.member, visible.case.id)
        return await self.penalizer.penalize(order, penalty, copies, authors)

    async def _confirm_as_cleaned(self, reply: Reply, case_id: int) -> bool:
        """Confirm a case as spam, even a second time. Return whether late copies will go."""
        with self._alone(case_id, "judge"):
            case = await self.cases.get(case_id)
            if not case or case.verdict == "not_spam":  # a moderator has said so meanwhile
                raise Refusal("already_not_spam")
            cleaned = replace(case, is_cleaned=True)
            await self.review.judge(cleaned, "spam", reply.member.id, clock.now())
            stored = await self.cases.get(case_id)
        return stored is not None and stored.is_cleaned

    async def _lift_time_outs(self, reply: Reply, case_id: int) -> list[str]:
        try:
            lifted = await self.penalizer.lift_time_outs(Order.by_click(reply.member, case_id))
        except Refusal:  # the accounts could not be looked up, but the verdict stands
            return [reply.say("not_lifted")]
        return lifted.describe(reply, reply.say("done_lifted", count=lifted.done))

    async def _mark_if_handled(self, visible: VisibleCase, outcome: Outcome) -> None:
        if outcome.is_complete and not visible.hidden:
            await self.cases.mark_handled(visible.case.id, visible.copies[-1].number)

    async def _report(self, reply: Reply, visible: VisibleCase, lines: Sequence[str]) -> None:
        report = list(lines) or [reply.say("nothing_left")]
        if visible.hidden:
            report.append(reply.say("left_hidden", count=visible.hidden))
        first, *rest = pack(report)
        await self.views.show(reply, first)
        for content in rest:
            await reply.add(content)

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


def _deletion_lines(reply: Reply, outcome: Outcome) -> list[str]:
    return outcome.describe(reply, reply.say("done_deleted", count=outcome.done))


def _penalty_lines(reply: Reply, outcome: Outcome, penalty: Penalty) -> list[str]:
    if penalty is Penalty.NONE:
        return []
    return outcome.describe(reply, about_penalty(reply, "done", penalty, outcome.done))
