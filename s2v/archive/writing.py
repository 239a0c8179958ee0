"""Store new and edited messages with their vectors."""

import asyncio
import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from s2v.archive.bursts import PAUSE_IDS
from s2v.archive.change_pipeline import ChangePipeline, Transaction
from s2v.archive.erasing import Eraser
from s2v.archive.freshness import Freshness
from s2v.errors import StoreError
from s2v.isolation import isolated
from s2v.records.changes import Differences, Edited, Stored
from s2v.records.conversation import Act, Line
from s2v.records.history import Progress
from s2v.records.ids import id_at
from s2v.records.message import Message, Part, PartKey, Sender
from s2v.search.encode_queue import EncodeQueue
from s2v.store.backends.database import Database, Session
from s2v.store.tables import Tables, conversations, message_edits, opt_outs
from s2v.store.tables.messages import Encoded
from s2v.text.folding import fold
from s2v.text.terms import terms_of

log = logging.getLogger(__name__)

_REENCODED_AT_ONCE = 500


class _Analysed(NamedTuple):
    """A message with all that is worked out from its text."""

    message: Message
    encoded: Encoded | None
    """None if it has nothing to match."""
    act: Act


class Batch(NamedTuple):
    """Some of one server's messages, ready to be written."""

    guild_id: int
    analysed: list[_Analysed]


