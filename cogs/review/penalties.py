"""Time out, kick or ban a case's accounts, as far as whoever ordered it could do so themselves."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import discord
from discord.http import Route

from s2v.records.case import Copy
from s2v.records.enforcement import USUAL_TIME_OUT, Penalty
from s2v.store.tables.case_enforcement import Enforcement
from s2v.store.tables.cases import Cases
from s2v_cogs import clock
from s2v_cogs.access import members
from s2v_cogs.review.orders import Order
from s2v_cogs.review.outcome import Failure, Outcome, failure_of

_ACCOUNTS_A_CLICK = 500
"""Discord lets about one through a second, and a click can be answered for 15 minutes."""
_SAME_END_SECONDS = 1
"""Discord may round the end of a time-out."""
_BOT_LACKS = {
    "moderate_members": Failure.BOT_LACKS_TIMEOUT_MEMBERS,
    "kick_members": Failure.BOT_LACKS_KICK_MEMBERS,
    "ban_members": Failure.BOT_LACKS_BAN_MEMBERS,
}


def permission_for(penalty: Penalty) -> str:
    """Return discord.py's name for the permission that a penalty takes."""
    if penalty.is_time_out:
        return "moderate_members"
    return "ban_members" if penalty is Penalty.BAN else "kick_members"


def may_give(member: discord.Member, penalty: Penalty) -> bool:
    return penalty is Penalty.NONE or getattr(member.guild_permissions, permission_for(penalty))


def owing(copies: Iterable[Copy], penalty: Penalty) -> list[Copy]:
    """Return the copies whose authors have not yet been given this penalty for them."""
    if penalty is Penalty.NONE:
        return []
    return [copy for copy in copies if not copy.penalty.covers(penalty)]


@dataclass(frozen=True)
class Penalizer:
    """Gives and lifts penalties on Discord, and notes them on the copies."""

    client: discord.Client
    cases: Cases
    enforcement: Enforcement

    async def penalize(
        self,
        order: Order,
        penalty: Penalty,
        copies: Sequence[Copy],
        accounts: Mapping[int, discord.Member],
        most: int = _ACCOUNTS_A_CLICK,
    ) -> Outcome:
        """Penalize the copies' authors. `accounts` has those of them who are in the server."""
        outcome = Outcome()
        for account_id, own_copies in _by_author(copies).items():
            account = accounts.get(account_id)
            if not account and own_copies[0].is_webhook:
                outcome.fail(Failure.ACCOUNT_IS_WEBHOOK, f"<#{own_copies[0].place.parent_id}>")
                continue
            failure = _obstacle(order, penalty, account) or _reason_to_stop(outcome, most)
            if not failure:
                if await self.cases.is_cleared(order.case_id):  # a moderator has said so meanwhile
                    break
                failure = await self._try_to_give(order, penalty, account, own_copies)
            if failure:
                outcome.fail(failure, f"<@{account_id}>")
            else:
                outcome.done += 1
        if outcome.done and await self.cases.is_cleared(order.case_id):
            await self.lift_time_outs(order)  # the verdict may have missed one that was on its way
        return outcome

    async def lift_time_outs(self, order: Order) -> Outcome:
        """End the time-outs that the bot gave for a case, unless another has replaced them."""
        case = await self.cases.get(order.case_id)
        copies = await self.cases.copies(case) if case else []
        now = clock.now()
        running = _by_author(copy for copy in copies if (copy.timed_out_until or 0) > now)
        accounts = await members.look_up(order.guild, running)
        outcome = Outcome()
        for account_id, own_copies in running.items():
            account = accounts.get(account_id)
            given = [copy for copy in own_copies if account and _is_still_in_force(copy, account)]
            if not account or not given:
                continue
            # Whoever may judge a case may undo the bot's own mistake, but not a moderator's deed.
            moderator = None if given[-1].auto_timed_out else order.moderator
            if failure := await _try_to_lift(order, moderator, account, outcome):
                outcome.fail(failure, account.mention)
                continue
            numbers = [copy.number for copy in copies if copy.author_id == account_id]
            await self.enforcement.record_penalty(order.case_id, numbers, Penalty.NONE)
            outcome.done += 1
        return outcome

    async def _try_to_give(
        self, order: Order, penalty: Penalty, account: discord.Member | None, copies: Sequence[Copy]
    ) -> Failure | None:
        """Penalize the author of these copies, who for a ban may have left."""
        until = None
        try:
            if account and penalty.is_time_out:
                until = await _time_out(order, account, penalty)
            elif account and penalty is Penalty.KICK:
                await account.kick(reason=order.audit_reason)
            elif penalty is Penalty.BAN:
                await self._ban(order, copies[0].author_id)
        except discord.HTTPException as error:
            return failure_of(error)
        await self.enforcement.record_penalty(
            order.case_id,
            [copy.number for copy in copies],
            penalty,
            timed_out_until=until.timestamp() if until else None,
            is_automatic=order.is_automatic and until is not None,
        )
        return None

    async def _ban(self, order: Order, user_id: int) -> None:
        """Ban an account. Its other messages stay, since the moderator saw only the copies."""
        # `Guild.ban` puts this option in the query, where Discord's specification has none.
        route = Route(
            "PUT", "/guilds/{guild_id}/bans/{user_id}", guild_id=order.guild.id, user_id=user_id
        )
        body = {"delete_message_seconds": 0}
        await self.client.http.request(route, json=body, reason=order.audit_reason)


