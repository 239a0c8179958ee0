"""The one door to stored messages. It keeps the store and the indexes in step."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Literal, Self

from s2v import encoding
from s2v.answers.asking import act_of
from s2v.answers.book import Book
from s2v.comparison import Comparison
from s2v.config import Config
from s2v.freshness import Freshness
from s2v.indexes import Indexes
from s2v.records import Approval, Message, Place, Progress, Results, Rule, Scope, id_at
from s2v.review.desk import Desk
from s2v.sentence2vec import Sentence2Vec
from s2v.store import conversations
from s2v.store.answers import Answers
from s2v.store.database import Database, Session
from s2v.store.messages import Erased, Messages
from s2v.store.places import Places
from s2v.store.posts import Posts
from s2v.store.settings import Settings
from s2v.vectors import Floats

MAX_MATCHES = 50
_BATCH = 500

RuleChange = Callable[[Mapping[int, Rule]], Mapping[int, Rule]]


class Archive:
    def __init__(self, config: Config, database: Database, encoder: encoding.Encoding) -> None:
        self._database = database
        self._encoder = encoder
        self._min_score = config.min_score
        self._messages = Messages(database, encoder.model.fingerprint)
        answers = Answers(database, self._messages, encoder.model.fingerprint)
        self._indexes = Indexes(self._messages, answers, encoder.coder)
        self._changing = self._indexes.changing
        self.book = Book(database, self._messages, answers, self._indexes, encoder)
        self.freshness = Freshness(database.run_number)
        self.places = Places(database)
        self.posts = Posts(database)
        self.settings = Settings(database)
        self.review = Desk(database, self._messages, self.settings, self.freshness)
        self.cases = self.review.cases
        self.dimensions = encoder.model.dimensions

    @classmethod
    async def open(cls, config: Config, application_id: int | None = None) -> Self:
        """Open the store and load the model. Call `claim` before the first write."""
        database = await Database.open(config, application_id)
        try:
            encoder = await asyncio.to_thread(
                lambda: encoding.Encoding(
                    Sentence2Vec(config.model, words=config.words, tokens=config.tokens)
                )
            )
            archive = cls(config, database, encoder)
            await archive.settings.load()
        except BaseException:
            await database.close()
            raise
        return archive

    async def claim(self, application_id: int) -> None:
        await self._database.claim(application_id)

    async def close(self) -> None:
        await self._database.close()
        await self._indexes.close()

    async def get(self, message_id: int, *, is_title: bool = False) -> Message | None:
        return await self._messages.get(message_id, is_title=is_title)

    async def get_many(self, ids: Collection[int]) -> dict[tuple[int, bool], Message]:
        """Return messages by their id, and by whether each is a title."""
        return {(m.id, m.is_title): m for m in await self._messages.by_id(list(ids))}

    async def guild_ids(self) -> set[int]:
        """Return every server that anything is stored about."""
        with_texts = await self.places.guild_ids() | await self.book.answers.guild_ids()
        return with_texts | self.settings.guild_ids()

    async def written_by(self, author_id: int) -> AsyncIterator[tuple[str, list[Message]]]:
        """Yield all that is kept of a member, by kind."""
        async for messages in self._messages.by_author(author_id):
            yield "message", messages
        yield "copy in a case", await self.cases.of_member(author_id)
        written = await self.book.answers.written_by(author_id)
        yield (
            "answer as staff",
            [
                Message(id_at(at), Place(guild_id, 0, 0), author_id, "", text, 0)
                for guild_id, text, at in written
            ],
        )

    async def vector(self, text: str) -> Floats:
        """Encode a query, ahead of any bulk work."""
        return await self._encoder.query(text)

    async def compare(self, a: str, b: str) -> Comparison:
        """Compare two texts. Nothing is stored or read."""
        return await self._encoder.compare(a, b)

    async def search(
        self, guild_id: int, vector: Floats, scope: Scope, count: int = MAX_MATCHES
    ) -> Results:
        """Return the best matches in scope, each text and each message once."""
        count = min(count, MAX_MATCHES)
        return await self._indexes.search(guild_id, vector, scope, self._min_score, count)

    async def add(
        self, guild_id: int, messages: Sequence[Message], progress: Sequence[Progress] = ()
    ) -> int:
        """Store new or edited messages with their vectors and the reading's progress, as one.

        A message left with nothing to match is erased. Returns how many were not overtaken.
        """
        latest = {(m.id, m.is_title): m for m in sorted(messages, key=lambda m: m.seen)}
        messages = [message for message in latest.values() if self.is_wanted(message)]
        digests = await asyncio.to_thread(self._encoder.digests, [m.text for m in messages])
        acts = await asyncio.to_thread(lambda: {m.text: act_of(m.text) for m in messages})
        texts = {key: m.text for key, m in zip(digests, messages, strict=True) if key}
        encoded = await self._messages.cached(guild_id, texts)
        encoded |= await self._encoder.bulk({k: v for k, v in texts.items() if k not in encoded})

        async with self._changing:
            wanted = [(m, k) for m, k in zip(messages, digests, strict=True) if self.is_wanted(m)]
            rows = [(m, encoded[key], acts[m.text]) for m, key in wanted if key]
            progress = [p for p in progress if not self.freshness.erased_since(p.place, p.seen)]
            async with self._database.write() as session:
                await self.places.write(session, (m.place for m, _, _ in rows), progress)
                edited = await self._messages.edited(session, [message for message, _ in wanted])
                await self.cases.changed(session, edited, deleted=False)
                await self.book.suggestions.changed(session, edited, gone=False)
                # An edit can take a thank-you back, so what it was before counts too.
                lines = await conversations.lines(session, edited) if edited else []
                entries = await self._messages.write(session, guild_id, rows)
                if guild_id in self.settings.logs:
                    await self.cases.stored(session, (m.id for m, _, _ in rows))
                approvals = [(m.id, each) for m, _, _ in rows for each in self._kept(m.approvals)]
                await conversations.approve(session, approvals)
                lines += await conversations.lines(session, (m.id for m, _, _ in rows))
                questions = await conversations.pair_around(session, guild_id, lines)
                questions.update(line.id for line in lines if line.in_thread)
                emptied = [
                    await self._erase(session, "id", ids, titles=titles)
                    for titles in (False, True)
                    if (ids := [m.id for m, key in wanted if not key and m.is_title == titles])
                ]
            await self._indexes.put(guild_id, entries)
            await self._indexes.note_answers(guild_id, questions)
            for erased in emptied:
                await self._unindex(erased)
        return len(wanted)

    async def approve(self, guild_id: int, message_id: int, approval: Approval) -> None:
        for kept in self._kept([approval]):
            await self.book.approve(guild_id, message_id, kept)

    async def rebuild(self) -> None:
        """Give new vectors to the messages that another model encoded. Safe to interrupt."""
        await self.book.rebuild()
        while stale := await self._messages.stale(_BATCH):
            stale.sort(key=lambda message: message.place.guild_id)
            groups = groupby(stale, key=lambda message: message.place.guild_id)
            if not sum([await self.add(guild_id, list(group)) for guild_id, group in groups]):
                return

    async def is_rebuilding(self, guild_id: int) -> bool:
        return await self._messages.has_stale(guild_id)

    async def delete(self, message_ids: Collection[int]) -> None:
        self.freshness.deleted(message_ids)
        async with self._changing:
            async with self._database.write() as session:
                erased = await self._erase(session, "id", message_ids)
                await self.posts.erase(session, message_ids)
                await self.cases.changed(session, message_ids, deleted=True)
                unstored = set(message_ids) - erased.ids
                await self.book.suggestions.changed(session, unstored, gone=True)
            await self._unindex(erased)

    async def forget(self, user_id: int) -> int:
        """Erase a member's messages in every server, opt them out, and return how many."""
        async with self._changing:
            async with self._database.write() as session:
                await self.settings.write_opt_out(session, user_id)
                await self.cases.forget(session, user_id)
                await self.book.forget(session, user_id)
                erased = await self._erase(session, "author_id", [user_id])
            self.settings.opted_out.add(user_id)
            await self._unindex(erased)
        await self.flush_log()
        return len(erased.ids)

    async def change_rules(
        self, guild_id: int, change: RuleChange, erase: Callable[[Place], bool] | None = None
    ) -> int:
        """Change what is indexed and erase the chosen places, as one. Return messages erased."""
        async with self._changing:
            places = await self.places.of_guild(guild_id) if erase else []
            return await self._erase_places(guild_id, places, erase, change)

    async def delete_channel(self, guild_id: int, channel_id: int) -> None:
        """Erase a deleted thread, or a deleted channel with its threads."""

        def without_it(rules: Mapping[int, Rule]) -> Mapping[int, Rule]:
            return {id: r for id, r in rules.items() if channel_id not in (id, r.parent_id)}

        async with self._changing:
            places = await self.places.within(channel_id)
            await self._erase_places(
                guild_id,
                places,
                lambda place: channel_id in (place.id, place.parent_id),
                without_it,
                channel_id,
            )
        await self.settings.drop_channel(guild_id, channel_id)

    async def delete_guild(self, guild_id: int) -> None:
        await self.change_rules(guild_id, lambda _: {}, lambda _: True)
        await self.settings.drop_guild(guild_id)
        self.review.close(guild_id)
        await self.cases.drop_guild(guild_id)
        await self.book.drop_guild(guild_id)
        await self.posts.drop_guild(guild_id)
        self._indexes.drop(guild_id)
        await self.flush_log()

    async def flush_log(self) -> None:
        await self._database.flush_log()

    async def _erase_places(
        self,
        guild_id: int,
        places: Sequence[Place],
        erase: Callable[[Place], bool] | None,
        change: RuleChange,
        deleted_id: int | None = None,
    ) -> int:
        rules = change(self.settings.rules.get(guild_id, {}))
        place_ids = [place.id for place in places if erase and erase(place)]
        async with self._database.write() as session:
            await self.settings.write_rules(session, guild_id, rules)
            erased = await self._erase(session, "place_id", place_ids)
            await self.places.erase(session, place_ids)
            if erase:
                await self.cases.erase_places(session, guild_id, erase, deleted_id)
            if deleted_id:
                await self.book.suggestions.drop_channel(session, guild_id, deleted_id)
        self.settings.rules[guild_id] = rules
        if erase:
            self.freshness.erased(lambda place: place.guild_id == guild_id and erase(place))
        await self._unindex(erased)
        return len(erased.ids)

    def _kept(self, approvals: Sequence[Approval]) -> list[Approval]:
        """A moderator who opted out can approve an answer, but their id isn't stored."""
        out = self.settings.opted_out
        return [
            replace(each, user_id=0) if each.user_id in out else each
            for each in approvals
            if each.by_moderator or each.user_id not in out
        ]

    def is_wanted(self, message: Message) -> bool:
        opted_out = message.author_id in self.settings.opted_out
        return not opted_out and not self.freshness.is_overtaken(message)

    async def _erase(
        self,
        session: Session,
        column: Literal["id", "author_id", "place_id"],
        values: Collection[int],
        *,
        titles: bool | None = None,
    ) -> Erased:
        """Erase messages, and with them whatever rested on them."""
        # A deleted thank-you, or a deleted question, changes what the others were answers to.
        lines = await conversations.lines(session, values) if column == "id" else []
        erased = await self._messages.erase(session, column, values, titles=titles)
        if erased.ids:
            erased.questions.update(await self.book.answers.erased(session, erased.ids))
            await self.book.suggestions.changed(session, erased.ids, gone=True)
        for guild_id in erased.seqs if lines else ():
            erased.questions.update(await conversations.pair_around(session, guild_id, lines))
        return erased

    async def _unindex(self, erased: Erased) -> None:
        for guild_id, seqs in erased.seqs.items():
            self.review.erased(guild_id, seqs)
            await self._indexes.remove(guild_id, seqs)
            await self._indexes.note_answers(guild_id, erased.questions - erased.ids)
