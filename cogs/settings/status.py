"""What `/s2v status` says."""

from collections import Counter

import discord

from s2v.records.message import Place
from s2v_cogs.access import audience, channels, coverage
from s2v_cogs.access.channels import Channel, Source
from s2v_cogs.review import sensitivity
from s2v_cogs.services import Services
from s2v_cogs.ui.language import permission_names
from s2v_cogs.ui.reply import Reply

TO_ANSWER = discord.Permissions(send_messages=True, send_messages_in_threads=True, embed_links=True)
"""What `!similar` needs on top of reading. Slash commands need nothing."""


async def status_lines(services: Services, reply: Reply) -> list[str]:
    guild, app, backfill = reply.guild, services.app, services.backfill
    rules = app.tables.settings.rules.get(guild.id, {})

    def row_of(place: Place) -> int:
        """Threads count under their channel, unless they were named."""
        return place.id if place.id in rules else place.parent_id

    tallies = await app.tables.places.tallies(guild.id)
    counts: Counter[int] = Counter()
    for tally in tallies:
        counts[row_of(tally.place)] += tally.messages
    failed = set(map(row_of, backfill.failed(guild.id)))
    unread = set(map(row_of, backfill.waiting(guild.id)))
    unread |= {row_of(tally.place) for tally in tallies if tally.unfinished}

    def state(source: Source, channel: Channel) -> str:
        place = channels.place_of(source)
        if not (coverage.covers(rules, guild, place) or coverage.is_undecided(rules, guild, place)):
            return reply.say("state_paused")
        if (missing := audience.bot_lacks(channel)).value:
            return reply.say("state_unreadable", names=permission_names(reply.language, missing))
        if not services.indexed.has_intents:
            return reply.say("state_stopped")
        key = "failed" if source.id in failed else "reading" if source.id in unread else "done"
        missing = TO_ANSWER & ~channel.permissions_for(guild.me)
        names = permission_names(reply.language, missing)
        return reply.say(f"state_{key}") + (reply.say("state_mute", names=names) if names else "")

    named = [id for id, rule in rules.items() if rule.parent_id and rule.on]
    threads = [await channels.find(guild, id) for id in named]
    sources = [
        source
        for source in (*channels.channels_of(guild), *threads)
        if isinstance(source, Source)
        and (counts[source.id] or coverage.covers(rules, guild, channels.place_of(source)))
    ]
    visible = await reply.audience.visible(sources)
    lines = [
        reply.say("status_row", channel=s.mention, count=counts[s.id], state=state(s, channel))
        for s in sources
        if s.id in visible and (channel := channels.parent_of(s))
    ]
    if hidden := len(sources) - len(lines):
        lines.append(reply.say("status_hidden", count=hidden))
    listed = {source.id for source in sources}
    unviewable = [
        channel
        for channel in filter(channels.is_hidden, channels.channels_of(guild))
        if channel.id in listed or coverage.is_undecided(rules, guild, channels.place_of(channel))
    ]
    if unviewable:
        lines.append(reply.say("status_unviewable", count=len(unviewable)))
    if lost := threads.count(None):
        lines.append(reply.say("status_lost_threads", count=lost))
    lines = lines or [reply.say("not_indexed")]
    if await app.tables.messages.has_stale(guild.id):
        lines.append(reply.say("note_rebuilding"))
    if days := app.tables.settings.retention.get(guild.id):
        lines.append(reply.say("retention_is", count=days))
    if guild.id in app.tables.settings.logs:
        lines += ["", *await sensitivity.summary(app.tables.settings, reply)]
    helped = app.tables.settings.help_channels.get(guild.id, {})
    mentions = await reply.mentions(filter(None, [*helped, *helped.values()]))
    for channel_id, staff_id in helped.items():
        approval = (
            f" {reply.say('suggest_reviewed', channel=mentions[staff_id])}" if staff_id else ""
        )
        lines.append(reply.say("suggest_on", channel=mentions[channel_id]) + approval)
    if not services.indexed.has_intents:
        lines.insert(0, reply.say("missing_intent"))
    return lines
