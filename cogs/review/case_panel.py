"""Show a case privately to whoever clicked, and let them choose the copies to act on."""

from dataclasses import dataclass, replace
from functools import partial

import discord

from s2v.store.tables.cases import Cases
from s2v_cogs.access import members
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.refusal import Refusal
from s2v_cogs.review import cards, confirmations, controls, penalties
from s2v_cogs.review.buttons import CaseClick, CasePage, Choosing, page_of
from s2v_cogs.review.case_log import CaseLog
from s2v_cogs.review.deleting import may_delete
from s2v_cogs.review.visible_case import CaseReader, VisibleCase
from s2v_cogs.ui.reply import Reply


@dataclass(frozen=True)
class CasePanel:
    """The private view of a case, which goes by the clicker's own access."""

    cases: Cases
    reader: CaseReader
    views: PrivateViews

    async def read(self, reply: Reply, case_page: CasePage) -> VisibleCase:
        """Return what the clicker may know of a case. Refuse if that is nothing."""
        case = await self.cases.get(case_page.case_id)
        if not case or case.guild_id != reply.guild.id:
            raise Refusal("case_emptied")
        visible = await self.reader.read(reply.audience, case, case_page.last_number)
        if visible.expired:
            raise Refusal("case_emptied")
        if visible.hidden and not visible.copies:
            raise Refusal("case_unreadable")
        return visible

    async def read_for_acting(self, reply: Reply, case_page: CasePage) -> VisibleCase:
        """Like `read`, but refuse also if the clicker may not do what they are choosing to."""
        if not penalties.may_give(reply.member, case_page.penalty):
            raise Refusal(f"needs_{penalties.permission_for(case_page.penalty)}")
        visible = await self.read(reply, case_page)
        if not visible.copies:
            raise Refusal("case_emptied")
        if not _within_reach(reply.member, visible, case_page):
            raise Refusal("needs_manage_messages")
        if visible.case.verdict == "not_spam":
            raise Refusal("already_not_spam")
        return visible

    async def show(self, reply: Reply, case_page: CasePage) -> None:
        """Show one page, and keep it up to date."""
        if case_page.choosing:
            visible = await self.read_for_acting(reply, case_page)
        else:
            visible = await self.read(reply, case_page)
        # The buttons act only on the copies shown now, and not on any that come later.
        last_number = max((copy.number for copy in visible.copies), default=0)
        case_page = replace(case_page, last_number=last_number)
        if case_page.choosing:
            content = confirmations.question(reply, visible, case_page)
            names = await _author_names(reply.guild, visible, case_page.page)
            view = confirmations.controls(reply, visible, case_page, names)
        else:
            content = None
            view = controls.for_case(visible, reply.language, case_page, private=True)
        embed = cards.embed(visible, reply.guild, reply.language, case_page.page)
        await self.views.show(reply, content, embed=embed, view=view)
        subject = (CaseLog.name, case_page.case_id)
        await self.views.watch(reply, subject, embed, partial(self._redraw, reply, case_page))

    async def choose(self, reply: Reply, click: CaseClick) -> None:
        """Spare the copies that were deselected, of those that the clicker may act on."""
        case_id = click.case_page.case_id
        visible = await self.read_for_acting(reply, click.case_page)
        within_reach = _within_reach(reply.member, visible, click.case_page)
        selected = set(click.chosen)
        deselected = set(click.offered) - selected
        await self.cases.set_spared(case_id, within_reach & deselected, spared=True)
        await self.cases.set_spared(case_id, within_reach & selected, spared=False)
        await self.show(reply, click.case_page)

    async def _redraw(self, reply: Reply, case_page: CasePage) -> discord.Embed | None:
        case = await self.cases.get(case_page.case_id)
        if not case:
            return None
        visible = await self.reader.read(reply.audience, case, case_page.last_number)
        return cards.embed(visible, reply.guild, reply.language, case_page.page)


def _within_reach(moderator: discord.Member, visible: VisibleCase, case_page: CasePage) -> set[int]:
    """Return the numbers of the copies that a moderator may delete, or else penalize for."""
    is_deleting = case_page.choosing in (Choosing.TO_DELETE, Choosing.TO_CLEAN_UP)
    if is_deleting and not any(may_delete(moderator, copy) for copy in visible.copies):
        return set()
    if case_page.penalty:  # its permission holds in every channel
        return {copy.number for copy in visible.copies}
    return {copy.number for copy in visible.copies if may_delete(moderator, copy)}


async def _author_names(guild: discord.Guild, visible: VisibleCase, page: int) -> dict[int, str]:
    copies = page_of(visible.copies, page).values()
    authors = await members.look_up(guild, (copy.author_id for copy in copies))
    return {author.id: author.display_name for author in authors.values()}
