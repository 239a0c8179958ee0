"""A bot of your own with s2v as a plugin. S2V_CONFIG names s2v's config file, if you have one."""

import logging
import os
from typing import cast

import discord
from discord import app_commands
from discord.ext import commands

from s2v_cogs.api import S2V, CaseOpened, Destination, SuggestionPosted
from s2v_cogs.translator import KoreanNames

log = logging.getLogger(__name__)

Context = commands.Context[commands.Bot]


class OwnCommands(commands.Cog):
    """The host's commands and listeners, which build on s2v."""

    def __init__(self, bot: commands.Bot) -> None:
        self.bot = bot

    @property
    def s2v(self) -> S2V:
        # Looked up at each use, since reloading the extension makes a new cog.
        return cast(S2V, self.bot.get_cog("S2V"))

    @commands.command()
    @commands.guild_only()
    async def faq(self, context: Context, *, question: str) -> None:
        """Answer in the channel, from what everyone there may read."""
        assert isinstance(context.channel, Destination)
        answers = await self.s2v.suggest(question, shown_in=context.channel)
        if not answers:
            await context.send("No answer is known.")
            return
        # s2v can't take this quote back if its source is deleted, so it doesn't stay for long.
        best = answers[0]
        await context.send(f"{best.text[:1500]}\n{best.jump_url or ''}", delete_after=300)

    @app_commands.command()
    @app_commands.guild_only()
    async def links(self, interaction: discord.Interaction, text: str) -> None:
        """Link to similar messages, privately"""
        assert isinstance(interaction.user, discord.Member)
        await interaction.response.defer(ephemeral=True)
        matches = await self.s2v.search(text, shown_to=interaction.user, top=3)
        lines = [f"{match.score:.0%} {match.jump_url}" for match in matches]
        await interaction.edit_original_response(content="\n".join(lines) or "Nothing found.")

    @commands.command()
    async def compare(self, context: Context, first: str, second: str) -> None:
        """Compare two words. s2v has a command of this name too, and leaves it to the host."""
        vectors = await self.s2v.encode([first, second])
        await context.send(f"{vectors[0] @ vectors[1]:.0%} alike")

    @commands.Cog.listener()
    async def on_s2v_case_opened(self, event: CaseOpened) -> None:
        log.info("Case %d (%s): %s", event.case_id, event.kind, event.jump_url)

    @commands.Cog.listener()
    async def on_s2v_suggestion_posted(self, event: SuggestionPosted) -> None:
        log.info("Suggested an answer: %s", event.jump_url)


class HostBot(commands.Bot):
    def __init__(self) -> None:
        intents = discord.Intents.default()
        intents.message_content = True
        super().__init__(
            command_prefix="?",
            intents=intents,
            allowed_mentions=discord.AllowedMentions.none(),  # a quoted text may hold a mention
        )

    async def setup_hook(self) -> None:
        await self.add_cog(OwnCommands(self))
        await self.load_extension("s2v_cogs")  # last, so that it sees which names are taken
        await self.tree.set_translator(KoreanNames())  # optional: Korean slash command names
        await self.tree.sync()


if __name__ == "__main__":
    HostBot().run(os.environ["DISCORD_TOKEN"], root_logger=True)
