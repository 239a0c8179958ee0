"""The one door to stored messages. It keeps the store and the indexes in step."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple, Self

from s2v.analysis.comparison import Comparison
from s2v.answers.asking import act_of
from s2v.answers.service import AnswerService
from s2v.archive.erasing import Eraser
from s2v.archive.freshness import Freshness
from s2v.config import Config
from s2v.errors import StoreError
from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.vectors import Floats
from s2v.records.conversation import Act, Line
from s2v.records.history import Progress
from s2v.records.ids import id_at
from s2v.records.message import Message, Part, PartKey, Place
from s2v.records.search import Results, Scope
from s2v.review.service import ReviewService
from s2v.search import encode_queue
from s2v.search.cache import Indexes
from s2v.store import migrations
from s2v.store.backends.database import Database, Role, Session
from s2v.store.backends.opening import open_database
from s2v.store.ledger import Ledger
from s2v.store.tables import conversations, opt_outs
from s2v.store.tables.answers import Answers
from s2v.store.tables.messages import Encoded, Messages
from s2v.store.tables.places import Places
from s2v.store.tables.posts import Posts
from s2v.store.tables.settings import Settings

log = logging.getLogger(__name__)

MAX_MATCHES = 50
_BATCH = 500


class _Read(NamedTuple):
    message: Message
    encoded: Encoded | None
    """None if it has nothing to match."""
    act: Act


class Archive:
    def __init__(
        self, config: Config, database: Database, encoder: encode_queue.EncodeQueue, ledger: Ledger
    ) -> None:
        self.database, self._encoder = database, encoder
        database.ledger = ledger
        self.opt_outs = opt_outs.OptOuts(database)
        self._min_score, self.dimensions = config.min_score, encoder.model.dimensions
        self.clock: Callable[[], float] = time.time
        self.stored = 0
        """Messages written since the start."""
        self.messages = Messages(database, encoder.model.fingerprint)
        self.places, self.posts, self.settings = (
            Places(database),
            Posts(database),
            Settings(database),
        )
        self.freshness = Freshness(database.run_number)
        answers = Answers(database, self.messages, encoder.model.fingerprint)
        self.indexes = Indexes(
            self.messages, answers, encoder.quantizer, config.index_memory * 10**6
        )
        self.book = AnswerService(database, self.messages, answers, self.indexes, encoder)
        self.review = ReviewService(
            database, self.messages, self.settings, self.opt_outs, self.freshness
        )
        self.cases = self.review.cases
        self.eraser = Eraser(
            *(database, self.opt_outs, self.messages, self.places, self.posts, self.settings),
            *(self.freshness, self.indexes, self.review, self.book),
        )
        self.delete, self.forget = self.eraser.delete, self.eraser.forget
        self.delete_channel, self.delete_guild = (
            self.eraser.delete_channel,
            self.eraser.delete_guild,
        )
        self.change_rules = self.eraser.change_rules

    @classmethod
    async def open(
        cls, config: Config, application_id: int | None = None, role: Role = "bot"
    ) -> Self:
        """Open the store and load the model. Call `claim` before the first write."""
        database = await open_database(config, role, application_id)
        return await cls.over(config, database, Ledger(config.ledger))

    @classmethod
    async def over(cls, config: Config, database: Database, ledger: Ledger) -> Self:
        """Take over an open database, which is closed with the archive."""
        try:
            if database.version < len(migrations.MIGRATIONS):
                raise StoreError(
                    f"{database.name} is in an older format. Start the bot to upgrade it."
                )
            encoder = await asyncio.to_thread(
                lambda: encode_queue.EncodeQueue(
                    Sentence2Vec(config.model, words=config.words, tokens=config.tokens)
                )
            )
            archive = cls(config, database, encoder, ledger)
            await archive.settings.load()
            await archive.opt_outs.reload()
        except BaseException:
            await database.close()
            raise
        return archive

    async def claim(self, application_id: int) -> None:
        await self.database.claim(application_id)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self.database.close()
        await self.indexes.close()

    async def catch_up(self) -> None:
        """Take in the opt-outs that another process has made or ended."""
        if forgotten := await self.opt_outs.reload():
            await self.indexes.forget(forgotten)
            self.review.reread()
            self.database.has_traces = True

    async def get(self, message_id: int, *, part: Part = Part.BODY) -> Message | None:
        return await self.messages.get(message_id, part=part)

    async def get_many(self, ids: Collection[int]) -> dict[PartKey, Message]:
        """Return messages by their id, and by whether each is a title."""
        return {m.key: m for m in await self.messages.by_id(list(ids))}

    async def guild_ids(self) -> set[int]:
        """Return every server that anything is stored about."""
        with_texts = await self.places.guild_ids() | await self.book.answers.guild_ids()
        return with_texts | self.settings.guild_ids()

    async def written_by(self, author_id: int) -> AsyncIterator[tuple[str, list[Message]]]:
        """Yield all that is kept of a member, by kind."""
        async for messages in self.messages.by_author(author_id):
            yield "message", messages
        yield "copy in a case", await self.cases.of_member(author_id)
        for guild_id, text, at in await self.book.answers.written_by(author_id):
            yield (
                "answer as staff",
                [Message(id_at(at), Place(guild_id, 0, 0), author_id, "", text, 0)],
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
        scope = replace(scope, after_id=max(scope.after_id, self.oldest_id(guild_id)))
        count = min(count, MAX_MATCHES)
        return await self.indexes.search(guild_id, vector, scope, self._min_score, count)

    def oldest_id(self, guild_id: int) -> int:
        """Messages before this one are past the server's retention."""
        days = self.settings.retention.get(guild_id)
        return id_at(self.clock() - days * 86_400) if days else 0

    def is_wanted(self, message: Message) -> bool:
        if message.id < self.oldest_id(message.place.guild_id):
            return False
        return self.opt_outs.allow(message) and not self.freshness.is_overtaken(message)

    async def add(
        self, guild_id: int, messages: Sequence[Message], progress: Sequence[Progress] = ()
    ) -> int:
        """Store new or edited messages with their vectors and the reading's progress, as one.

        A message left with nothing to match is erased. Returns how many were not overtaken.
        """
        await self.catch_up()
        latest = {m.key: m for m in sorted(messages, key=lambda m: m.read_at)}
        read = await self._read_all(guild_id, [m for m in latest.values() if self.is_wanted(m)])
        async with self.eraser.changing():
            async with self.database.write() as session:
                storable = await opt_outs.storable_messages(session, [r.message for r in read])
                read = [r for r in read if r.message.id in storable and self.is_wanted(r.message)]
                rows = [(message, encoded, act) for message, encoded, act in read if encoded]
                progress = [
                    p for p in progress if not self.freshness.erased_since(p.place, p.read_at)
                ]
                await self.places.write(session, (m.place for m, _, _ in rows), progress)
                # An edit can take a thank-you back, so what it was before counts too.
                lines = await self._note_edits(session, [each.message for each in read])
                entries = await self.messages.write(session, guild_id, rows)
                ids = [message.id for message, _, _ in rows]
                if guild_id in self.settings.logs:
                    await self.cases.stored(session, ids)
                approvals = [(m.id, each) for m, _, _ in rows for each in m.approvals]
                await conversations.approve(session, approvals)
                lines += await conversations.lines(session, ids)
                questions = await conversations.pair_around(session, guild_id, lines)
                questions.update(line.id for line in lines if line.in_thread)
                for part in Part:
                    if empty := [m.id for m, e, _ in read if not e and m.part == part]:
                        await self.eraser.erase(session, "id", empty, titles=bool(part))
            await self.indexes.put(guild_id, entries)
            await self.indexes.note_answers(guild_id, questions)
        self.stored += len(rows)
        return len(read)

    async def copy_edited(self, message_id: int, text: str) -> None:
        """Take an edited message's earlier words out of its cases, even if it isn't stored."""
        if await self.cases.has_copy(message_id):
            async with self.eraser.changing(), self.database.write() as session:
                await self.cases.edited(session, {message_id: text})
                await self.database.ledger.record("edit", [message_id])

    async def confirm(self, messages: Sequence[Message], read_at: int) -> None:
        """Note that stored messages were found unchanged on Discord."""
        if messages:
            async with self.database.write() as session:
                await self.messages.confirm(session, messages, read_at)

    async def rebuild(self, guild_ids: Collection[int] | None = None) -> None:
        """Redo what another model or older rules made, in these servers. Safe to interrupt."""
        guild_ids = await self.guild_ids() if guild_ids is None else guild_ids
        await self.book.reread(guild_ids)
        await self.book.rebuild(guild_ids)
        while stale := await self.messages.stale(guild_ids, _BATCH):
            stale.sort(key=lambda message: message.place.guild_id)
            groups = groupby(stale, key=lambda message: message.place.guild_id)
            if not sum([await self.add(guild_id, list(group)) for guild_id, group in groups]):
                return

    async def _read_all(self, guild_id: int, messages: Sequence[Message]) -> list[_Read]:
        """A text that the model fails on counts as empty, so that it holds up no other."""
        try:
            return await self._read(guild_id, messages)
        except (StoreError, MemoryError):
            raise
        except Exception as error:
            await self._encoder.query("확인 check")  # if this fails too, the text isn't at fault
            if len(messages) == 1:
                log.error("Message %d can't be encoded: %s", messages[0].id, type(error).__name__)
                return [_Read(messages[0], None, Act.SAYS)]
        halves = (messages[: len(messages) // 2], messages[len(messages) // 2 :])
        return [each for half in halves for each in await self._read_all(guild_id, half)]

    async def _read(self, guild_id: int, messages: Sequence[Message]) -> list[_Read]:
        said = [message.text for message in messages]
        digests, acts = await asyncio.to_thread(
            lambda: (self._encoder.digests(said), [*map(act_of, said)])
        )
        texts = {key: text for key, text in zip(digests, said, strict=True) if key}
        encoded = await self.messages.cached(guild_id, texts)
        encoded |= await self._encoder.bulk({k: v for k, v in texts.items() if k not in encoded})
        rows = zip(messages, digests, acts, strict=True)
        return [_Read(message, encoded[key] if key else None, act) for message, key, act in rows]

    async def _note_edits(self, session: Session, messages: Sequence[Message]) -> list[Line]:
        """Let go of all that quotes the earlier texts, and return the messages as they were."""
        if not (edited := await self.messages.note_edits(session, messages)):
            return []
        await self.cases.edited(session, {m.id: m.text for m in messages if m.id in edited})
        await self.book.suggestions.changed(session, edited, gone=False)
        await conversations.note_edits(session, edited)
        await self.database.ledger.record("edit", edited)
        return await conversations.lines(session, edited)
