"""Turn suggestions on and off in a channel."""

from dataclasses import dataclass

import discord
from discord.abc import Snowflake

from s2v.store.tables.settings import Settings
from s2v_cogs.access import channels
from s2v_cogs.access.channels import TO_POST, Channel
from s2v_cogs.access.indexed_places import IndexedPlaces
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui import arguments
from s2v_cogs.ui.language import permission_names
from s2v_cogs.ui.reply import Reply


@dataclass(frozen=True)
class SuggestSettings:
    """Carries out `/s2v suggest on` and `off`."""

    settings: Settings
    indexed: IndexedPlaces

    async def turn_on(
        self,
        reply: Reply,
        channel: Snowflake,
        review: Snowflake | None = None,
        answers: str | None = None,
    ) -> None:
        guild = reply.guild
        help_channel = await arguments.channel(reply, channel.id)
        staff = await arguments.channel(reply, review.id) if review else None
        if not self.indexed.has_intents:
            raise Refusal("missing_intent")
        if not isinstance(help_channel, Channel):
            raise Refusal("suggest_kind")
        if staff is not None and not isinstance(staff, discord.TextChannel):
            raise Refusal("staff_kind")
        if staff == help_channel:
            raise Refusal("staff_kind")
        _require_bot_has(reply, help_channel, _needed_to_suggest(help_channel))
        if staff:
            _require_bot_has(reply, staff, TO_POST)

        before = self.settings.help_channels.get(guild.id, {}).get(help_channel.id)
        confirmed_only = (
            answers == "confirmed" if answers else bool(before and before.confirmed_only)
        )
        staff_id = staff.id if staff else None
        # Changing which answers are shown mustn't end their approval.
        if answers and before and not staff:
            staff_id = before.staff_channel_id
        await self.settings.suggest_in(guild.id, help_channel.id, staff_id, confirmed_only)
        lines = [reply.say("suggest_on", channel=help_channel.mention)]
        lines.append(reply.say("suggest_confirmed" if confirmed_only else "suggest_unconfirmed"))
        if staff_id:
            lines.append(reply.say("suggest_reviewed", channel=f"<#{staff_id}>"))
        if not self.indexed.is_on(guild, channels.place_of(help_channel)):
            lines.append(reply.say("suggest_unindexed"))
        await reply.show_lines(lines)

    async def turn_off(self, reply: Reply, channel: Snowflake | None) -> None:
        guild_id = reply.guild.id
        help_channels = self.settings.help_channels.get(guild_id, {})
        if not channel:
            await self.settings.stop_suggesting(guild_id, help_channels)
            await reply.show(reply.say("suggest_all_off"))
        elif channel.id in help_channels:
            await self.settings.stop_suggesting(guild_id, [channel.id])
            await reply.show(reply.say("suggest_off"))
        else:
            raise Refusal("suggest_was_off")


def _needed_to_suggest(channel: Channel) -> discord.Permissions:
    needed = discord.Permissions(TO_POST.value, read_message_history=True)
    if isinstance(channel, discord.ForumChannel):
        needed.update(send_messages=False, send_messages_in_threads=True)
    return needed


def _require_bot_has(reply: Reply, channel: Channel, needed: discord.Permissions) -> None:
    missing = needed & ~channel.permissions_for(reply.guild.me)
    if missing.value:
        names = permission_names(reply.language, missing)
        raise Refusal("suggest_closed", channel=channel.mention, names=names)
