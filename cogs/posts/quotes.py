"""Reply with quotes of stored messages, each of which goes when its message does."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import discord

from s2v.records.message import Message
from s2v.records.post import OutdatedPost, QuotePost
from s2v.records.search import Match
from s2v.store.tables.posts import Posts
from s2v_cogs.access.channels import Source, link_to
from s2v_cogs.posts.kinds import Look, Revision
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.posts.writer import PLACEHOLDER, PostWriter, can_find_posts
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.excerpts import DESCRIPTION_LIMIT, escape, excerpt, length
from s2v_cogs.ui.language import say
from s2v_cogs.ui.member_names import MemberNames
from s2v_cogs.ui.reply import Reply

_EXCERPT_LIMIT = 240


class Quotes:
    """The kind of post that answers a command with lines that quote messages."""

    name = "reply"
    seconds_apart = 0.0

    def __init__(
        self, posts: Posts, writer: PostWriter, views: PrivateViews, names: MemberNames
    ) -> None:
        self._names = names
        self._posts = posts
        self._writer = writer
        self._views = views

    async def show(
        self,
        reply: Reply,
        matches: Sequence[Match],
        footer: str,
        view: discord.ui.View | None,
        labels: Sequence[str],
    ) -> None:
        """Each match's line starts with its label."""
        room = DESCRIPTION_LIMIT // len(matches) - len("\n\n")
        quoted = [
            (match.message, _line(match, label, reply.guild, reply.language, room))
            for match, label in zip(matches, labels, strict=True)
        ]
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
        channel = reply.origin.channel
        if not isinstance(channel, Source):
            raise Refusal("server_only")
        post = QuotePost(
            0, reply.guild.id, channel.id, reply.private, reply.language, footer, title
        )
        texts = [text for _, text in lines]
        room = DESCRIPTION_LIMIT - length("\n\n".join(texts))
        texts = await self._names.fill_in(reply.guild, texts, room)
        lines = [(message, text) for (message, _), text in zip(lines, texts, strict=True)]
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

    async def outdated(self) -> list[OutdatedPost]:
        return await self._posts.outdated()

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
    channel = guild.get_channel(message.place.id)
    link = link_to(message.place, message.id)
    facts = [
        f"**{label}**",
        escape((member.display_name if member else message.author_name)[:32]),
        # A member wrote a thread's name, so each reader's client fills in the present one.
        f"#{escape(channel.name[:32])}" if channel else f"<#{message.place.id}>",
        discord.utils.format_dt(discord.utils.snowflake_time(message.id), "d"),
    ]
    if match.copies > 1:
        facts.append(say(language, "copies", count=match.copies))
    facts.append(f"[{say(language, 'jump')}]({link})")
    head = " · ".join(facts) + "\n> "
    return head + excerpt(message.text, guild, min(_EXCERPT_LIMIT, room - length(head)))
