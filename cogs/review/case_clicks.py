"""Route each click on a case to what answers it. Every answer is private."""

from dataclasses import replace
from functools import partial

import discord
from discord.ext import commands

from s2v.records.enforcement import USUAL_TIME_OUT, Penalty
from s2v.store.tables.cases import Cases
from s2v_cogs.refusal import Refusal
from s2v_cogs.review.buttons import COG_NAME, CaseAction, CaseClick, CaseControl, CasePage, Choosing
from s2v_cogs.review.case_actions import CaseActions
from s2v_cogs.review.case_panel import CasePanel
from s2v_cogs.review.penalties import may_give
from s2v_cogs.ui.reply import Reply
from s2v_cogs.ui.responder import Responder


class CaseClicks(commands.Cog, name=COG_NAME):
    """Receives the clicks on every case's buttons and menus."""

    def __init__(
        self,
        bot: commands.Bot,
        respond: Responder,
        cases: Cases,
        panel: CasePanel,
        actions: CaseActions,
    ) -> None:
        self._bot = bot
        self._respond = respond
        self._cases = cases
        self._panel = panel
        self._actions = actions

    async def cog_load(self) -> None:
        self._bot.add_dynamic_items(CaseControl)

    async def cog_unload(self) -> None:
        self._bot.remove_dynamic_items(CaseControl)

    async def click(self, interaction: discord.Interaction, click: CaseClick) -> None:
        await self._respond(interaction, partial(self._route, click=click), aside=True)

    async def _route(self, reply: Reply, click: CaseClick) -> None:
        case_id = click.case_page.case_id
        await self._require_own_card(reply, case_id)
        match click.action:
            case CaseAction.SPAM:
                await self._actions.judge(reply, case_id, "spam")
            case CaseAction.NOT_SPAM:
                await self._actions.judge(reply, case_id, "not_spam")
            case CaseAction.UNDO:
                await self._actions.judge(reply, case_id, None)
            case CaseAction.TIME_OUT:
                usual = replace(click.case_page, penalty=USUAL_TIME_OUT)
                await self._actions.penalize(reply, usual)
            case CaseAction.TIME_OUT_FOR:
                await self._offer_penalty(reply, case_id, Penalty.DAY)
            case CaseAction.KICK:
                await self._offer_penalty(reply, case_id, Penalty.KICK)
            case CaseAction.BAN:
                await self._offer_penalty(reply, case_id, Penalty.BAN)
            case CaseAction.CHOOSE_PENALTY:
                penalty = Penalty(click.chosen[0])
                await self._panel.show(reply, replace(click.case_page, penalty=penalty))
            case CaseAction.PENALIZE_NOW:
                await self._actions.penalize(reply, click.case_page)
            case CaseAction.CLEAN_UP:
                await self._offer_clean_up(reply, case_id)
            case CaseAction.CLEAN_UP_NOW:
                await self._actions.clean_up(reply, click.case_page)
            case CaseAction.DELETE:
                await self._panel.show(reply, CasePage(case_id, choosing=Choosing.TO_DELETE))
            case CaseAction.CHOOSE:
                await self._panel.choose(reply, click)
            case CaseAction.DELETE_NOW:
                await self._actions.delete(reply, click.case_page)
            case CaseAction.CANCEL:
                await self._panel.show(reply, CasePage(case_id))
            case CaseAction.OPEN if click.chosen:
                await self._panel.show(reply, CasePage(case_id=click.chosen[0]))
            case _:
                await self._panel.show(reply, click.case_page)

    async def _offer_penalty(self, reply: Reply, case_id: int, penalty: Penalty) -> None:
        case_page = CasePage(case_id, choosing=Choosing.TO_PENALIZE, penalty=penalty)
        await self._panel.show(reply, case_page)

    async def _offer_clean_up(self, reply: Reply, case_id: int) -> None:
        penalty = USUAL_TIME_OUT if may_give(reply.member, USUAL_TIME_OUT) else Penalty.NONE
        case_page = CasePage(case_id, choosing=Choosing.TO_CLEAN_UP, penalty=penalty)
        await self._panel.show(reply, case_page)

    async def _require_own_card(self, reply: Reply, case_id: int) -> None:
        """Refuse a click on a card whose number has gone to another case, as after a restore."""
        clicked = reply.origin.message
        if reply.on_button or not clicked:
            return
        case = await self._cases.get(case_id)
        if case and case.card_id not in (None, clicked.id):
            raise Refusal("case_emptied")
