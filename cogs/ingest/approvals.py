"""Read Discord's signs that a message is an answer: a ✅, or a forum post's solved tag."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import discord

from s2v.records.message import Approval, Place
from s2v_cogs.access import channels, members

TICK = "✅"
SOLVED = Approval(0, "solved", by_moderator=True)
"""A solved tag that the bot saw being set."""
FOUND_SOLVED = Approval(0, "solved", by_moderator=True, witnessed=False)
"""A solved tag that was there already. It has no date, so it may be older than an edit."""
_MOST_REACTORS = 25
_SOLVED_TAG = re.compile(r"\b(?:solved|resolved|answered|fixed)\b|해결|답변\s?완료|^\W*완료", re.I)
_UNSOLVED_TAG = re.compile(
    r"\b(?:not|un|to be)\b|미\s?(?:해결|완료)|안\s?[됨된]|못|중|요청|필요|법|불가", re.I
)


def tick_on(message: discord.Message) -> discord.Reaction | None:
    return next((each for each in message.reactions if each.emoji == TICK), None)


def by(member: discord.Member, source: object, *, is_tick: bool) -> Approval:
    moderates = members.is_moderator(member, filter(None, [channels.parent_of(source)]))
    return Approval(member.id, "tick" if is_tick else "mark", moderates)


def may_be_ticked_answer(message: discord.Message, place: Place) -> bool:
    """Whether a message has a ✅, and is a reply or in a thread."""
    could_answer = message.reference is not None or place.id != place.parent_id
    return could_answer and tick_on(message) is not None


def reactors_read(message: discord.Message) -> int:
    """Return how many of a ✅'s reactors to ask for. More than it has would cost a request."""
    tick = tick_on(message)
    return min(tick.normal_count or tick.count, _MOST_REACTORS) if tick else 0


async def ticks(
    messages: Sequence[discord.Message], guild: discord.Guild, place: Place
) -> dict[int, tuple[Approval, ...]]:
    """Return who ticked each of one place's messages.

    That takes a request for each message, and one for every hundred members.
    """
    reactors: dict[int, list[int]] = {}
    for message in messages:
        if tick := tick_on(message):
            with suppress(discord.NotFound):
                users = tick.users(limit=reactors_read(message))
                reactors[message.id] = [user.id async for user in users if not user.bot]
    found = await members.look_up(guild, (id for ids in reactors.values() for id in ids))
    channel = guild.get_channel(place.parent_id)

    def approval_of(user_id: int) -> Approval:
        member = found.get(user_id)
        by_moderator = member is not None and by(member, channel, is_tick=True).by_moderator
        # A reaction has no date, so it may have been given to an earlier text.
        return Approval(user_id, "tick", by_moderator, witnessed=False)

    return {id: tuple(map(approval_of, user_ids)) for id, user_ids in reactors.items()}


def is_solved(tags: Iterable[discord.ForumTag | None]) -> bool:
    return any(t and _SOLVED_TAG.search(t.name) and not _UNSOLVED_TAG.search(t.name) for t in tags)
