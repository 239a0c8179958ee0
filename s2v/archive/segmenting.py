"""Keep bursts and items true to their messages.

A change erases the segments that it touches in its own transaction, and marks their messages.
Encoding takes a while, so new segments are made afterwards. The marks outlast a crash.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

from s2v.archive.bursts import MOST_PIECES, PAUSE_IDS, bursts
from s2v.archive.catching_up import CatchUp
from s2v.archive.change_pipeline import ChangePipeline, Transaction
from s2v.errors import StoreError
from s2v.isolation import isolated, log_skipped
from s2v.records.changes import Change, Edited, Erased, Stored
from s2v.records.conversation import ASKING, Act
from s2v.records.message import Message, Part
from s2v.records.segment import Segment
from s2v.search.encode_queue import EncodeQueue
from s2v.search.index_cache import IndexCache
from s2v.store.backends.database import Session
from s2v.store.tables import Tables
from s2v.store.tables.messages import Encoded
from s2v.store.tables.segments import Dropped, NewSegment, StoredMessage
from s2v.text.items import Span, items, may_have_items

_MESSAGES_AT_ONCE = 500
_NEIGHBOURS = 40
"""How many messages before and after a new one are looked at for the rest of its burst."""
_REACH_IDS = MOST_PIECES * PAUSE_IDS


class _Draft(NamedTuple):
    """A segment that has yet to be encoded."""

    pieces: Sequence[StoredMessage]
    span: tuple[int, int] | None = None

    def encoded_as(self, encoded: Encoded, act: Act) -> NewSegment:
        start: int | None = None
        stop: int | None = None
        if self.span:  # an item
            start, stop = self.span
        elif self.pieces[0].message.id == self.pieces[-1].message.id:  # the parts of one message
            start = 0
        seqs = tuple(piece.seq for piece in self.pieces)
        return NewSegment(seqs, start, stop, asks=act in ASKING, encoded=encoded)

    @property
    def text(self) -> str:
        return Segment(tuple(piece.message for piece in self.pieces), self.span).text


class Segmenter:
    """Follows each change, and then makes the segments that are missing."""

    def __init__(
        self,
        tables: Tables,
        changes: ChangePipeline,
        indexes: IndexCache,
        encode_queue: EncodeQueue,
        act_of: Callable[[str], Act],
    ) -> None:
        self._tables = tables
        self._segments = tables.segments
        self._changes = changes
        self._indexes = indexes
        self._encode_queue = encode_queue
        self._act_of = act_of
        self.catch_up = CatchUp("Indexing bursts and items", self._make_some)

    async def follow(self, change: Change, transaction: Transaction) -> None:
        match change:
            case Stored():
                ids = await self._may_have_segments(transaction.session, change.messages)
                part_counts = Counter(message_id for _, message_id, *_ in change.entries)
                seqs = [seq for seq, id, *_ in change.entries if id in ids or part_counts[id] > 1]
                await self._mark(transaction, seqs)
            case Edited():
                await self._take_apart(transaction, change.seqs)
            case Erased():
                seqs = [seq for of_guild in change.seqs.values() for seq in of_guild]
                await self._segments.unmark_erased(transaction.session, seqs)
                await self._take_apart(transaction, seqs)

    async def drop_stale(self, guild_id: int) -> None:
        """Erase the segments that another model encoded. Their messages bring them back."""
        while True:
            async with self._changes.transaction() as transaction:
                dropped = await self._segments.drop_stale(transaction.session, guild_id)
                self._unindex(transaction, dropped)
            if not dropped.keys:
                return

    async def _may_have_segments(self, session: Session, messages: Sequence[Message]) -> set[int]:
        """Pick out long messages, and those close to another by their author. Most are neither."""
        found = {message.id for message in messages if may_have_items(message.text)}
        ids_by_place = defaultdict(set)
        for message in messages:
            ids_by_place[message.place.id].add(message.id)
        for place_id, ids in ids_by_place.items():
            limit = len(ids) + 2 * _NEIGHBOURS
            around = await self._segments.authors_between(
                session, place_id, min(ids) - PAUSE_IDS, max(ids) + PAUSE_IDS, limit
            )
            if len(around) == limit:
                found |= ids
            for (author_id, id), (next_author_id, next_id) in pairwise(sorted(around)):
                if author_id == next_author_id and next_id - id <= PAUSE_IDS:
                    found |= {id, next_id}
        return found

    async def _take_apart(self, transaction: Transaction, seqs: Collection[int]) -> None:
        if seqs:
            dropped = await self._segments.drop(transaction.session, seqs, seqs)
            self._unindex(transaction, dropped)
            await self._mark(transaction, dropped.seqs)

    async def _mark(self, transaction: Transaction, seqs: Collection[int]) -> None:
        if seqs:
            for guild_id in await self._segments.mark(transaction.session, seqs):
                transaction.afterwards(partial(self.catch_up, guild_id))

    def _unindex(self, transaction: Transaction, dropped: Dropped) -> None:
        for guild_id, keys in dropped.keys.items():
            transaction.after_commit(partial(self._indexes.remove, guild_id, keys))

    async def _make_some(self, guild_id: int) -> bool:
        """Make the segments of a batch of marked messages. Return whether more may be marked."""
        row_ids, marked = await self._segments.unsegmented(guild_id, _MESSAGES_AT_ONCE)
        if not row_ids:
            return False
        stretches = await self._stretches_around(marked)
        utterances, drafts = await asyncio.to_thread(_draft, marked, stretches)
        new = await self._encode(guild_id, drafts)

        async with self._changes.transaction() as transaction:
            session = transaction.session
            spoken = [piece for utterance in utterances for piece in utterance]
            unchanged = await self._segments.unchanged(session, [*marked, *spoken])
            dropped = await self._segments.drop(
                session, [each.seq for each in spoken], [each.seq for each in marked]
            )
            self._unindex(transaction, dropped)
            current = [each for each in new if unchanged.issuperset(each.seqs)]
            entries = await self._segments.write(session, guild_id, current)
            await self._segments.unmark(session, row_ids)
            # A piece changed while its burst was encoded, so the others need another look.
            overtaken = [each for each in new if not unchanged.issuperset(each.seqs)]
            await self._mark(transaction, {seq for each in overtaken for seq in each.seqs})

            transaction.after_commit(partial(self._indexes.put, guild_id, entries))
            first_ids = {entry[1] for entry in entries}
            transaction.after_commit(partial(self._indexes.note_answers, guild_id, first_ids))
        return len(row_ids) == _MESSAGES_AT_ONCE

    async def _stretches_around(self, marked: Sequence[StoredMessage]) -> list[list[StoredMessage]]:
        """Read runs of consecutive messages, which hold each marked one with its neighbours."""
        ids_by_place = defaultdict(list)
        for each in marked:
            if each.message.part == Part.BODY:
                ids_by_place[each.message.place.id].append(each.message.id)
        stretches = []
        for place_id, ids in ids_by_place.items():
            stretches += await self._stretches_in(place_id, sorted(ids))
        return stretches

    async def _stretches_in(self, place_id: int, ids: list[int]) -> list[list[StoredMessage]]:
        stretches: list[list[StoredMessage]] = []
        read = partial(self._segments.bodies_from, place_id)
        while ids:
            before = await read(ids[0] - 1, max(ids[0] - _REACH_IDS, 0), _NEIGHBOURS)
            limit = len(ids) + 2 * _NEIGHBOURS
            after = await read(ids[0], ids[-1] + _REACH_IDS, limit)
            _add_stretch(stretches, before[::-1] + after)
            if len(after) < limit:
                break
            ids = [id for id in ids if id > after[-_NEIGHBOURS].message.id]
        return stretches

    async def _encode(self, guild_id: int, drafts: Sequence[_Draft]) -> list[NewSegment]:
        if not drafts:
            return []
        texts = [draft.text for draft in drafts]
        act_of = isolated(self._act_of, Act.SAYS)
        acts = await asyncio.to_thread(lambda: [act_of(text) for text in texts])
        try:
            encoded = await self._encode_queue.for_store(self._tables.messages, guild_id, texts)
        except (StoreError, MemoryError):
            raise
        except Exception as error:  # one text that fails must hold up no other
            if len(drafts) == 1:
                log_skipped(error)
                return []
            return [new for draft in drafts for new in await self._encode(guild_id, [draft])]
        return [
            draft.encoded_as(each, act)
            for draft, act, each in zip(drafts, acts, encoded, strict=True)
            if each
        ]


def _add_stretch(stretches: list[list[StoredMessage]], new: list[StoredMessage]) -> None:
    """Add a place's next stretch. One that overlaps the last joins it, so that no burst is cut."""
    last_id = stretches[-1][-1].message.id if stretches else -1
    beyond = [each for each in new if each.message.id > last_id]
    if len(beyond) < len(new):
        stretches[-1] += beyond
    elif new:
        stretches.append(new)


def _draft(
    marked: Sequence[StoredMessage], stretches: Sequence[Sequence[StoredMessage]]
) -> tuple[list[list[StoredMessage]], list[_Draft]]:
    """Return the utterances that marked messages are in, and the segments that they should have."""
    marked_seqs = {each.seq for each in marked}
    taken: set[int] = set()
    utterances = []
    for stretch in stretches:
        for utterance in bursts(stretch):
            seqs = {piece.seq for piece in utterance}
            if not seqs.isdisjoint(marked_seqs) and seqs.isdisjoint(taken):
                taken |= seqs
                utterances.append(utterance)
    drafts = [_Draft(utterance) for utterance in utterances if len(utterance) > 1]
    for _, group in groupby(marked, key=lambda each: each.message.id):
        if len(parts := list(group)) > 1:
            drafts.append(_Draft(parts))
    items_in = isolated(items, list[Span]())
    for each in marked:
        drafts += [_Draft([each], span) for span in items_in(each.message.text)]
    return utterances, drafts
