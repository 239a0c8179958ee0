"""The message menus about answers, and every button on a suggestion."""

from collections.abc import Awaitable, Callable
from functools import partial

import discord
from discord import app_commands
from discord.ext import commands

from s2v.records.answer import Offer, Suggestion, Trust
from s2v_cogs import clock
from s2v_cogs.access import audience, channels, members
from s2v_cogs.access.audience import Audience
from s2v_cogs.answers import cards, marking
from s2v_cogs.answers.posts import showable
from s2v_cogs.ingest import approvals
from s2v_cogs.ingest.extract import extract
from s2v_cogs.refusal import Refusal
from s2v_cogs.services import Services
from s2v_cogs.ui import language
from s2v_cogs.ui.reply import Cooldown, Reply

_CANDIDATES = 5


class SuggestionClicks(commands.Cog, name=cards.COG_NAME):
    def __init__(self, services: Services) -> None:
        self._services, self._app, self._book = (
            services,
            services.app,
            services.app.answers,
        )
        self._posting = Cooldown(6, 60)
        self._menus = [
            app_commands.ContextMenu(
                name=name,
                callback=callback,
                allowed_contexts=app_commands.AppCommandContext(guild=True),
                allowed_installs=app_commands.AppInstallationType(guild=True),
            )
            for name, callback in [
                ("Mark as answer", self._mark),
                ("Suggest a reply", self._browse),
            ]
        ]
        self._added: list[app_commands.ContextMenu] = []

    async def cog_load(self) -> None:
        tree = self._services.bot.tree
        for menu in self._menus:
            # A host's own menus come first: it may have one of this name, or all five.
            has_room = len(tree.get_commands(type=menu.type)) < 5
            if has_room and not tree.get_command(menu.name, type=menu.type):
                tree.add_command(menu)
                self._added.append(menu)
        self._services.bot.add_dynamic_items(cards.AnswerButton)

    async def cog_unload(self) -> None:
        for menu in self._added:
            self._services.bot.tree.remove_command(menu.name, type=menu.type)
        self._services.bot.remove_dynamic_items(cards.AnswerButton)

    async def _mark(self, interaction: discord.Interaction, message: discord.Message) -> None:
        await self._services.respond(
            interaction, partial(marking.mark, self._services, message=message)
        )

    async def _browse(self, interaction: discord.Interaction, message: discord.Message) -> None:
        await self._services.respond(interaction, partial(self._show_candidates, message=message))

    async def click(
        self,
        interaction: discord.Interaction,
        action: str,
        id: int,
        message_id: int,
        text_hash: str,
    ) -> None:
        actions: dict[str, Callable[[Reply, int], Awaitable[None]]] = {
            "solved": partial(self._vote, helped=True),
            "rejected": partial(self._vote, helped=False),
            "approve": partial(self._review, approved=True),
            "dismiss": partial(self._review, approved=False),
            "show": self._show_request,
            "post": partial(self._post, message_id=message_id, text_hash=text_hash),
            "unmark": partial(self._unmark, message_id=message_id),
        }
        await self._services.respond(
            interaction, lambda reply: actions[action](reply, id), aside=True
        )

    async def _show_candidates(self, reply: Reply, message: discord.Message) -> None:
        source, guild = message.channel, reply.guild
        if not (asked := await extract(self._services.bot, message)):
            raise Refusal("server_only")
        parts = asked.as_question
        found = await self._services.on_request.find(
            reply.audience, parts, Trust.REPLY, _CANDIDATES, message.id
        )
        public = await showable(Audience.public(guild, source), [offer for offer, _ in found])
        parent = channels.parent_of(source)
        is_on = parent and parent.id in self._app.tables.settings.help_channels.get(guild.id, {})
        lines, view = [], discord.ui.View(timeout=None)
        for number, (offer, score) in enumerate(found, start=1):
            lines += cards.listed(offer, f"{number}. {score:.0%}", guild, reply.language)
            label = reply.say("button_post", number=number)
            button = cards.AnswerButton(
                "post", offer.question_id, message.id, label, text_hash=cards.hash_texts(offer)
            )
            button.item.disabled = not is_on or offer not in public
            view.add_item(button)
        footer = reply.say("note_not_postable") if len(public) < len(found) else ""
        if not is_on:
            footer = reply.say("posting_is_off")
        await self._services.quotes.post(reply, "candidates", lines, footer, view)

    async def _post(self, reply: Reply, question_id: int, message_id: int, text_hash: str) -> None:
        source, guild = reply.origin.channel, reply.guild
        if not isinstance(source, channels.Source) or isinstance(source, discord.ForumChannel):
            raise Refusal("server_only")
        place = channels.place_of(source)
        help_channels = self._app.tables.settings.help_channels.get(guild.id, {})
        if place.parent_id not in help_channels:
            raise Refusal("posting_is_off")
        if not channels.may_send(reply.member, source):
            raise Refusal("cannot_speak")
        if not channels.may_send(guild.me, source) or not audience.bot_can_read(source):
            raise Refusal("not_posted")
        offers = [
            offer
            for offer in await self._app.tables.answers.offers([question_id])
            if not offer.retired and cards.hash_texts(offer) == text_hash
        ]
        offers = await showable(Audience.public(guild, source), offers)
        if not offers or not await self._services.rechecker.are_current(offers):
            raise Refusal("suggestion_gone")
        try:
            message = await source.fetch_message(message_id)
        except discord.NotFound:
            raise Refusal("suggestion_gone") from None
        self._posting.spend(source.id)

        # A moderator's click is the approval that anyone else's has to wait for.
        is_moderator = members.is_moderator(
            reply.member, filter(None, [channels.parent_of(source)])
        )
        staff_channel_id = None if is_moderator else help_channels.get(place.parent_id)
        if not (asked := await extract(self._services.bot, message)):
            raise Refusal("server_only")
        text = "\n".join(asked.as_question).strip()
        id = await self._app.tables.suggestions.create(
            asked.with_text(text, read_at=0),
            offers,
            language.choose(None, self._app.tables.settings.languages.get(guild.id), text),
            clock.now(),
            card_channel_id=staff_channel_id,
            posted_by=reply.member.id,
        )
        if not id:
            raise Refusal("already_suggested")
        await self._report_posting(reply, id)

    async def _report_posting(self, reply: Reply, id: int) -> None:
        await self._services.posts.finish(self._services.suggestions, reply.guild.id)
        suggestion = await self._app.tables.suggestions.get(id)
        if suggestion and suggestion.post_id:
            await self._conclude(reply, "posted")
        elif suggestion and suggestion.state == "pending":
            await self._conclude(reply, "sent_for_approval")
        else:
            await self._conclude(reply, "not_posted")

    async def _conclude(self, reply: Reply, key: str) -> None:
        await self._services.views.show(reply, reply.say(key))

    async def _suggestion(
        self, reply: Reply, id: int, state: str
    ) -> tuple[Suggestion, list[Offer]]:
        suggestion = await self._app.tables.suggestions.get(id)
        if (
            not suggestion
            or suggestion.place.guild_id != reply.guild.id
            or suggestion.state != state
        ):
            raise Refusal("nothing_left")
        # After a restore, a number may have gone to another suggestion than this message's.
        clicked = None if reply.on_button else reply.origin.message
        if clicked and clicked.id not in (suggestion.post_id, suggestion.card_id):
            raise Refusal("nothing_left")
        return suggestion, await self._services.suggestions.offers(suggestion)

    def _moderates(self, reply: Reply, suggestion: Suggestion) -> bool:
        channel = reply.guild.get_channel(suggestion.place.parent_id)
        return members.is_moderator(reply.member, filter(None, [channel]))

    async def _vote(self, reply: Reply, id: int, helped: bool) -> None:
        suggestion, offers = await self._suggestion(reply, id, "posted")
        if reply.member.id != suggestion.asker_id and not self._moderates(reply, suggestion):
            raise Refusal("asker_only")
        # Of several answers, which one helped is unknown, so the first gets the credit.
        answer_ids = [offer.answer_id for offer in offers][: 1 if helped else None]
        if not await self._book.vote(suggestion, answer_ids, reply.member.id, helped):
            raise Refusal("nothing_left")
        await self._conclude(reply, "voted_solved" if helped else "voted_rejected")

    async def _pending(self, reply: Reply, id: int) -> tuple[Suggestion, list[Offer]]:
        suggestion, offers = await self._suggestion(reply, id, "pending")
        if not self._moderates(reply, suggestion):
            raise Refusal("moderators_only")
        shown = await showable(reply.audience, offers, suggestion.place)
        if not shown or len(shown) < len(offers):
            raise Refusal("request_unreadable")
        return suggestion, offers

    async def _show_request(self, reply: Reply, id: int) -> None:
        suggestion, offers = await self._pending(reply, id)
        if not await self._services.rechecker.are_current(offers):
            raise Refusal("suggestion_gone")
        embed = cards.request(suggestion, offers, reply.guild)

        async def draw() -> discord.Embed | None:
            """Close the view as soon as anything about the request changes."""
            now = await self._app.tables.suggestions.get(id)
            return embed if now and now.version == suggestion.version else None

        views = self._services.views
        await views.show(reply, embed=embed, view=cards.buttons(suggestion, "approve", "dismiss"))
        await views.watch(reply, (self._services.suggestions.name, id), embed, draw)

    async def _review(self, reply: Reply, id: int, approved: bool) -> None:
        suggestion, offers = await self._pending(reply, id)
        help_channels = self._app.tables.settings.help_channels.get(reply.guild.id, {})
        if approved and suggestion.place.parent_id not in help_channels:
            raise Refusal("suggest_was_off")
        if approved and not await self._services.rechecker.are_current(offers):
            raise Refusal("suggestion_gone")
        self._services.views.unwatch(reply)
        if not await self._app.tables.suggestions.decide(
            id, "pending", "posted" if approved else "dismissed"
        ):
            raise Refusal("nothing_left")
        if approved:
            await self._report_posting(reply, id)
        else:
            await self._conclude(reply, "dismissed")

    async def _unmark(self, reply: Reply, _: int, message_id: int) -> None:
        if not (marked := await self._app.tables.messages.get(message_id)):
            raise Refusal("no_mark")
        channel = reply.guild.get_channel(marked.place.parent_id)
        mark = approvals.by(reply.member, channel, is_tick=False)
        if not await self._book.withdraw(reply.guild.id, message_id, mark):
            raise Refusal("no_mark")
        await self._conclude(reply, "unmarked")
