"""Describe the commands that the bot has now, as one reader would type them.

A feature that is switched off, or a name that the host has taken, is therefore never offered.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import discord
from discord import app_commands
from discord.ext import commands

from s2v_cogs.ui import usage
from s2v_cogs.ui.host_commands import KOREAN_NAME_TAKEN, SPARE_PREFIX, PrefixCommand, is_ours
from s2v_cogs.ui.language import CATALOGS, KOREAN_NAMES
from s2v_cogs.ui.option_values import SlashCommand, is_free_text
from s2v_cogs.ui.prefix_commands import PrefixForm
from s2v_cogs.ui.reply import Reply


@dataclass(frozen=True)
class HelpEntry:
    """One command, in the form and the language in which help was asked for."""

    slash: SlashCommand
    typed_name: str
    """With its prefix or slash."""
    words: frozenset[str]
    """Each word of each of its names."""
    is_slash: bool
    names_language: str
    """The language of its name and its options' names."""

    @property
    def name(self) -> str:
        """Its English name, as documented."""
        return self.slash.qualified_name.removeprefix(SPARE_PREFIX)

    def summary(self, language: str) -> str:
        """Return an example, and what the command does."""
        description = usage.translated(self.slash.description, language)
        return f"`{self._example(language)}` · {description}"

    def details(self, language: str) -> list[str]:
        """Return a line for each option, after the ways to type them with the prefix."""
        lines = [] if self.is_slash else [f"`{self.typed_name} {way}`" for way in self._ways()]
        for option in self.slash.parameters:
            name = usage.translated(option.name, self.names_language)
            lines.append(f"- `{name}` · {usage.translated(option.description, language)}")
        return lines

    def _ways(self) -> list[str]:
        if signature := PrefixForm.of(self.slash).help_signature:
            return [usage.translated(signature, self.names_language)]
        ways = usage.ways_to_type(self.slash.parameters, self.names_language)
        return [" ".join(way) for way in ways if way]

    def _example(self, language: str) -> str:
        values: dict[str, str] = CATALOGS[language]["examples"].get(self.name, {})
        parts = [self.typed_name]
        follows_text = False
        for option in self.slash.parameters:
            if option.name not in values:
                continue
            if self.is_slash:
                name = usage.translated(option.name, self.names_language)
                parts.append(f"{name}:{values[option.name]}")
            elif option.type is not discord.AppCommandOptionType.attachment:
                separator = "| " if follows_text and is_free_text(option) else ""
                parts.append(separator + values[option.name])
            follows_text = is_free_text(option)
        return " ".join(parts)


def entries_for(bot: commands.Bot, reply: Reply) -> list[HelpEntry]:
    """Return s2v's slash commands after a slash command, and else its prefix commands."""
    if isinstance(reply.origin, discord.Interaction):
        return list(_slash_entries(bot, names_language(bot, reply)))
    return list(_prefix_entries(bot, reply))


def names_language(bot: commands.Bot, reply: Reply) -> str:
    """Return the language in which the reader's Discord names slash commands and menus."""
    if not bot.tree.translator:
        return "en"
    if isinstance(reply.origin, discord.Interaction):
        return "ko" if reply.origin.locale is discord.Locale.korean else "en"
    return reply.language


def shown_name(
    command: SlashCommand | app_commands.Group | app_commands.ContextMenu, language: str
) -> str:
    """Return the last word of a slash command's name, or a menu's name, as Discord shows it."""
    if language != "ko" or KOREAN_NAME_TAKEN in command.extras:
        return command.name
    return KOREAN_NAMES.get(command.name.removeprefix(SPARE_PREFIX), command.name)


def _slash_entries(bot: commands.Bot, language: str) -> Iterator[HelpEntry]:
    for command in bot.tree.walk_commands():
        if not is_ours(command) or isinstance(command, app_commands.Group):
            continue
        path: list[SlashCommand | app_commands.Group] = [command]
        while path[0].parent:
            path.insert(0, path[0].parent)
        yield HelpEntry(
            slash=command,
            typed_name="/" + " ".join(shown_name(each, language) for each in path),
            words=_words_of(command),
            is_slash=True,
            names_language=language,
        )


def _prefix_entries(bot: commands.Bot, reply: Reply) -> Iterator[HelpEntry]:
    # `walk_commands` goes through a set, in no order.
    for command in sorted(bot.walk_commands(), key=lambda each: each.qualified_name):
        if not is_ours(command) or isinstance(command, commands.Group):
            continue
        path: list[PrefixCommand] = [*reversed(command.parents), command]
        slash = command.extras["slash"]
        yield HelpEntry(
            slash=slash,
            typed_name=reply.prefix + " ".join(_typed_word(each, reply.language) for each in path),
            words=_words_of(slash).union(command.aliases),
            is_slash=False,
            names_language=reply.language,
        )


def _typed_word(command: PrefixCommand, language: str) -> str:
    """Return a prefix command's name, or for a Korean reader its first alias, which is Korean."""
    return command.aliases[0] if language == "ko" and command.aliases else command.name


def _words_of(slash: SlashCommand) -> frozenset[str]:
    english = slash.qualified_name.removeprefix(SPARE_PREFIX).split()
    korean = [usage.translated(word, "ko") for word in english]
    return frozenset([*english, *korean, *PrefixForm.of(slash).aliases])
