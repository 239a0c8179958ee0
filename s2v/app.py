"""Put the store, the model and the features together. This is all that the bot opens."""

import asyncio
import time
from collections.abc import Callable, Collection
from typing import Self

from s2v.answers.asking import act_of
from s2v.answers.conversation.linker import Linker
from s2v.answers.finding import AnswerFinder
from s2v.answers.retrieval import AnswerRetrieval
from s2v.answers.service import AnswerService
from s2v.answers.staff_questions import StaffQuestionIndex
from s2v.answers.subscriber import AnswerSubscriber
from s2v.answers.topics import QuestionTopics
from s2v.archive.change_pipeline import ChangePipeline
from s2v.archive.erasing import Eraser
from s2v.archive.freshness import Freshness
from s2v.archive.segmenting import Segmenter
from s2v.archive.subscribers import IndexSubscriber, QuoteSubscriber
from s2v.archive.writing import MessageWriter
from s2v.config import Config
from s2v.errors import StoreError
from s2v.models.sentence2vec import Sentence2Vec
from s2v.review.service import ReviewService
from s2v.review.subscriber import ReviewSubscriber
from s2v.search.encode_queue import EncodeQueue
from s2v.search.in_store import MessageSearch
from s2v.search.index_cache import IndexCache
from s2v.store import migrations
from s2v.store.backends.database import Database, Role
from s2v.store.backends.opening import open_database
from s2v.store.ledger import Ledger
from s2v.store.tables import Tables

Clock = Callable[[], float]

_MEGABYTE = 10**6


class App:
    """One open store with its model, and a service for each thing that can be done with it."""

    def __init__(
        self, config: Config, database: Database, encode_queue: EncodeQueue, clock: Clock
    ) -> None:
        tables = Tables(database, encode_queue.fingerprint)
        freshness = Freshness(database.run_number)
        index_budget = config.index_memory * _MEGABYTE
        code_size = encode_queue.quantizer.size
        indexes = IndexCache(tables, code_size, index_budget)
        staff_questions = StaffQuestionIndex(tables.answers, encode_queue.quantizer)
        changes = ChangePipeline(database, on_uncertain_commit=indexes.drop_all)

        self.database = database
        self.tables = tables
        self.encode_queue = encode_queue
        self.freshness = freshness
        self.indexes = indexes
        self.staff_questions = staff_questions
        self.eraser = Eraser(database, tables, changes, freshness)
        self.writer = MessageWriter(
            database, tables, changes, self.eraser, freshness, encode_queue, act_of, clock
        )
        self.segmenter = Segmenter(tables, changes, indexes, encode_queue, act_of)
        self.linker = Linker(tables, changes, indexes)
        self.search = MessageSearch(tables, indexes, encode_queue, config.min_score, clock)
        self.review = ReviewService(database, tables, freshness, encode_queue)
        self.answers = AnswerService(
            database, tables, changes, indexes, staff_questions, encode_queue
        )
        self.question_topics = QuestionTopics(tables, encode_queue)
        self.answer_finder = AnswerFinder(
            AnswerRetrieval(tables, self.search, staff_questions, encode_queue, clock)
        )

        # A feature that keeps anything about a message or a member belongs in this list.
        changes.subscribers = [
            IndexSubscriber(indexes),
            self.segmenter,
            QuoteSubscriber(tables.posts),
            ReviewSubscriber(database, tables, self.review),
            AnswerSubscriber(tables, indexes, staff_questions),
            self.linker,
        ]

    @classmethod
    async def open(
        cls,
        config: Config,
        application_id: int | None = None,
        role: Role = "bot",
        clock: Clock = time.time,
    ) -> Self:
        """Open the store and load the model. Claim the database before the first write."""
        database = await open_database(config, role, application_id)
        database.ledger = Ledger(config.ledger)
        return await cls.over(config, database, clock)

    @classmethod
    async def over(cls, config: Config, database: Database, clock: Clock = time.time) -> Self:
        """Take over an open database, which is closed with the app."""
        try:
            if database.version < len(migrations.MIGRATIONS):
                raise StoreError(
                    f"{database.name} is in an older format. Start the bot to upgrade it."
                )
            app = cls(config, database, await asyncio.to_thread(_load_model, config), clock)
            await app.tables.settings.load()
            await app.tables.opt_outs.reload()
            app.tables.opt_outs.on_opted_out = app._forgotten_elsewhere
        except BaseException:
            await database.close()
            raise
        return app

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self.database.close()
        await self.indexes.close()

    async def rebuild(self, guild_ids: Collection[int] | None = None) -> None:
        """Redo what another model or older rules made, in these servers. Safe to interrupt."""
        if guild_ids is None:
            guild_ids = await self.tables.guild_ids()
        for guild_id in guild_ids:
            is_stale = await self.tables.messages.has_stale(guild_id)
            if is_stale and await self.writer.add_missing_terms(guild_id):
                self.indexes.drop(guild_id)
        await self.answers.reread(guild_ids)
        await self.answers.reencode(guild_ids)
        for guild_id in await self.tables.segments.guild_ids_with_stale() & set(guild_ids):
            await self.segmenter.drop_stale(guild_id)
        await self.writer.reencode(guild_ids)
        for guild_id in await self.tables.segments.guild_ids_with_unsegmented() & set(guild_ids):
            await self.segmenter.catch_up(guild_id)
        for guild_id in await self.tables.links.guild_ids_with_unlinked() & set(guild_ids):
            await self.linker.catch_up(guild_id)

    async def _forgotten_elsewhere(self, user_ids: set[int]) -> None:
        """Clear from memory the members whom another process has erased from the store."""
        await self.indexes.remove_authors(user_ids)
        self.review.reread()
        self.database.has_traces = True


def _load_model(config: Config) -> EncodeQueue:
    return EncodeQueue(Sentence2Vec(config.model, words=config.words, tokens=config.tokens))
