"""Everything that takes data out of the store: from each table, the indexes and the log."""

from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import astuple, dataclass, field
from typing import Literal

from s2v.answers.service import AnswerService
from s2v.archive.freshness import Freshness
from s2v.records.history import Rule
from s2v.records.message import Place
from s2v.review.service import ReviewService
from s2v.search.cache import Indexes
from s2v.store.backends.database import Database, Session
from s2v.store.tables import conversations
from s2v.store.tables.messages import Erased, Messages
from s2v.store.tables.opt_outs import OptOuts
from s2v.store.tables.places import Places
from s2v.store.tables.posts import Posts
from s2v.store.tables.settings import Settings

RuleChange = Callable[[Mapping[int, Rule]], Mapping[int, Rule]]


@dataclass
class Eraser:
    database: Database
    opt_outs: OptOuts
    messages: Messages
    places: Places
    posts: Posts
    settings: Settings
    freshness: Freshness
    indexes: Indexes
    review: ReviewService
    book: AnswerService
    count: int = 0
    """Messages erased since the start."""
    _erased: list[Erased] = field(default_factory=list)

    @asynccontextmanager
    async def changing(self) -> AsyncIterator[None]:
        """Around a transaction: afterwards, what it erased leaves the indexes and the log."""
        async with self.indexes.changing():
            self._erased = []
            yield
            for erased in self._erased:
                self.count += len(erased.ids)
                for guild_id, seqs in erased.seqs.items():
                    self.review.erased(guild_id, seqs)
                    await self.indexes.remove(guild_id, seqs)
                    await self.indexes.note_answers(guild_id, erased.questions - erased.ids)
        if self.database.has_erased:
            await self.database.wipe()

    async def erase(
        self,
        session: Session,
        column: Literal["id", "author_id", "place_id"],
        values: Collection[int],
        *,
        titles: bool | None = None,
        for_good: bool = False,
    ) -> Erased:
        """Erase messages, and with them whatever rested on them. Call this while `changing`."""
        # A deleted thank-you, or a deleted question, changes what the others were answers to.
        lines = await conversations.lines(session, values) if column == "id" else []
        erased = await self.messages.erase(session, column, values, titles=titles)
        if erased.ids:
            questions = await self.book.answers.erased(session, erased.ids, for_good=for_good)
            erased.questions.update(questions)
            await self.book.suggestions.changed(session, erased.ids, gone=True)
        for guild_id in erased.seqs if lines else ():
            erased.questions.update(await conversations.pair_around(session, guild_id, lines))
        self._erased.append(erased)
        return erased

    async def delete(self, message_ids: Collection[int], *, by_moderator: bool = False) -> None:
        """Erase deleted messages. Of those that a moderator deleted, a case may keep evidence."""
        self.freshness.deleted(message_ids)
        async with self.changing(), self.database.write() as session:
            if by_moderator:
                await self.review.cases.removed(session, message_ids)
            erased = await self.erase(session, "id", message_ids, for_good=True)
            await self.book.answers.drop(session, message_ids)
            await self.posts.erase(session, message_ids)
            await self.review.cases.deleted(session, message_ids)
            await self.book.suggestions.changed(session, set(message_ids) - erased.ids, gone=True)
            if session.erases:
                await self.database.ledger.record("delete", list(message_ids))

    async def forget(self, user_id: int) -> int:
        """Erase a member's messages in every server, opt them out, and return how many."""
        async with self.changing():
            async with self.database.write(exclusive=True) as session:
                await self.opt_outs.begin(session, user_id)
                await self.review.cases.forget(session, user_id)
                await self.book.forget(session, user_id)
                erased = await self.erase(session, "author_id", [user_id], for_good=True)
                await self.database.ledger.record("forget", user_id)
                session.erases = True
            self.opt_outs.user_ids.add(user_id)
        return len(erased.ids)

    async def resume(self, user_id: int, from_id: int) -> bool:
        """Store a member's messages again from an id on. Return whether they had opted out."""
        async with self.database.write() as session:
            if was_out := await self.opt_outs.end(session, user_id, from_id):
                await self.database.ledger.record("resume", user_id, from_id)
        return was_out

    async def change_rules(
        self,
        guild_id: int,
        change: RuleChange,
        erase: Callable[[Place], bool] | None = None,
        deleted_id: int | None = None,
    ) -> int:
        """Change what is indexed and erase the chosen places, as one. Return messages erased."""
        async with self.changing():
            before = self.settings.rules.get(guild_id, {})
            rules, places = change(before), []
            if erase:
                places = await (
                    self.places.within(deleted_id) if deleted_id else self.places.of_guild(guild_id)
                )
            ids = [place.id for place in places if erase and erase(place)]
            async with self.database.write() as session:
                await self.settings.write_rules(session, guild_id, rules)
                erased = await self.erase(session, "place_id", ids)
                await self.places.erase(session, ids)
                if erase:
                    ids += await self.review.cases.erase_places(
                        session, guild_id, erase, deleted_id
                    )
                if deleted_id:
                    await self.book.suggestions.drop_channel(session, guild_id, deleted_id)
                if erase and (ids or rules != before):
                    saved = [(id, *astuple(rule)) for id, rule in rules.items()]
                    await self.database.ledger.record("places", guild_id, saved, ids, deleted_id)
            self.settings.rules[guild_id] = rules
            if erase:
                self.freshness.erased(lambda place: place.guild_id == guild_id and erase(place))
        return len(erased.ids)

    async def delete_channel(self, guild_id: int, channel_id: int) -> None:
        """Erase a deleted thread, or a deleted channel with its threads."""
        await self.change_rules(
            guild_id,
            lambda rules: {id: r for id, r in rules.items() if channel_id not in (id, r.parent_id)},
            lambda place: channel_id in (place.id, place.parent_id),
            channel_id,
        )
        await self.settings.drop_channel(guild_id, channel_id)

    async def delete_guild(self, guild_id: int) -> None:
        """Settings go last: while any are left, an erasure that was cut short is taken up again."""
        await self.database.ledger.record("server", guild_id)
        self.review.close(guild_id)
        await self.review.cases.drop_guild(guild_id)
        await self.posts.drop_guild(guild_id)
        await self.book.drop_guild(guild_id)
        await self.change_rules(guild_id, lambda _: {}, lambda _: True)
        await self.settings.drop_guild(guild_id)
        self.indexes.drop(guild_id)
        await self.database.wipe()

    async def expire(self, guild_id: int, before_id: int) -> int:
        """Erase a server's messages older than an id, in short transactions. Return how many."""
        total = 0
        while ids := await self.messages.older(guild_id, before_id):
            async with self.changing(), self.database.write() as session:
                total += len((await self.erase(session, "id", ids)).ids)
                await self.database.ledger.record("expire", guild_id, before_id)
        async with self.changing(), self.database.write() as session:
            await self.review.cases.expire_copies(session, guild_id, before_id)
        return total

    async def read_again(self, message_ids: Sequence[int]) -> None:
        """Erase the earlier text of edited messages. The bot then reads what they say now."""
        async with self.changing(), self.database.write() as session:
            await self.places.reopen(session, message_ids)
            await conversations.note_edits(session, message_ids)
            await self.erase(session, "id", message_ids)
            await self.review.cases.edited(session, dict.fromkeys(message_ids, ""))
