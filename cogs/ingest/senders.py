"""Tell who sent a message: a member, an announcer, or a bot that is only chattering."""

from collections.abc import Iterator

import discord

from s2v.records.message import Notice, Sender
from s2v_cogs.access import channels

_WRITTEN_BY_HAND = (discord.MessageType.default, discord.MessageType.reply)
_ANSWERING_A_COMMAND = (
    discord.MessageType.chat_input_command,
    discord.MessageType.context_menu_command,
)


def is_from_member(message: discord.Message) -> bool:
    by_machine = message.author.bot or message.author.system or message.webhook_id
    return message.type in _WRITTEN_BY_HAND and not by_machine


def is_from_webhook(message: discord.Message) -> bool:
    # A bot's answer to a command has a webhook's id too, but the bot is its author.
    return bool(message.webhook_id) and not message.interaction_metadata


def sender_of(client: discord.Client, message: discord.Message, source: object) -> Sender | None:
    """Return None for what is never stored: Discord's own notices, and this bot's quotes."""
    if is_from_member(message):
        return Sender.MEMBER
    if message.type not in _WRITTEN_BY_HAND + _ANSWERING_A_COMMAND or message.author.system:
        return None
    if client.user and message.author.id == client.user.id:
        return None
    if message.flags.is_crossposted:
        return Sender.ANNOUNCER
    if is_from_webhook(message):
        # Bridges and proxies speak through an application's webhook, for people who can't opt out.
        return Sender.BOT if message.application_id else Sender.ANNOUNCER
    if message.pinned or _is_read_only(source, message.author.id):
        return Sender.ANNOUNCER
    return Sender.BOT


def notice_of(
    message: discord.Message, source: object, sender: Sender, *, by_moderator: bool
) -> Notice:
    """Return why a message may answer questions by itself, if it may."""
    if message.pinned:
        return Notice.PINNED
    if sender == Sender.MEMBER:
        return Notice.POSTED if by_moderator and is_notice_board(source) else Notice.NONE
    if sender == Sender.BOT:
        return Notice.NONE
    is_posted = message.flags.is_crossposted or (message.webhook_id and is_notice_board(source))
    return Notice.POSTED if is_posted else Notice.ANNOUNCED


def is_notice_board(source: object) -> bool:
    """Whether members can read a channel, and only staff and bots can write in it."""
    if not isinstance(source, discord.TextChannel) or not _is_read_only(source, source.guild.me.id):
        return False
    return any(source.permissions_for(role).view_channel for role in _members_roles(source))


def _members_roles(channel: discord.TextChannel) -> Iterator[discord.Role]:
    """Yield the roles that are neither a bot's nor staff's in a channel."""
    for role in channel.guild.roles:
        permissions = channel.permissions_for(role)
        if not (permissions.manage_messages or permissions.manage_guild or role.is_bot_managed()):
            yield role


def _is_read_only(source: object, bot_id: int) -> bool:
    """Whether only staff and bots can write in a channel."""
    if not isinstance(source, discord.TextChannel) or channels.is_hidden(source):
        return False
    guild = source.guild
    if any(source.permissions_for(role).send_messages for role in _members_roles(source)):
        return False
    # A ticket lets one member in by name.
    everyone = source.overwrites_for(guild.default_role)
    for target, overwrite in source.overwrites.items():
        if guild.get_role(target.id) or target.id in (bot_id, guild.me.id):
            continue
        is_let_in = overwrite.view_channel and everyone.send_messages is not False
        if is_let_in and overwrite.send_messages is not False:
            return False
    return True
