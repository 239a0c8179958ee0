"""Route each click on a suggestion or an answer to what handles it. Every reply is private."""

from functools import partial

import discord
from discord.ext import commands

from s2v_cogs.answers.approval_requests import ApprovalRequests
from s2v_cogs.answers.buttons import COG_NAME, AnswerAction, AnswerButton, AnswerClick
from s2v_cogs.answers.candidate_posting import CandidatePosting
from s2v_cogs.answers.marking import AnswerMarker
from s2v_cogs.answers.voting import Voting
from s2v_cogs.ui.reply import Reply
from s2v_cogs.ui.responder import Responder


class SuggestionClicks(commands.Cog, name=COG_NAME):
    """Receives the clicks on every `AnswerButton`."""

    def __init__(
        self,
        bot: commands.Bot,
        respond: Responder,
        voting: Voting,
        requests: ApprovalRequests,
        posting: CandidatePosting,
        marker: AnswerMarker,
    ) -> None:
        self._bot = bot
        self._respond = respond
        self._voting = voting
        self._requests = requests
        self._posting = posting
        self._marker = marker

    async def cog_load(self) -> None:
        self._bot.add_dynamic_items(AnswerButton)

    async def cog_unload(self) -> None:
        self._bot.remove_dynamic_items(AnswerButton)

    async def click(self, interaction: discord.Interaction, click: AnswerClick) -> None:
        await self._respond(interaction, partial(self._route, click=click), aside=True)

    async def _route(self, reply: Reply, click: AnswerClick) -> None:
        match AnswerAction(click.action):
            case AnswerAction.SOLVED:
                await self._voting.vote(reply, click.id, helped=True)
            case AnswerAction.REJECTED:
                await self._voting.vote(reply, click.id, helped=False)
            case AnswerAction.SHOW:
                await self._requests.show(reply, click.id)
            case AnswerAction.APPROVE:
                await self._requests.approve(reply, click.id)
            case AnswerAction.DISMISS:
                await self._requests.dismiss(reply, click.id)
            case AnswerAction.POST:
                await self._posting.post(reply, click)
            case AnswerAction.UNMARK:
                await self._marker.unmark(reply, click.message_id)
