"""A simulated server with six days of history, on which the real bot runs."""

import json
import shutil
from datetime import timedelta

import discord
from simcord.results import to_discord_message

from benchmarks.commands.inputs import MEMBERS, Line

_MEMBERS_AGE_SECONDS = timedelta(days=60).total_seconds()
_HISTORY_SECONDS = timedelta(days=6).total_seconds()
"""Within the week that `replay` and `groups` read."""


def write_config(config_file, model):
    config_file.parent.mkdir()
    config_file.write_text(f"model = {json.dumps(model)}")


class Server:
    """The server's members and channels, and the means to post in them."""

    def __init__(self, env, create_bot):
        self.env = env
        self._create_bot = create_bot
        self.guild = env.create_guild()
        staff = self.guild.create_role("staff", permissions=discord.Permissions(administrator=True))
        self.manager = self.guild.add_member(env.create_user("manager"), roles=[staff])
        self.members = self.join(MEMBERS)
        self.lobby = self.guild.create_text_channel("lobby")
        self.log = self.guild.create_text_channel("log")
        self.channels = {}
        self._messages_by_key = {}

    def join(self, count):
        """Add new members, and return them."""
        return [self.guild.add_member(self.env.create_user("member")) for _ in range(count)]

    async def stop_bot(self):
        await self.env.settle()
        await self.env.bot.unload_extension("s2v_cogs")

    async def start_bot(self):
        await self.env.restart_bot(self._create_bot())
        await self.env.settle()

    async def write_history(self, rows):
        """Let the members grow old and post, while the bot is away."""
        lines = [Line(*row) for row in rows]
        for name in sorted({line.channel for line in lines}):
            self.channels[name] = self.guild.create_text_channel(name)
        await self.stop_bot()
        backend = self.env.backend
        backend.advance_clock(_MEMBERS_AGE_SECONDS)
        for line in lines:
            backend.advance_clock(_HISTORY_SECONDS / len(lines))
            self._messages_by_key[line.key] = self._post_unseen(line)
        await self.start_bot()

    def _post_unseen(self, line):
        channel = self.channels[line.channel]
        reference = None
        if line.replies_to and (earlier := self._messages_by_key.get(line.replies_to)):
            reference = {"channel_id": str(channel.id), "message_id": str(earlier.id)}
        author = self.members[line.author]
        return self.env.backend.create_message(
            channel.id, author.id, line.text, reference=reference, broadcast=False
        )

    def post(self, channel, author, text):
        """Post a message without waiting for the bot, and return it."""
        message = self.env.backend.create_message(channel.id, author.id, text)
        return to_discord_message(self.env, message)

    def message(self, key):
        """Return the message that a line of the history became."""
        return to_discord_message(self.env, self._messages_by_key[key])

    def copy_store(self, job):
        """Leave the stopped bot's store, and one member's id, for the commands of an operator."""
        shutil.copytree(job.config_file.parent, job.stored_config.parent)
        job.stored_config.with_name("member_id.json").write_text(str(self.members[0].id))
