"""The one door to stored messages. It keeps the store and the indexes in step."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from typing import Self

from s2v import encoding
from s2v.codes import Query
from s2v.comparison import Comparison
from s2v.config import Config
from s2v.freshness import Freshness
from s2v.index import Index, Shortlist
from s2v.records import Message, Place, Progress, Results, Rule, Scope
from s2v.rescoring import best_matches
from s2v.review.desk import Desk
from s2v.sentence2vec import Sentence2Vec
from s2v.store.database import Database
from s2v.store.messages import Erased, Messages
from s2v.store.places import Places
from s2v.store.posts import Posts
from s2v.store.settings import Settings
from s2v.vectors import Floats

MAX_MATCHES = 50
_SHORTLIST = 1300
_BATCH = 500

RuleChange = Callable[[Mapping[int, Rule]], Mapping[int, Rule]]


class Archive:
    def __init__(self, config: Config, database: Database, encoder: encoding.Encoding) -> None:
        self._database = database
        self._encoder = encoder
        self._min_score = config.min_score
        self._messages = Messages(database, encoder.model.fingerprint)
        self._indexes: dict[int, Index] = {}
        self._scanner = ThreadPoolExecutor(1, "s2v scan")
        # Held from the start of a transaction until the index shows it.
        self._changing = asyncio.Lock()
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
        self._indexes.clear()
        await asyncio.to_thread(self._scanner.shutdown)

    async def get(self, message_id: int, *, is_title: bool = False) -> Message | None:
        return await self._messages.get(message_id, is_title=is_title)

    async def get_many(self, ids: Collection[int]) -> dict[tuple[int, bool], Message]:
        """Return messages by their id, and by whether each is a title."""
        return {(m.id, m.is_title): m for m in await self._messages.by_id(list(ids))}

    async def guild_ids(self) -> set[int]:
        """Return every server that anything is stored about."""
        return await self.places.guild_ids() | self.settings.guild_ids()

    async def written_by(self, author_id: int) -> AsyncIterator[tuple[str, list[Message]]]:
        """Yield all that is kept of a member, by kind."""
        async for messages in self._messages.by_author(author_id):
            yield "message", messages
        yield "copy in a case", await self.cases.of_member(author_id)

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
        index = await self._index(guild_id)

        def shortlist() -> tuple[Query, Shortlist]:
            query = self._encoder.coder.query(vector)
            return query, index.shortlist(query, scope, _SHORTLIST)

        query, candidates = await asyncio.to_thread(shortlist)
        count = min(count, MAX_MATCHES)
        matches = await best_matches(self._messages, query, candidates, self._min_score, count)
        return Results(matches, partial=index.stale > 0)

    async def add(
        self, guild_id: int, messages: Sequence[Message], progress: Sequence[Progress] = ()
    ) -> int:
        """Store new or edited messages with their vectors and the reading's progress, as one.

        A message left with nothing to match is erased. Returns how many were not overtaken.
        """
        latest = {(m.id, m.is_title): m for m in sorted(messages, key=lambda m: m.seen)}
        messages = [message for message in latest.values() if self._is_wanted(message)]
        digests = await asyncio.to_thread(self._encoder.digests, [m.text for m in messages])
        texts = {key: m.text for key, m in zip(digests, messages, strict=True) if key}
        encoded = await self._messages.cached(guild_id, texts)
        encoded |= await self._encoder.bulk({k: v for k, v in texts.items() if k not in encoded})

        async with self._changing:
            wanted = [(m, k) for m, k in zip(messages, digests, strict=True) if self._is_wanted(m)]
            rows = [(message, encoded[key]) for message, key in wanted if key]
            progress = [p for p in progress if not self.freshness.erased_since(p.place, p.seen)]
            async with self._database.write() as session:
                await self.places.write(session, (message.place for message, _ in rows), progress)
                edited = await self._messages.edited(session, [message for message, _ in wanted])
                await self.cases.changed(session, edited, deleted=False)
                entries = await self._messages.write(session, guild_id, rows)
                emptied = [
                    await self._messages.erase(session, "id", ids, titles=titles)
                    for titles in (False, True)
                    if (ids := [m.id for m, key in wanted if not key and m.is_title == titles])
                ]
            if index := self._indexes.get(guild_id):
                await asyncio.to_thread(index.put, entries)
            for erased in emptied:
                await self._unindex(erased)
        return len(wanted)

    async def rebuild(self) -> None:
        """Give new vectors to the messages that another model encoded. Safe to interrupt."""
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
                erased = await self._messages.erase(session, "id", message_ids)
                await self.posts.erase(session, message_ids)
                await self.cases.changed(session, message_ids, deleted=True)
            await self._unindex(erased)

    async def forget(self, user_id: int) -> int:
        """Erase a member's messages in every server, opt them out, and return how many."""
        async with self._changing:
            async with self._database.write() as session:
                await self.settings.write_opt_out(session, user_id)
                await self.cases.forget(session, user_id)
                erased = await self._messages.erase(session, "author_id", [user_id])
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
        await self.posts.drop_guild(guild_id)
        self._indexes.pop(guild_id, None)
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
            erased = await self._messages.erase(session, "place_id", place_ids)
            await self.places.erase(session, place_ids)
            if erase:
                await self.cases.erase_places(session, guild_id, erase, deleted_id)
        self.settings.rules[guild_id] = rules
        if erase:
            self.freshness.erased(lambda place: place.guild_id == guild_id and erase(place))
        await self._unindex(erased)
        return len(erased.ids)

    def _is_wanted(self, message: Message) -> bool:
        opted_out = message.author_id in self.settings.opted_out
        return not opted_out and not self.freshness.is_overtaken(message)

    async def _unindex(self, erased: Erased) -> None:
        for guild_id, seqs in erased.seqs.items():
            self.review.erased(guild_id, seqs)
            if index := self._indexes.get(guild_id):
                await asyncio.to_thread(index.remove, seqs)
                if index.mostly_waste:
                    del self._indexes[guild_id]

    async def _index(self, guild_id: int) -> Index:
        """Return a server's index, loading it from the stored codes on first use."""
        if index := self._indexes.get(guild_id):
            return index
        async with self._changing:
            if guild_id not in self._indexes:
                index = Index(self._encoder.coder.size, self._scanner)
                async for entries in self._messages.entries(guild_id):
                    await asyncio.to_thread(index.put, entries)
                self._indexes[guild_id] = index
            return self._indexes[guild_id]
