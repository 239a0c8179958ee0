"""`/similar`, `!similar` and the `Find similar` menu."""

import re
import secrets
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any, Self

import discord
from discord import app_commands
from discord.ext import commands, tasks

from s2v.text.folding import fold
from s2v_cogs.ingest.extract import extract
from s2v_cogs.refusal import Refusal
from s2v_cogs.search.pages import DEFAULT_COUNT, MAX_COUNT, Search
from s2v_cogs.services import Services
from s2v_cogs.ui import arguments
from s2v_cogs.ui.reply import Context, Reply

_MAX_DAYS = 36_500
_BUTTONS_WORK_FOR = timedelta(minutes=15)
_FILTER = re.compile(
    r"""(?:^|\s)(?:
          (?:channel|채널):\s?<\#(?P<channel>\d{1,20})>
        | (?:author|작성자):\s?<@!?(?P<author>\d{1,20})>
        | (?:days|기간):(?P<days>\d{1,9})
        | (?:count|개수):(?P<count>\d{1,9})
        | (?P<answered>(?:answered|답변있음):(?:yes|true|예))
    )(?=\s|$)""",
    re.VERBOSE,
)


class PageButton(
    discord.ui.DynamicItem[discord.ui.Button[discord.ui.View]],
    template=r"s2v:page:(?P<search>\w+):(?P<number>\d+)",
):
    """Needs no view to be kept, so it still answers after a restart."""

    def __init__(self, search_id: str, number: int, label: str | None = None) -> None:
        super().__init__(discord.ui.Button(label=label, custom_id=f"s2v:page:{search_id}:{number}"))
        self._search_id, self._number = search_id, number

    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction, item: discord.ui.Item[Any], match: re.Match[str], /
    ) -> Self:
        return cls(match["search"], int(match["number"]))

    async def callback(self, interaction: discord.Interaction[Any]) -> None:
        cog: Similar = interaction.client.get_cog(Similar.__cog_name__)
        await cog.turn_page(interaction, self._search_id, self._number)


class Similar(commands.Cog, name="s2v search"):
    def __init__(self, services: Services) -> None:
        self._services = services
        self._searches: dict[str, tuple[Search, datetime]] = {}
        self._menu = app_commands.ContextMenu(
            name="Find similar",
            callback=self._find_similar,
            allowed_contexts=app_commands.AppCommandContext(guild=True),
            allowed_installs=app_commands.AppInstallationType(guild=True),
        )

    async def cog_load(self) -> None:
        self._services.bot.tree.add_command(self._menu)
        self._services.bot.add_dynamic_items(PageButton)
        self._expire.start()

    async def cog_unload(self) -> None:
        self._services.bot.tree.remove_command(self._menu.name, type=self._menu.type)
        self._services.bot.remove_dynamic_items(PageButton)
        self._expire.cancel()

    @tasks.loop(minutes=5)
    async def _expire(self) -> None:
        """A search holds its text, which may be a message that is erased later."""
        oldest = discord.utils.utcnow() - _BUTTONS_WORK_FOR
        self._searches = {id: kept for id, kept in self._searches.items() if kept[1] > oldest}

    @app_commands.command(name="similar")
    @app_commands.guild_only()
    @app_commands.guild_install()
    async def slash(
        self,
        interaction: discord.Interaction,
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
        search = Search(text, None, author.id if author else None, days, count, answered=answered)
        start = partial(self._start, search=search, channel_id=channel.id if channel else None)
        await self._services.respond(interaction, start)

    @commands.command(name="similar", aliases=["유사", "비슷"])
    async def prefixed(self, ctx: Context, *, text: str = "") -> None:
        """Find earlier messages that say the same thing"""
        await self._services.respond(ctx, partial(self._start_typed, ctx=ctx, typed=text))

    async def _find_similar(
        self, interaction: discord.Interaction, message: discord.Message
    ) -> None:
        await self._services.respond(
            interaction, partial(self._start, search=Search(""), like=message)
        )

    async def turn_page(
        self, interaction: discord.Interaction, search_id: str, number: int
    ) -> None:
        await self._services.respond(interaction, partial(self._show, id=search_id, number=number))

    async def _start_typed(self, reply: Reply, ctx: Context, typed: str) -> None:
        given = {
            m.lastgroup: 1 if m["answered"] else int(m[m.lastgroup or 0])
            for m in _FILTER.finditer(typed)
        }
        text = _FILTER.sub("", typed).strip()
        days, count = given.get("days"), given.get("count", DEFAULT_COUNT)
        if not 1 <= count <= MAX_COUNT or (days is not None and not 1 <= days <= _MAX_DAYS):
            raise Refusal("bad_filter", most=MAX_COUNT, days=_MAX_DAYS)
        like = None
        if not text:
            reference = ctx.message.reference
            if not reference:
                raise Refusal("similar_usage")
            if isinstance(reference.resolved, discord.Message):
                like = reference.resolved
            else:
                text = reference.jump_url
        search = Search(text, None, given.get("author"), days, count, answered="answered" in given)
        await self._start(reply, search, given.get("channel"), like)

    async def _start(
        self,
        reply: Reply,
        search: Search,
        channel_id: int | None = None,
        like: discord.Message | None = None,
    ) -> None:
        if link := arguments.MESSAGE_LINK.fullmatch(search.text.strip()):
            like = await arguments.linked_message(reply, link)
        if like:
            if not (extracted := await extract(self._services.bot, like)):
                raise Refusal("server_only")
            text = extracted.content or extracted.opening_title or ""  # a post may be all title
            search = replace(search, text=text, without_id=like.id)
        reply.answers(search.text)
        if not self._services.app.tables.settings.indexes_anything(reply.guild.id):
            raise Refusal("not_indexed")
        if not fold(search.text):
            raise Refusal("nothing_to_match")
        if channel_id:
            search = replace(search, within=await arguments.channel(reply, channel_id))
        id = secrets.token_hex(8)
        self._searches[id] = (search, discord.utils.utcnow())
        await self._show(reply, id, 0)

    async def _show(self, reply: Reply, id: str, number: int) -> None:
        """Search afresh for every page: messages and permissions may have changed."""
        if id not in self._searches:
            raise Refusal("search_expired")
        search, _ = self._searches[id]
        reply.answers(search.text)
        page = await self._services.pages.find(reply.audience, search, number)
        notes = [reply.say(key) for key in page.notes]
        if page.matches:
            view = discord.ui.View(timeout=None)
            if number:
                view.add_item(PageButton(id, number - 1, reply.say("back")))
            if page.has_more:
                view.add_item(PageButton(id, number + 1, reply.say("more")))
            marks = {id: f" · {reply.say(f'answered_{n:d}')}" for id, n in page.answered.items()}
            labels = [f"{m.score:.0%}{marks.get(m.message.id, '')}" for m in page.matches]
            await self._services.quotes.show(reply, page.matches, " ".join(notes), view, labels)
            return
        if reply.on_button:
            raise Refusal("no_more")
        await reply.show(" ".join([reply.say("nothing_similar"), *notes]))
