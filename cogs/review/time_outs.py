"""Time out a case's accounts, as far as the moderator could do so themselves."""

from collections import defaultdict
from datetime import datetime, timedelta

import discord

from s2v.store.tables.cases import Cases
from s2v_cogs.access import members
from s2v_cogs.review.outcome import Failure, Outcome, audit_reason, failure_of
from s2v_cogs.review.visible_case import VisibleCase

TIME_OUT = timedelta(hours=1)
_TIME_OUTS_A_CLICK = 500
"""Discord lets about one through a second, and a click can be answered for 15 minutes."""


async def time_out(cases: Cases, moderator: discord.Member, visible: VisibleCase) -> Outcome:
    """Time out the authors of the chosen copies, and note it on those copies."""
    numbers_by_author: dict[int, list[int]] = defaultdict(list)
    for copy in visible.chosen:
        if not copy.timed_out:
            numbers_by_author[copy.author_id].append(copy.number)
    accounts = await members.look_up(moderator.guild, numbers_by_author)
    until = discord.utils.utcnow() + TIME_OUT
    reason = audit_reason(moderator, visible.case)

    outcome = Outcome()
    for account_id, numbers in numbers_by_author.items():
        case = await cases.get(visible.case.id)
        if not case or case.verdict == "not_spam":  # another moderator has said so meanwhile
            break
        account = accounts.get(account_id)
        if not account:
            outcome.fail(Failure.ACCOUNT_LEFT, f"<@{account_id}>")
            continue
        failure = _obstacle(moderator, account, outcome)
        if not failure:
            failure = await _try_to_time_out(account, until, reason)
        if failure:
            outcome.fail(failure, account.mention)
        else:
            await cases.mark(case.id, "timed_out", numbers)
            outcome.done += 1
    return outcome


def _obstacle(
    moderator: discord.Member, account: discord.Member, so_far: Outcome
) -> Failure | None:
    """Return why Discord should not even be asked, if it should not."""
    me = moderator.guild.me
    if members.rank(account) >= members.rank(moderator):
        return Failure.MODERATOR_RANKS_TOO_LOW
    if account.guild_permissions.administrator:
        return Failure.ACCOUNT_IS_ADMINISTRATOR
    if not me.guild_permissions.moderate_members:
        return Failure.BOT_LACKS_TIMEOUT_MEMBERS
    if members.rank(account) >= members.rank(me):
        return Failure.BOT_RANKS_TOO_LOW
    if so_far.done >= _TIME_OUTS_A_CLICK:
        return Failure.TOO_MANY_FOR_ONE_CLICK
    if so_far.needs_two_factor:
        return Failure.TWO_FACTOR_REQUIRED
    return None


async def _try_to_time_out(account: discord.Member, until: datetime, reason: str) -> Failure | None:
    if account.timed_out_until and account.timed_out_until > until:
        return None  # a longer time-out is never cut short
    try:
        await account.timeout(until, reason=reason)
    except discord.HTTPException as error:
        return failure_of(error)
    return None
