"""Take from a Discord message all that any feature reads of it. Nothing else reads its content."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import discord
from discord.ext import commands

from s2v.records.message import Approval, Message, Notice, Part, Place, Sender
from s2v_cogs.access import members
from s2v_cogs.access.channels import Source, place_of
from s2v_cogs.ingest import approvals, attached_texts
from s2v_cogs.ingest.senders import is_notice_board, notice_of, sender_of


@dataclass(frozen=True)
class Extracted:
    """One message in a server's channel or thread."""

    id: int
    place: Place
    author_id: int
    author_name: str
    sender: Sender
    content: str
    """As it was typed."""
    texts: Mapping[Part, str]
    """What is to be stored of each part but the title. Most are empty."""
    is_command: bool
    """To this bot or another."""
    title: str | None
    """Its forum post's title, if its author made the post."""
    is_solved: bool
    """That post is tagged as solved."""
    forwards: tuple[str, ...]
    """The texts that it forwards. They are never stored: their authors couldn't erase them."""
    attachments: tuple[discord.Attachment, ...]
    """Its files, and those that it forwards."""
    poll: str
    embeds: str
    """The text of its embeds and those that it forwards, whoever sent it."""
    reply_to: int | None
    sent_at: float
    edited_at: float | None
    by_moderator: bool
    """False too where Discord gave the author's account, but not their roles."""
    notice: Notice
    has_picture: bool
    has_reactions: bool
    """A ✅ or a 👍."""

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
        return Message(
            self.id, self.place, self.author_id, self.author_name, text, read_at, sender=self.sender
        )

    def parts(self, read_at: int, reactions: tuple[Approval, ...] | None = None) -> list[Message]:
        """Return what is to be stored of it. `reactions` are None if they have not been read."""
        given = list(reactions or ())
        if reactions is None and self.has_reactions:
            given.append(approvals.UNREAD)
        if self.by_moderator:
            given.append(Approval(self.author_id, "wrote", by_moderator=True))
        parts = [
            Message(
                id=self.id,
                place=self.place,
                author_id=self.author_id,
                author_name=self.author_name,
                text=text,
                read_at=read_at,
                part=part,
                reply_to=self.reply_to,
                approvals=tuple(given) if part == Part.BODY else (),
                edited_at=self.edited_at,
                sender=self.sender,
                notice=self.notice,
                has_picture=self.has_picture,
            )
            for part, text in self.texts.items()
        ]
        # Discord keeps the title of a post whose first message is deleted. The store must not.
        if self.opening_title is not None:
            solved = (approvals.FOUND_SOLVED,) if self.is_solved else ()
            title = self.with_text(self.opening_title, read_at)
            parts.append(replace(title, part=Part.TITLE, approvals=solved))
        return parts


async def extract(bot: commands.Bot, message: discord.Message) -> Extracted | None:
    """Return None for a message outside a server, or in a channel that isn't known."""
    if not isinstance(message.channel, Source):
        return None
    sender = _sender_or_bot(bot, message, message.channel)
    return _extract(bot, message, message.channel, sender, await _prefixes_for(bot, message))


async def extract_page(
    bot: commands.Bot, source: Source, page: Sequence[discord.Message], read_at: int
) -> list[Message]:
    """Return what is to be stored of a page of history, with who put a ✅ on each message."""
    if not page:
        return []
    senders = {message.id: sender_of(bot, message, source) for message in page}
    by_members = [message for message in page if senders[message.id] == Sender.MEMBER]
    prefixes = await _prefixes_for(bot, page[0])
    place = place_of(source)
    ticked = [message for message in by_members if approvals.may_be_ticked_answer(message, place)]
    ticks = await approvals.by_reactions(ticked, source.guild, place)
    # History comes without its authors' roles, which decide whether these are notices.
    is_board = is_notice_board(source)
    posted = [each for each in by_members if is_board or (each.pinned and each.edited_at)]
    authors = await members.look_up(source.guild, (message.author.id for message in posted))
    parts = []
    for message in page:
        if (sender := senders[message.id]) is not None:
            extracted = _extract(
                bot, message, source, sender, prefixes, authors.get(message.author.id)
            )
            parts += extracted.parts(read_at, ticks.get(message.id))
    return parts


