"""Pass new and edited posts to the raid check, and what it finds to the log."""

from collections import deque
from functools import partial

import discord
from discord.ext import commands

from s2v.records.case import WINDOW, Sighting
from s2v.records.message import Message
from s2v_cogs.access import channels
from s2v_cogs.ingest import extract, recheck
from s2v_cogs.review import sensitivity
from s2v_cogs.services import Services

_BATCH = 200
_MAX_WAITING, _MAX_LONG_WAITING = 20_000, 1000


class Watching(commands.Cog, name="s2v watching"):
    def __init__(self, services: Services) -> None:
        self._services = services
        self._archive = services.archive
        self._waiting: dict[int, deque[Sighting]] = {}
        self._long: dict[int, deque[Sighting]] = {}
        services.load.queues["raid check"] = lambda: sum(map(len, self._waiting.values()))

    @commands.Cog.listener()
    async def on_message(self, message: discord.Message) -> None:
        self._notice(message)

    @commands.Cog.listener()
    async def on_raw_message_edit(self, payload: discord.RawMessageUpdateEvent) -> None:
        # Pins and link previews come as edits too, but leave this time as it was.
        edited = payload.message.edited_at
        if edited and (discord.utils.utcnow() - edited).total_seconds() < WINDOW:
            self._notice(payload.message)

    def _notice(self, message: discord.Message) -> None:
        source, settings = message.channel, self._archive.settings
        if not isinstance(source, channels.Source) or not extract.is_from_member(message):
            return
        guild, place = source.guild, channels.place_of(source)
        if guild.id not in settings.logs or not self._services.backfill.is_on(guild, place):
            return
        level = sensitivity.level_of(settings, guild, place)
        if level == "off" or sensitivity.is_exempt(
            settings, guild, getattr(message.author, "roles", ())
        ):
            return
        parts: list[discord.Message | discord.MessageSnapshot] = [
            message,
            *message.message_snapshots,
        ]
        text = "\n".join(part.content for part in parts if part.content)
        if message.id == source.id and len(source.name) > len(text):  # a post that is all title
            text = f"{source.name}\n{text}".strip()
        sighting = Sighting(
            Message(message.id, place, message.author.id, "", text, self._archive.freshness.now()),
            (message.edited_at or message.created_at).timestamp(),
            level,
            tuple(
                f"{a.size} {a.content_type} {a.width} {a.height}"
                for p in parts
                for a in p.attachments
            ),
            forwarded=bool(message.message_snapshots),
            edited=message.edited_at is not None,
        )
        self._waiting.setdefault(guild.id, deque(maxlen=_MAX_WAITING)).append(sighting)
        self._services.background.start(("watching", guild.id), partial(self._check, guild))

    async def _check(self, guild: discord.Guild) -> None:
        waiting = self._waiting[guild.id]
        while waiting:
            batch = [waiting.popleft() for _ in range(min(len(waiting), _BATCH))]
            await self._archive.catch_up()
            if long := await self._archive.review.observe(guild.id, batch):
                # Apart, so that reading the store never holds up a raid's case.
                self._long.setdefault(guild.id, deque(maxlen=_MAX_LONG_WAITING)).extend(long)
                look = partial(self._look_for_reposts, guild)
                self._services.background.start(("reposts", guild.id), look)

    async def _look_for_reposts(self, guild: discord.Guild) -> None:
        waiting, review = self._long[guild.id], self._archive.review
        while waiting:
            sighting = waiting.popleft()
            earlier = [
                message
                for message in await review.repeated_by(sighting)
                if sensitivity.level_of(self._archive.settings, guild, message.place) != "off"
            ]
            if earlier and (there := await recheck.unchanged(self._services, guild, earlier[:3])):
                await review.file_repost(sighting, there[0])
