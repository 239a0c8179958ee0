"""Answer a click on a case. Each answer is private, and goes by the clicker's own access."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import discord
from discord.ext import commands

from s2v.review.records import Verdict
from s2v_cogs import members
from s2v_cogs.replies import Refusal, Reply
from s2v_cogs.review import actions, cards
from s2v_cogs.review.buttons import COG_NAME, PAGE, CaseControl, Spot
from s2v_cogs.review.dossier import Dossier, dossier_for
from s2v_cogs.services import Services

_VERDICTS: dict[str, Verdict | None] = {"spam": "spam", "not_spam": "not_spam", "undo": None}
_NAMED_FAILURES = 10

Action = Callable[[Services, discord.Member, Dossier], Awaitable[actions.Outcome]]


class Clicks(commands.Cog, name=COG_NAME):
    def __init__(self, services: Services) -> None:
        self._services = services
        self._cases = services.archive.cases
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
        spot: Spot,
        chosen: Sequence[int],
        offered: Sequence[int],
    ) -> None:
        async def command(reply: Reply) -> None:
            # After a restore, a number may have gone to another case than this message's.
            case = None if reply.on_button else await self._cases.get(spot.case_id)
            if case and interaction.message and case.card_id not in (None, interaction.message.id):
                raise Refusal("case_emptied")
            if action in _VERDICTS:
                await self._judge(reply, spot.case_id, _VERDICTS[action])
            elif action == "time_out":
                await self._act(reply, spot, "timed_out", actions.time_out)
            elif action == "delete_now":
                await self._act(reply, spot, "deleted", actions.delete_copies)
            elif action == "choose":
                await self._choose(reply, spot, chosen, offered)
            elif action == "delete":
                await self._show(reply, Spot(spot.case_id, choosing=True))
            elif action in ("open", "cancel"):
                await self._show(reply, Spot(chosen[0] if chosen else spot.case_id))
            else:
                await self._show(reply, spot)

        await self._services.respond(interaction, command, aside=True)

    async def _dossier(self, reply: Reply, spot: Spot) -> Dossier:
        case = await self._cases.get(spot.case_id)
        if not case or case.guild_id != reply.guild.id:
            raise Refusal("case_emptied")
        dossier = await dossier_for(reply.audience, self._cases, case, spot.last_number)
        if dossier.expired:
            raise Refusal("case_emptied")
        if dossier.hidden and not dossier.copies:
            raise Refusal("case_unreadable")
        return dossier

    async def _to_delete_from(self, reply: Reply, spot: Spot) -> Dossier:
        dossier = await self._dossier(reply, spot)
        if not any(actions.may_delete(reply.member, copy) for copy in dossier.copies):
            raise Refusal("needs_manage_messages" if dossier.copies else "case_emptied")
        return dossier

    async def _show(self, reply: Reply, spot: Spot) -> None:
        dossier = await (self._to_delete_from if spot.choosing else self._dossier)(reply, spot)
        spot = replace(spot, last_number=max((c.number for c in dossier.copies), default=0))
        content, view = None, cards.controls(dossier, reply.language, spot, private=True)
        if spot.choosing:
            page = dossier.copies[spot.page * PAGE :][:PAGE]
            found = await members.look_up(reply.guild, (copy.author_id for copy in page))
            names = {id: member.display_name for id, member in found.items()}
            content, view = reply.say("choose"), cards.choices(dossier, reply.language, spot, names)
        embed = cards.embed(dossier, reply.guild, reply.language, spot.page)
        await self._views.show(reply, content, embed=embed, view=view)
        subject = (self._services.log.name, spot.case_id)
        await self._views.watch(reply, subject, embed, partial(self._draw, reply, spot))

    async def _draw(self, reply: Reply, spot: Spot) -> discord.Embed | None:
        if not (case := await self._cases.get(spot.case_id)):
            return None
        dossier = await dossier_for(reply.audience, self._cases, case, spot.last_number)
        return cards.embed(dossier, reply.guild, reply.language, spot.page)

    async def _answer(self, reply: Reply, lines: Sequence[str]) -> None:
        await self._views.show(reply, "\n".join(lines))

    async def _choose(
        self, reply: Reply, spot: Spot, chosen: Sequence[int], offered: Sequence[int]
    ) -> None:
        dossier = await self._to_delete_from(reply, spot)
        theirs = {c.number for c in dossier.copies if actions.may_delete(reply.member, c)}
        await self._cases.mark(spot.case_id, "spared", theirs & set(offered) - set(chosen))
        await self._cases.mark(spot.case_id, "spared", theirs & set(chosen), False)
        await self._show(reply, spot)

    async def _act(self, reply: Reply, spot: Spot, name: str, action: Action) -> None:
        if name == "timed_out" and not reply.member.guild_permissions.moderate_members:
            raise Refusal("needs_moderate_members")
        with self._alone(spot.case_id, name):
            dossier = await (self._to_delete_from if name == "deleted" else self._dossier)(
                reply, spot
            )
            if dossier.case.verdict == "not_spam":
                raise Refusal("already_not_spam")
            outcome = await action(self._services, reply.member, dossier)
            if outcome.done and not dossier.hidden and not outcome.failed.keys() - {"failed_left"}:
                await self._cases.mark_handled(spot.case_id, dossier.copies[-1].number)
        lines = [reply.say(f"done_{name}", count=outcome.done)]
        if not outcome.done and not outcome.failed:
            lines = [reply.say("nothing_left")]
        for key, mentions in outcome.failed.items():
            named = " ".join(list(dict.fromkeys(mentions))[:_NAMED_FAILURES])
            lines.append(
                reply.say("not_done", count=len(mentions), why=reply.say(key), names=named)
            )
        if dossier.hidden:
            lines.append(reply.say("left_hidden", count=dossier.hidden))
        await self._answer(reply, lines)

    async def _judge(self, reply: Reply, case_id: int, verdict: Verdict | None) -> None:
        with self._alone(case_id, "verdict"):
            dossier = await self._dossier(reply, Spot(case_id))
            places = {reply.guild.get_channel(copy.place.parent_id) for copy in dossier.copies}
            if not members.is_moderator(reply.member, filter(None, places)):
                raise Refusal("moderators_only")
            before = dossier.case.verdict
            if bool(before) == bool(verdict):
                raise Refusal(f"already_{before or 'open'}")
            by, now = reply.member.id if verdict else None, discord.utils.utcnow().timestamp()
            await self._services.archive.review.judge(dossier.case, verdict, by, now)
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
