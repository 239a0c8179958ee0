"""`/compare` and `!compare`."""

import re
from functools import partial

import discord
from discord import app_commands
from discord.ext import commands

from s2v.analysis.comparison import compare
from s2v.text.folding import fold
from s2v_cogs.refusal import Refusal
from s2v_cogs.services import Services
from s2v_cogs.ui.excerpts import escape
from s2v_cogs.ui.reply import Context, Reply

_MOST_WORDS, _LONGEST_PAIR = 12, 60
# In order of trust. Two bars together are a spoiler's.
_SEPARATORS = [re.compile(each) for each in (r"(?<!\|)\|(?!\|)", r"\n+", r'["”]\s+["“]', r"\s+")]


class SlashCompare(commands.Cog, name="s2v slash compare"):
    def __init__(self, services: Services) -> None:
        self._services = services

    @app_commands.command(name="compare")
    @app_commands.guild_install()
    async def slash(
        self,
        interaction: discord.Interaction,
        a: app_commands.Range[str, 1, 4000],
        b: app_commands.Range[str, 1, 4000],
    ) -> None:
        """Show how alike two texts are, and why

        Args:
            a: One text
            b: The other text
        """
        await self._services.respond(interaction, partial(_compare, self._services, [a, b]))


class PrefixCompare(commands.Cog, name="s2v compare"):
    def __init__(self, services: Services) -> None:
        self._services = services

    @commands.command(name="compare", aliases=["비교"])
    async def prefixed(self, ctx: Context, *, texts: str = "") -> None:
        """Show how alike two texts are, and why"""
        pair = next((each for rule in _SEPARATORS if len(each := rule.split(texts)) == 2), [])
        stripped = [text.strip().strip('"“”') for text in pair]
        await self._services.respond(ctx, partial(_compare, self._services, stripped))


def free_forms(bot: commands.Bot) -> list[type[SlashCompare | PrefixCompare]]:
    """The name is a common one, so a host's own command keeps it."""
    taken: dict[type[SlashCompare | PrefixCompare], object] = {
        SlashCompare: bot.tree.get_command("compare"),
        PrefixCompare: bot.get_command("compare") or bot.get_command("비교"),
    }
    return [form for form, command in taken.items() if not command]


async def _compare(services: Services, texts: list[str], reply: Reply) -> None:
    if not texts:
        raise Refusal("compare_usage")
    reply.answers(" ".join(texts))
    if not all(map(fold, texts)):
        raise Refusal("nothing_to_match")
    found = await services.app.encode_queue.run(lambda model: compare(model, *texts))
    if found.unread:
        raise Refusal("unknown_words")
    shares = [f"{reply.say(f'part_{part}')} {share:.2f}" for part, share in found.parts.items()]
    words = ", ".join(escape(str(m)[:_LONGEST_PAIR]) for m in found.matched[:_MOST_WORDS])
    if words and any("||" in text for text in texts):
        words = f"||{words}||"
    score = f"{found.score:.2f}"
    words = words or reply.say("none")
    await reply.show(reply.say("compared", score=score, shares=" + ".join(shares), words=words))
