"""Pass new, edited, missed and reported posts to the raid check."""

import asyncio
from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import TypeVar

import discord
from discord.ext import commands

from s2v.records.case import WINDOW, Sighting
from s2v.records.message import Sender
from s2v.review.observations import Observation
from s2v.review.service import ReviewService
from s2v.store.tables import Tables
from s2v_cogs import clock
from s2v_cogs.access import members
from s2v_cogs.background import Background
from s2v_cogs.ingest.extract import Extracted, extract
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.ingest.senders import sender_of
from s2v_cogs.refusal import Refusal
from s2v_cogs.review.pictures import PictureHasher, PostedFile, files_of
from s2v_cogs.review.sightings import Sightings

MISSED_WITHIN = timedelta(hours=6).total_seconds()
"""How old a post may be that is checked after the bot was offline."""
_CHECKED_AT_ONCE = 200
_MOST_WAITING = 20_000
_MOST_UNDECIDED = 1000
_MOST_MISSED = 5000
_ORIGINALS_RECHECKED = 3

Item = TypeVar("Item")


class RaidWatch:
    """Queues each server's posts for the raid check.

    Fetching pictures and reading the store have queues of their own, so that neither holds up the
    case of a plain raid.
    """

    senders: Collection[Sender] = (Sender.MEMBER, Sender.ANNOUNCER)

    def __init__(
        self,
        bot: commands.Bot,
        background: Background,
        sightings: Sightings,
        tables: Tables,
        review: ReviewService,
        rechecker: Rechecker,
    ) -> None:
        self._bot = bot
        self._background = background
        self._sightings = sightings
        self._tables = tables
        self._review = review
        self._rechecker = rechecker
        self._hasher = PictureHasher(bot)
        self._waiting: dict[int, deque[Sighting]] = {}
        self._undecided: dict[int, deque[Observation]] = {}
        self._missed: dict[int, deque[discord.Message]] = {}
        self.on_filed: Callable[[discord.Guild, int], None] = lambda guild, case_id: None
        """Called with a case's id after it is opened or gains copies."""

    def depth(self) -> int:
        """Return how many posts wait for the raid check."""
        return sum(len(queue) for queue in self._waiting.values())

    def is_active_in(self, guild_id: int) -> bool:
        return guild_id in self._tables.settings.logs

    async def edited(self, message: discord.Message, extracted: Extracted) -> None:
        if extracted.edited_at and clock.now() - extracted.edited_at < WINDOW:
            await self.sent(message, extracted)

    async def sent(self, message: discord.Message, extracted: Extracted) -> None:
        author = message.author if isinstance(message.author, discord.Member) else None
        if message.guild and self._sightings.is_watched(message, extracted, author):
            self._take(message.guild, extracted, author)

    def note_unseen(self, guild: discord.Guild, messages: Sequence[discord.Message]) -> None:
        """Set aside the recent posts of a page of history, until all channels have been read."""
        if self.is_active_in(guild.id):
            since = clock.now() - MISSED_WITHIN
            recent = [each for each in messages if each.created_at.timestamp() > since]
            self._missed.setdefault(guild.id, deque(maxlen=_MOST_MISSED)).extend(recent)

    def check_missed(self, guild: discord.Guild) -> None:
        """Check the posts that were set aside, in the order that they were sent."""
        if self._missed.get(guild.id):
            self._background.start_or_repeat(
                ("missed", guild.id), partial(self._take_missed, guild)
            )

    async def report(self, message: discord.Message) -> int:
        """Open a case for a message and its copies, and return the case's id."""
        guild = message.guild
        if not guild or not self.is_active_in(guild.id):
            raise Refusal("review_is_off")
        extracted = await extract(self._bot, message)
        if not extracted or sender_of(self._bot, message, message.channel) is None:
            raise Refusal("report_nothing")
        if self._sightings.level_in(guild, extracted.place) == "off":
            raise Refusal("report_not_watched")
        authors = await members.look_up(guild, [message.author.id])
        sighting = self._sightings.of(guild, extracted, authors.get(message.author.id))
        files = files_of(extracted.attachments, sighting.message.text)
        sighting = replace(sighting, files=await self._hasher.hashed(files))
        places = [
            place
            for place in await self._tables.places.of_guild(guild.id)
            if self._sightings.level_in(guild, place) != "off"
        ]
        case_id = await self._review.report(sighting, places, clock.now())
        if case_id is None:
            raise Refusal("report_nothing")
        return case_id

    def _take(
        self, guild: discord.Guild, extracted: Extracted, author: discord.Member | None
    ) -> None:
        sighting = self._sightings.of(guild, extracted, author)
        files = files_of(extracted.attachments, sighting.message.text)
        if self._hasher.admit(guild.id, files):
            name = ("pictures", sighting.message.id, sighting.message.read_at)
            self._background.start(name, partial(self._hash_pictures, guild, sighting, files))
        else:
            self._enqueue(guild, replace(sighting, files=tuple(each.file for each in files)))

    async def _hash_pictures(
        self, guild: discord.Guild, sighting: Sighting, files: Sequence[PostedFile]
    ) -> None:
        self._enqueue(guild, replace(sighting, files=await self._hasher.hashed(files)))

    async def _take_missed(self, guild: discord.Guild) -> None:
        by_id = {message.id: message for message in self._missed.pop(guild.id, ())}
        filed = await self._tables.cases.cases_of(by_id)
        messages = [by_id[id] for id in sorted(by_id) if id not in filed]
        # History comes without its authors' roles and times of joining.
        authors = await members.look_up(guild, (message.author.id for message in messages))
        for message in messages:
            author = authors.get(message.author.id)
            extracted = await extract(self._bot, message)
            if extracted and self._sightings.is_watched(message, extracted, author):
                self._take(guild, extracted, author)
            await asyncio.sleep(0)

    def _enqueue(self, guild: discord.Guild, sighting: Sighting) -> None:
        if self.is_active_in(guild.id):
            self._waiting.setdefault(guild.id, deque(maxlen=_MOST_WAITING)).append(sighting)
            self._background.start(("watching", guild.id), partial(self._check, guild))

    async def _check(self, guild: discord.Guild) -> None:
        while batch := _next_batch(self._waiting[guild.id]):
            case_ids, undecided = await self._review.observe(guild.id, batch)
            self._announce(guild, case_ids)
            if undecided:
                queue = self._undecided.setdefault(guild.id, deque(maxlen=_MOST_UNDECIDED))
                queue.extend(undecided)
                self._background.start(("deciding", guild.id), partial(self._decide, guild))

    async def _decide(self, guild: discord.Guild) -> None:
        while batch := _next_batch(self._undecided[guild.id]):
            self._announce(guild, await self._review.observe_meanings(guild.id, batch))
            for post in batch:
                await self._check_for_repost(guild, post.sighting)

    async def _check_for_repost(self, guild: discord.Guild, sighting: Sighting) -> None:
        earlier = [
            message
            for message in await self._review.repeated_by(sighting)
            if self._sightings.level_in(guild, message.place) != "off"
        ]
        if not earlier:
            return
        if originals := await self._rechecker.unchanged(earlier[:_ORIGINALS_RECHECKED]):
            await self._review.file_repost(sighting, originals[0])

    def _announce(self, guild: discord.Guild, case_ids: Iterable[int]) -> None:
        for case_id in case_ids:
            self.on_filed(guild, case_id)


def _next_batch(queue: deque[Item]) -> list[Item]:
    return [queue.popleft() for _ in range(min(len(queue), _CHECKED_AT_ONCE))]
