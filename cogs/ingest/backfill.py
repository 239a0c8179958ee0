"""Read history: all of it when a channel is turned on, and what was missed after downtime.

Both are the same walk. The newest page of a channel is read first; whatever lies between that
page and what was read before is stored as a gap, and gaps are then filled from their newest end.
Pages are written in order, while later ones are fetched and encoded.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import discord
from discord.ext import commands

from s2v.archive.freshness import Freshness
from s2v.archive.writing import Batch, MessageWriter
from s2v.errors import StoreError
from s2v.records.history import Gap, Progress
from s2v.records.message import Message, Place
from s2v.store.tables.places import Places
from s2v.store.tables.settings import Settings
from s2v_cogs.access import audience, channels
from s2v_cogs.access.channels import Source
from s2v_cogs.access.indexed_places import IndexedPlaces
from s2v_cogs.background import Background
from s2v_cogs.ingest.extract import extract_page
from s2v_cogs.ingest.stages import in_groups, reading_ahead

log = logging.getLogger(__name__)

_MESSAGES_A_PAGE = 100
_MOST_PAGES_A_TURN = 50
_PAGES_A_BATCH = 5
_BATCHES_AHEAD = 2
_SERVERS_AT_ONCE = 3

Watcher = Callable[[bool], Awaitable[None]]
"""Called as pages are stored, and with True when there is nothing more to read."""


def _ignore(*_: object) -> None:
    pass


@dataclass
class _Server:
    """How far one server's reading has come."""

    queue: dict[Place, Source | None] = field(default_factory=dict)
    """Places with history to read. None is a thread that has yet to be fetched."""
    followed: dict[Place, int] = field(default_factory=dict)
    """When each place's newest page was read. Live messages carry on from there."""
    failed: set[Place] = field(default_factory=set)
    unreadable: set[int] = field(default_factory=set)
    to_reread: set[int] = field(default_factory=set)
    """Channels whose history has to be read again from its newest page."""
    watchers: list[Watcher] = field(default_factory=list)

    @property
    def has_work(self) -> bool:
        return bool(self.queue or self.watchers or self.to_reread)

    async def show_progress(self) -> None:
        for watcher in self.watchers[:]:
            await watcher(False)


class _Turn(NamedTuple):
    """One place's go at being read, from the newest end of a stretch of its history."""

    guild: discord.Guild
    server: _Server
    source: Source
    after_id: int
    before_id: int | None
    """None starts from the newest message."""
    began_at: int


class _Page(NamedTuple):
    """What one request for history brought."""

    parts: list[Message]
    progress: Progress


