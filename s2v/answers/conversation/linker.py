"""Link stored messages just after they are written, and pair what that brings together.

A message waits without a role until then, which outlasts a crash. History arrives newest first, so
the messages just after a new one are linked again.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from s2v.answers.conversation.inferring import infer
from s2v.answers.conversation.link_features import REACH
from s2v.answers.conversation.reading import CONTEXT
from s2v.answers.pair_updates import pair_around
from s2v.archive.catching_up import CatchUp
from s2v.archive.change_pipeline import ChangePipeline, Transaction
from s2v.isolation import isolated
from s2v.records.changes import Change, GuildErased, Stored
from s2v.records.conversation import Inferred, Role
from s2v.search.index_cache import IndexCache
from s2v.store.tables import Tables, conversations
from s2v.store.tables.links import StoredTurn

_MESSAGES_AT_ONCE = 1000
_Result = tuple[StoredTurn, Inferred]


class Linker:
    """Follows each change, and then links the messages that wait."""

    def __init__(self, tables: Tables, changes: ChangePipeline, indexes: IndexCache) -> None:
        self._links = tables.links
        self._changes = changes
        self._indexes = indexes
        self._waiting = Counter[int]()
        self.catch_up = CatchUp("Linking messages", self._link_some)

    async def follow(self, change: Change, transaction: Transaction) -> None:
        match change:
            case Stored():
                guild_id = change.guild_id
                self._waiting[guild_id] += len(change.messages)
                # Each run reads its context anew, so many pages of history are linked together.
                enough = _MESSAGES_AT_ONCE if change.has_more_history else 1
                if self._waiting[guild_id] >= enough:
                    transaction.afterwards(partial(self.catch_up, guild_id))
            case GuildErased():
                del self._waiting[change.guild_id]

    async def _link_some(self, guild_id: int) -> bool:
        """Link a batch, and return whether more may wait."""
        del self._waiting[guild_id]
        waiting = await self._links.unlinked(guild_id, 2 * _MESSAGES_AT_ONCE)
        results: list[_Result] = []
        for place_id, rows in groupby(waiting, key=lambda row: row[0]):
            results += await self._link_in(place_id, [id for _, id in rows])
        if not results:
            return False

        ids = [stored.turn.id for stored, _ in results]
        async with self._changes.transaction() as transaction:
            session = transaction.session
            relinked_ids = [stored.turn.id for stored, _ in results if stored.inferred]
            former = await conversations.lines(session, relinked_ids)
            await self._links.write(session, results)
            changed = former + await conversations.lines(session, ids)
            question_ids = await pair_around(session, guild_id, changed)
            transaction.after_commit(partial(self._indexes.note_answers, guild_id, question_ids))
        return len(waiting) == 2 * _MESSAGES_AT_ONCE

    async def _link_in(self, place_id: int, ids: Sequence[int]) -> list[_Result]:
        """Link some of a place's messages, and those just after them. Return what has changed."""
        results = []
        while ids:
            context = await self._links.before(place_id, ids[0], CONTEXT)
            run = await self._links.starting_at(place_id, ids[0], len(ids) + REACH)
            if not run:
                break
            stretch = context + run
            title = await self._links.title_of(place_id) if stretch[0].turn.id == place_id else ""
            unreadable = [Inferred(Role.OTHER)] * len(run)
            found = await asyncio.to_thread(
                isolated(infer, unreadable), stretch, len(context), title
            )
            results += [
                (old, new) for old, new in zip(run, found, strict=True) if old.inferred != new
            ]
            ids = [id for id in ids if id > run[-1].turn.id]
        return results