class MessageWriter:
    """The one way into the store for a message's text."""

    def __init__(
        self,
        database: Database,
        tables: Tables,
        changes: ChangePipeline,
        eraser: Eraser,
        freshness: Freshness,
        encode_queue: EncodeQueue,
        act_of: Callable[[str], Act],
        clock: Callable[[], float],
    ) -> None:
        self._database = database
        self._tables = tables
        self._changes = changes
        self._eraser = eraser
        self._freshness = freshness
        self._encode_queue = encode_queue
        self._act_of = act_of
        self._clock = clock
        self.count = 0
        """Messages written since the start."""

    def oldest_id(self, guild_id: int) -> int:
        """Return the id before which a server's messages are past its retention."""
        settings = self._tables.settings
        if guild_id not in settings.retention:  # this is asked for every part of every message
            return 0
        return settings.oldest_id(guild_id, self._clock())

    def is_wanted(self, message: Message) -> bool:
        """Whether a reading is still the latest, and neither too old nor turned down."""
        if message.text and self._is_turned_down(message):
            return False
        if message.id < self.oldest_id(message.place.guild_id):
            return False
        return self._tables.opt_outs.allow(message) and not self._freshness.is_overtaken(message)

    async def store(
        self, guild_id: int, messages: Sequence[Message], progress: Sequence[Progress] = ()
    ) -> int:
        """Analyse messages and write them. Return how many were still wanted."""
        return await self.write(await self.analyse(guild_id, messages), progress)

    async def analyse(self, guild_id: int, messages: Sequence[Message]) -> Batch:
        """Work out all that is stored with messages. This writes nothing, so it may run ahead."""
        await self._tables.opt_outs.reload()
        messages = [
            replace(each, text="") if self._is_turned_down(each) else each for each in messages
        ]
        latest = {each.key: each for each in sorted(messages, key=lambda each: each.read_at)}
        wanted = list(filter(self.is_wanted, latest.values()))
        return Batch(guild_id, await self._analyse_all(guild_id, wanted))

    async def write(self, batch: Batch, progress: Sequence[Progress]) -> int:
        """Store messages with their vectors and the reading's progress, as one.

        A message left with nothing to match is erased. Returns how many were still wanted.
        """
        guild_id, analysed = batch
        untagged_keys = await self._untagged_titles([each.message for each in analysed])

        async with self._changes.transaction() as transaction:
            # Encoding took a while, in which a message may have been deleted or opted out.
            analysed = await self._still_wanted(transaction, analysed)
            rows = [(each.message, each.encoded, each.act) for each in analysed if each.encoded]
            written = [message for message, _, _ in rows]
            empty = [each.message for each in analysed if not each.encoded]
            emptied = await _stored_among(transaction.session, empty)

            await self._write_places(transaction, written, progress)
            differences = await self._compare(transaction, written, emptied, untagged_keys)
            entries = await self._tables.messages.write(transaction.session, guild_id, rows)
            if pictures := [each for each in empty if each.has_picture and each.part == Part.BODY]:
                await self._tables.messages.note_pictures(transaction.session, pictures, PAUSE_IDS)
            has_more = any(step.has_more for step in progress)
            await transaction.publish(Stored(guild_id, written, entries, differences, has_more))
            await self._erase_emptied(transaction, emptied)
        self.count += len(written)
        return len(analysed)

    async def note_unstored_edit(self, message_id: int, text: str) -> None:
        """Tell the features of an edit to a message that isn't stored, which a case may hold."""
        if not await self._tables.is_mentioned(message_id):
            return
        async with self._changes.transaction() as transaction:
            await transaction.publish(Edited({message_id: text}))
            if transaction.session.has_erased:
                await self._database.ledger.record("edit", [message_id])

    async def confirm(self, messages: Sequence[Message], read_at: int) -> None:
        """Note that stored messages were found unchanged on Discord."""
        if messages:
            async with self._database.write() as session:
                await self._tables.messages.confirm(session, messages, read_at)

    async def add_missing_terms(self, guild_id: int) -> bool:
        """Give keywords to texts from before format 4, and return whether there were any.

        This is far quicker than encoding them, so that they can be found in the meantime.
        """
        has_added = False
        async for texts in self._tables.messages.without_terms(guild_id):
            terms = await asyncio.to_thread(_provisional_terms, texts)
            async with self._database.write() as session:
                await self._tables.messages.set_terms(session, terms)
            has_added = True
        return has_added

    async def reencode(self, guild_ids: Collection[int]) -> None:
        """Give new vectors to the messages that another model encoded. Safe to interrupt."""
        while stale := await self._tables.messages.stale(guild_ids, _REENCODED_AT_ONCE):
            stale.sort(key=lambda message: message.place.guild_id)
            stored = 0
            for guild_id, messages in groupby(stale, key=lambda message: message.place.guild_id):
                stored += await self.store(guild_id, list(messages))
            if not stored:
                return

    def _is_turned_down(self, message: Message) -> bool:
        """Whether it is a bot's chatter where that isn't kept, as when it was just unpinned."""
        return message.sender == Sender.BOT and not self._tables.settings.takes_bots(message.place)

    async def _still_wanted(
        self, transaction: Transaction, analysed: Sequence[_Analysed]
    ) -> list[_Analysed]:
        messages = [each.message for each in analysed]
        storable_ids = await opt_outs.storable_messages(transaction.session, messages)
        return [
            each
            for each in analysed
            if each.message.id in storable_ids and self.is_wanted(each.message)
        ]

    async def _write_places(
        self, transaction: Transaction, messages: Sequence[Message], progress: Sequence[Progress]
    ) -> None:
        """Store the messages' channels and threads, and how far each one's history is read."""
        erased_since = self._freshness.erased_since
        steps = [step for step in progress if not erased_since(step.place, step.read_at)]
        places = [message.place for message in messages]
        await self._tables.places.write(transaction.session, places, steps)

    async def _compare(
        self,
        transaction: Transaction,
        written: Sequence[Message],
        emptied: Sequence[Message],
        untagged_keys: Collection[PartKey],
    ) -> Differences:
        """Return how messages differ from what is stored of them, and publish their edits."""
        edit_times = await _unknown_edit_times(transaction.session, written)
        gained_parts = await _gained_parts(transaction.session, written)
        former = await self._note_edits(transaction, [*written, *emptied])
        return Differences(
            former=former,
            edit_times=edit_times,
            gained_parts=gained_parts,
            untagged_forum_post_ids=[each.id for each in written if each.key in untagged_keys],
        )

    async def _untagged_titles(self, messages: Sequence[Message]) -> set[PartKey]:
        """Return the titles that were just read with no solved tag, and may have lost one unseen.

        A title that is only encoded again has no tags either, but keeps its old time of reading.
        """
        is_current = self._freshness.is_current
        untagged = {
            message.key
            for message in messages
            if message.part == Part.TITLE and not message.approvals and is_current(message)
        }
        stored = await self._tables.messages.by_key([id for id, _ in untagged])
        return {key for key in untagged if key in stored and not is_current(stored[key])}

    async def _note_edits(
        self, transaction: Transaction, messages: Sequence[Message]
    ) -> list[Line]:
        """Publish the edits among some messages, and return those messages as they were."""
        session = transaction.session
        edited = await self._tables.messages.note_edits(session, messages)
        if not edited:
            return []
        session.has_erased = True
        texts = {each.id: each.text for each in edited.values() if each.part.is_said}
        renamed = [message.id for message in edited.values() if message.part == Part.TITLE]
        await transaction.publish(Edited(texts, seqs=list(edited), renamed_forum_post_ids=renamed))
        await self._database.ledger.record("edit", list({each.id for each in edited.values()}))
        return await conversations.lines(session, texts)

    async def _erase_emptied(self, transaction: Transaction, emptied: Sequence[Message]) -> None:
        for part in Part:
            if ids := [message.id for message in emptied if message.part == part]:
                await self._eraser.erase(transaction, "id", ids, part=part)

    async def _analyse_all(self, guild_id: int, messages: Sequence[Message]) -> list[_Analysed]:
        """Analyse a batch. A text that fails counts as empty, so that it holds up no other."""
        try:
            return await self._analyse(guild_id, messages)
        except (StoreError, MemoryError):
            raise
        except Exception as error:
            await self._encode_queue.query("확인 check")  # if this fails too, no text is at fault
            if len(messages) == 1:
                log.error("Message %d can't be encoded: %s", messages[0].id, type(error).__name__)
                return [_Analysed(messages[0], None, Act.SAYS)]
        middle = len(messages) // 2
        first_half = await self._analyse_all(guild_id, messages[:middle])
        return first_half + await self._analyse_all(guild_id, messages[middle:])

    async def _analyse(self, guild_id: int, messages: Sequence[Message]) -> list[_Analysed]:
        with_text = [message for message in messages if message.text]
        acts = await asyncio.to_thread(lambda: [self._act_in(message) for message in with_text])
        texts = [message.text for message in with_text]
        encoded = await self._encode_queue.for_store(self._tables.messages, guild_id, texts)
        analysed = list(map(_Analysed, with_text, encoded, acts))
        return analysed + [_Analysed(each, None, Act.SAYS) for each in messages if not each.text]

    def _act_in(self, message: Message) -> Act:
        is_a_turn = message.sender == Sender.MEMBER and message.part.is_said
        return self._act_of(message.text) if is_a_turn else Act.SAYS


