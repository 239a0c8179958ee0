"""Delete copies and time out accounts, as far as the moderator could do so themselves."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

import discord

from s2v.records.case import Copy
from s2v.records.ids import time_of
from s2v_cogs import clock
from s2v_cogs.access import members
from s2v_cogs.review.visible_case import VisibleCase
from s2v_cogs.services import Services

TIME_OUT = timedelta(hours=1)
_TIME_OUTS_A_CLICK = 500
"""Discord lets about one through a second, and a click can be answered for 15 minutes."""
_BULK = 100
_BULK_AGE = timedelta(days=13).total_seconds()
_TWO_FACTOR_REQUIRED = 60003


@dataclass
class Outcome:
    done: int = 0
    failed: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By the key of the reason: the mention of a channel or an account, for each failure."""


def may_delete(member: discord.Member, copy: Copy) -> bool:
    channel = member.guild.get_channel(copy.place.parent_id)
    return channel is not None and channel.permissions_for(member).manage_messages


async def delete_copies(
    services: Services, moderator: discord.Member, visible: VisibleCase
) -> Outcome:
    guild, outcome = moderator.guild, Outcome()
    copies = await _deletable(moderator, visible, outcome)
    await services.app.tables.cases.removing([copy.message_id for copy in copies])
    reason = _reason(moderator, visible)
    failure = None
    for batch in _batches(guild, copies):
        # Without two-factor authentication every further request would be refused too.
        if failure != "failed_two_factor":
            failure = await _delete(services, moderator, batch, reason)
        mentions = [f"<#{copy.place.id}>" for copy in batch]
        if failure:
            await services.app.tables.cases.not_removed([copy.message_id for copy in batch])
            outcome.failed[failure] += mentions
        elif _opens_post(guild, batch[0]) and (why := _post_obstacle(moderator, batch[0])):
            outcome.failed[why] += mentions
        else:
            outcome.done += len(batch)
    return outcome


async def _deletable(
    moderator: discord.Member, visible: VisibleCase, outcome: Outcome
) -> list[Copy]:
    """Return the chosen copies that may be deleted, and note why the others may not."""
    copies = visible.to_delete
    authors = await members.look_up(moderator.guild, (copy.author_id for copy in copies))
    deletable = []
    for copy in copies:
        author = authors.get(copy.author_id)
        if not may_delete(moderator, copy):
            outcome.failed["failed_your_channel"].append(f"<#{copy.place.id}>")
        elif author and members.rank(author) > members.rank(moderator):
            outcome.failed["failed_your_rank"].append(author.mention)
        elif not may_delete(moderator.guild.me, copy):
            outcome.failed["failed_my_channel"].append(f"<#{copy.place.id}>")
        else:
            deletable.append(copy)
    return deletable


def _batches(guild: discord.Guild, copies: Sequence[Copy]) -> Iterator[Sequence[Copy]]:
    """Yield the copies that one request can delete."""
    now = clock.now()
    by_place: dict[int, list[Copy]] = defaultdict(list)
    for copy in copies:
        # Discord deletes in bulk only what is under two weeks old.
        if _opens_post(guild, copy) or now - time_of(copy.message_id) > _BULK_AGE:
            yield [copy]
        else:
            by_place[copy.place.id].append(copy)
    for here in by_place.values():
        for start in range(0, len(here), _BULK):
            yield here[start : start + _BULK]


def _opens_post(guild: discord.Guild, copy: Copy) -> bool:
    """Whether a copy is a forum post's first message, whose deletion would leave the title."""
    in_forum = isinstance(guild.get_channel(copy.place.parent_id), discord.ForumChannel)
    return in_forum and copy.message_id == copy.place.id


def _post_obstacle(moderator: discord.Member, copy: Copy) -> str | None:
    """Return why a whole forum post can't be deleted, if it can't."""
    forum = moderator.guild.get_channel(copy.place.parent_id)
    if not forum or not forum.permissions_for(moderator).manage_threads:
        return "failed_your_posts"
    if not forum.permissions_for(moderator.guild.me).manage_threads:
        return "failed_my_posts"
    return None


async def _delete(
    services: Services, moderator: discord.Member, batch: Sequence[Copy], reason: str
) -> str | None:
    """Delete one batch on Discord and in the store. Return the key of the reason if that failed."""
    first = batch[0]
    ids = [copy.message_id for copy in batch]
    is_whole_post = _opens_post(moderator.guild, first) and not _post_obstacle(moderator, first)
    if first.deleted and not is_whole_post:
        return None
    # The public methods can't give a reason for deleting a single message.
    http = services.bot.http
    try:
        if is_whole_post:
            await http.delete_channel(first.place.id, reason=reason)
        elif len(ids) == 1:
            await http.delete_message(first.place.id, first.message_id, reason=reason)
        else:
            await http.delete_messages(first.place.id, [*ids], reason=reason)
    except discord.NotFound:
        pass  # as good as deleted
    except discord.HTTPException as error:
        return _failure(error)
    await services.app.eraser.delete(ids)
    if is_whole_post:
        await services.app.eraser.delete_channel(first.place.guild_id, first.place.id)
    return None


def _failure(error: discord.HTTPException) -> str:
    return "failed_two_factor" if error.code == _TWO_FACTOR_REQUIRED else "failed_discord"


async def time_out(services: Services, moderator: discord.Member, visible: VisibleCase) -> Outcome:
    guild, cases, outcome = moderator.guild, services.app.tables.cases, Outcome()
    numbers: dict[int, list[int]] = defaultdict(list)
    for copy in visible.chosen:
        if not copy.timed_out:
            numbers[copy.author_id].append(copy.number)
    accounts, until = await members.look_up(guild, numbers), discord.utils.utcnow() + TIME_OUT
    for account_id, theirs in numbers.items():
        account = accounts.get(account_id)
        case = await cases.get(visible.case.id)
        if not case or case.verdict == "not_spam":  # another moderator has said so meanwhile
            break
        obstacle = _obstacle(moderator, account) if account else "failed_left"
        obstacle = obstacle or ("failed_later" if outcome.done >= _TIME_OUTS_A_CLICK else None)
        if not obstacle and "failed_two_factor" in outcome.failed:
            obstacle = "failed_two_factor"
        try:
            # A longer time-out is never cut short.
            if account and not obstacle and (account.timed_out_until or until) <= until:
                await account.timeout(until, reason=_reason(moderator, visible))
        except discord.HTTPException as error:
            obstacle = _failure(error)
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


def _reason(moderator: discord.Member, visible: VisibleCase) -> str:
    return f"s2v case {visible.case.id}, by {moderator.name} ({moderator.id})"
