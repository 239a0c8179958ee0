"""Ask a manager before a setting erases messages."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Self
from weakref import WeakSet

import discord

from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.checks import require_manager
from s2v_cogs.ui.reply import Reply
from s2v_cogs.ui.responder import Responder

_TIMEOUT_SECONDS = 120

OnClick = Callable[[Reply], Awaitable[None]]


class Confirmations:
    """Puts Erase and Cancel buttons under a question, and stops them when s2v is unloaded."""

    def __init__(self, respond: Responder) -> None:
        self._respond = respond
        self._open: WeakSet[discord.ui.View] = WeakSet()

    async def ask(self, reply: Reply, question: str, erase: OnClick) -> None:
        """Call `erase` if the same member confirms in time, and is still a manager."""
        buttons = _EraseOrCancel(self._respond, reply, erase)
        self._open.add(buttons)
        await reply.show(question, view=buttons)

    def close(self) -> None:
        for buttons in list(self._open):
            buttons.stop()


class _EraseOrCancel(discord.ui.View):
    """The buttons under one question."""

    def __init__(self, respond: Responder, question: Reply, erase: OnClick) -> None:
        super().__init__(timeout=_TIMEOUT_SECONDS)
        self._respond = respond
        self._question = question
        self._erase = erase
        self.erase.label = question.say("erase")
        self.cancel.label = question.say("cancel")

    @discord.ui.button(style=discord.ButtonStyle.danger)
    async def erase(self, interaction: discord.Interaction, _: discord.ui.Button[Self]) -> None:
        await self._decide(interaction, self._erase_as_manager)

    @discord.ui.button()
    async def cancel(self, interaction: discord.Interaction, _: discord.ui.Button[Self]) -> None:
        await self._decide(interaction, self._show_cancelled)

    async def on_timeout(self) -> None:
        with suppress(discord.HTTPException):
            await self._show_cancelled(self._question)

    async def _erase_as_manager(self, click: Reply) -> None:
        require_manager(click)
        await self._erase(click)

    async def _show_cancelled(self, reply: Reply) -> None:
        await reply.show(self._question.say("cancelled"))

    async def _decide(self, interaction: discord.Interaction, choice: OnClick) -> None:
        async def by_the_asker(click: Reply) -> None:
            click.language = self._question.language
            if click.user.id != self._question.user.id:
                raise Refusal("not_yours")
            self.stop()  # first, so that a long erasure can't time out as "cancelled"
            await choice(click)

        await self._respond(interaction, by_the_asker)
