"""`/similar` and the `Find similar` menu: search for messages, and page through the results."""

import asyncio
import re
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import discord
from discord import app_commands
from discord.ext import commands, tasks

from s2v.store.tables.settings import Settings
from s2v_cogs.ingest.extract import extract
from s2v_cogs.posts.quotes import Quotes
from s2v_cogs.refusal import Refusal
from s2v_cogs.search.autocomplete import EarlierQuestions
from s2v_cogs.search.filters import has_unknown_filter, with_typed_filters
from s2v_cogs.search.page_lines import page_lines
from s2v_cogs.search.pages import DEFAULT_COUNT, MAX_COUNT, MAX_DAYS, PageFinder, Search
from s2v_cogs.search.recent_searches import RecentSearches
from s2v_cogs.ui import arguments, option_readers
from s2v_cogs.ui.prefix_commands import PrefixForm, SlashAndPrefixCog
from s2v_cogs.ui.reply import Origin, Reply
from s2v_cogs.ui.responder import Responder

COG_NAME = "s2v search"
_FORM = PrefixForm(
    read=option_readers.whole_text,
    aliases=("검색", "비슷"),
    help_signature="[text] [channel:#name] [author:@name] [days:30] [count:10] [answered:yes]",
)


class PageClick(NamedTuple):
    """The page that a button asks for."""

    search_id: str
    number: int


class PageButton(
    discord.ui.DynamicItem[discord.ui.Button[discord.ui.View]],
    template=r"s2v:page:(?P<search>\w+):(?P<number>\d+)",
):
    """Back or More. It needs no view to be kept, so it still answers after a restart."""

    def __init__(self, search_id: str, number: int, label: str | None = None) -> None:
        super().__init__(discord.ui.Button(label=label, custom_id=f"s2v:page:{search_id}:{number}"))
        self._click = PageClick(search_id, number)

    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction, item: discord.ui.Item[Any], match: re.Match[str], /
    ) -> Self:
        return cls(match["search"], int(match["number"]))

    async def callback(self, interaction: discord.Interaction[Any]) -> None:
        await interaction.client.get_cog(COG_NAME).click(interaction, self._click)


class SimilarCommand(SlashAndPrefixCog, name=COG_NAME):
    """Starts a search from a text, a link or a message, and shows its pages."""

    def __init__(
        self,
        bot: commands.Bot,
        respond: Responder,
        settings: Settings,
        pages: PageFinder,
        questions: EarlierQuestions,
        quotes: Quotes,
    ) -> None:
        super().__init__(bot, respond)
        self._bot = bot
        self._settings = settings
        self._pages = pages
        self._questions = questions
        self._quotes = quotes
        self._searches = RecentSearches()

    async def cog_load(self) -> None:
        await super().cog_load()
        self._host_commands.add_menu("Find similar", self._find_similar)
        self._bot.add_dynamic_items(PageButton)
        self._expire.start()

    async def cog_unload(self) -> None:
        await super().cog_unload()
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
        days: app_commands.Range[int, 1, MAX_DAYS] | None = None,
        count: app_commands.Range[int, 1, MAX_COUNT] = DEFAULT_COUNT,
        answered: bool = False,
    ) -> None:
        """Find earlier messages that say the same thing

        Args:
            text: Keywords, a sentence, a "phrase", or a link to a message
            channel: Only in this channel, thread or category
            author: Only by this member
            days: Only from the last so many days
            count: How many results on a page
            answered: Only questions that have a confirmed answer
        """
        search = Search(
            text=text,
            author_id=author.id if author else None,
            days=days,
            count=count,
            answered=answered,
        )

        async def command(reply: Reply) -> None:
            reply.take_language_from(text)
            within = await arguments.channel(reply, channel.id) if channel else None
            typed = await with_typed_filters(reply, replace(search, within=within))
            message = await arguments.message_meant_by(reply, typed.text or _replied_to(reply))
            await self._start(reply, await self._like(message, typed) if message else typed)

        await self._respond(origin, command)

    @similar.autocomplete("text")
    async def _offer_questions(
        self, interaction: discord.Interaction, typed: str
    ) -> list[app_commands.Choice[str]]:
        return await self._questions.choices(interaction, typed)

    async def _find_similar(
        self, interaction: discord.Interaction, message: discord.Message
    ) -> None:
        async def command(reply: Reply) -> None:
            await self._start(reply, await self._like(message, Search(text="")))

        await self._respond(interaction, command)

    async def click(self, interaction: discord.Interaction, click: PageClick) -> None:
        """Turn to another page."""
        show = partial(self._show, search_id=click.search_id, number=click.number)
        await self._respond(interaction, show)

    async def _like(self, message: discord.Message, search: Search) -> Search:
        """Return a search for what a message says, with the rest of its burst, leaving it out."""
        extracted = await extract(self._bot, message)
        if not extracted:
            raise Refusal("server_only")
        # A post may be all title, and an announcement all embed.
        texts = [extracted.content, extracted.opening_title, *extracted.texts.values()]
        search = replace(
            search, text=next(filter(None, texts), ""), like_ids=frozenset([message.id])
        )
        if burst := await self._pages.current_burst(message.id):
            return replace(
                search, text=burst.text, like_ids=frozenset(each.id for each in burst.pieces)
            )
        return search

    async def _start(self, reply: Reply, search: Search) -> None:
        reply.take_language_from(search.text)
        if not self._settings.indexes_anything(reply.guild.id):
            raise Refusal("not_indexed")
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
            if not search.like_ids and has_unknown_filter(search.text):
                notes.append(reply.say("filters_are"))
            await reply.show(" ".join([reply.say("nothing_similar"), *notes]))
            return

        buttons = discord.ui.View(timeout=None)
        if number > 0:
            buttons.add_item(PageButton(search_id, number - 1, reply.say("back")))
        if page.has_more:
            buttons.add_item(PageButton(search_id, number + 1, reply.say("more")))
        lines = await asyncio.to_thread(page_lines, page, reply.guild, reply.language)
        await self._quotes.post(reply, "results", lines, " ".join(notes), buttons)


def _replied_to(reply: Reply) -> str:
    """Return the link to the message that a command without a text replies to."""
    if isinstance(reply.origin, commands.Context) and reply.origin.message.reference:
        return reply.origin.message.reference.jump_url
    raise Refusal("similar_usage")
