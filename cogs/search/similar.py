"""`/similar` and the `Find similar` menu: search for messages, and page through the results."""

import re
from dataclasses import replace
from functools import partial
from typing import Any, Self

import discord
from discord import app_commands
from discord.ext import commands, tasks

from s2v.records.search import Match
from s2v.store.tables.settings import Settings
from s2v.text.folding import fold
from s2v_cogs.ingest.extract import extract
from s2v_cogs.posts.quotes import Quotes
from s2v_cogs.refusal import Refusal
from s2v_cogs.search.pages import DEFAULT_COUNT, MAX_COUNT, Page, PageFinder, Search
from s2v_cogs.search.recent_searches import RecentSearches
from s2v_cogs.ui import arguments, option_readers
from s2v_cogs.ui.menus import Menus
from s2v_cogs.ui.prefix_commands import PrefixForm, SlashAndPrefixCog
from s2v_cogs.ui.reply import Origin, Reply
from s2v_cogs.ui.responder import Responder

_MAX_DAYS = 36_500

_FORM = PrefixForm(
    read=option_readers.TextWithFilters(
        out_of_range=lambda: Refusal("bad_filter", most=MAX_COUNT, days=_MAX_DAYS)
    ),
    aliases=("비슷",),
    usage_key="similar_usage",
    help_signature="[text] [channel:#name] [author:@name] [days:30] [count:10] [answered:yes]",
)


class PageButton(
    discord.ui.DynamicItem[discord.ui.Button[discord.ui.View]],
    template=r"s2v:page:(?P<search>\w+):(?P<number>\d+)",
):
    """Back or More. It needs no view to be kept, so it still answers after a restart."""

    def __init__(self, search_id: str, number: int, label: str | None = None) -> None:
        super().__init__(discord.ui.Button(label=label, custom_id=f"s2v:page:{search_id}:{number}"))
        self._search_id = search_id
        self._number = number

    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction, item: discord.ui.Item[Any], match: re.Match[str], /
    ) -> Self:
        return cls(match["search"], int(match["number"]))

    async def callback(self, interaction: discord.Interaction[Any]) -> None:
        cog: SimilarCommand = interaction.client.get_cog(SimilarCommand.__cog_name__)
        await cog.turn_page(interaction, self._search_id, self._number)


class SimilarCommand(SlashAndPrefixCog, name="s2v search"):
    """Starts a search from a text, a link or a message, and shows its pages."""

    def __init__(
        self,
        bot: commands.Bot,
        respond: Responder,
        settings: Settings,
        pages: PageFinder,
        quotes: Quotes,
    ) -> None:
        super().__init__(respond)
        self._bot = bot
        self._settings = settings
        self._pages = pages
        self._quotes = quotes
        self._searches = RecentSearches()
        self._menus = Menus(bot)

    async def cog_load(self) -> None:
        self._menus.add("Find similar", self._find_similar)
        self._bot.add_dynamic_items(PageButton)
        self._expire.start()

    async def cog_unload(self) -> None:
        self._menus.remove_all()
        self._bot.remove_dynamic_items(PageButton)
        self._expire.cancel()

    @tasks.loop(minutes=5)
    async def _expire(self) -> None:
        self._searches.drop_expired()

    @app_commands.command(extras=_FORM.as_extras())
    @app_commands.guild_only()
    @app_commands.guild_install()
    async def similar(
        self,
        origin: Origin,
        text: app_commands.Range[str, 1, 4000],
        channel: arguments.ChannelOption | None = None,
        author: discord.User | None = None,
        days: app_commands.Range[int, 1, _MAX_DAYS] | None = None,
        count: app_commands.Range[int, 1, MAX_COUNT] = DEFAULT_COUNT,
        answered: bool = False,
    ) -> None:
        """Find earlier messages that say the same thing

        Args:
            text: What to look for, or a link to a message
            channel: Only in this channel, thread or category
            author: Only by this member
            days: Only from the last so many days
            count: How many results on a page
            answered: Only questions that have a trusted answer
        """
        search = Search(
            text=text,
            author_id=author.id if author else None,
            days=days,
            count=count,
            answered=answered,
        )

        async def command(reply: Reply) -> None:
            message = await arguments.message_meant_by(reply, text)
            chosen = await self._like(message, search) if message else search
            await self._start(reply, chosen, channel.id if channel else None)

        await self._respond(origin, command)

    async def _find_similar(
        self, interaction: discord.Interaction, message: discord.Message
    ) -> None:
        async def command(reply: Reply) -> None:
            await self._start(reply, await self._like(message, Search(text="")))

        await self._respond(interaction, command)

    async def turn_page(
        self, interaction: discord.Interaction, search_id: str, number: int
    ) -> None:
        await self._respond(interaction, partial(self._show, search_id=search_id, number=number))

    async def _like(self, message: discord.Message, search: Search) -> Search:
        """Return a search for a message's text, which leaves out the message itself."""
        extracted = await extract(self._bot, message)
        if not extracted:
            raise Refusal("server_only")
        text = extracted.content or extracted.opening_title or ""  # a post may be all title
        return replace(search, text=text, without_id=message.id)

    async def _start(self, reply: Reply, search: Search, channel_id: int | None = None) -> None:
        reply.take_language_from(search.text)
        if not self._settings.indexes_anything(reply.guild.id):
            raise Refusal("not_indexed")
        if not fold(search.text):
            raise Refusal("nothing_to_match")
        if channel_id:
            search = replace(search, within=await arguments.channel(reply, channel_id))
        await self._show(reply, self._searches.add(search), number=0)

    async def _show(self, reply: Reply, search_id: str, number: int) -> None:
        """Show a page, searching afresh: messages and permissions may have changed."""
        search = self._searches.get(search_id)
        reply.take_language_from(search.text)
        page = await self._pages.find(reply.audience, search, number)
        notes = [reply.say(key) for key in page.notes]
        if not page.matches:
            if reply.on_button:
                raise Refusal("no_more")
            await reply.show(" ".join([reply.say("nothing_similar"), *notes]))
            return

        buttons = discord.ui.View(timeout=None)
        if number > 0:
            buttons.add_item(PageButton(search_id, number - 1, reply.say("back")))
        if page.has_more:
            buttons.add_item(PageButton(search_id, number + 1, reply.say("more")))
        labels = [_label(reply, page, match) for match in page.matches]
        await self._quotes.show(reply, page.matches, " ".join(notes), buttons, labels)


def _label(reply: Reply, page: Page, match: Match) -> str:
    """Return a match's score, and how far it is answered."""
    score = f"{match.score:.0%}"
    answered = page.answered.get(match.message.id)
    if answered is None:
        return score
    return f"{score} · {reply.say(f'answered_{answered:d}')}"
