"""`/s2v report`: what is asked most, what has no answer, and how suggestions were received."""

import asyncio
import io
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

import discord

from s2v.answers.chart import stacked_bars
from s2v.answers.terms import terms_of
from s2v.isolation import isolated
from s2v.records.answer import State
from s2v.records.ids import time_of
from s2v.records.message import Message
from s2v.review.service import MAX_HISTORY
from s2v_cogs import clock
from s2v_cogs.access.channels import link_to
from s2v_cogs.services import Services
from s2v_cogs.ui.excerpts import excerpt
from s2v_cogs.ui.reply import Reply

_LISTED, _BARS, _DAY = 5, 31, 86_400
_COLOURS = ("#78b159", "#55acee", "#dd2e44")  # those of 🟩🟦🟥, which are the legend
_STATES: tuple[State, ...] = ("solved", "rejected", "posted", "pending", "dismissed")


_says_something = isolated(lambda text: bool(terms_of(text).content), False)


async def report(services: Services, reply: Reply, days: int) -> None:
    app, guild, now = services.app, reply.guild, clock.now()
    with services.reporting.alone(guild.id):
        places = await app.tables.places.of_guild(guild.id)
        gates = await services.prover.for_audience(reply.audience)
        access_channel_ids = await gates.check_all()
        questions, groups = await app.review.groups(
            [place for place in places if place.access_channel_id in access_channel_ids],
            now - days * _DAY,
            asking=True,
        )
        levels = await app.tables.answers.levels_by_id(
            [q.id for q in questions], access_channel_ids
        )
        made = await app.tables.suggestions.since(guild.id, now - days * _DAY)
        made = [each for each in made if each[0] in access_channel_ids]
        levels |= {id: 2 for _, id, state in made if id and state == "solved"}

        grouped = {position for group in groups for position, _ in group.members}
        sets = [[questions[position] for position, _ in group.members] for group in groups]
        sets += [[q] for at, q in reversed(list(enumerate(questions))) if at not in grouped]
        repeated = await _first(services, guild, [s for s in sets if len(s) > 1])
        unanswered = await _first(
            services, guild, [s for s in sets if not any(q.id in levels for q in s)]
        )
        chart = await asyncio.to_thread(_chart, questions, levels, now, days)

    counts, states = Counter(levels.get(q.id, 0) for q in questions), Counter(s for *_, s in made)
    summary = reply.say(
        "report_questions", days=days, answered=counts[2], replied=counts[1], open=counts[0]
    )
    lines: list[tuple[Message | None, str]] = [
        (None, summary),
        (None, reply.say("report_suggestions", **{state: states[state] for state in _STATES})),
    ]
    for key, chosen in [("report_repeated", repeated), ("report_unanswered", unanswered)]:
        lines.append((None, reply.say(key) + ("" if chosen else f" {reply.say('none')}")))
        for first, *others in chosen:
            link = f"[{reply.say('jump')}]({link_to(first.place, first.id)})"
            lines.append(
                (first, f"`×{len(others) + 1}` {excerpt(first.text, guild, 150)} · {link}")
            )
    notes = [reply.say("note_latest", count=MAX_HISTORY)] * (len(questions) >= MAX_HISTORY)
    file = discord.File(io.BytesIO(chart), "s2v-report.png")
    can_attach = (
        isinstance(reply.origin, discord.Interaction) or reply.origin.bot_permissions.attach_files
    )
    notes += [] if can_attach else [reply.say("note_no_chart")]
    await services.quotes.post(
        reply, "report", lines, " ".join(notes), None, file if can_attach else None
    )


async def _first(
    services: Services, guild: discord.Guild, sets: Sequence[list[Message]]
) -> list[list[Message]]:
    """Return the first few sets whose question says something, and is still on Discord."""
    some = sets[: 40 * _LISTED]
    clear = await asyncio.to_thread(lambda: [s for s in some if _says_something(s[0].text)])
    there = await services.rechecker.unchanged([s[0] for s in clear[: 2 * _LISTED]])
    return [each for each in clear if each[0] in there][:_LISTED]


def _chart(questions: Collection[Message], levels: dict[int, int], now: float, days: int) -> bytes:
    span = -(-days // _BARS) * _DAY
    bars = [[0, 0, 0] for _ in range(-(-days * _DAY // span))]
    for question in questions:
        age = min(max(int((now - time_of(question.id)) // span), 0), len(bars) - 1)
        bars[-1 - age][2 - levels.get(question.id, 0)] += 1
    ends = (datetime.fromtimestamp(now - age * span, UTC) for age in reversed(range(len(bars))))
    return stacked_bars([f"{end:%m-%d}" for end in ends], bars, _COLOURS)
