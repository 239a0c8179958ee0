"""Read the value of one slash option from typed text: a choice, number, channel or role."""

import re
from collections.abc import Iterable
from typing import Any, TypeVar

import discord
from discord import AppCommandOptionType as OptionType
from discord import app_commands

from s2v_cogs.ui.language import KOREAN_NAMES

SlashCommand = app_commands.Command[Any, ..., Any]
Option = app_commands.Parameter
_Named = TypeVar("_Named", bound=discord.abc.GuildChannel | discord.Role)

_NUMBER = re.compile(r"[0-9]{1,12}")
_BARE_ID = re.compile(r"\d{15,20}")
CHANNEL_MENTION = re.compile(r"<#(\d{1,20})>")
ROLE_MENTION = re.compile(r"<@&(\d{1,20})>")


class Mistyped(Exception):
    """What was typed doesn't fit the command's options, so the member is shown its usage."""


def is_free_text(option: Option) -> bool:
    return option.type is OptionType.string and not option.choices


def is_in_range(option: Option, number: int) -> bool:
    if number < (option.min_value or 0):
        return False
    return option.max_value is None or number <= option.max_value


def names_of(choice: app_commands.Choice[Any]) -> list[str]:
    """Return the words for a choice: its value, then each half of a name such as `Low / 낮음`."""
    return [str(choice.value), *choice.name.casefold().split(" / ")]


def without_label(option: Option, typed: str) -> str:
    """Take off an option's own name, which a slash command shows before its value: `days:30`.

    A command with two texts takes no names, since an answer may well begin with "Answer:".
    """
    if sum(map(is_free_text, option.command.parameters)) > 1:
        return typed
    label, colon, value = typed.partition(":")
    is_own = label.casefold() in (option.name, KOREAN_NAMES.get(option.name))
    return value.strip() if colon and is_own else typed


def id_in(typed: str, mention: re.Pattern[str]) -> int | None:
    """Return the id in a mention of one kind, or an id that is typed by itself."""
    if match := mention.fullmatch(typed):
        return int(match[1])
    return int(typed) if _BARE_ID.fullmatch(typed) else None


def named(candidates: Iterable[_Named], typed: str) -> list[_Named]:
    """Return the channels or roles with a name, which may be quoted or start with # or @."""
    name = _plain(typed.strip('"'))
    return [candidate for candidate in candidates if _plain(candidate.name) == name]


def value_of(option: Option, typed: str, guild: discord.Guild | None) -> object | None:
    """Return the value that a text gives an option, or None if it doesn't fit the option."""
    if option.choices:
        return _choice(option, typed)
    if option.type is OptionType.integer:
        return _number(option, typed)
    if guild and option.type is OptionType.channel:
        return _channel(guild, typed)
    if guild and option.type is OptionType.role:
        return _role(guild, typed)
    return None


def _plain(name: str) -> str:
    return name.lstrip("#@").casefold()


def _choice(option: Option, typed: str) -> object | None:
    for choice in option.choices:
        if typed.casefold() in names_of(choice):
            return choice.value
    return None


def _number(option: Option, typed: str) -> int | None:
    if _NUMBER.fullmatch(typed) and is_in_range(option, int(typed)):
        return int(typed)
    return None


def _channel(guild: discord.Guild, typed: str) -> discord.abc.Snowflake | None:
    channel_id = id_in(typed, CHANNEL_MENTION)
    if channel_id and not guild.get_role(channel_id):
        return discord.Object(channel_id)  # the command looks it up: old threads aren't cached
    found = named(guild.channels, typed)
    return found[0] if len(found) == 1 else None


def _role(guild: discord.Guild, typed: str) -> discord.Role | None:
    role_id = id_in(typed, ROLE_MENTION)
    if role_id and (role := guild.get_role(role_id)):
        return role
    found = named(guild.roles, typed)
    return found[0] if len(found) == 1 else None
