"""Post matches, and keep those posts true when a quoted message is edited or erased."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

import discord
from discord.ext import commands

from s2v.archive import Archive
from s2v.config import Shards
from s2v.records import Match, Message, Post
from s2v_cogs.channels import link_to
from s2v_cogs.excerpts import escape, excerpt, length
from s2v_cogs.language import say
from s2v_cogs.replies import NO_PINGS, Reply

log = logging.getLogger(__name__)

_DESCRIPTION_LIMIT = 4096
_EXCERPT_LIMIT = 240
THREAD_IS_ARCHIVED = 50083


class Quotes:
    def __init__(self, bot: commands.Bot, archive: Archive, shards: Shards) -> None:
        self._bot, self._shards = bot, shards
        self._posts = archive.posts
        # A private reply can be edited only through its interaction, for 15 minutes.
        self._interactions: dict[int, discord.Interaction] = {}
        self._refused: set[int] = set()
        self._editing = asyncio.Lock()

    async def show(
        self,
        reply: Reply,
        matches: Sequence[Match],
        footer: str,
        view: discord.ui.View | None,
        labels: Sequence[str],
    ) -> None:
        """Each match's line starts with its label."""
        room = _DESCRIPTION_LIMIT // len(matches) - len("\n\n")
        labelled = zip(matches, labels, strict=True)
        lines = [_line(*each, reply.guild, reply.language, room) for each in labelled]
        quoted = [(match.message, line) for match, line in zip(matches, lines, strict=True)]
        await self.post(reply, "results", quoted, footer, view)

    async def post(
        self,
        reply: Reply,
        title: str,
        lines: Sequence[tuple[Message | None, str]],
        footer: str,
        view: discord.ui.View | None,
        file: discord.File | None = None,
    ) -> None:
        """Show lines under the title with this key. Each goes when the message it quotes does."""
        origin = reply.origin
        post = Post(0, reply.guild.id, 0, reply.private, reply.language, footer, title)
        async with self._editing if reply.on_button else nullcontext():
            embed = _embed(post, [line for _, line in lines])
            sent = await reply.show(embed=embed, view=view, file=file)
            if reply.private and isinstance(origin, discord.Interaction):
                self._interactions[sent.id] = origin
            await self._posts.record(replace(post, id=sent.id, channel_id=sent.channel.id), lines)
        await self.follow()  # a message may have gone while the reply was on its way

    async def replace(self, reply: Reply, content: str) -> None:
        """Answer with a sentence, in place of any quotes that the reply had."""
        async with self._editing:
            await self._posts.drop([(await reply.show(content)).id])

    async def follow(self) -> None:
        """Take out of the bot's posts every quote whose message has changed or gone."""
        for post in await self._posts.outdated():
            # Only the process that answered has a private reply's interaction.
            if post.id not in self._refused and (
                self._shards.own(post.guild_id) or not post.private
            ):
                async with self._editing:
                    await self._update(post)

    async def retry(self) -> None:
        """Let go of private replies that can't be edited any more, and retry refused edits."""
        self._interactions = {id: i for id, i in self._interactions.items() if not i.is_expired()}
        own = [id for id, guild_id in await self._posts.private() if self._shards.own(guild_id)]
        if lapsed := [id for id in own if id not in self._interactions]:
            await self._posts.drop(lapsed)
        self._refused.clear()
        await self.follow()

    async def _update(self, post: Post) -> None:
        lines = await self._posts.lines(post.id)
        gone = [position for position, line in lines.items() if line is None]
        if not gone:
            return
        embed = _embed(post, [line for line in lines.values() if line])
        try:
            is_there = await self._edit(post, embed)
        except discord.NotFound:
            is_there = False
        except discord.HTTPException as error:
            log.warning("Could not edit post %d, and will try again: %s", post.id, error)
            self._refused.add(post.id)
            return
        await (self._posts.drop_lines(post.id, gone) if is_there else self._posts.drop([post.id]))

    async def _edit(self, post: Post, embed: discord.Embed) -> bool:
        """Return whether the post can still be reached afterwards."""
        if post.private:
            interaction = self._interactions.get(post.id)
            if not interaction or interaction.is_expired():
                return False
            await interaction.edit_original_response(embed=embed, allowed_mentions=NO_PINGS)
            return True
        message = self._bot.get_partial_messageable(post.channel_id).get_partial_message(post.id)
        try:
            await message.edit(embed=embed, allowed_mentions=NO_PINGS)
        except discord.HTTPException as error:
            if error.code != THREAD_IS_ARCHIVED:
                raise
            await message.delete()  # all that an archived thread allows
            return False
        return True


def _embed(post: Post, lines: Sequence[str]) -> discord.Embed:
    embed = discord.Embed(
        title=say(post.language, post.title),
        description=("\n\n" if post.title == "results" else "\n").join(lines)
        or say(post.language, "quotes_gone"),
        colour=discord.Colour.blurple(),
    )
    return embed.set_footer(text=post.footer) if post.footer else embed


def _line(match: Match, label: str, guild: discord.Guild, language: str, room: int) -> str:
    message = match.message
    member = guild.get_member(message.author_id)
    source = guild.get_channel_or_thread(message.place.id)
    link = link_to(message.place, message.id)
    facts = [
        f"**{label}**",
        escape((member.display_name if member else message.author_name)[:32]),
        # An archived thread isn't cached, and then the reader's client looks its name up.
        f"#{escape(source.name[:32])}" if source else f"<#{message.place.id}>",
        discord.utils.format_dt(discord.utils.snowflake_time(message.id), "d"),
        *([say(language, "copies", count=match.copies)] if match.copies > 1 else []),
        f"[{say(language, 'jump')}]({link})",
    ]
    head = " · ".join(facts) + "\n> "
    return head + excerpt(message.text, guild, min(_EXCERPT_LIMIT, room - length(head)))