async def extract_again(
    bot: commands.Bot,
    stored: Message,
    message: discord.Message,
    read_at: int,
    ticks: tuple[Approval, ...] = (),
) -> list[Message]:
    """Return a stored message's parts, but for a title, as Discord now has them.

    Its channel need not be known.
    """
    source = bot.get_channel(stored.place.id)
    sender = _sender_or_bot(bot, message, source)
    prefixes = await _prefixes_for(bot, message)
    is_command = sender == Sender.MEMBER and _is_command(bot, message.content, prefixes)
    body = replace(
        stored,
        read_at=read_at,
        reply_to=_reply_to(message),
        edited_at=_edited_at(message),
        sender=sender,
        notice=notice_of(message, source, sender, by_moderator=stored.notice == Notice.POSTED),
        has_picture=_has_picture(message),
    )
    return [
        replace(body, part=part, text=text, approvals=ticks if part == Part.BODY else ())
        for part, text in _texts(message, sender, is_command).items()
    ]


def _sender_or_bot(bot: commands.Bot, message: discord.Message, source: object) -> Sender:
    """Return a message's sender. Discord's notices and this bot's own posts count as a bot's."""
    sender = sender_of(bot, message, source)
    return Sender.BOT if sender is None else sender


def _texts(message: discord.Message, sender: Sender, is_command: bool) -> dict[Part, str]:
    texts = {
        Part.BODY: message.content,
        # A member's embeds are previews of other people's pages.
        Part.EMBEDS: "" if sender == Sender.MEMBER else attached_texts.of_embeds(message),
        Part.POLL: attached_texts.of_poll(message),
        Part.FILES: attached_texts.of_files(message),
    }
    # A followed channel's message stays when its original is deleted, with a notice for a text.
    if is_command or message.flags.source_message_deleted:
        return dict.fromkeys(texts, "")
    return texts


def _reply_to(message: discord.Message) -> int | None:
    is_reply = message.type is discord.MessageType.reply
    return message.reference.message_id if is_reply and message.reference else None


def _extract(
    bot: commands.Bot,
    message: discord.Message,
    source: Source,
    sender: Sender,
    prefixes: Sequence[str],
    looked_up: discord.Member | None = None,
) -> Extracted:
    author = looked_up or message.author
    by_moderator = (
        sender == Sender.MEMBER
        and isinstance(author, discord.Member)
        and approvals.moderates(author, source)
    )
    post = _own_forum_post(message, source)
    is_command = sender == Sender.MEMBER and _is_command(bot, message.content, prefixes)
    files = [*message.attachments]
    embeds = [attached_texts.of_embeds(message)]
    for forward in message.message_snapshots:
        files += forward.attachments
        embeds.append(attached_texts.of_embeds(forward))
    return Extracted(
        id=message.id,
        place=place_of(source),
        author_id=message.author.id,
        author_name=message.author.display_name,
        sender=sender,
        content=message.content,
        texts=_texts(message, sender, is_command),
        is_command=is_command,
        title=post.name if post else None,
        is_solved=post is not None and approvals.is_solved(post.applied_tags),
        forwards=tuple(forward.content for forward in message.message_snapshots),
        attachments=tuple(files),
        poll=attached_texts.of_poll(message),
        embeds="\n".join(filter(None, embeds)),
        reply_to=_reply_to(message),
        sent_at=message.created_at.timestamp(),
        edited_at=_edited_at(message),
        by_moderator=by_moderator,
        notice=notice_of(message, source, sender, by_moderator=by_moderator),
        has_picture=_has_picture(message),
        has_reactions=bool(approvals.reactions_on(message)),
    )


def _has_picture(message: discord.Message) -> bool:
    return any(
        file.width or (file.content_type or "").startswith("image/") for file in message.attachments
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
