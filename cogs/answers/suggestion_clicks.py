"""Route each click on a suggestion or an answer to what handles it."""

from functools import partial

import discord
from discord.ext import commands

from s2v_cogs.answers.answer_list import AnswerList
from s2v_cogs.answers.answer_queue import AnswerQueue
from s2v_cogs.answers.approval_requests import ApprovalRequests
from s2v_cogs.answers.buttons import COG_NAME, AnswerAction, AnswerButton, AnswerClick
from s2v_cogs.answers.candidate_posting import CandidatePosting
from s2v_cogs.answers.marking import AnswerMarker
from s2v_cogs.answers.voting import Voting
from s2v_cogs.ui.checks import require_moderator
from s2v_cogs.ui.reply import Reply
from s2v_cogs.ui.responder import Responder

_ON_A_MODERATORS_LIST = (
    AnswerAction.LIST,
    AnswerAction.QUEUE,
    AnswerAction.KEEP,
    AnswerAction.DROP,
)
"""These redraw the list that they are on. Any other click is answered privately."""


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
        answer_list: AnswerList,
        queue: AnswerQueue,
    ) -> None:
        self._bot = bot
        self._respond = respond
        self._voting = voting
        self._requests = requests
        self._posting = posting
        self._marker = marker
        self._answer_list = answer_list
        self._queue = queue

    async def cog_load(self) -> None:
        self._bot.add_dynamic_items(AnswerButton)

    async def cog_unload(self) -> None:
        self._bot.remove_dynamic_items(AnswerButton)

    async def click(self, interaction: discord.Interaction, click: AnswerClick) -> None:
        route = partial(self._route, click=click)
        if click.action == AnswerAction.CORRECT:
            form = partial(self._queue.correction_form, click=click)
            await self._respond.open_form(interaction, form, check=require_moderator)
        elif click.action in _ON_A_MODERATORS_LIST:
            await self._respond(interaction, route, check=require_moderator)
        else:
            await self._respond(interaction, route, aside=True)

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
            case AnswerAction.REPICK:
                await self._marker.list_questions(reply, click.message_id)
            case AnswerAction.PICK:
                await self._marker.pick(reply, click.id, click.message_id)
            case AnswerAction.LIST:
                await self._answer_list.latest(reply, before_id=click.id)
            case AnswerAction.QUEUE:
                await self._queue.show(reply, start=click.message_id)
            case AnswerAction.KEEP:
                await self._queue.keep(reply, click)
            case AnswerAction.DROP:
                await self._queue.drop(reply, click)
