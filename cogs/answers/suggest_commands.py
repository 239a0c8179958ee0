"""`/s2v suggest`: choose the help channels, in which new questions get a suggestion."""

from functools import partial
from typing import Any

from discord import app_commands

from s2v_cogs.answers.suggest_settings import SuggestSettings
from s2v_cogs.ui.arguments import ChannelOption
from s2v_cogs.ui.checks import require_manager
from s2v_cogs.ui.prefix_commands import MANAGERS_FORM
from s2v_cogs.ui.responder import Responder

_ANSWER_CHOICES = [
    app_commands.Choice(name="All / 모두", value="all"),
    app_commands.Choice(name="Confirmed only / 확인된것만", value="confirmed"),
]


class SuggestCommands(app_commands.Group, name="suggest", description="Offer earlier answers"):
    """Turns suggestions on and off. Each callback serves the prefix form too."""

    def __init__(self, respond: Responder, settings: SuggestSettings) -> None:
        super().__init__()
        self._respond = respond
        self._settings = settings

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    @app_commands.choices(answers=_ANSWER_CHOICES)
    async def on(
        self,
        origin: Any,
        channel: ChannelOption,
        review: ChannelOption | None = None,
        answers: str | None = None,
    ) -> None:
        """Offer an earlier answer to each new question in a channel

        Args:
            channel: A text, voice or stage channel, or a forum
            review: A staff channel that approves each suggestion first
            answers: Whether unconfirmed answers are shown too
        """
        command = partial(self._settings.turn_on, channel=channel, review=review, answers=answers)
        await self._respond(origin, command, check=require_manager)

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    async def off(self, origin: Any, channel: ChannelOption | None = None) -> None:
        """Stop offering answers: everywhere, or in one channel

        Args:
            channel: A text, voice or stage channel, or a forum
        """
        command = partial(self._settings.turn_off, channel=channel)
        await self._respond(origin, command, check=require_manager)
