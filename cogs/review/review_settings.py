"""Turn raid review on and off, and set how closely places and roles are watched."""

from dataclasses import dataclass

import discord

from s2v.records.case import Level
from s2v.records.enforcement import Automation
from s2v.review.service import ReviewService
from s2v.store.tables.settings import Settings
from s2v_cogs.access import audience
from s2v_cogs.access.channels import TO_POST
from s2v_cogs.access.indexed_places import IndexedPlaces
from s2v_cogs.refusal import Refusal
from s2v_cogs.review import automation_settings, sensitivity
from s2v_cogs.ui import arguments
from s2v_cogs.ui.arguments import ChannelOption
from s2v_cogs.ui.language import permission_names
from s2v_cogs.ui.reply import Reply


def needed_to_act(guild: discord.Guild) -> discord.Permissions:
    """Return what the bot needs to delete a case's copies and time out their authors."""
    return discord.Permissions(
        manage_messages=True,
        moderate_members=True,
        manage_threads=bool(guild.forums),
    )


@dataclass(frozen=True)
class ReviewSettings:
    """Carries out the `/s2v review` commands that change a setting."""

    settings: Settings
    indexed: IndexedPlaces
    review: ReviewService

    async def turn_on(self, reply: Reply, channel: discord.abc.Snowflake) -> None:
        guild = reply.guild
        log = await arguments.channel(reply, channel.id)
        if not self.indexed.has_intents:
            raise Refusal("missing_intent")
        if not isinstance(log, discord.TextChannel):
            raise Refusal("log_kind")
        missing = TO_POST & ~log.permissions_for(guild.me)
        if missing.value:
            raise Refusal("log_closed", names=permission_names(reply.language, missing))
        await self.settings.set_log(guild.id, log.id)
        lines = [reply.say("review_on", channel=log.mention)]
        if self.settings.automation(guild.id) == Automation():
            lines.append(reply.say("review_only_clicks"))
        else:
            lines += automation_settings.summary(self.settings, reply)
        await reply.show_lines(lines + self._warnings(reply, log))

    async def turn_off(self, reply: Reply) -> None:
        await self.settings.set_log(reply.guild.id, None)
        self.review.close(reply.guild.id)
        await reply.show(reply.say("review_off"))

    async def set_level(
        self,
        reply: Reply,
        level: Level | None,
        channel: ChannelOption | None,
        role: discord.Role | None = None,
    ) -> None:
        """Set the level of a channel, a role or else the server. None takes a setting away."""
        if channel and role:
            raise Refusal("one_target")
        if channel:
            target_id = (await arguments.channel(reply, channel.id)).id
        elif role:
            target_id = role.id
        elif level in ("off", None):
            raise Refusal("one_target")
        else:
            target_id = reply.guild.id
        await self.settings.set_level(reply.guild.id, target_id, level)
        await reply.show_lines(await sensitivity.summary(self.settings, reply))

    def _warnings(self, reply: Reply, log: discord.TextChannel) -> list[str]:
        """Name what would keep review from working as a manager expects."""
        guild = reply.guild
        warnings = []
        if not self.settings.indexes_anything(guild.id):
            warnings.append(reply.say("not_indexed"))
        missing = needed_to_act(guild) & ~guild.me.guild_permissions
        if missing.value:
            names = permission_names(reply.language, missing)
            warnings.append(reply.say("review_cannot_act", names=names))
        if not audience.lacking(guild.default_role, log).value:
            warnings.append(reply.say("log_public"))
        return warnings
