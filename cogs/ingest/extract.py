"""Turn Discord's messages into the records that are stored, skipping what members didn't say."""

from collections.abc import Sequence
from dataclasses import replace

import discord
from discord.ext import commands

from s2v.records.message import Message, Part
from s2v_cogs.access.channels import Source, place_of
from s2v_cogs.ingest import approvals

_SPOKEN = (discord.MessageType.default, discord.MessageType.reply)


def has_intents(bot: commands.Bot) -> bool:
    """Without these, messages look empty or never arrive, so nothing read can be trusted."""
    return bot.intents.guilds and bot.intents.guild_messages and bot.intents.message_content


def is_from_member(message: discord.Message) -> bool:
    by_machine = message.author.bot or message.author.system or message.webhook_id
    return message.type in _SPOKEN and not by_machine


async def read(
    bot: commands.Bot, messages: Sequence[discord.Message], read_at: int
) -> list[Message]:
    """Return a record for each message of one channel, and for the title of a forum post.

    Forwards come out empty, as they should: their first author could never erase the copy.
    """
    spoken = [message for message in messages if is_from_member(message)]
    if not spoken or not isinstance(source := spoken[0].channel, Source):
        return []
    prefixes = await _prefixes_for(bot, spoken[0])
    place = place_of(source)
    ticked = [message for message in spoken if approvals.may_be_ticked_answer(message, place)]
    ticks = await approvals.ticks(ticked, source.guild, place)
    records = []
    for message in spoken:
        author = (message.author.id, message.author.display_name)
        replied = message.reference if message.type is discord.MessageType.reply else None
        records.append(
            Message(
                *(message.id, place, *author, _text_of(bot, message, prefixes), read_at),
                reply_to=replied.message_id if replied else None,
                approvals=ticks.get(message.id, ()),
                edited_at=_edited_at(message),
            )
        )
        if (
            isinstance(source, discord.Thread)
            and isinstance(source.parent, discord.ForumChannel)
            and message.author.id == source.owner_id
        ):
            solved = (approvals.SOLVED,) * approvals.is_solved(source.applied_tags)
            records.append(
                Message(
                    source.id,
                    place,
                    *author,
                    source.name,
                    read_at,
                    part=Part.TITLE,
                    approvals=solved,
                )
            )
    return records


async def read_again(
    bot: commands.Bot, stored: Message, message: discord.Message, read_at: int
) -> Message:
    """Return a stored message as Discord now has it."""
    text = await current_text(bot, message)
    return replace(stored, text=text, read_at=read_at, edited_at=_edited_at(message))


def _edited_at(message: discord.Message) -> float | None:
    return message.edited_at.timestamp() if message.edited_at else None


async def current_text(bot: commands.Bot, message: discord.Message) -> str:
    """Return the text to keep for a message."""
    return _text_of(bot, message, await _prefixes_for(bot, message))


async def _prefixes_for(bot: commands.Bot, message: discord.Message) -> list[str]:
    prefixes = await bot.get_prefix(message)
    return [prefixes] if isinstance(prefixes, str) else prefixes


def _text_of(bot: commands.Bot, message: discord.Message, prefixes: Sequence[str]) -> str:
    """Return what a message says, which is nothing for a command to this bot or another."""
    for prefix in prefixes:
        if message.content.startswith(prefix):
            rest = message.content.removeprefix(prefix)
            is_ours = next(iter(rest.split(maxsplit=1)), "") in bot.all_commands
            # After a mark such as "!", any word is some bot's command. "!!! help" is not.
            if is_ours or (prefix and not prefix[-1].isalnum() and rest[:1].isalpha()):
                return ""
    return message.content
