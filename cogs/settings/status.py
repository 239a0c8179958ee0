"""`/s2v status`: each channel's count and state, then the server's other settings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import discord

from s2v.records.message import Place
from s2v.store.tables.messages import Messages
from s2v.store.tables.places import Places
from s2v.store.tables.settings import Settings
from s2v_cogs.access import audience, channels, coverage
from s2v_cogs.access.channels import Channel, Source
from s2v_cogs.access.coverage import Rules
from s2v_cogs.access.indexed_places import IndexedPlaces
from s2v_cogs.ingest.backfill import Backfill
from s2v_cogs.review import allowed_domains, automation_settings, sensitivity
from s2v_cogs.settings.invite import TO_ANSWER
from s2v_cogs.ui.language import permission_names
from s2v_cogs.ui.reply import Reply


@dataclass(frozen=True)
class _History:
    """How much of a server's history is stored, by the id of the row that shows it."""

    counts: Counter[int]
    failed: set[int]
    unread: set[int]

    def state_key(self, row_id: int) -> str:
        if row_id in self.failed:
            return "state_failed"
        return "state_reading" if row_id in self.unread else "state_done"


@dataclass(frozen=True)
class StatusReport:
    """Writes the status, naming only the channels that its readers may know of."""

    settings: Settings
    places: Places
    messages: Messages
    indexed: IndexedPlaces
    backfill: Backfill
    has_review: bool
    has_suggestions: bool

    async def show(self, reply: Reply) -> None:
        guild_id = reply.guild.id
        lines = []
        if not self.indexed.has_intents:
            lines.append(reply.say("missing_intent"))
        lines += await self._channel_lines(reply) or [reply.say("not_indexed")]
        if self.settings.indexes_anything(guild_id):
            lines += await self._sender_lines(reply)
        if await self.messages.has_stale(guild_id):
            lines.append(reply.say("note_rebuilding"))
        if days := self.settings.retention.get(guild_id):
            lines.append(reply.say("retention_is", count=days))
        if self.has_review and guild_id in self.settings.logs:
            lines.append("")
            lines += await sensitivity.summary(self.settings, reply)
            lines += automation_settings.summary(self.settings, reply)
            lines += allowed_domains.summary(self.settings, reply)
        if self.has_suggestions:
            lines += await self._suggestion_lines(reply)
        await reply.show_lines(lines)

    async def _channel_lines(self, reply: Reply) -> list[str]:
        """Return a row for each channel that is stored or covered, and count those without."""
        guild = reply.guild
        rules = self.settings.rules.get(guild.id, {})
        history = await self._history(guild.id, rules)
        named_threads = [
            await channels.find(guild, thread_id) for thread_id in _named_thread_ids(rules)
        ]
        sources: list[Source] = []
        for source in [*channels.channels_of(guild), *named_threads]:
            if not isinstance(source, Source):
                continue
            is_covered = coverage.covers(rules, guild, channels.place_of(source))
            if is_covered or history.counts[source.id]:
                sources.append(source)

        visible_ids = await reply.audience.visible(sources)
        lines = []
        for source in sources:
            channel = channels.parent_of(source)
            if channel and source.id in visible_ids:
                state = self._state(reply, rules, history, source, channel)
                count = history.counts[source.id]
                lines.append(
                    reply.say("status_row", channel=source.mention, count=count, state=state)
                )

        if hidden := len(sources) - len(lines):
            lines.append(reply.say("status_hidden", count=hidden))
        if unviewable := _count_unviewable(guild, rules, sources):
            lines.append(reply.say("status_unviewable", count=unviewable))
        if lost := named_threads.count(None):
            lines.append(reply.say("status_lost_threads", count=lost))
        return lines

    async def _sender_lines(self, reply: Reply) -> list[str]:
        """Say which messages are left out, and where bots' are not."""
        lines = [reply.say("status_left_out")]
        if channel_ids := self.settings.bot_channels.get(reply.guild.id):
            mentions = await reply.mentions(channel_ids)
            lines.append(reply.say("status_bots", channels=", ".join(sorted(mentions.values()))))
        return lines

    async def _history(self, guild_id: int, rules: Rules) -> _History:
        def row_id(place: Place) -> int:
            """Threads count under their channel, unless they were named."""
            return place.id if place.id in rules else place.parent_id

        tallies = await self.places.tallies(guild_id)
        counts: Counter[int] = Counter()
        unread = {row_id(place) for place in self.backfill.waiting(guild_id)}
        for tally in tallies:
            counts[row_id(tally.place)] += tally.messages
            if tally.unfinished:
                unread.add(row_id(tally.place))
        failed = {row_id(place) for place in self.backfill.failed(guild_id)}
        return _History(counts=counts, failed=failed, unread=unread)

    def _state(
        self, reply: Reply, rules: Rules, history: _History, source: Source, channel: Channel
    ) -> str:
        """Say how a row stands. `channel` is the source itself, or a thread's parent."""
        guild = reply.guild
        place = channels.place_of(source)
        if not (coverage.covers(rules, guild, place) or coverage.is_undecided(rules, guild, place)):
            return reply.say("state_paused")
        missing_to_read = audience.bot_lacks(channel)
        if missing_to_read.value:
            names = permission_names(reply.language, missing_to_read)
            return reply.say("state_unreadable", names=names)
        if not self.indexed.has_intents:
            return reply.say("state_stopped")

        state = reply.say(history.state_key(source.id))
        missing_to_answer = TO_ANSWER & ~channel.permissions_for(guild.me)
        if missing_to_answer.value:
            names = permission_names(reply.language, missing_to_answer)
            state += reply.say("state_mute", names=names)
        return state

    async def _suggestion_lines(self, reply: Reply) -> list[str]:
        """Say where answers are suggested, and which staff channel approves them."""
        help_channels = self.settings.help_channels.get(reply.guild.id, {})
        staff_ids = [staff_id for staff_id, _ in help_channels.values() if staff_id]
        mentions = await reply.mentions([*help_channels, *staff_ids])
        lines = []
        for channel_id, (staff_id, confirmed_only) in help_channels.items():
            line = reply.say("suggest_on", channel=mentions[channel_id])
            line += " " + reply.say(
                "suggest_confirmed" if confirmed_only else "suggest_unconfirmed"
            )
            if staff_id:
                line += " " + reply.say("suggest_reviewed", channel=mentions[staff_id])
            lines.append(line)
        return lines


def _named_thread_ids(rules: Rules) -> list[int]:
    return [target_id for target_id, rule in rules.items() if rule.parent_id and rule.on]


def _count_unviewable(guild: discord.Guild, rules: Rules, listed: Sequence[Source]) -> int:
    """Count the channels that are or may be covered, but that Discord hides from the bot."""
    listed_ids = {source.id for source in listed}
    hidden = [channel for channel in channels.channels_of(guild) if channels.is_hidden(channel)]
    return sum(
        channel.id in listed_ids or coverage.is_undecided(rules, guild, channels.place_of(channel))
        for channel in hidden
    )
