"""`/s2v review queue`: list the cases that wait for a moderator."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import discord

from s2v.records.case import Case
from s2v.store.tables.cases import Cases
from s2v.store.tables.settings import Settings
from s2v_cogs import clock
from s2v_cogs.refusal import Refusal
from s2v_cogs.review import cards
from s2v_cogs.review.buttons import CaseAction, CaseControl, CasePage
from s2v_cogs.ui.reply import Reply

_CASES_LISTED = 20


@dataclass(frozen=True)
class CaseQueue:
    """Shows the latest waiting cases, with a menu that opens one."""

    cases: Cases
    settings: Settings

    async def show(self, reply: Reply) -> None:
        waiting = await self.cases.waiting(reply.guild.id, clock.now())
        if not waiting:
            is_on = reply.guild.id in self.settings.logs
            raise Refusal("queue_empty" if is_on else "review_is_off")
        listed = waiting[:_CASES_LISTED]
        lines = [await self._line(reply, case) for case in listed]
        if unlisted := len(waiting) - len(listed):
            lines.append(reply.say("more_channels", count=unlisted))
        options = [
            discord.SelectOption(label=cards.title(case, reply.language), value=str(case.id))
            for case in listed
        ]
        menu = discord.ui.Select[Any](placeholder=reply.say("queue_open"), options=options)
        view = discord.ui.View(timeout=None)
        view.add_item(CaseControl(menu, CaseAction.OPEN, CasePage(case_id=0)))
        embed = discord.Embed(title=reply.say("queue"), description="\n".join(lines))
        await reply.show(embed=embed, view=view)

    async def _line(self, reply: Reply, case: Case) -> str:
        title = cards.title(case, reply.language)
        if case.card_id:
            path = f"{case.guild_id}/{case.card_channel_id}/{case.card_id}"
            title = f"[{title}](https://discord.com/channels/{path})"
        copies = reply.say("case_copies", count=await self.cases.count(case.id))
        age = discord.utils.format_dt(datetime.fromtimestamp(case.last_at, UTC), "R")
        return f"{title} · {copies} · {age}"
