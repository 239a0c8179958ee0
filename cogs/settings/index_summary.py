"""What `/s2v index on` says: which channels came in, and why the others were left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import discord

from s2v_cogs.access import audience, channels, coverage
from s2v_cogs.access.channels import Source
from s2v_cogs.access.coverage import Rules, Target
from s2v_cogs.ui.language import permission_names
from s2v_cogs.ui.reply import Reply

_MOST_CHANNELS_NAMED = 12


@dataclass(frozen=True)
class IndexSummary:
    """The part of the answer to `index on` that doesn't change while history is read."""

    text: str
    visible_ids: frozenset[int]
    """The target's channels that the reply's readers may know of."""


async def summarize(reply: Reply, rules: Rules, target: Target) -> IndexSummary:
    """List a target's channels, grouped by what became of them."""
    sources = _sources_in(reply.guild, target)
    visible_ids = await reply.audience.visible(sources)
    by_heading: dict[str, list[Source]] = {reply.say("included"): []}
    for source in sources:
        by_heading.setdefault(_heading(reply, rules, source, target), []).append(source)

    lines = [
        f"{heading} {_names(reply, listed, visible_ids)}" for heading, listed in by_heading.items()
    ]
    if not isinstance(target, discord.Thread):
        lines.append(reply.say("threads_too" if isinstance(target, Source) else "future_too"))
    return IndexSummary("\n".join(lines), visible_ids)


def _sources_in(guild: discord.Guild, target: Target) -> list[Source]:
    sources: list[Source] = [target] if isinstance(target, discord.Thread) else []
    for channel in channels.channels_of(guild):
        if coverage.contains(target, channels.place_of(channel)):
            sources.append(channel)
    return sources


def _heading(reply: Reply, rules: Rules, source: Source, target: Target) -> str:
    """Say that a channel is included, or why it isn't."""
    place = channels.place_of(source)
    channel = channels.parent_of(source)
    if coverage.is_undecided(rules, reply.guild, place):
        return reply.say("left_unviewable")
    if channel and coverage.covers(rules, reply.guild, place):
        missing = audience.bot_lacks(channel)
        if missing.value:
            return reply.say("left_unreadable", names=permission_names(reply.language, missing))
        return reply.say("included")
    if channel and coverage.named_rule(rules, place, channel):
        return reply.say("left_off")
    is_everyone = target.id == reply.guild.id
    return reply.say("left_private" if is_everyone else "left_role")


def _names(reply: Reply, sources: Sequence[Source], visible_ids: frozenset[int]) -> str:
    """Mention the first few channels that the readers may know of, and count the rest."""
    mentions = [source.mention for source in sources if source.id in visible_ids]
    names = mentions[:_MOST_CHANNELS_NAMED]
    if unnamed := len(sources) - len(names):
        names.append(reply.say("more_channels" if names else "channel_count", count=unnamed))
    return " ".join(names) or reply.say("none")
