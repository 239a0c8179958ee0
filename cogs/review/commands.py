"""`/s2v review`: the commands' definitions, and who may use each."""

from functools import partial
from typing import Any, cast

import discord
from discord import app_commands
from discord.app_commands import Choice, Range

from s2v.records.case import Level
from s2v_cogs.review.allowed_domains import AllowedDomains
from s2v_cogs.review.automation_settings import ACTIONS, AutomationSettings
from s2v_cogs.review.case_queue import CaseQueue
from s2v_cogs.review.history_reports import HistoryReports
from s2v_cogs.review.review_settings import ReviewSettings
from s2v_cogs.ui import arguments
from s2v_cogs.ui.arguments import ChannelOption
from s2v_cogs.ui.checks import require_manager, require_moderator
from s2v_cogs.ui.prefix_commands import MANAGERS_FORM, MODERATORS_FORM
from s2v_cogs.ui.reply import Reply
from s2v_cogs.ui.responder import Responder

_LEVELS = [
    Choice(name="Low / 낮음", value="low"),
    Choice(name="Normal / 보통", value="normal"),
    Choice(name="High / 높음", value="high"),
]
_CASES = [
    Choice(name="Confirmed spam / 확정스팸", value="spam"),
    Choice(name="Surest new cases / 확실한도배", value="surest"),
]
_ACTIONS = [
    Choice(name="Off / 끄기", value="off"),
    Choice(name="Delete / 삭제", value="delete"),
    Choice(name="Time out / 타임아웃", value="timeout"),
    Choice(name="Both / 모두", value="both"),
]


class ReviewCommands(app_commands.Group, name="review", description="Review raids and reposts"):
    """The commands of raid review. Each callback serves the prefix form too."""

    def __init__(
        self,
        respond: Responder,
        settings: ReviewSettings,
        automation: AutomationSettings,
        domains: AllowedDomains,
        queue: CaseQueue,
        history: HistoryReports,
    ) -> None:
        super().__init__()
        self._respond = respond
        self._settings = settings
        self._automation = automation
        self._domains = domains
        self._queue = queue
        self._history = history

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    async def on(self, origin: Any, channel: ChannelOption) -> None:
        """Watch the indexed channels, and post a case for each raid

        Args:
            channel: The text channel for cases
        """
        command = partial(self._settings.turn_on, channel=channel)
        await self._respond(origin, command, check=require_manager)

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    async def off(self, origin: Any) -> None:
        """Stop watching. Cases stay until they expire"""
        await self._respond(origin, self._settings.turn_off, check=require_manager)

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    @app_commands.choices(level=_LEVELS)
    async def sensitivity(
        self, origin: Any, level: str, channel: ChannelOption | None = None
    ) -> None:
        """Set how soon copies make a case: everywhere, or where you name

        Args:
            level: High needs fewer and looser copies
            channel: A channel, thread or category
        """
        command = partial(self._settings.set_level, level=cast(Level, level), channel=channel)
        await self._respond(origin, command, check=require_manager)

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    async def exempt(
        self, origin: Any, channel: ChannelOption | None = None, role: discord.Role | None = None
    ) -> None:
        """Stop watching a channel or a role

        Args:
            channel: A channel, thread or category
            role: The members with this role
        """
        command = partial(self._settings.set_level, level="off", channel=channel, role=role)
        await self._respond(origin, command, check=require_manager)

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    async def include(
        self, origin: Any, channel: ChannelOption | None = None, role: discord.Role | None = None
    ) -> None:
        """Take away a channel's or a role's own setting

        Args:
            channel: A channel, thread or category
            role: The members with this role
        """
        command = partial(self._settings.set_level, level=None, channel=channel, role=role)
        await self._respond(origin, command, check=require_manager)

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    @app_commands.choices(cases=_CASES, action=_ACTIONS)
    async def auto(self, origin: Any, cases: str, action: str) -> None:
        """Delete copies or time out accounts without a click

        Args:
            cases: Which cases this is for
            action: What to do. A time-out lasts an hour
        """
        command = partial(
            self._automation.set_action, action=ACTIONS[action], for_surest=cases == "surest"
        )
        await self._respond(origin, command, check=require_manager)

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    async def ping(self, origin: Any, role: discord.Role | None = None) -> None:
        """Ping a role on each new case

        Args:
            role: Leave it out to ping nobody
        """
        command = partial(self._automation.set_ping, role=role)
        await self._respond(origin, command, check=require_manager)

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    async def allow(self, origin: Any, domain: str) -> None:
        """Treat a domain's links as familiar

        Args:
            domain: A domain, or a link to it
        """
        command = partial(self._domains.allow, typed=domain)
        await self._respond(origin, command, check=require_manager)

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    async def disallow(self, origin: Any, domain: str) -> None:
        """Take a domain off the allowed list

        Args:
            domain: A domain, or a link to it
        """
        command = partial(self._domains.disallow, typed=domain)
        await self._respond(origin, command, check=require_manager)

    @app_commands.command(extras=MODERATORS_FORM.as_extras())
    async def queue(self, origin: Any) -> None:
        """List the cases that wait for a moderator"""
        await self._respond(origin, self._queue.show, check=require_moderator)

    @app_commands.command(extras=MODERATORS_FORM.as_extras())
    async def groups(
        self, origin: Any, channel: ChannelOption | None = None, days: Range[int, 1, 365] = 7
    ) -> None:
        """Group stored posts by similarity, largest first, with a CSV file

        Args:
            channel: Only in this channel, thread or category
            days: Only from the last so many days
        """

        async def command(reply: Reply) -> None:
            within = await arguments.channel(reply, channel.id) if channel else None
            await self._history.groups(reply, within, days)

        await self._respond(origin, command, check=require_moderator)

    @app_commands.command(extras=MODERATORS_FORM.as_extras())
    @app_commands.choices(sensitivity=_LEVELS)
    async def replay(
        self, origin: Any, days: Range[int, 1, 365] = 7, sensitivity: str | None = None
    ) -> None:
        """Show the cases that stored history would have raised

        Args:
            days: Only from the last so many days
            sensitivity: To try in place of the present settings
        """
        command = partial(self._history.replay, days=days, level=cast(Level | None, sensitivity))
        await self._respond(origin, command, check=require_moderator)
