"""`/mydata`: a member's say over their own stored messages, in every server at once."""

import asyncio
import io
import json
from collections.abc import AsyncIterator, Sequence

import discord
from discord import app_commands
from discord.ext import commands

from s2v.archive.exporting import written_by
from s2v.records.message import Message, Part
from s2v.records.post import OutdatedPost
from s2v_cogs.access import channels
from s2v_cogs.refusal import Refusal
from s2v_cogs.services import Services
from s2v_cogs.ui.language import POLICIES
from s2v_cogs.ui.reply import FILE_BYTES, Context, Cooldown, Reply

_LINKED_POSTS = 10


class MyData(commands.Cog, name="s2v my data"):
    slash = app_commands.Group(
        name="mydata",
        description="See or erase what this bot stores about you",
        allowed_installs=app_commands.AppInstallationType(guild=True),
    )

    def __init__(self, services: Services) -> None:
        self._services = services
        self._app = services.app
        self._respond = services.respond
        self._exports = Cooldown(5, 600)

    @commands.group(name="mydata", aliases=["내정보"], invoke_without_command=True)
    async def prefixed(self, ctx: Context) -> None:
        """See or erase what this bot stores about you"""
        await self._respond(ctx, lambda reply: reply.show(reply.say("mydata_usage")))

    @slash.command(name="forget")
    async def slash_forget(self, interaction: discord.Interaction) -> None:
        """Erase your stored messages and stop storing new ones"""
        await self._respond(interaction, self._forget, limited=False)

    @prefixed.command(name="forget", aliases=["삭제"])  # type: ignore[arg-type]
    async def prefixed_forget(self, ctx: Context) -> None:
        """Erase your stored messages and stop storing new ones"""
        await self._respond(ctx, self._forget, limited=False)

    @slash.command(name="resume")
    async def slash_resume(self, interaction: discord.Interaction) -> None:
        """Let your messages be stored again"""
        await self._respond(interaction, self._resume)

    @prefixed.command(name="resume", aliases=["재개"])  # type: ignore[arg-type]
    async def prefixed_resume(self, ctx: Context) -> None:
        """Let your messages be stored again"""
        await self._respond(ctx, self._resume)

    @slash.command(name="export")
    async def slash_export(self, interaction: discord.Interaction) -> None:
        """Get a private copy of your stored messages"""
        await self._respond(interaction, self._export)

    @prefixed.command(name="export", aliases=["내보내기"])  # type: ignore[arg-type]
    async def prefixed_export(self, ctx: Context) -> None:
        """Get a private copy of your stored messages"""
        await self._respond(ctx, self._export)

    @slash.command(name="policy")
    async def slash_policy(self, interaction: discord.Interaction) -> None:
        """Read the privacy policy"""
        await self._respond(interaction, self._policy)

    @prefixed.command(name="policy", aliases=["정책"])  # type: ignore[arg-type]
    async def prefixed_policy(self, ctx: Context) -> None:
        """Read the privacy policy"""
        await self._respond(ctx, self._policy)

    async def _forget(self, reply: Reply) -> None:
        async def erase() -> str:
            return reply.say("forgotten", count=await self._app.eraser.forget(reply.user.id))

        forgotten, refused = await self._services.posts.refused_after(erase)
        lines = [forgotten]
        if refused:
            lines.append(reply.say("quotes_left", count=len(refused)))
            lines += await _links_to(refused[:_LINKED_POSTS], reply)
        await reply.show("\n".join(lines))

    async def _resume(self, reply: Reply) -> None:
        # The command's own id divides the member's earlier messages from their later ones.
        origin = reply.origin
        command_id = origin.id if isinstance(origin, discord.Interaction) else origin.message.id
        was_out = await self._app.eraser.resume(reply.user.id, command_id)
        await reply.show(reply.say("resumed" if was_out else "not_opted_out"))

    async def _policy(self, reply: Reply) -> None:
        policy = self._services.config.privacy_policy or POLICIES[reply.language]
        await reply.show_lines(policy.splitlines())

    async def _export(self, reply: Reply) -> None:
        self._exports.spend(reply.user.id)
        total = number = 0
        async for rows in self._files(reply.user.id):
            total, number = total + len(rows), number + 1
            name = "s2v-messages.json" if number == 1 else f"s2v-messages-{number}.json"
            file = discord.File(io.BytesIO(b"[\n" + b",\n".join(rows) + b"\n]\n"), name)
            try:
                await reply.send_privately(file)
            except discord.Forbidden:
                raise Refusal("cannot_dm") from None
        key = "exported" if reply.private else "exported_by_dm"
        await reply.show(reply.say(key if total else "nothing_stored", count=total))

    async def _files(self, user_id: int) -> AsyncIterator[list[bytes]]:
        rows: list[bytes] = []
        size = 0
        async for kind, messages in written_by(self._app.tables, user_id):
            for row in await asyncio.to_thread(_as_json, kind, messages):
                if size + len(row) > FILE_BYTES:
                    yield rows
                    rows, size = [], 0
                rows.append(row)
                size += len(row) + 2
        if rows:
            yield rows


async def _links_to(posts: Sequence[OutdatedPost], reply: Reply) -> list[str]:
    """Return links to those of the bot's posts that the reply's readers may open."""
    if not (guild := reply.origin.guild):
        return []
    links = []
    for post in (post for post in posts if post.guild_id == guild.id):
        found = await channels.find(guild, post.channel_id or 0)
        if isinstance(found, channels.Source) and await reply.audience.readable([found]):
            links.append(channels.link_to(channels.place_of(found), post.message_id or 0))
    return links


def _as_json(kind: str, messages: Sequence[Message]) -> list[bytes]:
    """Servers and channels go by id: the member may no longer be allowed to see their names."""
    return [
        json.dumps(
            {
                "server_id": str(message.place.guild_id),
                "channel_id": str(message.place.id),
                "message_id": str(message.id),
                "sent_at": discord.utils.snowflake_time(message.id).isoformat(),
                "kind": "title" if message.part == Part.TITLE else kind,
                "author_id": str(message.author_id),
                "author_name": message.author_name,
                "text": message.text,
            },
            ensure_ascii=False,
        ).encode()
        for message in messages
    ]
