"""`/s2v review`"""

from datetime import UTC, datetime
from typing import Any, cast

import discord
from discord import app_commands
from discord.app_commands import Choice, Range

from s2v.records.case import Level
from s2v_cogs import clock
from s2v_cogs.access import audience
from s2v_cogs.access.channels import TO_POST
from s2v_cogs.refusal import Refusal
from s2v_cogs.review import sensitivity
from s2v_cogs.review.buttons import CaseControl, CasePage
from s2v_cogs.review.history_reports import Reports
from s2v_cogs.services import Services
from s2v_cogs.ui import arguments
from s2v_cogs.ui.arguments import ChannelOption
from s2v_cogs.ui.language import permission_names
from s2v_cogs.ui.reply import Origin, Reply, require_manager, require_moderator

_TO_ACT = discord.Permissions(manage_messages=True, moderate_members=True)
_LEVELS = [
    Choice(name="Low / 낮음", value="low"),
    Choice(name="Normal / 보통", value="normal"),
    Choice(name="High / 높음", value="high"),
]
_QUEUED = 20


class ReviewCommands(app_commands.Group, name="review", description="Review raids and reposts"):
    """Each callback serves the prefix form too."""

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services, self._settings = services, services.app.tables.settings
        self._reports = Reports(services)

    @app_commands.command()
    async def on(self, origin: Any, channel: ChannelOption) -> None:
        """Watch the indexed channels, and post a case for each raid

        Args:
            channel: The text channel for cases
        """

        async def command(reply: Reply) -> None:
            guild, log = reply.guild, await arguments.channel(reply, channel.id)
            if not self._services.indexed.has_intents:
                raise Refusal("missing_intent")
            if not isinstance(log, discord.TextChannel):
                raise Refusal("log_kind")
            if (missing := TO_POST & ~log.permissions_for(guild.me)).value:
                raise Refusal("log_closed", names=permission_names(reply.language, missing))
            await self._settings.set_log(guild.id, log.id)
            lines = [reply.say("review_on", channel=log.mention)]
            if not self._settings.indexes_anything(guild.id):
                lines.append(reply.say("not_indexed"))
            to_act = discord.Permissions(_TO_ACT.value, manage_threads=bool(guild.forums))
            if (missing := to_act & ~guild.me.guild_permissions).value:
                names = permission_names(reply.language, missing)
                lines.append(reply.say("review_cannot_act", names=names))
            if not audience.lacking(guild.default_role, log).value:
                lines.append(reply.say("log_public"))
            await reply.show_lines(lines)

        await self._services.respond(origin, command, check=require_manager)

    @app_commands.command()
    async def off(self, origin: Any) -> None:
        """Stop watching. Cases stay until they expire"""

        async def command(reply: Reply) -> None:
            await self._settings.set_log(reply.guild.id, None)
            self._services.app.review.close(reply.guild.id)
            await reply.show(reply.say("review_off"))

        await self._services.respond(origin, command, check=require_manager)

    @app_commands.command()
    @app_commands.choices(level=_LEVELS)
    async def sensitivity(
        self, origin: Any, level: str, channel: ChannelOption | None = None
    ) -> None:
        """Set how soon copies make a case: everywhere, or where you name

        Args:
            level: High needs fewer and looser copies
            channel: A channel, thread or category
        """
        await self._set_level(origin, cast(Level, level), channel, None)

    @app_commands.command()
    async def exempt(
        self, origin: Any, channel: ChannelOption | None = None, role: discord.Role | None = None
    ) -> None:
        """Stop watching a channel or a role

        Args:
            channel: A channel, thread or category
            role: The members with this role
        """
        await self._set_level(origin, "off", channel, role)

    @app_commands.command()
    async def include(
        self, origin: Any, channel: ChannelOption | None = None, role: discord.Role | None = None
    ) -> None:
        """Take away a channel's or a role's own setting

        Args:
            channel: A channel, thread or category
            role: The members with this role
        """
        await self._set_level(origin, None, channel, role)

    @app_commands.command()
    async def queue(self, origin: Any) -> None:
        """List the cases that wait for a moderator"""
        await self._services.respond(origin, self._queue, check=require_moderator)

    @app_commands.command()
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
            await self._reports.groups(reply, within, days)

        await self._services.respond(origin, command, check=require_moderator)

    @app_commands.command()
    @app_commands.choices(sensitivity=_LEVELS)
    async def replay(
        self, origin: Any, days: Range[int, 1, 365] = 7, sensitivity: str | None = None
    ) -> None:
        """Show the cases that stored history would have raised

        Args:
            days: Only from the last so many days
            sensitivity: To try in place of the present settings
        """
        await self._services.respond(
            origin,
            lambda reply: self._reports.replay(reply, days, cast(Level | None, sensitivity)),
            check=require_moderator,
        )

    async def _set_level(
        self,
        origin: Origin,
        level: Level | None,
        channel: ChannelOption | None,
        role: discord.Role | None,
    ) -> None:
        async def command(reply: Reply) -> None:
            guild = reply.guild
            if (channel and role) or (level in ("off", None) and not channel and not role):
                raise Refusal("one_target")
            target = await arguments.channel(reply, channel.id) if channel else role or guild
            await self._settings.set_level(guild.id, target.id, level)
            await reply.show_lines(await sensitivity.summary(self._settings, reply))

        await self._services.respond(origin, command, check=require_manager)

    async def _queue(self, reply: Reply) -> None:
        cases = self._services.app.tables.cases
        waiting = await cases.waiting(reply.guild.id, clock.now())
        if not waiting:
            is_on = reply.guild.id in self._settings.logs
            raise Refusal("queue_empty" if is_on else "review_is_off")
        lines, options = [], []
        for case in waiting[:_QUEUED]:
            title = reply.say("case_title", id=case.id, kind=reply.say(f"kind_{case.kind}"))
            link = f"https://discord.com/channels/{case.guild_id}/{case.card_channel_id}/{case.card_id}"
            facts = [
                f"[{title}]({link})" if case.card_id else title,
                reply.say("case_copies", count=await cases.count(case.id)),
                discord.utils.format_dt(datetime.fromtimestamp(case.last_at, UTC), "R"),
            ]
            lines.append(" · ".join(facts))
            options.append(discord.SelectOption(label=title, value=str(case.id)))
        if rest := len(waiting) - len(lines):
            lines.append(reply.say("more_channels", count=rest))
        menu = discord.ui.Select[Any](placeholder=reply.say("queue_open"), options=options)
        await reply.show(
            embed=discord.Embed(title=reply.say("queue"), description="\n".join(lines)),
            view=discord.ui.View(timeout=None).add_item(CaseControl(menu, "open", CasePage(0))),
        )
