"""`/compare`: how alike two texts are, and why."""

from functools import partial

from discord import app_commands
from discord.ext import commands

from s2v.analysis.comparison import compare
from s2v.search.encode_queue import EncodeQueue
from s2v.text.folding import fold
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui import option_readers
from s2v_cogs.ui.excerpts import escape
from s2v_cogs.ui.prefix_commands import PrefixForm, SlashAndPrefixCog
from s2v_cogs.ui.reply import Origin, Reply
from s2v_cogs.ui.responder import Responder

_MOST_WORD_PAIRS = 12
_CHARACTERS_PER_WORD_PAIR = 60

_FORM = PrefixForm(read=option_readers.pair_of_texts, usage_key="compare_usage")


class CompareCommand(SlashAndPrefixCog, name="s2v compare"):
    """Scores two texts that a member gives. It reads and stores no message."""

    def __init__(self, bot: commands.Bot, respond: Responder, encode_queue: EncodeQueue) -> None:
        super().__init__(bot, respond)
        self._encode_queue = encode_queue

    @app_commands.command(name="compare", extras=_FORM.as_extras())
    @app_commands.guild_install()
    async def compare_texts(
        self,
        origin: Origin,
        a: app_commands.Range[str, 1, 4000],
        b: app_commands.Range[str, 1, 4000],
    ) -> None:
        """Show how alike two texts are, and why

        Args:
            a: One text
            b: The other text
        """
        await self._respond(origin, partial(self._show, first=a, second=b))

    async def _show(self, reply: Reply, first: str, second: str) -> None:
        reply.take_language_from(f"{first} {second}")
        if not fold(first) or not fold(second):
            raise Refusal("nothing_to_match")
        comparison = await self._encode_queue.run(lambda model: compare(model, first, second))
        if comparison.unread:
            raise Refusal("unknown_words")

        shares = [
            f"{reply.say(f'part_{part}')} {share:.2f}" for part, share in comparison.parts.items()
        ]
        words = ", ".join(
            escape(str(pair)[:_CHARACTERS_PER_WORD_PAIR])
            for pair in comparison.matched[:_MOST_WORD_PAIRS]
        )
        has_spoiler = "||" in first or "||" in second
        if words and has_spoiler:
            words = f"||{words}||"
        sentence = reply.say(
            "compared",
            score=f"{comparison.score:.2f}",
            shares=" + ".join(shares),
            words=words or reply.say("none"),
        )
        await reply.show(sentence)
