"""Reply with quotes of stored messages, each of which goes when its message does."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import discord

from s2v.records.post import KindName, OutdatedPost, QuotePost, QuotingLine
from s2v.store.tables.posts import Posts
from s2v_cogs.access.channels import Source
from s2v_cogs.posts.kinds import Look, Revision
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.posts.writer import PLACEHOLDER, PostWriter, can_find_posts
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.excerpts import DESCRIPTION_LIMIT, length
from s2v_cogs.ui.language import say
from s2v_cogs.ui.member_names import MemberNames
from s2v_cogs.ui.reply import Reply

ATTACHED = "↳ "
"""Starts a line that belongs to the one above it."""
_TITLES_OF_MATCHES = ("results", "groups_title", "replay_title")
"""Under these, a blank line parts one match from the next."""


class Quotes:
    """The kind of post that answers a command with lines that quote messages."""

    name: KindName = "reply"
    seconds_apart = 0.0

    def __init__(
        self, posts: Posts, writer: PostWriter, views: PrivateViews, names: MemberNames
    ) -> None:
        self._names = names
        self._posts = posts
        self._writer = writer
        self._views = views

    async def post(
        self,
        reply: Reply,
        title: str,
        lines: Sequence[QuotingLine],
        footer: str,
        view: discord.ui.View | None,
        file: discord.File | None = None,
    ) -> None:
        """Show lines under the title with this key. Each goes with any message that it quotes."""
        channel = reply.origin.channel
        if not isinstance(channel, Source):
            raise Refusal("server_only")
        post = QuotePost(
            0, reply.guild.id, channel.id, reply.private, reply.language, footer, title
        )
        texts = [line.text for line in lines]
        room = DESCRIPTION_LIMIT - length("\n\n".join(texts))
        texts = await self._names.fill_in(reply.guild, texts, room)
        lines = [line._replace(text=text) for line, text in zip(lines, texts, strict=True)]
        embed = _embed(post, texts)
        if reply.private:
            post = replace(
                post, id=await self._views.show(reply, embed=embed, view=view, file=file)
            )
            async with self._writer.turn_for(post.id):
                await self._posts.record(post, lines)
            await self._views.watch(reply, (self.name, post.id), embed, partial(self._draw, post))
            return
        reply.require_embeds()
        if not reply.message_id and not can_find_posts(channel):
            await reply.show(PLACEHOLDER)
        async with (
            self._writer.turn_for(reply.message_id),
            self._writer.noting(channel, reply.message_id, embed.title),
        ):
            sent = await reply.show(embed=embed, view=view, file=file)
            await self._posts.record(replace(post, id=sent.id), lines)

    async def revise(self, guild: discord.Guild, outdated: OutdatedPost) -> Revision | None:
        if not (post := await self._posts.get(outdated.id)):
            return None
        lines = await self._posts.lines(post.id)

        async def record(message_id: int | None) -> None:
            if message_id or post.private:
                gone = [position for position, line in lines.items() if line is None]
                await self._posts.drop_lines(post.id, gone)
            else:
                await self._posts.drop([post.id])

        if post.private:  # the updater then has `PrivateViews` redraw it
            return Revision.record_only(record)
        embed = _embed(post, [line for line in lines.values() if line])
        return Revision(post.channel_id, post.id, Look(embed), record)

    async def _draw(self, post: QuotePost) -> discord.Embed:
        lines = await self._posts.lines(post.id)
        return _embed(post, [line for line in lines.values() if line])


def _embed(post: QuotePost, lines: Sequence[str]) -> discord.Embed:
    description = ("\n\n" if post.title in _TITLES_OF_MATCHES else "\n").join(lines)
    embed = discord.Embed(
        title=say(post.language, post.title),
        description=description.replace(f"\n\n{ATTACHED}", f"\n{ATTACHED}")
        or say(post.language, "quotes_gone"),
        colour=discord.Colour.blurple(),
    )
    return embed.set_footer(text=post.footer) if post.footer else embed
