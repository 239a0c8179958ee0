"""Bring every outdated post up to date, in the background and server by server.

The store marks a post as outdated in the same transaction as the change that outdates it, and each
commit calls `wake`: `wiring/shared.py` sets that as `Database.on_commit`. So no caller has to
remember it, and a restart loses nothing. `PostWriter` edits a public post, and `PrivateViews` a
private one.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import discord

from s2v.errors import StoreError
from s2v.records.post import OutdatedPost
from s2v.store.tables.posts import Posts
from s2v_cogs.background import Background
from s2v_cogs.posts.kinds import PostKind
from s2v_cogs.posts.private_views import PrivateViews, Subject
from s2v_cogs.posts.writer import PostWriter
from s2v_cogs.refusal import Muted

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_FIRST_RETRY_SECONDS = 30
_LONGEST_RETRY_SECONDS = 86_400
_WAITED_FOR_SECONDS = 60
_GATHERING_SECONDS = 0.1
"""A click or a raid changes a case several times in a row. Where writes must be far apart, the
first waits this long, so that one shows all of those changes."""


class _Failure(NamedTuple):
    post: OutdatedPost
    wait: float
    retry_at: float


class PostUpdater:
    """Runs one task for each server and kind of post, for as long as any is outdated."""

    def __init__(
        self,
        client: discord.Client,
        background: Background,
        posts: Posts,
        writer: PostWriter,
        views: PrivateViews,
        kinds: Sequence[PostKind],
    ) -> None:
        self._client = client
        self._background = background
        self._posts = posts
        self._writer = writer
        self._views = views
        self._kinds = {kind.name: kind for kind in kinds}
        self._failures: dict[Subject, _Failure] = {}
        self._next_write: dict[tuple[str, int], float] = {}

    def wake(self) -> None:
        self._background.start_or_repeat("finding outdated posts", self._start_tasks)

    def retry(self, guild_id: int, thread_id: int | None = None) -> None:
        """End the wait of the refused posts in a server or one thread, where access has changed."""
        failed = [
            subject
            for subject, failure in self._failures.items()
            if failure.post.guild_id == guild_id and thread_id in (None, failure.post.channel_id)
        ]
        for subject in failed:
            del self._failures[subject]
        if failed:
            self.wake()

    async def finish(self, kind: PostKind, guild_id: int) -> None:
        """Wait until a server's posts of one kind have been tried."""
        self._start(kind, guild_id)
        await self._background.wait_for([(kind.name, guild_id)], _WAITED_FOR_SECONDS)

    async def refused_after(
        self, change: Callable[[], Awaitable[Result]]
    ) -> tuple[Result, list[OutdatedPost]]:
        """Make a change, wait for the posts that it outdates, and return those that stay so."""
        before = await self._outdated()
        result = await change()
        affected = {
            subject: post
            for subject, post in (await self._outdated()).items()
            if before.get(subject) != post and post.message_id
        }
        await self._start_tasks()
        tasks = {(name, post.guild_id) for (name, _), post in affected.items()}
        await self._background.wait_for(tasks, _WAITED_FOR_SECONDS)
        return result, [post for subject, post in affected.items() if subject in self._failures]

    async def _outdated(self) -> dict[Subject, OutdatedPost]:
        return {(post.kind, post.id): post for post in await self._posts.outdated()}

    async def _start_tasks(self) -> None:
        outdated = await self._outdated()
        self._failures = {key: each for key, each in self._failures.items() if key in outdated}
        waiting = [post for post in outdated.values() if self._is_due(post) or self._is_news(post)]
        for name, guild_id in dict.fromkeys((post.kind, post.guild_id) for post in waiting):
            self._start(self._kinds[name], guild_id)

    def _start(self, kind: PostKind, guild_id: int) -> None:
        if self._client.get_guild(guild_id):  # else it is another shard's
            work = partial(self._update_all, kind, guild_id)
            self._background.start_or_repeat((kind.name, guild_id), work)

    def _is_due(self, post: OutdatedPost) -> bool:
        failure = self._failures.get((post.kind, post.id))
        return failure is None or failure.retry_at <= time.monotonic()

    def _is_news(self, post: OutdatedPost) -> bool:
        """Whether a refused post has changed again, which its private views should show."""
        failure = self._failures.get((post.kind, post.id))
        return failure is not None and failure.post != post

    async def _update_all(self, kind: PostKind, guild_id: int) -> None:
        last_tried: dict[int, float] = {}
        if kind.seconds_apart:
            self._put_off(kind, guild_id, _GATHERING_SECONDS)
        while (guild := self._client.get_guild(guild_id)) and not guild.unavailable:
            outdated = [
                post
                for post in await self._posts.outdated()
                if post.kind == kind.name and post.guild_id == guild_id
            ]
            for post in [post for post in outdated if self._is_news(post)]:
                await self._views.redraw((kind.name, post.id))
                if failure := self._failures.get((kind.name, post.id)):
                    self._failures[kind.name, post.id] = failure._replace(post=post)
            if not (due := [post for post in outdated if self._is_due(post)]):
                return
            if (pause := self._next_write.get((kind.name, guild_id), 0) - time.monotonic()) > 0:
                await asyncio.sleep(pause)
                continue
            # New posts go first. Then each takes its turn, so that no raid starves another.
            post = min(due, key=lambda each: (bool(each.message_id), last_tried.get(each.id, 0)))
            await self._update(kind, guild, post)
            # Only its interaction can edit a private reply, so that is a step of its own.
            await self._views.redraw((kind.name, post.id))
            last_tried[post.id] = time.monotonic()
            self._put_off(kind, guild_id, kind.seconds_apart)

    def _put_off(self, kind: PostKind, guild_id: int, seconds: float) -> None:
        """Let at least so long pass before the next write of a kind in a server."""
        planned = self._next_write.get((kind.name, guild_id), 0)
        self._next_write[kind.name, guild_id] = max(planned, time.monotonic() + seconds)

    async def _update(self, kind: PostKind, guild: discord.Guild, post: OutdatedPost) -> None:
        """Take one step for a post. If that fails, it waits twice as long as the last time."""
        subject = (kind.name, post.id)
        try:
            async with self._writer.turn_for(post.message_id):
                if revision := await kind.revise(guild, post):
                    await self._writer.apply(guild, revision)
        except Exception as error:  # one post's trouble must not hold up the others
            is_expected = isinstance(error, discord.HTTPException | Muted | StoreError | OSError)
            log.warning("Could not update %s %d: %s", *subject, error, exc_info=not is_expected)
            last = self._failures.get(subject)
            wait = min(2 * last.wait, _LONGEST_RETRY_SECONDS) if last else _FIRST_RETRY_SECONDS
            self._failures[subject] = _Failure(post, wait, time.monotonic() + wait)
        else:
            self._failures.pop(subject, None)
