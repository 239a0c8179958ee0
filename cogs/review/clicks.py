"""Answer a click on a case. Each answer is private, and goes by the clicker's own access."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import discord
from discord.ext import commands

from s2v.records.case import Verdict
from s2v_cogs import clock
from s2v_cogs.access import members
from s2v_cogs.refusal import Refusal
from s2v_cogs.review import actions, cards
from s2v_cogs.review.buttons import COG_NAME, PAGE, CaseControl, CasePage
from s2v_cogs.review.visible_case import CaseReader, VisibleCase
from s2v_cogs.services import Services
from s2v_cogs.ui.reply import Reply

_VERDICTS: dict[str, Verdict | None] = {"spam": "spam", "not_spam": "not_spam", "undo": None}
_NAMED_FAILURES = 10

Action = Callable[[Services, discord.Member, VisibleCase], Awaitable[actions.Outcome]]


class Clicks(commands.Cog, name=COG_NAME):
    def __init__(self, services: Services) -> None:
        self._services = services
        self._cases = services.app.tables.cases
        self._reader = CaseReader(self._cases, services.app.tables.places)
        self._busy: set[tuple[int, str]] = set()
        self._views = services.views

    async def cog_load(self) -> None:
        self._services.bot.add_dynamic_items(CaseControl)

    async def cog_unload(self) -> None:
        self._services.bot.remove_dynamic_items(CaseControl)

    async def click(
        self,
        interaction: discord.Interaction,
        action: str,
        case_page: CasePage,
        chosen: Sequence[int],
        offered: Sequence[int],
    ) -> None:
        async def command(reply: Reply) -> None:
            # After a restore, a number may have gone to another case than this message's.
            case = None if reply.on_button else await self._cases.get(case_page.case_id)
            if case and interaction.message and case.card_id not in (None, interaction.message.id):
                raise Refusal("case_emptied")
            if action in _VERDICTS:
                await self._judge(reply, case_page.case_id, _VERDICTS[action])
            elif action == "time_out":
                await self._act(reply, case_page, "timed_out", actions.time_out)
            elif action == "delete_now":
                await self._act(reply, case_page, "deleted", actions.delete_copies)
            elif action == "choose":
                await self._choose(reply, case_page, chosen, offered)
            elif action == "delete":
                await self._show(reply, CasePage(case_page.case_id, choosing=True))
            elif action in ("open", "cancel"):
                await self._show(reply, CasePage(chosen[0] if chosen else case_page.case_id))
            else:
                await self._show(reply, case_page)

        await self._services.respond(interaction, command, aside=True)

    async def _dossier(self, reply: Reply, case_page: CasePage) -> VisibleCase:
        case = await self._cases.get(case_page.case_id)
        if not case or case.guild_id != reply.guild.id:
            raise Refusal("case_emptied")
        visible = await self._reader.read(reply.audience, case, case_page.last_number)
        if visible.expired:
            raise Refusal("case_emptied")
        if visible.hidden and not visible.copies:
            raise Refusal("case_unreadable")
        return visible

    async def _to_delete_from(self, reply: Reply, case_page: CasePage) -> VisibleCase:
        visible = await self._dossier(reply, case_page)
        if not any(actions.may_delete(reply.member, copy) for copy in visible.copies):
            raise Refusal("needs_manage_messages" if visible.copies else "case_emptied")
        return visible

    async def _show(self, reply: Reply, case_page: CasePage) -> None:
        visible = await (self._to_delete_from if case_page.choosing else self._dossier)(
            reply, case_page
        )
        case_page = replace(
            case_page, last_number=max((c.number for c in visible.copies), default=0)
        )
        content, view = None, cards.controls(visible, reply.language, case_page, private=True)
        if case_page.choosing:
            page = visible.copies[case_page.page * PAGE :][:PAGE]
            found = await members.look_up(reply.guild, (copy.author_id for copy in page))
            names = {id: member.display_name for id, member in found.items()}
            content, view = (
                reply.say("choose"),
                cards.choices(visible, reply.language, case_page, names),
            )
        embed = cards.embed(visible, reply.guild, reply.language, case_page.page)
        await self._views.show(reply, content, embed=embed, view=view)
        subject = (self._services.log.name, case_page.case_id)
        await self._views.watch(reply, subject, embed, partial(self._draw, reply, case_page))

    async def _draw(self, reply: Reply, case_page: CasePage) -> discord.Embed | None:
        if not (case := await self._cases.get(case_page.case_id)):
            return None
        visible = await self._reader.read(reply.audience, case, case_page.last_number)
        return cards.embed(visible, reply.guild, reply.language, case_page.page)

    async def _answer(self, reply: Reply, lines: Sequence[str]) -> None:
        await self._views.show(reply, "\n".join(lines))

    async def _choose(
        self, reply: Reply, case_page: CasePage, chosen: Sequence[int], offered: Sequence[int]
    ) -> None:
        visible = await self._to_delete_from(reply, case_page)
        theirs = {c.number for c in visible.copies if actions.may_delete(reply.member, c)}
        await self._cases.mark(case_page.case_id, "spared", theirs & set(offered) - set(chosen))
        await self._cases.mark(case_page.case_id, "spared", theirs & set(chosen), False)
        await self._show(reply, case_page)

    async def _act(self, reply: Reply, case_page: CasePage, name: str, action: Action) -> None:
        if name == "timed_out" and not reply.member.guild_permissions.moderate_members:
            raise Refusal("needs_moderate_members")
        with self._alone(case_page.case_id, name):
            visible = await (self._to_delete_from if name == "deleted" else self._dossier)(
                reply, case_page
            )
            if visible.case.verdict == "not_spam":
                raise Refusal("already_not_spam")
            outcome = await action(self._services, reply.member, visible)
            if outcome.done and not visible.hidden and not outcome.failed.keys() - {"failed_left"}:
                await self._cases.mark_handled(case_page.case_id, visible.copies[-1].number)
        lines = [reply.say(f"done_{name}", count=outcome.done)]
        if not outcome.done and not outcome.failed:
            lines = [reply.say("nothing_left")]
        for key, mentions in outcome.failed.items():
            named = " ".join(list(dict.fromkeys(mentions))[:_NAMED_FAILURES])
            lines.append(
                reply.say("not_done", count=len(mentions), why=reply.say(key), names=named)
            )
        if visible.hidden:
            lines.append(reply.say("left_hidden", count=visible.hidden))
        await self._answer(reply, lines)

    async def _judge(self, reply: Reply, case_id: int, verdict: Verdict | None) -> None:
        with self._alone(case_id, "verdict"):
            visible = await self._dossier(reply, CasePage(case_id))
            places = {reply.guild.get_channel(copy.place.parent_id) for copy in visible.copies}
            if not members.is_moderator(reply.member, filter(None, places)):
                raise Refusal("moderators_only")
            before = visible.case.verdict
            if bool(before) == bool(verdict):
                raise Refusal(f"already_{before or 'open'}")
            by, now = reply.member.id if verdict else None, clock.now()
            await self._services.app.review.judge(visible.case, verdict, by, now)
        await self._answer(reply, [reply.say(f"judged_{verdict or 'open'}")])

    @contextmanager
    def _alone(self, case_id: int, action: str) -> Iterator[None]:
        """Of two moderators who click at once, one acts."""
        if (case_id, action) in self._busy:
            raise Refusal("under_way")
        self._busy.add((case_id, action))
        try:
            yield
        finally:
            self._busy.discard((case_id, action))
