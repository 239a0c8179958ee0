"""Everything that takes messages out of the store. Each erasure is listed in the ledger."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Literal, NamedTuple

from s2v.archive.change_pipeline import ChangePipeline, Transaction
from s2v.archive.freshness import Freshness
from s2v.records.changes import (
    Deleted,
    Edited,
    Erased,
    Expired,
    Forgotten,
    GuildErased,
    PlacesErased,
)
from s2v.records.history import Rule
from s2v.records.message import Part, Place
from s2v.store.backends.database import Database
from s2v.store.tables import Tables, conversations

Rules = Mapping[int, Rule]
"""A server's indexing rules, by the id of the role, category, channel or thread."""


class _ErasedPlaces(NamedTuple):
    ids: list[int]
    message_count: int


class Eraser:
    """Erases by message, member, place, server or age, and tells every feature."""

    def __init__(
        self, database: Database, tables: Tables, changes: ChangePipeline, freshness: Freshness
    ) -> None:
        self._database = database
        self._tables = tables
        self._changes = changes
        self._freshness = freshness
        self.count = 0
        """Messages erased since the start."""

    async def delete(self, message_ids: Collection[int], *, by_moderator: bool = False) -> None:
        """Erase messages that were deleted on Discord."""
        self._freshness.deleted(message_ids)
        async with self._changes.transaction() as transaction:
            await transaction.publish(Deleted(message_ids, by_moderator))
            await self.erase(transaction, "id", message_ids, for_good=True)
            if transaction.session.has_erased:
                await self._database.ledger.record("delete", list(message_ids))

    async def forget(self, user_id: int) -> int:
        """Erase a member's messages in every server, opt them out, and return how many."""
        opt_outs = self._tables.opt_outs
        async with self._changes.transaction(exclusive=True) as transaction:
            transaction.session.has_erased = True
            await opt_outs.begin(transaction.session, user_id)
            transaction.after_commit(lambda: opt_outs.user_ids.add(user_id))
            await transaction.publish(Forgotten(user_id))
            count = await self.erase(transaction, "author_id", [user_id], for_good=True)
            await self._database.ledger.record("forget", user_id)
        return count

    async def resume(self, user_id: int, from_id: int) -> bool:
        """Store a member's messages again from an id on. Return whether they had opted out."""
        async with self._changes.transaction() as transaction:
            was_out = await self._tables.opt_outs.end(transaction.session, user_id, from_id)
            if was_out:
                await self._database.ledger.record("resume", user_id, from_id)
        return was_out

    async def change_rules(
        self,
        guild_id: int,
        change: Callable[[Rules], Rules],
        erase: Callable[[Place], bool] | None = None,
        deleted_id: int | None = None,
    ) -> int:
        """Change what is indexed and erase the chosen places, as one. Return messages erased.

        A change that erases nothing is listed in the ledger too. Otherwise a restore would replay
        an `index off` without the `index on` that followed it.
        """
        settings = self._tables.settings
        async with self._changes.transaction() as transaction:
            before = settings.rules.get(guild_id, {})
            rules = change(before)
            await settings.write_rules(transaction.session, guild_id, rules)
            transaction.after_commit(partial(settings.rules.update, {guild_id: rules}))

            erased = _ErasedPlaces(ids=[], message_count=0)
            if erase is not None:
                erasure = PlacesErased(guild_id, erase, deleted_id)
                erased = await self._erase_places(transaction, erasure)

            if erased.ids or rules != before:
                saved_rules = [
                    (id, rule.kind, rule.on, rule.parent_id) for id, rule in rules.items()
                ]
                ledger = self._database.ledger
                await ledger.record("places", guild_id, saved_rules, erased.ids, deleted_id)
        return erased.message_count

    async def delete_channel(self, guild_id: int, channel_id: int) -> None:
        """Erase a deleted thread, or a deleted channel with its threads."""

        def without_it(rules: Rules) -> Rules:
            return {
                id: rule for id, rule in rules.items() if channel_id not in (id, rule.parent_id)
            }

        def is_within(place: Place) -> bool:
            return channel_id in (place.id, place.parent_id)

        await self.change_rules(guild_id, without_it, is_within, deleted_id=channel_id)
        await self._tables.settings.drop_channel(guild_id, channel_id)
        if channel_id in self._tables.settings.bot_channels.get(guild_id, ()):
            await self.take_bots(guild_id, [channel_id], on=False)

    async def take_bots(self, guild_id: int, channel_ids: Collection[int], on: bool) -> int:
        """Store every bot's messages in some channels, or erase them. Return how many went."""
        settings = self._tables.settings
        count = 0
        async with self._changes.transaction() as transaction:
            before = settings.bot_channels.get(guild_id, set())
            after = before.union(channel_ids) if on else before.difference(channel_ids)
            await settings.write_bot_channels(transaction.session, guild_id, after)
            transaction.after_commit(partial(settings.bot_channels.update, {guild_id: after}))
            if on:
                await self._tables.places.reopen_channels(transaction.session, after - before)
            else:
                ids = await self._tables.messages.of_bots(channel_ids)
                count = await self.erase(transaction, "id", ids)
            await self._database.ledger.record("bots", guild_id, list(channel_ids), on)
        return count

    async def delete_guild(self, guild_id: int) -> None:
        """Erase everything about a server."""
        settings = self._tables.settings
        async with self._changes.transaction() as transaction:
            transaction.session.has_erased = True
            await transaction.publish(GuildErased(guild_id))
            everywhere = PlacesErased(guild_id, covers=lambda _: True, deleted_id=None)
            await self._erase_places(transaction, everywhere)
            await settings.drop_guild(transaction.session, guild_id)
            transaction.after_commit(partial(settings.unload, guild_id))
            await self._database.ledger.record("server", guild_id)

    async def expire(self, guild_id: int, before_id: int) -> int:
        """Erase a server's messages older than an id, in short transactions. Return how many."""
        total = 0
        while ids := await self._tables.messages.older(guild_id, before_id):
            async with self._changes.transaction() as transaction:
                total += await self.erase(transaction, "id", ids)
                await self._database.ledger.record("expire", guild_id, before_id)
        async with self._changes.transaction() as transaction:
            await transaction.publish(Expired(guild_id, before_id))
        return total

    async def read_again(self, message_ids: Collection[int]) -> None:
        """Erase the earlier text of edited messages. The backfill then reads what they say now."""
        async with self._changes.transaction() as transaction:
            await self._tables.places.reopen(transaction.session, message_ids)
            await transaction.publish(Edited(dict.fromkeys(message_ids, "")))
            await self.erase(transaction, "id", message_ids)

    async def erase(
        self,
        transaction: Transaction,
        column: Literal["id", "author_id", "place_id"],
        values: Collection[int],
        *,
        part: Part | None = None,
        for_good: bool = False,
    ) -> int:
        """Erase the messages that match in one column, or one part of each. Return how many.

        `for_good` says that they can never be stored again. The caller writes the ledger entry.
        """
        session = transaction.session
        # A deleted thank-you, or a deleted question, changes what its neighbours were answers to.
        former = await conversations.lines(session, values) if column == "id" else []
        erased_ids: set[int] = set()
        while rows := await self._tables.messages.erase(session, column, values, part):
            session.has_erased = True
            seqs_by_guild = defaultdict(list)
            for row in rows:
                seqs_by_guild[row.guild_id].append(row.seq)
            message_ids = {row.message_id for row in rows}
            await transaction.publish(
                Erased(
                    message_ids=message_ids,
                    seqs=seqs_by_guild,
                    untitled_forum_post_ids=[
                        row.message_id for row in rows if row.part == Part.TITLE
                    ],
                    former=[line for line in former if line.id in message_ids],
                    for_good=for_good,
                )
            )
            erased_ids |= message_ids
        transaction.after_commit(partial(self._count_erased, len(erased_ids)))
        return len(erased_ids)

    async def _erase_places(self, transaction: Transaction, erasure: PlacesErased) -> _ErasedPlaces:
        """Erase the stored places that an erasure covers, with their messages."""
        places = self._tables.places
        if erasure.deleted_id:
            stored = await places.within(erasure.deleted_id)
        else:
            stored = await places.of_guild(erasure.guild_id)
        place_ids = [place.id for place in stored if erasure.covers(place)]
        count = await self.erase(transaction, "place_id", place_ids)
        await places.erase(transaction.session, place_ids)
        await transaction.publish(erasure)

        def is_erased(place: Place) -> bool:
            return place.guild_id == erasure.guild_id and erasure.covers(place)

        transaction.after_commit(partial(self._freshness.erased, is_erased))
        return _ErasedPlaces(place_ids, count)

    def _count_erased(self, count: int) -> None:
        self.count += count
