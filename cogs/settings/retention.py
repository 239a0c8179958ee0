"""`/s2v retention`: how long a server's messages are kept."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from s2v.archive.erasing import Eraser
from s2v.records.ids import id_at
from s2v.store.tables.messages import Messages
from s2v.store.tables.settings import Settings
from s2v_cogs import clock
from s2v_cogs.settings.confirmation import Confirmations
from s2v_cogs.ui.reply import Reply


@dataclass(frozen=True)
class Retention:
    """Shows and changes the setting, and asks first if a change erases anything."""

    settings: Settings
    messages: Messages
    eraser: Eraser
    confirmations: Confirmations

    async def show(self, reply: Reply) -> None:
        if days := self.settings.retention.get(reply.guild.id):
            await reply.show(reply.say("retention_is", count=days))
        else:
            await reply.show(reply.say("retention_off"))

    async def change(self, reply: Reply, days: int) -> None:
        """Keep messages for so many days, or with 0 for as long as they are on Discord."""
        count = await self._count_older(reply.guild.id, days) if days else 0
        if count:
            question = reply.say("confirm_retention", count=count, days=days)
            await self.confirmations.ask(reply, question, partial(self._apply, days=days))
        else:
            await self._apply(reply, days)

    async def _count_older(self, guild_id: int, days: int) -> int:
        oldest_id = id_at(clock.now() - timedelta(days=days).total_seconds())
        return await self.messages.count_older(guild_id, oldest_id)

    async def _apply(self, reply: Reply, days: int) -> None:
        guild_id = reply.guild.id
        await self.settings.set_retention(guild_id, days or None)
        await self.eraser.expire(guild_id, self.settings.oldest_id(guild_id, clock.now()))
        await self.show(reply)
