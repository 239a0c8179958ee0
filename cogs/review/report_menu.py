"""Put **Report as spam** in every message's Apps menu."""

from collections.abc import Awaitable, Callable
from functools import partial

import discord
from discord.ext import commands

from s2v.store.tables.cases import Cases
from s2v_cogs.access import channels, members
from s2v_cogs.review.buttons import CasePage
from s2v_cogs.review.case_panel import CasePanel
from s2v_cogs.ui.host_commands import HostCommands
from s2v_cogs.ui.rate_limits import Cooldown
from s2v_cogs.ui.reply import Reply
from s2v_cogs.ui.responder import Responder

_PERIOD_SECONDS = 600
_REPORTS_A_MEMBER = 3
_REPORTS_A_SERVER = 30
"""By members who don't moderate, so that a raid's accounts can't bury the log in reports."""


class ReportMenu(commands.Cog, name="s2v report menu"):
    """Opens a case from one message, if the host bot's own menus leave room."""

    def __init__(
        self,
        bot: commands.Bot,
        respond: Responder,
        cases: Cases,
        panel: CasePanel,
        open_case: Callable[[discord.Message], Awaitable[int]],
    ) -> None:
        """`open_case` files a message and its copies, and returns the id of their case."""
        self._host_commands = HostCommands(bot)
        self._respond = respond
        self._cases = cases
        self._panel = panel
        self._open_case = open_case
        self._per_member = Cooldown(uses=_REPORTS_A_MEMBER, seconds=_PERIOD_SECONDS)
        self._per_server = Cooldown(uses=_REPORTS_A_SERVER, seconds=_PERIOD_SECONDS)

    async def cog_load(self) -> None:
        self._host_commands.add_menu("Report as spam", self._chosen)

    async def cog_unload(self) -> None:
        self._host_commands.remove_all()

    async def _chosen(self, interaction: discord.Interaction, message: discord.Message) -> None:
        await self._respond(interaction, partial(self._report, message=message))

    async def _report(self, reply: Reply, message: discord.Message) -> None:
        channel = channels.parent_of(message.channel)
        is_moderator = members.moderates_any(reply.member, [channel.id] if channel else [])
        if not is_moderator:
            self._per_member.spend(reply.member.id)
            self._per_server.spend(reply.guild.id)
        case_id = await self._open_case(message)
        await self._cases.record_reporter(case_id, reply.member.id)
        if is_moderator:
            await self._panel.show(reply, CasePage(case_id))
        else:
            await reply.show(reply.say("reported"))
