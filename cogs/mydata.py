"""`/mydata`: a member's say over their own stored messages, in every server at once."""

import asyncio
import io
import json
from collections.abc import AsyncIterator, Sequence

import discord
from discord import app_commands
from discord.ext import commands

from s2v.archive.erasing import Eraser
from s2v.archive.exporting import written_by
from s2v.records.message import Message, Part
from s2v.records.post import OutdatedPost
from s2v.store.tables import Tables
from s2v_cogs.access import channels
from s2v_cogs.posts.updater import PostUpdater
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui import option_readers, usage
from s2v_cogs.ui.language import POLICIES
from s2v_cogs.ui.prefix_commands import PrefixForm, SlashAndPrefixCog
from s2v_cogs.ui.rate_limits import Cooldown
from s2v_cogs.ui.reply import FILE_BYTES, Origin, Reply
from s2v_cogs.ui.responder import Responder

_MOST_POSTS_LINKED = 10
_ROW_SEPARATOR = b",\n"

_GROUP_FORM = PrefixForm(usage_key="mydata_usage")
_COMMAND_FORM = PrefixForm(read=option_readers.ignoring_the_rest)


class MyDataCommands(SlashAndPrefixCog, name="s2v my data"):
    """Lets any member erase or export what is stored about them, and read the privacy policy."""

    is_essential = True

    mydata = app_commands.Group(
        name="mydata",
        description="See or erase what this bot stores about you",
        allowed_installs=app_commands.AppInstallationType(guild=True),
        extras=_GROUP_FORM.as_extras(),
    )

    def __init__(
        self,
        bot: commands.Bot,
        respond: Responder,
        tables: Tables,
        eraser: Eraser,
        posts: PostUpdater,
        own_policy: str | None,
    ) -> None:
        """`own_policy` is the operator's privacy policy, shown in place of s2v's."""
        super().__init__(bot, respond)
        self._tables = tables
        self._eraser = eraser
        self._posts = posts
        self._own_policy = own_policy
        self._exports = Cooldown(uses=5, seconds=600)

    @mydata.command(extras=_COMMAND_FORM.as_extras())
    async def forget(self, origin: Origin) -> None:
        """Erase your stored messages and stop storing new ones"""
        await self._respond(origin, self._forget, limited=False)

    @mydata.command(extras=_COMMAND_FORM.as_extras())
    async def resume(self, origin: Origin) -> None:
        """Let your messages be stored again"""
        await self._respond(origin, self._resume)

    @mydata.command(extras=_COMMAND_FORM.as_extras())
    async def export(self, origin: Origin) -> None:
        """Get a private copy of your stored messages"""
        await self._respond(origin, self._export)

    @mydata.command(extras=_COMMAND_FORM.as_extras())
    async def policy(self, origin: Origin) -> None:
        """Read the privacy policy"""
        await self._respond(origin, self._policy)

    async def _forget(self, reply: Reply) -> None:
        async def erase() -> str:
            count = await self._eraser.forget(reply.user.id)
            return reply.say("forgotten", count=count, mydata=_group_name(reply))

        forgotten, refused = await self._posts.refused_after(erase)
        lines = [forgotten]
        if refused:
            lines.append(reply.say("quotes_left", count=len(refused)))
            lines += await _links_to(refused[:_MOST_POSTS_LINKED], reply)
        await reply.show("\n".join(lines))

    async def _resume(self, reply: Reply) -> None:
        # The command's own id divides the member's earlier messages from their later ones.
        origin = reply.origin
        command_id = origin.id if isinstance(origin, discord.Interaction) else origin.message.id
        was_out = await self._eraser.resume(reply.user.id, command_id)
        await reply.show(reply.say("resumed" if was_out else "not_opted_out"))

    async def _policy(self, reply: Reply) -> None:
        policy = self._own_policy or POLICIES[reply.language]
        await reply.show_lines(policy.splitlines())

    async def _export(self, reply: Reply) -> None:
        self._exports.spend(reply.user.id)
        total = 0
        file_number = 0
        async for rows in self._rows_by_file(reply.user.id):
            total += len(rows)
            file_number += 1
            file = _json_file(rows, file_number)
            try:
                await reply.send_privately(file)
            except discord.Forbidden:
                raise Refusal("cannot_dm") from None
        if not total:
            key = "nothing_stored"
        elif reply.private:
            key = "exported"
        else:
            key = "exported_by_dm"
        await reply.show(reply.say(key, count=total))

    async def _rows_by_file(self, user_id: int) -> AsyncIterator[list[bytes]]:
        """Yield a member's texts as JSON objects, as many at a time as fit in one attachment."""
        rows: list[bytes] = []
        size = 0
        async for kind, messages in written_by(self._tables, user_id):
            for row in await asyncio.to_thread(_as_json, kind, messages):
                if size + len(row) > FILE_BYTES:
                    yield rows
                    rows = []
                    size = 0
                rows.append(row)
                size += len(row) + len(_ROW_SEPARATOR)
        if rows:
            yield rows


def _group_name(reply: Reply) -> str:
    """Return what `mydata` is called, which is another name in a host that has that one."""
    command = reply.origin.command
    assert command
    return usage.translated(command.qualified_name.split()[0], reply.language)


async def _links_to(posts: Sequence[OutdatedPost], reply: Reply) -> list[str]:
    """Return links to those of the bot's posts that the reply's readers may open."""
    guild = reply.origin.guild
    if not guild:
        return []
    links = []
    for post in posts:
        if post.guild_id != guild.id:
            continue
        found = await channels.find(guild, post.channel_id or 0)
        if isinstance(found, channels.Source) and await reply.audience.readable([found]):
            links.append(channels.link_to(channels.place_of(found), post.message_id or 0))
    return links


def _json_file(rows: Sequence[bytes], number: int) -> discord.File:
    name = "s2v-messages.json" if number == 1 else f"s2v-messages-{number}.json"
    content = b"[\n" + _ROW_SEPARATOR.join(rows) + b"\n]\n"
    return discord.File(io.BytesIO(content), name)


def _as_json(kind: str, messages: Sequence[Message]) -> list[bytes]:
    """Return a JSON object for each message.

    Servers and channels go by id: the member may no longer be allowed to see their names.
    """
    return [
        json.dumps(
            {
                "server_id": str(message.place.guild_id),
                "channel_id": str(message.place.id),
                "message_id": str(message.id),
                "sent_at": discord.utils.snowflake_time(message.id).isoformat(),
                "kind": kind if message.part == Part.BODY else message.part.name.lower(),
                "author_id": str(message.author_id),
                "author_name": message.author_name,
                "text": message.text,
            },
            ensure_ascii=False,
        ).encode()
        for message in messages
    ]
