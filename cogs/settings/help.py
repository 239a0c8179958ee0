"""`/s2v help`: show each reader the commands that they may use, with examples."""

from collections.abc import Sequence

import discord
from discord.ext import commands

from s2v_cogs.refusal import Refusal
from s2v_cogs.settings import help_entries
from s2v_cogs.settings.help_entries import HelpEntry
from s2v_cogs.ui import language, usage
from s2v_cogs.ui.checks import require_manager, require_moderator
from s2v_cogs.ui.host_commands import is_ours
from s2v_cogs.ui.prefix_commands import PrefixForm
from s2v_cogs.ui.reply import Reply

_OVERVIEW = [
    "similar",
    "compare",
    "mydata forget",
    "mydata export",
    "mydata policy",
    "s2v review queue",
    "s2v answers queue",
    "s2v answers add",
    "s2v report",
    "s2v setup",
    "s2v status",
    "s2v index off",
    "s2v review auto",
]
"""The commands to know first, which fit in one message."""
_HEADINGS = {
    None: "help_everyone",
    require_moderator: "help_moderators",
    require_manager: "help_managers",
}
"""By the check that the commands under each share."""


class Help:
    """Writes the help from the commands' own definitions."""

    def __init__(self, bot: commands.Bot) -> None:
        self._bot = bot

    async def show(self, reply: Reply, topic: str) -> None:
        """Show the overview, or the commands whose names have all the words of a topic."""
        if isinstance(reply.origin, commands.Context):
            was_asked_in_korean = language.choose(None, None, reply.origin.message.content) == "ko"
            if was_asked_in_korean:  # whatever the server's language is
                reply.language = "ko"
        all_entries = help_entries.entries_for(self._bot, reply)
        entries = [entry for entry in all_entries if _may_use(reply, entry)]
        words = topic.removeprefix(reply.prefix).lstrip("/").casefold().split()
        if not words:
            await reply.show_lines(self._overview(reply, entries))
            return
        found = [entry for entry in entries if entry.words.issuperset(words)]
        if not found:
            raise Refusal("help_unknown")
        lines = [entry.summary(reply.language) for entry in found]
        if len(found) == 1:
            lines += found[0].details(reply.language)
        await reply.show_lines(lines)

    def _overview(self, reply: Reply, entries: Sequence[HelpEntry]) -> list[str]:
        by_name = {entry.name: entry for entry in entries}
        first = [by_name[name] for name in _OVERVIEW if name in by_name]
        lines = []
        for check, heading in _HEADINGS.items():
            section = [
                entry.summary(reply.language)
                for entry in first
                if PrefixForm.of(entry.slash).check is check
            ]
            if check is None:
                section += self._menu_lines(reply)
            if section:
                lines += [f"**{reply.say(heading)}**", *section, ""]
        topics = ", ".join(f"`{topic}`" for topic in _topics(entries))
        lines.append(reply.say("help_more", help=by_name["s2v help"].typed_name, topics=topics))
        return lines

    def _menu_lines(self, reply: Reply) -> list[str]:
        names_language = help_entries.names_language(self._bot, reply)
        menus = filter(is_ours, self._bot.tree.get_commands(type=discord.AppCommandType.message))
        names = [f"**{help_entries.shown_name(menu, names_language)}**" for menu in menus]
        return [reply.say("help_menus", names=", ".join(names))] if names else []


def _may_use(reply: Reply, entry: HelpEntry) -> bool:
    check = PrefixForm.of(entry.slash).check
    try:
        if check:
            check(reply)
    except Refusal:
        return False
    return True


def _topics(entries: Sequence[HelpEntry]) -> list[str]:
    """Return the word for each command or group, looking inside `/s2v`."""
    topics = set()
    for entry in entries:
        first_word = entry.name.removeprefix("s2v ").split()[0]
        if first_word != "help":
            topics.add(usage.translated(first_word, entry.names_language))
    return sorted(topics)
