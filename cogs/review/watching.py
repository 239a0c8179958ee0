"""Pass new and edited posts to the raid check."""

from collections import deque
from collections.abc import Callable
from functools import partial

import discord

from s2v.archive.freshness import Freshness
from s2v.records.case import WINDOW, File, Sighting
from s2v.review.service import ReviewService
from s2v.store.tables.settings import Settings
from s2v_cogs import clock
from s2v_cogs.access.indexed_places import IndexedPlaces
from s2v_cogs.background import Background
from s2v_cogs.ingest.extract import Extracted
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.review import sensitivity

_CHECKED_AT_ONCE = 200
_MOST_WAITING = 20_000
_MOST_LONG_WAITING = 1000
_ORIGINALS_RECHECKED = 3


class RaidWatch:
    """Queues each server's posts for the raid check, and its long ones for the repost check."""

    def __init__(
        self,
        background: Background,
        indexed: IndexedPlaces,
        settings: Settings,
        freshness: Freshness,
        review: ReviewService,
        rechecker: Rechecker,
    ) -> None:
        self._background = background
        self._indexed = indexed
        self._settings = settings
        self._freshness = freshness
        self._review = review
        self._rechecker = rechecker
        self._waiting: dict[int, deque[Sighting]] = {}
        self._long_waiting: dict[int, deque[Sighting]] = {}
        self.on_filed: Callable[[discord.Guild, int], None] = lambda guild, case_id: None
        """Called with a case's id after it is opened or gains copies."""

    def depth(self) -> int:
        """Return how many posts wait for the raid check."""
        return sum(len(queue) for queue in self._waiting.values())

    def is_active_in(self, guild_id: int) -> bool:
        return guild_id in self._settings.logs

    async def edited(self, message: discord.Message, extracted: Extracted) -> None:
        if extracted.edited_at and clock.now() - extracted.edited_at < WINDOW:
            await self.sent(message, extracted)

    async def sent(self, message: discord.Message, extracted: Extracted) -> None:
        guild = message.guild
        if not guild or not self._indexed.is_on(guild, extracted.place):
            return
        level = sensitivity.level_of(self._settings, guild, extracted.place)
        roles = getattr(message.author, "roles", ())  # only a member has any
        if level == "off" or sensitivity.is_exempt(self._settings, guild, roles):
            return
        sighting = Sighting(
            message=extracted.with_text(_all_text(extracted), self._freshness.now()),
            at=extracted.edited_at or extracted.sent_at,
            level=level,
            files=tuple(File("", each) for each in extracted.attachments),
            forwarded=bool(extracted.forwards),
            edited=extracted.edited_at is not None,
        )
        self._waiting.setdefault(guild.id, deque(maxlen=_MOST_WAITING)).append(sighting)
        self._background.start(("watching", guild.id), partial(self._check, guild))

    async def _check(self, guild: discord.Guild) -> None:
        waiting = self._waiting[guild.id]
        while waiting:
            batch = [waiting.popleft() for _ in range(min(len(waiting), _CHECKED_AT_ONCE))]
            if long_posts := await self._review.observe(guild.id, batch):
                # Apart, so that reading the store never holds up a raid's case.
                queue = self._long_waiting.setdefault(guild.id, deque(maxlen=_MOST_LONG_WAITING))
                queue.extend(long_posts)
                self._background.start(("reposts", guild.id), partial(self._find_reposts, guild))

    async def _find_reposts(self, guild: discord.Guild) -> None:
        waiting = self._long_waiting[guild.id]
        while waiting:
            sighting = waiting.popleft()
            earlier = [
                message
                for message in await self._review.repeated_by(sighting)
                if sensitivity.level_of(self._settings, guild, message.place) != "off"
            ]
            if not earlier:
                continue
            if originals := await self._rechecker.unchanged(earlier[:_ORIGINALS_RECHECKED]):
                await self._review.file_repost(sighting, originals[0])


def _all_text(message: Extracted) -> str:
    """Return what a reader sees: commands and forwards too, and a title that says more."""
    text = "\n".join(filter(None, [message.content, *message.forwards]))
    title = message.opening_title or ""
    return f"{title}\n{text}".strip() if len(title) > len(text) else text
