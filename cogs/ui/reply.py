"""Answer a slash command, prefix command or button alike, and turn any error into a sentence."""

import logging
import math
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import discord
from discord.ext import commands

from s2v.errors import StoreError
from s2v.store.tables.settings import Settings
from s2v_cogs import clock
from s2v_cogs.access import channels, members
from s2v_cogs.access.audience import Audience
from s2v_cogs.access.channels import Source
from s2v_cogs.refusal import Muted, Refusal
from s2v_cogs.ui import language
from s2v_cogs.ui.excerpts import length

log = logging.getLogger(__name__)

Context = commands.Context[commands.Bot]
Origin = Context | discord.Interaction

COMMANDS_A_MINUTE = 30
FILE_BYTES = 8_000_000  # Discord takes 10 MB
_CONTENT_LIMIT = 2000
NO_PINGS = discord.AllowedMentions.none()


class Cooldown:
    def __init__(self, uses: int, seconds: float) -> None:
        self._buckets = commands.CooldownMapping[int].from_cooldown(uses, seconds, lambda id: id)

    def spend(self, user_id: int) -> None:
        if wait := self._buckets.update_rate_limit(user_id, clock.now()):
            raise Refusal("cooldown", count=math.ceil(wait))


class Reporting:
    """A report reads much of a server's store, so each server runs one at a time, and few."""

    def __init__(self) -> None:
        self._cooldown = Cooldown(20, 600)
        self._running: set[int] = set()

    @contextmanager
    def alone(self, guild_id: int) -> Iterator[None]:
        if guild_id in self._running:
            raise Refusal("report_under_way")
        self._cooldown.spend(guild_id)
        self._running.add(guild_id)
        try:
            yield
        finally:
            self._running.discard(guild_id)


class Reply:
    """The one message that answers a command. Showing it again edits it."""

    def __init__(self, origin: Origin, server_language: str | None, *, aside: bool = False) -> None:
        """With `aside`, a button on a public message is answered privately, beside it."""
        self.origin = origin
        self._server_language = server_language
        self._message: discord.Message | None = None
        self._locale = None
        self.on_button = self._has_file = False
        if isinstance(origin, discord.Interaction):
            self.user = origin.user
            # A button's reply is the message that it is on.
            is_public = origin.message is not None and not origin.message.flags.ephemeral
            self.on_button = origin.message is not None and not (aside and is_public)
            self.private = aside or not is_public
            self.prefix = "/"
            self._locale = origin.locale if self.private else None
            answered = ""
        else:
            self.user, self.private, self.prefix = origin.author, False, origin.clean_prefix
            answered = origin.message.content.removeprefix(f"{origin.prefix}{origin.command}")
        self.language = language.choose(self._locale, server_language, answered)

    def answers(self, text: str) -> None:
        """Take the language from this text, where nothing else decides it."""
        if not (self.language == "ko" and isinstance(self.origin, commands.Context)):
            self.language = language.choose(self._locale, self._server_language, text)

    def say(self, key: str, /, **values: object) -> str:
        return language.say(self.language, key, prefix=self.prefix, **values)

    @property
    def member(self) -> discord.Member:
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
        return (
            self.own_audience if self.private else Audience.public(self.guild, self.origin.channel)
        )

    @property
    def own_audience(self) -> Audience:
        return Audience.private(self.member, self.origin.channel)

    async def mentions(self, channel_ids: Iterable[int]) -> dict[int, str]:
        """Return a mention for each channel, or a stand-in if the readers may not know its name."""
        guild, ids = self.guild, set(channel_ids)
        found = [guild.get_channel_or_thread(id) for id in ids]
        visible = await self.audience.visible([each for each in found if isinstance(each, Source)])
        # Whoever can view one of a category's channels sees its name.
        for category in (each for each in found if isinstance(each, discord.CategoryChannel)):
            inside = [each for each in category.channels if isinstance(each, Source)]
            visible |= {category.id} if await self.audience.visible(inside) else set()
        return {id: f"<#{id}>" if id in visible else self.say("hidden_channel") for id in ids}

    async def show(
        self,
        content: str | None = None,
        *,
        embed: discord.Embed | None = None,
        view: discord.ui.View | None = None,
        file: discord.File | None = None,
    ) -> discord.Message:
        parts: dict[str, Any] = {"embed": embed, "view": view, "allowed_mentions": NO_PINGS}
        edited: dict[str, Any] = parts | ({"attachments": [file]} if file else {})
        if isinstance(self.origin, discord.Interaction):
            self._message = await self.origin.edit_original_response(content=content, **edited)
            return self._message
        if self._message:
            return await self._message.edit(content=content, **edited)
        parts |= {"file": file} if file else {}
        _require_may_answer(self.origin)
        if embed:
            self.require_embeds()
        if self.origin.bot_permissions.read_message_history:
            parts["reference"] = self.origin.message.to_reference(fail_if_not_exists=False)
        self._message = await self.origin.send(content, **parts)
        return self._message

    def require_embeds(self) -> None:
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
        first, *rest = _pack(lines)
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


