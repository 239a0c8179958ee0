"""Show that the bot is typing while a prefix command keeps its member waiting."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import discord
from discord.ext import commands

from s2v_cogs.access import channels
from s2v_cogs.access.channels import Source
from s2v_cogs.ui.reply import Reply

DELAY_SECONDS = 1.0
"""Most commands have answered by then, and so cost no request."""
_RENEWAL_SECONDS = 8.0
"""Discord shows the sign for ten seconds."""


@asynccontextmanager
async def typing_if_slow(reply: Reply) -> AsyncIterator[None]:
    """Type until the reply is first shown. An interaction shows its own sign, once deferred."""
    if not isinstance(reply.origin, commands.Context):
        yield
        return
    typing = asyncio.create_task(_keep_typing(reply.origin.channel, reply))
    try:
        yield
    finally:
        typing.cancel()


async def _keep_typing(channel: discord.abc.Messageable, reply: Reply) -> None:
    await asyncio.sleep(DELAY_SECONDS)
    with suppress(discord.HTTPException, OSError):
        while not reply.message_id and _may_type_in(channel):
            await channel.typing()
            await asyncio.sleep(_RENEWAL_SECONDS)


def _may_type_in(channel: discord.abc.Messageable) -> bool:
    return not isinstance(channel, Source) or channels.may_send(channel.guild.me, channel)
