"""Tell whoever sent a suggestion off where it went."""

from dataclasses import dataclass

from s2v.store.tables.suggestions import Suggestions
from s2v_cogs.answers.posts import SuggestionPosts
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.posts.updater import PostUpdater
from s2v_cogs.ui.reply import Reply


@dataclass(frozen=True)
class Delivery:
    """Waits for a filed suggestion to be posted, or put to staff."""

    suggestions: Suggestions
    updater: PostUpdater
    posts: SuggestionPosts
    views: PrivateViews

    async def wait_and_report(self, reply: Reply, suggestion_id: int) -> None:
        await self.updater.finish(self.posts, reply.guild.id)
        suggestion = await self.suggestions.get(suggestion_id)
        if suggestion and suggestion.post_id:
            key = "posted"
        elif suggestion and suggestion.state == "pending":
            key = "sent_for_approval"
        else:
            key = "not_posted"
        await self.views.show(reply, reply.say(key))