def _by_author(copies: Iterable[Copy]) -> dict[int, list[Copy]]:
    by_author: dict[int, list[Copy]] = defaultdict(list)
    for copy in copies:
        by_author[copy.author_id].append(copy)
    return by_author


def _obstacle(order: Order, penalty: Penalty, account: discord.Member | None) -> Failure | None:
    """Return why Discord should not even be asked, if it should not."""
    me = order.guild.me
    if not account and penalty is not Penalty.BAN:
        return Failure.ACCOUNT_LEFT
    if account and order.moderator and not _outranks(order.moderator, account):
        return Failure.MODERATOR_RANKS_TOO_LOW
    if account and penalty.is_time_out and account.guild_permissions.administrator:
        return Failure.ACCOUNT_IS_ADMINISTRATOR
    if not may_give(me, penalty):
        return _BOT_LACKS[permission_for(penalty)]
    if account and not _outranks(me, account):
        return Failure.BOT_RANKS_TOO_LOW
    return None


def _reason_to_stop(so_far: Outcome, most: int) -> Failure | None:
    if so_far.done >= most:
        return Failure.TOO_MANY_FOR_ONE_CLICK
    return Failure.TWO_FACTOR_REQUIRED if so_far.needs_two_factor else None


def _outranks(member: discord.Member, other: discord.Member) -> bool:
    return members.rank(member) > members.rank(other)


async def _time_out(order: Order, account: discord.Member, length: Penalty) -> datetime | None:
    """Time an account out and return until when, or None if its present time-out stands."""
    until = discord.utils.utcnow() + timedelta(seconds=length)
    if order.is_automatic and account.is_timed_out():
        return None  # or "Not spam" would lift what a moderator gave
    if account.timed_out_until and account.timed_out_until > until:
        return None  # a longer time-out is never cut short
    await account.timeout(until, reason=order.audit_reason)
    return until


def _is_still_in_force(copy: Copy, account: discord.Member) -> bool:
    """Whether an account's present time-out is the one that the bot gave for a copy."""
    if not account.timed_out_until or not copy.timed_out_until:
        return False
    return abs(account.timed_out_until.timestamp() - copy.timed_out_until) < _SAME_END_SECONDS


async def _try_to_lift(
    order: Order, moderator: discord.Member | None, account: discord.Member, so_far: Outcome
) -> Failure | None:
    if moderator and not may_give(moderator, USUAL_TIME_OUT):
        return Failure.MODERATOR_LACKS_TIMEOUT_MEMBERS
    if obstacle := _obstacle(replace(order, moderator=moderator), USUAL_TIME_OUT, account):
        return obstacle
    if so_far.needs_two_factor:
        return Failure.TWO_FACTOR_REQUIRED
    try:
        await account.timeout(None, reason=f"{order.audit_reason}: not spam")
    except discord.HTTPException as error:
        return failure_of(error)
    return None
