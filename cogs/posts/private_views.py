"""Keep private replies true to the store, for the 15 minutes in which Discord allows edits."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import discord

from s2v_cogs.ui.reply import Reply

Subject = tuple[str, int]
"""The name of a kind of post, and the id of one."""
Draw = Callable[[], Awaitable[discord.Embed | None]]
"""Gives a view as it should now look, or None to close it."""


@dataclass
class _View:
    subject: Subject
    reply: Reply
    draw: Draw
    embed: discord.Embed
    """As last shown."""


class PrivateViews:
    """The private replies that show something stored, by message id."""

    def __init__(self) -> None:
        self._views: dict[int, _View] = {}
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    async def show(self, reply: Reply, content: str | None = None, **parts: Any) -> int:
        """Show a reply in place of any view that its message had, and return the message's id."""
        if not reply.message_id:
            return (await reply.show(content, **parts)).id
        async with self._turn(reply.message_id):
            await reply.show(content, **parts)
            self._views.pop(reply.message_id, None)
        return reply.message_id

    async def watch(self, reply: Reply, subject: Subject, embed: discord.Embed, draw: Draw) -> None:
        """Keep up to date a reply that has just been shown."""
        assert reply.message_id
        self._views[reply.message_id] = _View(subject, reply, draw, embed)
        await self._redraw(reply.message_id)  # its subject may have changed on the way

    def unwatch(self, reply: Reply) -> None:
        self._views.pop(reply.message_id or 0, None)

    async def redraw(self, subject: Subject) -> None:
        for message_id in [id for id, view in self._views.items() if view.subject == subject]:
            await self._redraw(message_id)

    def drop_expired(self) -> None:
        self._views = {id: view for id, view in self._views.items() if not view.reply.expired}

    def _turn(self, message_id: int) -> asyncio.Lock:
        return self._locks.setdefault(message_id, asyncio.Lock())

    async def _redraw(self, message_id: int) -> None:
        async with self._turn(message_id):
            view = self._views.get(message_id)
            if not view or view.reply.expired:
                return
            embed = await view.draw()
            with suppress(discord.HTTPException):  # its reader may have dismissed it
                if embed is None:
                    self._views.pop(message_id, None)
                    await view.reply.show(view.reply.say("suggestion_gone"))
                elif embed != view.embed:
                    await view.reply.show_embed(embed)
                    view.embed = embed
