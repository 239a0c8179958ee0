"""Let staff read, approve or dismiss a suggestion before it is posted."""

from collections.abc import Sequence
from dataclasses import dataclass

import discord

from s2v.records.answer import Offer, State, Suggestion
from s2v.store.tables.settings import Settings
from s2v.store.tables.suggestions import Suggestions
from s2v_cogs.access import members
from s2v_cogs.answers import buttons, cards
from s2v_cogs.answers.buttons import AnswerAction
from s2v_cogs.answers.clicked_suggestions import ClickedSuggestions
from s2v_cogs.answers.delivery import Delivery
from s2v_cogs.answers.posts import SuggestionPosts
from s2v_cogs.answers.visible_offers import showable
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.reply import Reply


@dataclass(frozen=True)
class ApprovalRequests:
    """Answers the buttons on a request in the staff channel."""

    settings: Settings
    suggestions: Suggestions
    clicked: ClickedSuggestions
    rechecker: Rechecker
    delivery: Delivery
    views: PrivateViews

    async def show(self, reply: Reply, suggestion_id: int) -> None:
        """Show privately a request that not everyone in the staff channel may read."""
        suggestion, offers = await self._pending(reply, suggestion_id)
        await self._require_current(offers)
        embed = cards.request(suggestion, offers, reply.guild)

        async def draw() -> discord.Embed | None:
            """Close the view as soon as anything about the request changes."""
            latest = await self.suggestions.get(suggestion_id)
            return embed if latest and latest.version == suggestion.version else None

        view = buttons.for_suggestion(suggestion, AnswerAction.APPROVE, AnswerAction.DISMISS)
        await self.views.show(reply, embed=embed, view=view)
        await self.views.watch(reply, (SuggestionPosts.name, suggestion_id), embed, draw)

    async def approve(self, reply: Reply, suggestion_id: int) -> None:
        suggestion, offers = await self._pending(reply, suggestion_id)
        help_channels = self.settings.help_channels.get(reply.guild.id, {})
        if suggestion.place.parent_id not in help_channels:
            raise Refusal("suggest_was_off")
        await self._require_current(offers)
        await self._decide(reply, suggestion_id, "posted")
        await self.delivery.wait_and_report(reply, suggestion_id)

    async def dismiss(self, reply: Reply, suggestion_id: int) -> None:
        await self._pending(reply, suggestion_id)
        await self._decide(reply, suggestion_id, "dismissed")
        await self.views.show(reply, reply.say("dismissed"))

    async def _pending(self, reply: Reply, suggestion_id: int) -> tuple[Suggestion, list[Offer]]:
        """Return a waiting suggestion, to a moderator who may read all of it."""
        suggestion, offers = await self.clicked.read(reply, suggestion_id, "pending")
        if not members.moderates_any(reply.member, [suggestion.place.parent_id]):
            raise Refusal("moderators_only")
        shown = await showable(reply.audience, offers, suggestion.place)
        if not shown or len(shown) < len(offers):
            raise Refusal("request_unreadable")
        return suggestion, offers

    async def _require_current(self, offers: Sequence[Offer]) -> None:
        if not await self.rechecker.are_current(offers):
            raise Refusal("suggestion_gone")

    async def _decide(self, reply: Reply, suggestion_id: int, state: State) -> None:
        self.views.unwatch(reply)
        if not await self.suggestions.decide(suggestion_id, "pending", state):
            raise Refusal("nothing_left")