def may_answer(context: Context) -> bool:
    """Whether the bot may write where a prefix command was typed."""
    channel = context.channel
    return not isinstance(channel, Source) or channels.may_send(channel.guild.me, channel)


def _require_may_answer(context: Context) -> None:
    if not may_answer(context):
        raise Muted


def require_moderator(reply: Reply) -> None:
    if not members.is_moderator(reply.member):
        raise Refusal("moderators_only")


def require_manager(reply: Reply) -> None:
    if not reply.member.guild_permissions.manage_guild:
        raise Refusal("managers_only")


class Responder:
    """Runs every command. Nothing is raised past it, so a host's error handlers stay out."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._cooldown = Cooldown(COMMANDS_A_MINUTE, 60)
        self._is_closed = False

    def close(self) -> None:
        """Let the commands that are still running fail quietly, as their connections go."""
        self._is_closed = True

    async def __call__(
        self,
        origin: Origin,
        command: Callable[[Reply], Awaitable[object]],
        *,
        check: Callable[[Reply], None] | None = None,
        limited: bool = True,
        aside: bool = False,
    ) -> None:
        """Permissions go in `check`: Discord's own is only a default, and misses the prefix."""
        guild_id = origin.guild.id if origin.guild else 0
        reply = Reply(origin, self._settings.languages.get(guild_id), aside=aside)
        try:
            if isinstance(origin, discord.Interaction):
                await origin.response.defer(ephemeral=True, thinking=not reply.on_button)
            if limited:
                self._cooldown.spend(reply.user.id)
            if check:
                check(reply)
            await command(reply)
            return
        except Refusal as refusal:
            sentence = reply.say(refusal.key, **refusal.values)
        except discord.HTTPException as error:
            log.warning("Discord refused a request for a command: %s", error)
            sentence = reply.say("forbidden" if error.status == 403 else "discord_failed")
        except StoreError as error:
            log.error("%s", error)
            sentence = reply.say("store_failed")
        except Exception:
            if self._is_closed:
                return
            log.exception("A command failed")
            sentence = reply.say("failed")
        with suppress(discord.HTTPException, Muted):
            await (reply.add(sentence) if reply.on_button else reply.show(sentence))


def _pack(lines: Iterable[str]) -> Iterator[str]:
    """Join lines into messages, breaking a line only if it is too long for one."""
    half = _CONTENT_LIMIT // 2
    content = ""
    for line in lines:
        fits = length(line) < _CONTENT_LIMIT
        for piece in [line] if fits else [line[at : at + half] for at in range(0, len(line), half)]:
            if length(content) + length(piece) > _CONTENT_LIMIT:
                yield content.strip()
                content = ""
            content += piece + "\n"
    if content.strip():
        yield content.strip()
