"""Find the suggestion that a clicked button belongs to."""

from dataclasses import dataclass

from s2v.records.answer import Offer, State, Suggestion
from s2v.store.tables.suggestions import Suggestions
from s2v_cogs.answers.posts import SuggestionPosts
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.reply import Reply


@dataclass(frozen=True)
class ClickedSuggestions:
    """Reads a suggestion for a click, and refuses a button that is out of date."""

    suggestions: Suggestions
    posts: SuggestionPosts

    async def read(
        self, reply: Reply, suggestion_id: int, state: State
    ) -> tuple[Suggestion, list[Offer]]:
        """Return a suggestion and its offers, if it is still in this state."""
        suggestion = await self.suggestions.get(suggestion_id)
        if not suggestion or suggestion.place.guild_id != reply.guild.id:
            raise Refusal("nothing_left")
        if suggestion.state != state:
            raise Refusal("nothing_left")
        # After a restore, a number may have gone to another suggestion than this message's.
        clicked = None if reply.on_button else reply.origin.message
        if clicked and clicked.id not in (suggestion.post_id, suggestion.card_id):
            raise Refusal("nothing_left")
        return suggestion, await self.posts.offers(suggestion)