async def _stored_among(session: Session, messages: Sequence[Message]) -> list[Message]:
    """Return the parts that are in the store. Most messages have no poll or files to erase."""
    keys = await message_edits.stored_keys(session, {message.id for message in messages})
    return [message for message in messages if message.key in keys]


async def _unknown_edit_times(session: Session, messages: Sequence[Message]) -> dict[int, float]:
    """Return, by id, the time of each edit that is later than any that the store knows of."""
    times = {each.id: each.edited_at for each in messages if each.edited_at and each.part.is_said}
    known = await conversations.edit_ids(session, times)
    return {id: time for id, time in times.items() if id_at(time) > known.get(id, 0)}


async def _gained_parts(session: Session, messages: Sequence[Message]) -> list[PartKey]:
    """Return the titles and edited bodies that are new to forum posts which are stored.

    A post's parts are read together, so one that comes later had nothing to match at first.
    """
    post_parts = [
        message for message in messages if message.id == message.place.id and message.part.is_said
    ]
    stored = await conversations.lines(session, {message.id for message in post_parts})
    stored_ids = {line.id for line in stored}
    stored_keys = {(line.id, line.part) for line in stored}
    return [
        message.key
        for message in post_parts
        if message.id in stored_ids
        and message.key not in stored_keys
        and (message.part == Part.TITLE or message.edited_at)
    ]


def _provisional_terms(texts: dict[int, str]) -> dict[int, bytes]:
    """Leave links out, since messages with different ones shared a text before format 4."""
    terms_or_empty = isolated(lambda text: terms_of(fold(text)), b"")
    return {text_id: terms_or_empty(text) for text_id, text in texts.items()}
