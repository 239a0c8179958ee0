"""Show a case privately to whoever clicked, and let them choose the copies to delete."""

from dataclasses import dataclass, replace
from functools import partial

import discord

from s2v.store.tables.cases import Cases
from s2v_cogs.access import members
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.refusal import Refusal
from s2v_cogs.review import cards, controls
from s2v_cogs.review.buttons import CaseClick, CasePage, page_of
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

    async def read_for_deleting(self, reply: Reply, case_page: CasePage) -> VisibleCase:
        """Like `read`, but refuse also if the clicker may delete none of the copies."""
        visible = await self.read(reply, case_page)
        if not visible.copies:
            raise Refusal("case_emptied")
        if not any(may_delete(reply.member, copy) for copy in visible.copies):
            raise Refusal("needs_manage_messages")
        return visible

    async def show(self, reply: Reply, case_page: CasePage) -> None:
        """Show one page, and keep it up to date."""
        if case_page.choosing:
            visible = await self.read_for_deleting(reply, case_page)
        else:
            visible = await self.read(reply, case_page)
        # The buttons act only on the copies shown now, and not on any that come later.
        last_number = max((copy.number for copy in visible.copies), default=0)
        case_page = replace(case_page, last_number=last_number)
        if case_page.choosing:
            content = reply.say("choose")
            names = await _author_names(reply.guild, visible, case_page.page)
            view = controls.for_choosing(visible, reply.language, case_page, names)
        else:
            content = None
            view = controls.for_case(visible, reply.language, case_page, private=True)
        embed = cards.embed(visible, reply.guild, reply.language, case_page.page)
        await self.views.show(reply, content, embed=embed, view=view)
        subject = (CaseLog.name, case_page.case_id)
        await self.views.watch(reply, subject, embed, partial(self._redraw, reply, case_page))

    async def choose(self, reply: Reply, click: CaseClick) -> None:
        """Spare the copies that were deselected, of those that the clicker may delete."""
        case_id = click.case_page.case_id
        visible = await self.read_for_deleting(reply, click.case_page)
        deletable = {copy.number for copy in visible.copies if may_delete(reply.member, copy)}
        selected = set(click.chosen)
        deselected = set(click.offered) - selected
        await self.cases.mark(case_id, "spared", deletable & deselected)
        await self.cases.mark(case_id, "spared", deletable & selected, value=False)
        await self.show(reply, click.case_page)

    async def _redraw(self, reply: Reply, case_page: CasePage) -> discord.Embed | None:
        case = await self.cases.get(case_page.case_id)
        if not case:
            return None
        visible = await self.reader.read(reply.audience, case, case_page.last_number)
        return cards.embed(visible, reply.guild, reply.language, case_page.page)


async def _author_names(guild: discord.Guild, visible: VisibleCase, page: int) -> dict[int, str]:
    copies = page_of(visible.copies, page).values()
    authors = await members.look_up(guild, (copy.author_id for copy in copies))
    return {author.id: author.display_name for author in authors.values()}
