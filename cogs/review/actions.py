"""Delete copies and time out accounts, as far as the moderator could do so themselves."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta

import discord

from s2v.records import time_of
from s2v.review.records import Copy
from s2v_cogs import members
from s2v_cogs.review.dossier import Dossier
from s2v_cogs.services import Services

TIME_OUT = timedelta(hours=1)
_TIME_OUTS_A_CLICK = 500
"""Discord lets about one through a second, and a click can be answered for 15 minutes."""
_BULK, _BULK_AGE = 100, timedelta(days=13).total_seconds()


@dataclass
class Outcome:
    done: int = 0
    failed: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By the key of the reason: the mention of a channel or an account, for each failure."""


def may_delete(member: discord.Member, copy: Copy) -> bool:
    channel = member.guild.get_channel(copy.place.parent_id)
    return channel is not None and channel.permissions_for(member).manage_messages


async def delete_copies(services: Services, moderator: discord.Member, dossier: Dossier) -> Outcome:
    guild, outcome = moderator.guild, Outcome()
    copies = [copy for copy in dossier.chosen if not copy.deleted]
    authors = await members.look_up(guild, (copy.author_id for copy in copies))
    batches: dict[tuple[int, int], list[Copy]] = defaultdict(list)
    for copy in copies:
        author = authors.get(copy.author_id)
        if not may_delete(moderator, copy):
            outcome.failed["failed_your_channel"].append(f"<#{copy.place.id}>")
        elif author and members.rank(author) > members.rank(moderator):
            outcome.failed["failed_your_rank"].append(author.mention)
        elif not may_delete(guild.me, copy):
            outcome.failed["failed_my_channel"].append(f"<#{copy.place.id}>")
        else:
            # Discord deletes in bulk only what is under two weeks old.
            is_old = discord.utils.utcnow().timestamp() - time_of(copy.message_id) > _BULK_AGE
            batches[copy.place.id, copy.message_id * is_old].append(copy)
    if batches:
        await services.archive.cases.keep_evidence(dossier.case.id)
    # The public methods can't give a reason for deleting a single message.
    http, reason = services.bot.http, _reason(moderator, dossier)
    for (place_id, _), here in batches.items():
        for start in range(0, len(here), _BULK):
            ids = [copy.message_id for copy in here[start : start + _BULK]]
            try:
                if len(ids) == 1:
                    await http.delete_message(place_id, ids[0], reason=reason)
                else:
                    await http.delete_messages(place_id, [*ids], reason=reason)
            except discord.NotFound:
                pass  # as good as deleted
            except discord.HTTPException:
                outcome.failed["failed_discord"] += [f"<#{place_id}>"] * len(ids)
                continue
            await services.archive.delete(ids)
            outcome.done += len(ids)
    return outcome


async def time_out(services: Services, moderator: discord.Member, dossier: Dossier) -> Outcome:
    guild, cases, outcome = moderator.guild, services.archive.cases, Outcome()
    numbers: dict[int, list[int]] = defaultdict(list)
    for copy in dossier.chosen:
        if not copy.timed_out:
            numbers[copy.author_id].append(copy.number)
    accounts, until = await members.look_up(guild, numbers), discord.utils.utcnow() + TIME_OUT
    for account_id, theirs in numbers.items():
        account = accounts.get(account_id)
        case = await cases.get(dossier.case.id)
        if not case or case.verdict == "not_spam":  # another moderator has said so meanwhile
            break
        obstacle = _obstacle(moderator, account) if account else "failed_left"
        obstacle = obstacle or ("failed_later" if outcome.done >= _TIME_OUTS_A_CLICK else None)
        try:
            # A longer time-out is never cut short.
            if account and not obstacle and (account.timed_out_until or until) <= until:
                await account.timeout(until, reason=_reason(moderator, dossier))
        except discord.HTTPException:
            obstacle = "failed_discord"
        if obstacle:
            outcome.failed[obstacle].append(f"<@{account_id}>")
        else:
            await cases.mark(case.id, "timed_out", theirs)
            outcome.done += 1
    return outcome


def _obstacle(moderator: discord.Member, account: discord.Member) -> str | None:
    me = moderator.guild.me
    if members.rank(account) >= members.rank(moderator):
        return "failed_your_rank"
    if account.guild_permissions.administrator:
        return "failed_administrator"
    if not me.guild_permissions.moderate_members:
        return "failed_my_time_out"
    return "failed_my_rank" if members.rank(account) >= members.rank(me) else None


def _reason(moderator: discord.Member, dossier: Dossier) -> str:
    return f"s2v case {dossier.case.id}, by {moderator.name} ({moderator.id})"
