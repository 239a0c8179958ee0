"""Take from a Discord message all that any feature reads of it. Nothing else reads its content."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import discord
from discord.ext import commands

from s2v.records.message import Approval, Message, Part, Place
from s2v_cogs.access.channels import Source, place_of
from s2v_cogs.ingest import approvals

_WRITTEN_BY_HAND = (discord.MessageType.default, discord.MessageType.reply)


@dataclass(frozen=True)
class Extracted:
    """One message in a server's channel or thread."""

    id: int
    place: Place
    author_id: int
    author_name: str
    content: str
    """As it was typed."""
    is_command: bool
    """To this bot or another."""
    title: str | None
    """Its forum post's title, if its author made the post."""
    is_solved: bool
    """That post is tagged as solved."""
    forwards: tuple[str, ...]
    """The texts that it forwards. They are never stored: their authors couldn't erase them."""
    attachments: tuple[str, ...]
    """For each file, what tells it from others: its size, type and dimensions."""
    reply_to: int | None
    sent_at: float
    edited_at: float | None

    @property
    def body(self) -> str:
        """What it says, which for a command is nothing."""
        return "" if self.is_command else self.content

    @property
    def opening_title(self) -> str | None:
        """Its forum post's title, if it is the post's first message."""
        return self.title if self.id == self.place.id else None

    @property
    def as_question(self) -> list[str]:
        """Its texts as a question: a forum post asks in its title too."""
        return [self.opening_title, self.content] if self.opening_title else [self.content]

    def with_text(self, text: str, read_at: int) -> Message:
        """Return the record of this message as saying one text."""
        return Message(self.id, self.place, self.author_id, self.author_name, text, read_at)

    def parts(self, read_at: int, ticks: tuple[Approval, ...] = ()) -> list[Message]:
        """Return what is to be stored of it."""
        body = self.with_text(self.body, read_at)
        parts = [replace(body, reply_to=self.reply_to, approvals=ticks, edited_at=self.edited_at)]
        # Discord keeps the title of a post whose first message is deleted. The store must not.
        if self.opening_title is not None:
            solved = (approvals.FOUND_SOLVED,) if self.is_solved else ()
            title = self.with_text(self.opening_title, read_at)
            parts.append(replace(title, part=Part.TITLE, approvals=solved))
        return parts


def is_from_member(message: discord.Message) -> bool:
    by_machine = message.author.bot or message.author.system or message.webhook_id
    return message.type in _WRITTEN_BY_HAND and not by_machine


async def extract(bot: commands.Bot, message: discord.Message) -> Extracted | None:
    """Return None for a message outside a server, or in a channel that isn't known."""
    if not isinstance(message.channel, Source):
        return None
    return _extract(bot, message, message.channel, await _prefixes_for(bot, message))


async def extract_page(
    bot: commands.Bot, source: Source, page: Sequence[discord.Message], read_at: int
) -> list[Message]:
    """Return what is to be stored of a page of history, with who put a ✅ on each message."""
    messages = [message for message in page if is_from_member(message)]
    if not messages:
        return []
    prefixes = await _prefixes_for(bot, messages[0])
    place = place_of(source)
    ticked = [message for message in messages if approvals.may_be_ticked_answer(message, place)]
    ticks = await approvals.ticks(ticked, source.guild, place)
    parts = []
    for message in messages:
        extracted = _extract(bot, message, source, prefixes)
        parts += extracted.parts(read_at, ticks.get(message.id, ()))
    return parts


async def extract_again(
    bot: commands.Bot, stored: Message, message: discord.Message, read_at: int
) -> Message:
    """Return a stored body as Discord now has it. Its channel need not be known."""
    is_command = _is_command(bot, message.content, await _prefixes_for(bot, message))
    text = "" if is_command else message.content
    return replace(stored, text=text, read_at=read_at, edited_at=_edited_at(message))


def _extract(
    bot: commands.Bot, message: discord.Message, source: Source, prefixes: Sequence[str]
) -> Extracted:
    post = _own_forum_post(message, source)
    replied = message.reference if message.type is discord.MessageType.reply else None
    files = [*message.attachments]
    for forward in message.message_snapshots:
        files += forward.attachments
    return Extracted(
        id=message.id,
        place=place_of(source),
        author_id=message.author.id,
        author_name=message.author.display_name,
        content=message.content,
        is_command=_is_command(bot, message.content, prefixes),
        title=post.name if post else None,
        is_solved=post is not None and approvals.is_solved(post.applied_tags),
        forwards=tuple(forward.content for forward in message.message_snapshots),
        attachments=tuple(f"{f.size} {f.content_type} {f.width} {f.height}" for f in files),
        reply_to=replied.message_id if replied else None,
        sent_at=message.created_at.timestamp(),
        edited_at=_edited_at(message),
    )


def _own_forum_post(message: discord.Message, source: Source) -> discord.Thread | None:
    """Return the forum post that a message is in, if the same member made both."""
    if not isinstance(source, discord.Thread) or message.author.id != source.owner_id:
        return None
    return source if isinstance(source.parent, discord.ForumChannel) else None


def _edited_at(message: discord.Message) -> float | None:
    return message.edited_at.timestamp() if message.edited_at else None


async def _prefixes_for(bot: commands.Bot, message: discord.Message) -> list[str]:
    prefixes = await bot.get_prefix(message)
    return [prefixes] if isinstance(prefixes, str) else prefixes


def _is_command(bot: commands.Bot, content: str, prefixes: Sequence[str]) -> bool:
    """After a mark such as "!", any word is some bot's command. "!!! help" is not."""
    for prefix in prefixes:
        if content.startswith(prefix):
            rest = content.removeprefix(prefix)
            first_word = next(iter(rest.split(maxsplit=1)), "")
            ends_in_a_mark = bool(prefix) and not prefix[-1].isalnum()
            if first_word in bot.all_commands or (ends_in_a_mark and rest[:1].isalpha()):
                return True
    return False
