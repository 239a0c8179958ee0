"""A bot of your own with s2v as a plugin. S2V_CONFIG names s2v's config file, if you have one."""

import os

import discord
from discord.ext import commands

from s2v_cogs.translator import KoreanNames


class HostBot(commands.Bot):
    def __init__(self) -> None:
        intents = discord.Intents.default()
        intents.message_content = True
        super().__init__(command_prefix="?", intents=intents)

    async def setup_hook(self) -> None:
        await self.load_extension("s2v_cogs")
        await self.tree.set_translator(KoreanNames())  # optional: Korean slash command names
        await self.tree.sync()


if __name__ == "__main__":
    HostBot().run(os.environ["DISCORD_TOKEN"])
