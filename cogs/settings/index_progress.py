"""Count the stored messages under the answer to `/s2v index on`, while history is read."""

import asyncio
from contextlib import suppress

import discord

from s2v.store.tables.places import Places
from s2v_cogs.ingest.backfill import Backfill
from s2v_cogs.settings.index_summary import IndexSummary
from s2v_cogs.ui.reply import Reply

_SECONDS_BETWEEN_EDITS = 5
_EDITABLE_SECONDS = 14 * 60  # an interaction can be edited for 15 minutes


class IndexProgress:
    """Keeps the last line of one answer up to date."""

    def __init__(
        self, places: Places, backfill: Backfill, reply: Reply, summary: IndexSummary
    ) -> None:
        self._places = places
        self._backfill = backfill
        self._reply = reply
        self._summary = summary
        self._clock = asyncio.get_running_loop().time
        self._began_at = self._clock()
        self._shown_at = self._began_at

    async def update(self, done: bool) -> None:
        """Show the count, unless it was shown a moment ago or can no longer be edited."""
        now = self._clock()
        if now - self._began_at >= _EDITABLE_SECONDS:
            return
        if done or now - self._shown_at >= _SECONDS_BETWEEN_EDITS:
            self._shown_at = now
            with suppress(discord.HTTPException):  # the answer may have been dismissed
                await self.show(done=done)

    async def show(self, *, done: bool) -> None:
        count = await self._count_visible()
        if not done:
            key = "progress"
        elif self._backfill.failed(self._reply.guild.id):
            key = "progress_failed"
        else:
            key = "progress_done"
        await self._reply.show(f"{self._summary.text}\n{self._reply.say(key, count=count)}")

    async def _count_visible(self) -> int:
        visible_ids = self._summary.visible_ids
        return sum(
            tally.messages
            for tally in await self._places.tallies(self._reply.guild.id)
            if tally.place.id in visible_ids or tally.place.access_channel_id in visible_ids
        )