class Backfill:
    """Reads each server's unread history in the background."""

    def __init__(
        self,
        bot: commands.Bot,
        background: Background,
        indexed: IndexedPlaces,
        settings: Settings,
        places: Places,
        freshness: Freshness,
        writer: MessageWriter,
        on_read: Callable[[discord.Guild], None],
    ) -> None:
        """`on_read` is called whenever a server has no more history to read."""
        self._on_read = on_read
        self._bot = bot
        self._background = background
        self._indexed = indexed
        self._settings = settings
        self._places = places
        self._freshness = freshness
        self._writer = writer
        self._servers: dict[int, _Server] = {}
        self._slots = asyncio.Semaphore(_SERVERS_AT_ONCE)
        self.on_unseen: Callable[[discord.Guild, Sequence[discord.Message]], None] = _ignore
        """Called with the messages of each page that are newer than what had been read before."""

    def is_followed(self, place: Place) -> bool:
        """Whether every message since this place's cursor has reached the bot."""
        server = self._servers.get(place.guild_id)
        since = server.followed.get(place, 0) if server else 0
        return self._freshness.is_confirmed(place.guild_id, since)

    def waiting(self, guild_id: int) -> set[Place]:
        return set(self._servers.get(guild_id, _Server()).queue)

    def depth(self) -> int:
        return sum(len(server.queue) for server in self._servers.values())

    def failed(self, guild_id: int) -> set[Place]:
        return self._servers.get(guild_id, _Server()).failed

    def refresh(self, guild: discord.Guild, watcher: Watcher | None = None) -> None:
        """Take in a change of rules, permissions or connection, and read what is now unread."""
        if guild.unavailable:
            return
        server = self._servers.setdefault(guild.id, _Server())
        all_channels = channels.channels_of(guild)
        unreadable = {channel.id for channel in all_channels if not audience.bot_can_read(channel)}
        if any(map(guild.get_channel, server.unreadable - unreadable)):
            # No events came from that channel while the bot couldn't read it.
            self._freshness.mark_events_missed(guild.id)
        server.unreadable = unreadable

        rules = self._settings.rules.get(guild.id, {})
        on = {c.id for c in all_channels if self._indexed.is_on(guild, channels.place_of(c))}
        server.followed = {
            place: since
            for place, since in server.followed.items()
            if (
                self._indexed.is_on(guild, place)
                if place.id in rules
                else place.access_channel_id in on
            )
        }
        named = [
            Place(guild.id, id, rule.parent_id, rule.kind == "private_thread")
            for id, rule in rules.items()
            if rule.parent_id
        ]
        active_threads = [thread for thread in guild.threads if not thread.archived]
        sources: list[Source] = [*all_channels, *active_threads]
        for place in [channels.place_of(source) for source in sources] + named:
            self._enqueue(guild, server, place)
        server.queue |= {place: None for place in server.failed if place not in server.queue}
        if watcher:
            server.watchers.append(watcher)
        self._start(guild.id, server)

    def reread(self, guild: discord.Guild, channel_ids: Collection[int]) -> None:
        """Read some channels' history again, for messages that were passed over."""
        server = self._servers.setdefault(guild.id, _Server())
        server.to_reread.update(channel_ids)
        self._start(guild.id, server)

    def notice(self, thread: discord.Thread) -> None:
        """Begin to follow a thread that is new, or new to the bot."""
        if server := self._servers.get(thread.guild.id):
            self._enqueue(thread.guild, server, channels.place_of(thread))
            self._start(thread.guild.id, server)

    def drop(self, guild_id: int) -> None:
        self._servers.pop(guild_id, None)

    def _enqueue(self, guild: discord.Guild, server: _Server, place: Place) -> None:
        if not self.is_followed(place) and self._indexed.is_on(guild, place):
            server.queue.setdefault(place, None)

    def _start(self, guild_id: int, server: _Server) -> None:
        if server.has_work:
            self._background.start(("backfill", guild_id), partial(self._run, guild_id))

    async def _run(self, guild_id: int) -> None:
        """Give each place a turn, so that a large one holds up no other."""
        while (guild := self._bot.get_guild(guild_id)) and (server := self._servers.get(guild_id)):
            if guild.unavailable:
                return
            if not server.has_work:
                self._on_read(guild)
                return
            if server.to_reread:
                await self._start_over(guild, server)
                continue
            if not server.queue:
                await server.watchers.pop()(True)
                continue
            place = next(iter(server.queue))
            server.failed.discard(place)
            try:
                async with self._slots:
                    more = await self._step(guild, server, place)
            except Exception as error:  # one bad channel must not stop the others
                log.warning(
                    "Could not read channel %d, and will try again: %s",
                    place.id,
                    error,
                    exc_info=not isinstance(error, discord.HTTPException | StoreError),
                )
                server.failed.add(place)
                more = False
            source = server.queue.pop(place)
            if more:
                server.queue[place] = source
            await server.show_progress()

    async def _start_over(self, guild: discord.Guild, server: _Server) -> None:
        """Reopen channels between two turns, since a page on its way would close them again."""
        channel_ids = set(server.to_reread)
        await self._places.reread_channels(channel_ids)
        server.to_reread -= channel_ids
        for place in list(server.followed):
            if place.parent_id in channel_ids:
                del server.followed[place]
        self.refresh(guild)

    async def _step(self, guild: discord.Guild, server: _Server, place: Place) -> bool:
        """Read some pages of a place, and return whether there may be more."""
        read_at = self._freshness.now()
        if not self._indexed.is_on(guild, place):
            return False
        known = guild.get_channel_or_thread(place.id) or server.queue[place]
        source = known or await channels.find(guild, place.id)
        if not isinstance(source, Source):
            return False
        server.queue[place] = source
        cursor = await self._places.cursor(place.id)
        if self.is_followed(place):
            if not cursor.gaps:
                return False
            gap = cursor.gaps[0]
            await self._read(_Turn(guild, server, source, gap.after_id, gap.before_id, read_at))
        else:
            await self._list_archived(guild, server, source)
            if not await self._read(_Turn(guild, server, source, cursor.newest_id, None, read_at)):
                return False
            server.followed[place] = read_at
        return True

    async def _read(self, turn: _Turn) -> bool:
        """Store a turn's pages. Return False if the place went off meanwhile."""
        has_stored = False
        async with (
            reading_ahead(self._fetch_pages(turn), _PAGES_A_BATCH) as pages,
            reading_ahead(self._analyse_pages(turn, pages), _BATCHES_AHEAD) as batches,
        ):
            async for batch, progress in batches:
                if not self._is_still_on(turn):
                    return False
                await self._writer.write(batch, [progress])
                has_stored = True
                await turn.server.show_progress()
        return has_stored and self._is_still_on(turn)

    def _is_still_on(self, turn: _Turn) -> bool:
        place = channels.place_of(turn.source)
        is_erased = self._freshness.erased_since(place, turn.began_at)
        return self._indexed.is_on(turn.guild, place) and not is_erased

    def _is_other_work_due(self, server: _Server) -> bool:
        """Whether other servers may be waiting, or a place has yet to have its newest page read."""
        if self._slots.locked() or server.to_reread:
            return True
        return not all(map(self.is_followed, server.queue))

    async def _fetch_pages(self, turn: _Turn) -> AsyncIterator[_Page]:
        before_id = turn.before_id
        for _ in range(_MOST_PAGES_A_TURN):
            read_at = self._freshness.now()
            messages = await _history(turn.source, before_id)
            if not self._is_still_on(turn):
                return
            left = self._gap_left(turn, messages)
            newest_id = messages[0].id if messages else 0
            progress = Progress(channels.place_of(turn.source), turn.began_at, newest_id, left)
            self.on_unseen(turn.guild, [each for each in messages if each.id > turn.after_id])
            yield _Page(await extract_page(self._bot, turn.source, messages, read_at), progress)
            if not progress.has_more or self._is_other_work_due(turn.server):
                return
            before_id = left.before_id

    def _gap_left(self, turn: _Turn, messages: Sequence[discord.Message]) -> Gap:
        """Return what is still to be read of a turn's stretch, after a page of it."""
        is_full = len(messages) == _MESSAGES_A_PAGE
        has_more = is_full and messages[-1].id > self._writer.oldest_id(turn.guild.id)
        oldest_id = messages[-1].id if has_more else 0
        return Gap(turn.after_id, max(turn.after_id, oldest_id))

    async def _analyse_pages(
        self, turn: _Turn, pages: AsyncIterator[_Page]
    ) -> AsyncIterator[tuple[Batch, Progress]]:
        async for group in in_groups(pages, _PAGES_A_BATCH):
            parts = [part for page in group for part in page.parts]
            yield await self._writer.analyse(turn.guild.id, parts), group[-1].progress

    async def _list_archived(self, guild: discord.Guild, server: _Server, source: Source) -> None:
        """Queue a channel's archived public threads, but for those with nothing new."""
        if not isinstance(source, discord.TextChannel | discord.ForumChannel):
            return
        async for thread in source.archived_threads(limit=None):
            place = channels.place_of(thread)
            cursor = await self._places.cursor(thread.id)
            is_read = thread.last_message_id and thread.last_message_id <= cursor.newest_id
            if (cursor.gaps or not is_read) and self._indexed.is_on(guild, place):
                server.queue[place] = thread


async def _history(source: Source, before_id: int | None) -> list[discord.Message]:
    """Fetch the page of messages before an id, newest first."""
    if isinstance(source, discord.ForumChannel):
        return []
    before = discord.Object(before_id) if before_id else None
    page = [message async for message in source.history(limit=_MESSAGES_A_PAGE, before=before)]
    # Without Read Message History, Discord gives an empty page and no error. The bot may
    # not have heard of that yet, and asking for one message does raise.
    if before_id and not page:
        with suppress(discord.NotFound):
            await source.fetch_message(before_id)
    return page
