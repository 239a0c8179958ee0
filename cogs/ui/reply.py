"""Answer a slash command, prefix command or button alike."""

from collections.abc import Iterable, Iterator
from typing import Any

import discord
from discord.ext import commands

from s2v_cogs.access import channels
from s2v_cogs.access.audience import Audience
from s2v_cogs.access.channels import Source
from s2v_cogs.refusal import Muted, Refusal
from s2v_cogs.ui import language
from s2v_cogs.ui.excerpts import length

Context = commands.Context[commands.Bot]
Origin = Context | discord.Interaction
"""What a reply answers: a prefix command, or a slash command, menu or button."""

FILE_BYTES = 8_000_000  # Discord takes 10 MB
_CONTENT_LIMIT = 2000
NO_PINGS = discord.AllowedMentions.none()


class Reply:
    """The one message that answers a command. Showing it again edits it."""

    def __init__(self, origin: Origin, server_language: str | None, *, aside: bool = False) -> None:
        """With `aside`, a button on a public message is answered privately, beside it."""
        self.origin = origin
        self._server_language = server_language
        self._message: discord.Message | None = None
        self._has_file = False
        self._locale: discord.Locale | None = None
        self.user: discord.User | discord.Member
        if isinstance(origin, discord.Interaction):
            clicked = origin.message
            is_public_click = clicked is not None and not clicked.flags.ephemeral
            self.user = origin.user
            self.prefix = "/"
            self.private = aside or not is_public_click
            # A button's reply is the message that it is on.
            self.on_button = clicked is not None and not (aside and is_public_click)
            if self.private:
                self._locale = origin.locale
            answered = ""
        else:
            self.user = origin.author
            self.prefix = origin.clean_prefix
            self.private = False
            self.on_button = False
            answered = origin.message.content.removeprefix(f"{origin.prefix}{origin.command}")
        self.language = language.choose(self._locale, server_language, answered)

    def take_language_from(self, text: str) -> None:
        """Take the language from this text, where nothing else decides it."""
        was_typed_in_korean = self.language == "ko" and isinstance(self.origin, commands.Context)
        if not was_typed_in_korean:
            self.language = language.choose(self._locale, self._server_language, text)

    def say(self, key: str, /, **values: object) -> str:
        """Return a sentence in the reply's language, without sending it."""
        return language.say(self.language, key, prefix=self.prefix, **values)

    @property
    def member(self) -> discord.Member:
        """Who gave the command. Outside a server, asking for this refuses the command."""
        if not isinstance(self.user, discord.Member) or self.user.guild.unavailable:
            raise Refusal("server_only")
        return self.user

    @property
    def guild(self) -> discord.Guild:
        return self.member.guild

    @property
    def message_id(self) -> int | None:
        """The id of the message that showing the reply edits, if it is known yet."""
        if self._message:
            return self._message.id
        return self.origin.message.id if self.on_button and self.origin.message else None

    @property
    def expired(self) -> bool:
        return isinstance(self.origin, discord.Interaction) and self.origin.is_expired()

    @property
    def audience(self) -> Audience:
        """Everyone who can read the reply."""
        if self.private:
            return self.own_audience
        return Audience.public(self.guild, self.origin.channel)

    @property
    def own_audience(self) -> Audience:
        """The member alone, whoever else can read the reply."""
        return Audience.private(self.member, self.origin.channel)

    async def mentions(self, channel_ids: Iterable[int]) -> dict[int, str]:
        """Return a mention for each channel, or a stand-in if the readers may not know its name."""
        ids = set(channel_ids)
        found = [self.guild.get_channel_or_thread(channel_id) for channel_id in ids]
        visible = set(await self._visible_among(found))
        for channel in found:
            if not isinstance(channel, discord.CategoryChannel):
                continue
            # Whoever can view one of a category's channels sees its name.
            if await self._visible_among(channel.channels):
                visible.add(channel.id)
        stand_in = self.say("hidden_channel")
        return {
            channel_id: f"<#{channel_id}>" if channel_id in visible else stand_in
            for channel_id in ids
        }

    async def _visible_among(self, found: Iterable[object]) -> frozenset[int]:
        return await self.audience.visible([each for each in found if isinstance(each, Source)])

    async def show(
        self,
        content: str | None = None,
        *,
        embed: discord.Embed | None = None,
        view: discord.ui.View | None = None,
        file: discord.File | None = None,
    ) -> discord.Message:
        """Send the reply, or replace what it shows."""
        parts: dict[str, Any] = {"embed": embed, "view": view, "allowed_mentions": NO_PINGS}
        if isinstance(self.origin, commands.Context) and not self._message:
            self._message = await self._send_in_channel(self.origin, content, parts, file)
            return self._message
        if file:
            parts["attachments"] = [file]
        if isinstance(self.origin, discord.Interaction):
            self._message = await self.origin.edit_original_response(content=content, **parts)
            return self._message
        assert self._message
        return await self._message.edit(content=content, **parts)

    async def _send_in_channel(
        self,
        context: Context,
        content: str | None,
        parts: dict[str, Any],
        file: discord.File | None,
    ) -> discord.Message:
        _require_may_answer(context)
        if parts["embed"]:
            self.require_embeds()
        if file:
            parts["file"] = file
        if context.bot_permissions.read_message_history:
            parts["reference"] = context.message.to_reference(fail_if_not_exists=False)
        return await context.send(content, **parts)

    def require_embeds(self) -> None:
        """Refuse a prefix command where the bot may not embed. An interaction always may."""
        if (
            isinstance(self.origin, commands.Context)
            and not self.origin.bot_permissions.embed_links
        ):
            raise Refusal("cannot_embed")

    async def show_embed(self, embed: discord.Embed) -> None:
        """Change the embed of a private reply, and leave the rest as it is."""
        assert isinstance(self.origin, discord.Interaction)
        await self.origin.edit_original_response(embed=embed, allowed_mentions=NO_PINGS)

    async def show_lines(self, lines: Iterable[str]) -> None:
        """Show a text of any length, in as many messages as it takes."""
        first, *rest = pack(lines)
        await self.show(first)
        for content in rest:
            await self.add(content)

    async def add(self, content: str, **parts: Any) -> None:
        """Send a further message: private after a slash command or button, else in the channel."""
        if isinstance(self.origin, discord.Interaction):
            send = self.origin.followup.send
            await send(content, ephemeral=True, allowed_mentions=NO_PINGS, **parts)
        else:
            _require_may_answer(self.origin)
            await self.origin.send(content, allowed_mentions=NO_PINGS, **parts)

    async def send_privately(self, file: discord.File) -> None:
        """Attach a file to a private reply. After a prefix command, send a direct message."""
        if not isinstance(self.origin, discord.Interaction):
            await self.user.send(file=file)
        elif self._has_file:
            await self.add("", file=file)
        else:
            await self.origin.edit_original_response(attachments=[file])
            self._has_file = True


def _require_may_answer(context: Context) -> None:
    """Refuse if the bot may not write where a prefix command was typed."""
    channel = context.channel
    if isinstance(channel, Source) and not channels.may_send(channel.guild.me, channel):
        raise Muted


def pack(lines: Iterable[str]) -> Iterator[str]:
    """Join lines into messages, breaking a line only if it is too long for one."""
    content = ""
    for line in lines:
        for piece in _pieces_that_fit(line):
            if length(content) + length(piece) > _CONTENT_LIMIT:
                yield content.strip()
                content = ""
            content += piece + "\n"
    if content.strip():
        yield content.strip()


def _pieces_that_fit(line: str) -> list[str]:
    if length(line) < _CONTENT_LIMIT:
        return [line]
    step = _CONTENT_LIMIT // 2  # a character may count as two units
    return [line[start : start + step] for start in range(0, len(line), step)]
