"""Set what the bot does about a case without a click, and whom it pings."""

from dataclasses import dataclass, replace

import discord

from s2v.records.enforcement import NO_ACTION, Action, Automation
from s2v.store.tables.settings import Settings
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.language import permission_names
from s2v_cogs.ui.reply import Reply

ACTIONS = {
    "off": NO_ACTION,
    "delete": Action.DELETE,
    "timeout": Action.TIME_OUT,
    "both": Action.DELETE | Action.TIME_OUT,
}
"""By the value of a command's choice."""
_NAMES = {action: name for name, action in ACTIONS.items()}


@dataclass(frozen=True)
class AutomationSettings:
    """Carries out `/s2v review auto` and `/s2v review ping`."""

    settings: Settings

    async def set_action(self, reply: Reply, action: Action, *, for_surest: bool) -> None:
        """Set the action for the surest new cases, or else for confirmed spam."""
        present = self.settings.automation(reply.guild.id)
        if for_surest:
            await self._set(reply, replace(present, on_surest_cases=action))
        else:
            await self._set(reply, replace(present, on_confirmed_spam=action))

    async def set_ping(self, reply: Reply, role: discord.Role | None) -> None:
        if role and role.is_default():
            raise Refusal("ping_everyone")
        present = self.settings.automation(reply.guild.id)
        await self._set(reply, replace(present, ping_role_id=role.id if role else None))

    async def _set(self, reply: Reply, automation: Automation) -> None:
        await self.settings.set_automation(reply.guild.id, automation)
        lines = summary(self.settings, reply)
        if automation.on_confirmed_spam or automation.on_surest_cases:
            lines.append(reply.say("auto_limits"))
        if reply.guild.id not in self.settings.logs:
            lines.append(reply.say("review_is_off"))
        await reply.show_lines(lines)


def summary(settings: Settings, reply: Reply) -> list[str]:
    """List the standing settings, and what the bot lacks to carry them out."""
    guild = reply.guild
    automation = settings.automation(guild.id)
    lines = [
        reply.say("auto_on_spam", action=_worded(reply, automation.on_confirmed_spam)),
        reply.say("auto_on_surest", action=_worded(reply, automation.on_surest_cases)),
    ]
    actions = automation.on_confirmed_spam | automation.on_surest_cases
    needed = discord.Permissions(
        manage_messages=Action.DELETE in actions,
        moderate_members=Action.TIME_OUT in actions,
    )
    missing = needed & ~guild.me.guild_permissions
    if missing.value:
        lines.append(reply.say("auto_cannot_act", names=permission_names(reply.language, missing)))

    role = guild.get_role(automation.ping_role_id or 0)
    lines.append(reply.say("ping_is", role=role.mention) if role else reply.say("ping_is_off"))
    log = guild.get_channel(settings.logs.get(guild.id, 0))
    may_ping_any_role = not log or log.permissions_for(guild.me).mention_everyone
    if role and not role.mentionable and not may_ping_any_role:
        lines.append(reply.say("ping_cannot"))
    return lines


def _worded(reply: Reply, action: Action) -> str:
    return reply.say(f"auto_{_NAMES[action]}")
