"""**Solved it** and **Not this**: record whether a suggestion helped."""

from dataclasses import dataclass

from s2v.answers.service import AnswerService
from s2v_cogs.access import members
from s2v_cogs.answers.clicked_suggestions import ClickedSuggestions
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.reply import Reply


@dataclass(frozen=True)
class Voting:
    """Takes the vote of the asker, or of a moderator."""

    clicked: ClickedSuggestions
    answers: AnswerService
    views: PrivateViews

    async def vote(self, reply: Reply, suggestion_id: int, *, helped: bool) -> None:
        suggestion, offers = await self.clicked.read(reply, suggestion_id, "posted")
        is_asker = reply.member.id == suggestion.asker_id
        if not is_asker and not members.moderates_any(reply.member, [suggestion.place.parent_id]):
            raise Refusal("asker_only")
        if helped:
            # Of several answers, which one helped is unknown, so the first gets the credit.
            offers = offers[:1]
        if not await self.answers.vote(suggestion, offers, reply.member.id, helped):
            raise Refusal("nothing_left")
        await self.views.show(reply, reply.say("voted_solved" if helped else "voted_rejected"))
