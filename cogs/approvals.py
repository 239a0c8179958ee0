"""Read Discord's signs that a message is an answer: a ✅, or a forum post's solved tag."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import discord

from s2v.records import Approval, Place
from s2v_cogs import channels, members

TICK = "✅"
SOLVED = Approval(0, "solved", by_moderator=True)
_REACTORS = 25
_SOLVED_TAG = re.compile(r"\b(?:solved|resolved|answered|fixed)\b|해결|답변\s?완료|^\W*완료", re.I)
_UNSOLVED_TAG = re.compile(
    r"\b(?:not|un|to be)\b|미\s?(?:해결|완료)|안\s?[됨된]|못|중|요청|필요|법|불가", re.I
)


def tick_on(message: discord.Message) -> discord.Reaction | None:
    return next((each for each in message.reactions if each.emoji == TICK), None)


def by(member: discord.Member, source: object, *, is_tick: bool) -> Approval:
    moderates = members.is_moderator(member, filter(None, [channels.parent_of(source)]))
    return Approval(member.id, "tick" if is_tick else "mark", moderates)


async def ticks(
    messages: Sequence[discord.Message], guild: discord.Guild, place: Place
) -> dict[int, tuple[Approval, ...]]:
    """Return, by message, who ticked those of one place's messages that could be answers."""
    reactors: dict[int, list[int]] = {}
    for message in messages:
        if (tick := tick_on(message)) and (message.reference or place.id != place.parent_id):
            with suppress(discord.NotFound):
                reactors[message.id] = [
                    u.id async for u in tick.users(limit=_REACTORS) if not u.bot
                ]
    found = await members.look_up(guild, (id for ids in reactors.values() for id in ids))
    channel = guild.get_channel(place.parent_id)
    return {
        message_id: tuple(
            by(found[id], channel, is_tick=True) if id in found else Approval(id, "tick")
            for id in ids
        )
        for message_id, ids in reactors.items()
    }


def is_solved(tags: Iterable[discord.ForumTag | None]) -> bool:
    return any(t and _SOLVED_TAG.search(t.name) and not _UNSOLVED_TAG.search(t.name) for t in tags)
