"""Give the bot commands as a manager would, time each, and check each reply."""

import logging
import re
from contextlib import asynccontextmanager

import discord

from benchmarks.commands.job import Stopwatch
from benchmarks.commands.simulator_costs import BotClock, exempt_from_collection, ignore_polls

_PAUSE_SECONDS = 3
"""Simulated, between two commands, so that no cooldown refuses one."""
_DEFERRED = {
    discord.InteractionResponseType.deferred_channel_message.value,
    discord.InteractionResponseType.deferred_message_update.value,
}


class _LoggedErrors(logging.Handler):
    """The bot only logs an error in its background work, which would otherwise look quick."""

    def __init__(self):
        super().__init__(logging.ERROR)
        self.texts = []

    def emit(self, record):
        self.texts.append(self.format(record))


class Client:
    """A manager's Discord client. A command that the checkout lacks returns None.

    A command's time runs until the bot is idle, so it counts the work that follows the reply.
    Each `expect` is a pattern that the reply must match.
    """

    def __init__(self, server, job):
        self.server = server
        self.job = job
        self.stopwatch = Stopwatch(BotClock())
        ignore_polls(server.env.backend)
        self._env = server.env
        self._manager = server.manager
        self._errors = _LoggedErrors()
        logging.getLogger().addHandler(self._errors)

    @asynccontextmanager
    async def timing(self, name, *, is_command=True):
        """Time a block, from an idle bot to an idle bot. Only a command needs to show progress."""
        await self._env.advance_time(_PAUSE_SECONDS)
        exempt_from_collection()
        first_request = len(self._env.http_requests)

        def is_silent():
            requests = self._env.http_requests[first_request:]
            return is_command and not any(map(_shows_work, requests))

        with self.stopwatch.timing(name, is_silent):
            yield
            await self._env.settle()
        if self._errors.texts:
            raise SystemExit("\n".join([f"{name} logged an error:", *self._errors.texts]))

    async def slash(self, command, *, expect, variant="", by=None, **options):
        name = f"/{command} {variant}".strip()
        lobby = self.server.lobby
        if not self.job.can_run(name, command in self._manager.available_commands(lobby)):
            return None
        async with self.timing(name):
            result = await (by or self._manager).slash(lobby, command, **options)
        return checked(name, result.response, expect)

    async def typed(self, command, text="", *, expect):
        """Give a command with the prefix."""
        name = f"!{command}"
        lobby = self.server.lobby
        async with self.timing(name):
            await self._manager.send(lobby, f"{name} {text}")
        return checked(name, lobby.last_message, expect)

    async def menu(self, name, message, *, expect):
        """Choose a command from a message's Apps menu."""
        menu = self._env.bot.tree.get_command(name, type=discord.AppCommandType.message)
        if not self.job.can_run(name, menu is not None):
            return None
        channel = self.server.guild.channels[message.channel.name]
        async with self.timing(name):
            result = await self._manager.context_menu(channel, name, message)
        return checked(name, result.response, expect)

    async def click(self, name, message, label, *, expect):
        """Press the first button whose label matches a pattern."""
        labels = [each for each in _labels(message) if re.fullmatch(label, each)]
        if not self.job.can_run(name, bool(labels)):
            return None
        async with self.timing(name):
            result = await self._manager.click(message, label=labels[0])
        return checked(name, result.response, expect)

    async def autocomplete(self, command, option, typed):
        name = f"/{command}, autocomplete"
        commands = {each.qualified_name: each for each in self._env.bot.tree.walk_commands()}
        if not self.job.can_run(name, commands[command].get_parameter(option).autocomplete):
            return
        async with self.timing(name):
            choices = await self._manager.autocomplete(self.server.lobby, command, option, typed)
        if not choices:
            raise SystemExit(f"{name} offered nothing.")


def checked(name, message, expect):
    """Return the bot's message, or end the benchmark if it doesn't match the pattern."""
    parts = []
    if message:
        parts.append(message.content)
        for embed in message.embeds:
            parts += [embed.title, embed.description, embed.footer.text]
            parts += [field.name for field in embed.fields]
    shown = "\n".join(filter(None, parts))
    if not re.search(expect, shown):
        raise SystemExit(f"{name} answered nothing like {expect!r}:\n{shown}")
    return message


def _labels(message):
    if message is None:
        return []
    rows = [row if isinstance(row, dict) else row.to_dict() for row in message.components]
    return [item["label"] for row in rows for item in row["components"] if "label" in item]


def _shows_work(request):
    """Return whether a request makes Discord show that the bot is thinking or typing."""
    if request.path.endswith("/callback"):
        return request.json["type"] in _DEFERRED
    return request.path.endswith("/typing")
