"""Delete a case's copies, as far as whoever ordered it could do so themselves."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

import discord

from s2v.archive.erasing import Eraser
from s2v.records.case import Copy
from s2v.records.ids import time_of
from s2v.store.tables.case_enforcement import Enforcement
from s2v.store.tables.cases import Cases
from s2v_cogs import clock
from s2v_cogs.access import members
from s2v_cogs.review.orders import Order
from s2v_cogs.review.outcome import Failure, Outcome, failure_of
from s2v_cogs.review.visible_case import opens_forum_post

_MESSAGES_A_REQUEST = 100
_BULK_AGE_SECONDS = timedelta(days=13).total_seconds()
"""Discord deletes in bulk only what is under two weeks old."""


def may_delete(member: discord.Member, copy: Copy) -> bool:
    channel = member.guild.get_channel(copy.place.parent_id)
    return channel is not None and channel.permissions_for(member).manage_messages


@dataclass(frozen=True)
class CopyDeleter:
    """Deletes copies on Discord and in the store."""

    client: discord.Client
    cases: Cases
    enforcement: Enforcement
    eraser: Eraser

    async def delete(
        self, order: Order, chosen: Sequence[Copy], authors: Mapping[int, discord.Member]
    ) -> Outcome:
        """Delete the chosen copies. `authors` has those of theirs who are in the server."""
        outcome = Outcome()
        copies = _deletable(order, chosen, authors, outcome)
        if not copies:
            return outcome
        await self.cases.removing([copy.message_id for copy in copies])
        for batch in _batches(order.guild, copies):
            failure: Failure | None
            if await self.cases.is_cleared(order.case_id):  # a moderator has said so meanwhile
                await self.cases.not_removed([copy.message_id for copy in batch])
                continue
            if outcome.needs_two_factor:
                failure = Failure.TWO_FACTOR_REQUIRED
            else:
                failure = await self._try_to_delete(order, batch)
            if failure:
                await self.cases.not_removed([copy.message_id for copy in batch])
                for copy in batch:
                    outcome.fail(failure, f"<#{copy.place.id}>")
                continue
            outcome.done += len(batch)
            if order.is_automatic:
                numbers = [copy.number for copy in batch]
                await self.enforcement.record_automatic_deletion(order.case_id, numbers)
        return outcome

    async def _try_to_delete(self, order: Order, batch: Sequence[Copy]) -> Failure | None:
        """Delete one batch. Return why any of it is left, if any is."""
        first = batch[0]
        reason = order.audit_reason
        try:
            if not opens_forum_post(order.guild, first):
                await self._delete_messages(batch, reason)
                return None
            obstacle = _forum_post_obstacle(order, first)
            if not obstacle:
                await self._delete_forum_post(first, reason)
            elif not first.deleted:
                # The text goes now. The post stays on offer, for whoever has Manage Threads.
                await self._delete_messages(batch, reason)
        except discord.HTTPException as error:
            return failure_of(error)
        return obstacle

    async def _delete_messages(self, batch: Sequence[Copy], reason: str) -> None:
        place_id = batch[0].place.id
        ids = [copy.message_id for copy in batch]
        # The public methods can't give a reason for deleting a single message.
        http = self.client.http
        with suppress(discord.NotFound):  # as good as deleted
            if len(ids) == 1:
                await http.delete_message(place_id, ids[0], reason=reason)
            else:
                await http.delete_messages(place_id, list(ids), reason=reason)
        await self.eraser.delete(ids)

    async def _delete_forum_post(self, copy: Copy, reason: str) -> None:
        with suppress(discord.NotFound):  # as good as deleted
            await self.client.http.delete_channel(copy.place.id, reason=reason)
        await self.eraser.delete([copy.message_id])
        await self.eraser.delete_channel(copy.place.guild_id, copy.place.id)


def _deletable(
    order: Order, copies: Sequence[Copy], authors: Mapping[int, discord.Member], outcome: Outcome
) -> list[Copy]:
    """Return the chosen copies that may be deleted, and note why the others may not."""
    moderator = order.moderator
    deletable = []
    for copy in copies:
        author = authors.get(copy.author_id)
        if moderator and not may_delete(moderator, copy):
            outcome.fail(Failure.MODERATOR_LACKS_MANAGE_MESSAGES, f"<#{copy.place.id}>")
        elif moderator and author and members.rank(author) > members.rank(moderator):
            outcome.fail(Failure.MODERATOR_RANKS_TOO_LOW, author.mention)
        elif not may_delete(order.guild.me, copy):
            outcome.fail(Failure.BOT_LACKS_MANAGE_MESSAGES, f"<#{copy.place.id}>")
        else:
            deletable.append(copy)
    return deletable


def _batches(guild: discord.Guild, copies: Sequence[Copy]) -> Iterator[Sequence[Copy]]:
    """Yield the copies that one request can delete."""
    now = clock.now()
    by_place: dict[int, list[Copy]] = defaultdict(list)
    for copy in copies:
        is_old = now - time_of(copy.message_id) > _BULK_AGE_SECONDS
        if is_old or opens_forum_post(guild, copy):
            yield [copy]
        else:
            by_place[copy.place.id].append(copy)
    for in_place in by_place.values():
        for start in range(0, len(in_place), _MESSAGES_A_REQUEST):
            yield in_place[start : start + _MESSAGES_A_REQUEST]


def _forum_post_obstacle(order: Order, copy: Copy) -> Failure | None:
    """Return why a whole forum post can't be deleted, if it can't."""
    forum = order.guild.get_channel(copy.place.parent_id)
    if forum and order.moderator and not forum.permissions_for(order.moderator).manage_threads:
        return Failure.MODERATOR_LACKS_MANAGE_THREADS
    if not forum or not forum.permissions_for(order.guild.me).manage_threads:
        return Failure.BOT_LACKS_MANAGE_THREADS
    return None
