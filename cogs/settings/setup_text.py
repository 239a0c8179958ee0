"""Write the text of `/s2v setup`: each step, how it stands, and what its last choice did."""

from collections.abc import Iterable, Mapping, Sequence

import discord

from s2v.store.tables.settings import Settings
from s2v_cogs.settings import public_language
from s2v_cogs.settings.setup_steps import SetupSteps, Step
from s2v_cogs.ui.excerpts import length
from s2v_cogs.ui.language import permission_names
from s2v_cogs.ui.reply import Reply

_MOST_NAMED = 8
_ANSWER_UNITS = {Step.INDEX: 1300, Step.SUGGEST: 500, Step.REVIEW: 600, Step.LANGUAGE: 100}
"""The room for each step's answers, which together with the rest must fit one embed."""


async def embed(
    reply: Reply,
    steps: SetupSteps,
    answers: Mapping[Step, Sequence[str]],
    missing: discord.Permissions,
) -> discord.Embed:
    """Return the guide. `answers` holds what the commands behind each step last said."""
    blocks = []
    for number, step in enumerate(steps.offered(), start=1):
        chosen = await _chosen(reply, steps.settings, step)
        lines = [
            f"**{number}. {reply.say(f'setup_{step}_title')}**",
            f"✅ {_listed(reply, chosen)}" if chosen else f"⬜ {reply.say(f'setup_{step}_hint')}",
            *_quoted(answers.get(step, ()), _ANSWER_UNITS[step]),
        ]
        blocks.append("\n".join(lines))
    if missing.value:
        blocks.append(reply.say("setup_missing", names=permission_names(reply.language, missing)))
    blocks.append(reply.say("setup_more"))
    return discord.Embed(title=reply.say("setup_title"), description="\n\n".join(blocks))


async def _chosen(reply: Reply, settings: Settings, step: Step) -> list[str]:
    """Name what is on in one step."""
    guild_id = reply.guild.id
    match step:
        case Step.INDEX:
            return await _indexed(reply, settings)
        case Step.SUGGEST:
            return await _mentions(reply, settings.help_channels.get(guild_id, {}))
        case Step.REVIEW:
            log_id = settings.logs.get(guild_id)
            return await _mentions(reply, [log_id] if log_id else [])
        case Step.LANGUAGE:
            language = settings.languages.get(guild_id) or public_language.AUTOMATIC
            return [reply.say(f"setup_language_{language}")]


async def _indexed(reply: Reply, settings: Settings) -> list[str]:
    guild = reply.guild
    names = []
    channel_ids = []
    for target_id, rule in settings.rules.get(guild.id, {}).items():
        if not rule.on:
            continue
        if rule.kind != "role":
            channel_ids.append(target_id)
        elif target_id == guild.id:
            names.append(reply.say("setup_public_channels"))
        elif role := guild.get_role(target_id):
            names.append(role.mention)
    return names + await _mentions(reply, channel_ids)


async def _mentions(reply: Reply, channel_ids: Iterable[int]) -> list[str]:
    mentions = await reply.mentions(channel_ids)
    return sorted(set(mentions.values()))


def _listed(reply: Reply, names: Sequence[str]) -> str:
    listed = ", ".join(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        listed += " " + reply.say("more_channels", count=len(names) - _MOST_NAMED)
    return listed


def _quoted(answers: Sequence[str], room: int) -> list[str]:
    """Quote as many of the answers' lines as fit, each once, and warnings before the rest."""
    distinct = dict.fromkeys(line for answer in answers for line in answer.splitlines() if line)
    quoted: list[str] = []
    for line in sorted(distinct, key=lambda line: not line.startswith("⚠️")):
        room -= length(f"> {line}\n")
        if room < 0:
            return [*quoted, "> …"]
        quoted.append(f"> {line}")
    return quoted
