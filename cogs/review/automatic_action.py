"""Act on a case without a click: after a moderator's clean-up, or by a manager's setting.

The store counts each time that a case gains copies, and how many of those times are dealt with.
So whatever a restart or a failure cuts short is taken up again.
"""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import discord
from discord.ext import commands, tasks

from s2v.records.case import CLEANS_FOR, Case, Copy
from s2v.records.enforcement import USUAL_TIME_OUT
from s2v.store.tables.case_enforcement import Enforcement
from s2v.store.tables.cases import Cases
from s2v.store.tables.settings import Settings
from s2v_cogs import clock
from s2v_cogs.access import members
from s2v_cogs.access.audience import Audience
from s2v_cogs.background import Background
from s2v_cogs.refusal import Refusal
from s2v_cogs.review import due_actions, sensitivity
from s2v_cogs.review.deleting import CopyDeleter
from s2v_cogs.review.orders import Order
from s2v_cogs.review.outcome import Failure, Outcome
from s2v_cogs.review.penalties import Penalizer
from s2v_cogs.review.visible_case import CaseReader

log = logging.getLogger(__name__)

_TIME_OUTS_A_TURN = 20
"""Each takes about a second, and new copies wait for their deletion meanwhile."""
_MISSING_PERMISSIONS = {Failure.BOT_LACKS_MANAGE_MESSAGES, Failure.BOT_LACKS_TIMEOUT_MEMBERS}
"""A case's card names these permissions, so the case waits for a manager to grant them."""


@dataclass(eq=False)
class AutomaticAction(commands.Cog, name="s2v automatic action"):
    """Deletes certain copies and times out their authors, unless those are staff."""

    bot: commands.Bot
    background: Background
    settings: Settings
    cases: Cases
    enforcement: Enforcement
    reader: CaseReader
    deleter: CopyDeleter
    penalizer: Penalizer

    async def cog_load(self) -> None:
        self._every_five_minutes.start()

    async def cog_unload(self) -> None:
        self._every_five_minutes.cancel()

    @commands.Cog.listener()
    async def on_ready(self) -> None:
        self._catch_up()

    @commands.Cog.listener()
    async def on_guild_role_delete(self, role: discord.Role) -> None:
        await self.settings.drop_role(role.guild.id, role.id)

    def start(self, guild: discord.Guild, case_id: int) -> None:
        """Do in the background whatever a case now calls for."""
        work = partial(self._act_on, guild.id, case_id)
        self.background.start_or_repeat(("acting on case", case_id), work)

    @tasks.loop(minutes=5)
    async def _every_five_minutes(self) -> None:
        if self.bot.is_ready():
            self._catch_up()

    def _catch_up(self) -> None:
        self.background.start("finding cases to act on", self._start_all_due)

    async def _start_all_due(self) -> None:
        for case_id, guild_id in await self.enforcement.due():
            if guild := self.bot.get_guild(guild_id):  # else it is another shard's
                self.start(guild, case_id)

    async def _act_on(self, guild_id: int, case_id: int) -> None:
        guild = self.bot.get_guild(guild_id)
        case = await self.cases.get(case_id)
        if not guild or guild.unavailable or not case:
            return
        failures: set[Failure] = set()
        if self._may_act_on(case):
            try:
                failures = await self._take_turn(guild, case)
            except Refusal:
                log.warning("Could not look up the accounts of case %d, so it waits", case_id)
                return
        if Failure.TOO_MANY_FOR_ONE_CLICK in failures:
            self.start(guild, case_id)
        elif Failure.DISCORD_REFUSED in failures:
            log.warning("Discord failed an automatic action on case %d, so it waits", case_id)
        elif not failures & _MISSING_PERMISSIONS:
            await self.enforcement.record_enforced(case_id, case.filings)

    def _may_act_on(self, case: Case) -> bool:
        """Whether review is on, and a case is neither cleared nor long over."""
        if case.guild_id not in self.settings.logs or case.verdict == "not_spam":
            return False
        if clock.now() - case.last_at > CLEANS_FOR:
            return False
        automation = self.settings.automation(case.guild_id)
        return case.is_cleaned or bool(automation.on_confirmed_spam | automation.on_surest_cases)

    async def _take_turn(self, guild: discord.Guild, case: Case) -> set[Failure]:
        """Delete what is due, and give some of the time-outs. Return why anything is left."""
        copies = list(filter(due_actions.may_be_acted_on, await self.cases.copies(case)))
        due = due_actions.due_in(guild, self.settings.automation(guild.id), case, copies)
        by_setting = Order.by_setting(guild, case.id)
        left = [copy for copy in copies if not copy.deleted] if case.is_cleaned else []

        ids = {copy.author_id for copy in due.to_time_out + due.to_delete + left}
        if not ids:
            return due.missing_permissions
        if left and case.judged_by:
            ids.add(case.judged_by)
        accounts = await members.look_up(guild, ids)
        staff_ids = self._staff_among(guild, accounts.values())

        deleted = await self.deleter.delete(by_setting, _not_by(staff_ids, due.to_delete), accounts)
        cleaned = await self._finish_clean_up(case, _not_by(staff_ids, left), accounts)
        timed_out = await self.penalizer.penalize(
            by_setting,
            USUAL_TIME_OUT,
            _not_by(staff_ids, due.to_time_out),
            accounts,
            most=_TIME_OUTS_A_TURN,
        )
        return {*due.missing_permissions, *deleted.failed, *cleaned.failed, *timed_out.failed}

    async def _finish_clean_up(
        self, case: Case, left: Iterable[Copy], accounts: Mapping[int, discord.Member]
    ) -> Outcome:
        """Delete those of the copies left that the moderator could now delete from the log."""
        numbers = {copy.number for copy in left}
        cleaner = accounts.get(case.judged_by or 0)
        if not numbers or not cleaner:
            return Outcome()
        log_channel = cleaner.guild.get_channel(self.settings.logs.get(case.guild_id, 0))
        visible = await self.reader.read(Audience.private(cleaner, log_channel), case)
        copies = [copy for copy in visible.to_delete if copy.number in numbers]
        return await self.deleter.delete(Order.after_clean_up(cleaner, case.id), copies, accounts)

    def _staff_among(self, guild: discord.Guild, accounts: Iterable[discord.Member]) -> set[int]:
        """Return the ids of those who moderate any channel, or hold an exempt role."""
        # Few channels have moderators of their own, and a raid may have thousands of accounts.
        with_own_moderators = [
            channel
            for channel in guild.channels
            if any(overwrite.manage_messages for overwrite in channel.overwrites.values())
        ]
        return {
            account.id
            for account in accounts
            if members.is_moderator(account, with_own_moderators)
            or account.guild_permissions.kick_members
            or account.guild_permissions.ban_members
            or sensitivity.is_exempt(self.settings, guild, account.roles)
        }


def _not_by(author_ids: set[int], copies: Iterable[Copy]) -> list[Copy]:
    return [copy for copy in copies if copy.author_id not in author_ids]
