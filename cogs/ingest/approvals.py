"""Read Discord's signs that a message is an answer: a ✅, a 👍, or a forum post's solved tag."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import discord

from s2v.records.message import Approval, ApprovalKind, Place
from s2v_cogs.access import channels, members

REACTION_KINDS: dict[str, ApprovalKind] = {"✅": "tick", "👍": "thumb"}
SOLVED = Approval(0, "solved", by_moderator=True)
"""A solved tag that the bot saw being set."""
FOUND_SOLVED = Approval(0, "solved", by_moderator=True, witnessed=False)
"""A solved tag that was there already. It has no date, so it may be older than an edit."""
UNREAD = Approval(0, "unread")
_MOST_REACTORS = 25
_SOLVED_TAG = re.compile(r"\b(?:solved|resolved|answered|fixed)\b|해결|답변\s?완료|^\W*완료", re.I)
_UNSOLVED_TAG = re.compile(
    r"\b(?:not|un|to be)\b|미\s?(?:해결|완료)|안\s?[됨된]|못|중|요청|필요|법|불가", re.I
)


def kind_of(emoji: discord.PartialEmoji | discord.Emoji | str) -> ApprovalKind | None:
    """Return what a reaction stands for, whatever its skin tone."""
    return REACTION_KINDS.get(str(emoji)[:1])


def reactions_on(message: discord.Message) -> list[discord.Reaction]:
    return [each for each in message.reactions if kind_of(each.emoji)]


def by(member: discord.Member, source: object, kind: ApprovalKind) -> Approval:
    return Approval(member.id, kind, moderates(member, source))


def moderates(member: discord.Member, source: object) -> bool:
    return members.is_moderator(member, filter(None, [channels.parent_of(source)]))


def may_be_ticked_answer(message: discord.Message, place: Place) -> bool:
    """Whether a message has a ✅, and is a reply or in a thread.

    Its reactors are read at once. Any other's are read only if it turns out to be an answer.
    """
    could_answer = message.reference is not None or place.id != place.parent_id
    return could_answer and any(kind_of(each.emoji) == "tick" for each in message.reactions)


def reactors_read(reaction: discord.Reaction) -> int:
    """Return how many reactors to ask for. More than there are would cost a request."""
    return min(reaction.normal_count or reaction.count, _MOST_REACTORS)


async def by_reactions(
    messages: Sequence[discord.Message], guild: discord.Guild, place: Place
) -> dict[int, tuple[Approval, ...]]:
    """Return who put a ✅ or a 👍 on each of one place's messages.

    That takes a request for each reaction, and one for every hundred members who ticked.
    """
    given: dict[int, list[tuple[int, ApprovalKind]]] = {message.id: [] for message in messages}
    for message in messages:
        for reaction in message.reactions:
            if kind := kind_of(reaction.emoji):
                with suppress(discord.NotFound):
                    users = reaction.users(limit=reactors_read(reaction))
                    given[message.id] += [(user.id, kind) async for user in users if not user.bot]
    tickers = (id for reactors in given.values() for id, kind in reactors if kind == "tick")
    found = await members.look_up(guild, tickers)
    channel = guild.get_channel(place.parent_id)

    def approval_of(user_id: int, kind: ApprovalKind) -> Approval:
        by_moderator = kind == "tick" and user_id in found and moderates(found[user_id], channel)
        # A reaction has no date, so it may have been given to an earlier text.
        return Approval(user_id, kind, by_moderator, witnessed=False)

    return {id: tuple(approval_of(*each) for each in reactors) for id, reactors in given.items()}


def is_solved(tags: Iterable[discord.ForumTag | None]) -> bool:
    return any(t and _SOLVED_TAG.search(t.name) and not _UNSOLVED_TAG.search(t.name) for t in tags)
