"""Check stored messages with Discord, where an edit or a deletion may have been missed."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import discord

from s2v.records.answer import Offer
from s2v.records.message import Message, Part, Place
from s2v_cogs.access import members
from s2v_cogs.ingest import approvals, extract
from s2v_cogs.refusal import Refusal
from s2v_cogs.services import Services

_UNKNOWN_CHANNEL = 10003
_PAGE = 100
_REQUESTS_A_REPORT = 200


@dataclass
class Budget:
    """How many more requests to Discord a check may make, over HTTP or the gateway."""

    left: float
    failed: bool = False
    """Discord gave no answer to one."""


async def confirm(
    services: Services, guild: discord.Guild, stored: Message, budget: Budget | None = None
) -> bool:
    """Bring a stored message up to date, and return whether Discord gave an answer."""
    archive = services.archive
    budget = budget or Budget(math.inf)
    read_at = archive.freshness.now()
    budget.left -= 1
    try:
        if stored.part == Part.TITLE:
            await _confirm_title(services, guild, stored, read_at)
        else:
            channel = services.bot.get_partial_messageable(stored.place.id, guild_id=guild.id)
            message = await channel.fetch_message(stored.id)
            await _take_in(services, guild, stored.place, [message], read_at, budget)
    except discord.NotFound as error:
        if error.code == _UNKNOWN_CHANNEL:
            await archive.delete_channel(guild.id, stored.place.id)
        else:
            await archive.delete([stored.id])
    except (discord.HTTPException, Refusal):
        return False
    return True


async def are_current(services: Services, guild: discord.Guild, offers: Sequence[Offer]) -> bool:
    """Whether these questions and answers are on Discord as they were stored, and as trusted."""
    archive = services.archive

    def doubtful(offers: Sequence[Offer]) -> set[Message]:
        sources = (message for offer in offers for message in offer.sources)
        return {m for m in sources if not archive.freshness.is_confirmed(guild.id, m.read_at)}

    def said(offers: Sequence[Offer]) -> set[tuple[str, str, int]]:
        return {(offer.question, offer.answer, offer.trust) for offer in offers}

    if not (unsure := doubtful(offers)):
        return True
    if extract.has_intents(services.bot):
        await asyncio.gather(*(confirm(services, guild, message) for message in unsure))
    now = await archive.book.answers.offers(offer.question_id for offer in offers)
    return said(now) == said(offers) and not doubtful(now)


async def unchanged(
    services: Services, guild: discord.Guild, messages: Sequence[Message]
) -> list[Message]:
    """Return those known to be on Discord as stored. Past a limit of requests, the rest aren't."""
    archive, is_confirmed = services.archive, services.archive.freshness.is_confirmed
    if extract.has_intents(services.bot):
        await check(services, guild, messages, Budget(_REQUESTS_A_REPORT))
    now = await archive.get_many({message.id for message in messages})
    return [
        message
        for message in messages
        if (stored := now.get(message.key))
        and stored.text == message.text
        and is_confirmed(guild.id, stored.read_at)
    ]


async def check(
    services: Services, guild: discord.Guild, messages: Sequence[Message], budget: Budget
) -> None:
    """Bring many up to date by pages of history, place by place, while the budget lasts."""
    doubtful: dict[Place, list[Message]] = defaultdict(list)
    for message in messages:
        if not services.archive.freshness.is_confirmed(guild.id, message.read_at):
            doubtful[message.place].append(message)
    for place, here in doubtful.items():
        try:
            await _check_place(services, guild, place, here, budget)
        except discord.Forbidden:
            pass  # access that comes back makes the server doubtful again
        except (discord.HTTPException, Refusal):  # one channel must not hold up the others
            budget.failed = True


async def _check_place(
    services: Services,
    guild: discord.Guild,
    place: Place,
    messages: Sequence[Message],
    budget: Budget,
) -> None:
    """Each page ends at the newest message that is left, so no two pages overlap."""
    freshness = services.archive.freshness
    channel = services.bot.get_partial_messageable(place.id, guild_id=guild.id)
    left = sorted((each for each in messages if each.part != Part.TITLE), key=lambda each: -each.id)

    async def confirm_each(missing: Sequence[Message]) -> None:
        for message in missing:
            if budget.left > 0 and not freshness.erased_since(place, message.read_at):
                budget.failed |= not await confirm(services, guild, message, budget)

    while left and budget.left > 0 and not freshness.erased_since(place, left[0].read_at):
        read_at = freshness.now()
        budget.left -= 1
        try:
            history = channel.history(before=discord.Object(left[0].id + 1), limit=_PAGE)
            page = [message async for message in history]
        except discord.NotFound:
            page = []
        await _take_in(services, guild, place, page, read_at, budget)
        oldest_id = page[-1].id if len(page) == _PAGE else 0
        on_page = {message.id for message in page}
        # Being left out of a page is no proof.
        await confirm_each([m for m in left if m.id >= oldest_id and m.id not in on_page])
        left = [message for message in left if message.id < oldest_id]
    await confirm_each([message for message in messages if message.part == Part.TITLE])


async def _confirm_title(
    services: Services, guild: discord.Guild, stored: Message, read_at: int
) -> None:
    post = await guild.fetch_channel(stored.id)
    is_solved = approvals.is_solved(getattr(post, "applied_tags", ()))
    solved = (approvals.SOLVED,) if is_solved else ()
    await services.archive.add(
        guild.id, [replace(stored, text=post.name, read_at=read_at, approvals=solved)]
    )
    if not is_solved:
        await services.archive.book.withdraw_all(guild.id, stored.id, "solved")


async def _take_in(
    services: Services,
    guild: discord.Guild,
    place: Place,
    page: Sequence[discord.Message],
    read_at: int,
    budget: Budget,
) -> None:
    """Update the doubtful messages on a page. Any whose ✅ the budget can't cover stays so."""
    archive = services.archive
    found = await archive.get_many([message.id for message in page])
    stored = {
        id: message
        for (id, part), message in found.items()
        if part == Part.BODY and not archive.freshness.is_confirmed(guild.id, message.read_at)
    }
    doubtful = [message for message in page if message.id in stored]
    ticked = [message for message in doubtful if approvals.may_be_ticked_answer(message, place)]
    affordable = _pay_for_ticks(ticked, budget)
    ticks = await approvals.ticks(affordable, guild, place)
    checked = [each for each in doubtful if each not in ticked or each in affordable]

    for id in await archive.book.answers.ticked(message.id for message in checked):
        user_ids = [tick.user_id for tick in ticks.get(id, ())]
        await archive.book.withdraw_all(guild.id, id, "tick", but_for=user_ids)
    same, changed = [], []
    for message in checked:
        old = stored[message.id]
        new = await extract.read_again(services.bot, old, message, read_at)
        if new.text == old.text and not new.edited_at and message.id not in ticks:
            same.append(old)
        else:
            changed.append(replace(new, approvals=ticks.get(message.id, ())))
    await archive.confirm(same, read_at)
    if changed:
        await archive.add(guild.id, changed)


def _pay_for_ticks(ticked: Sequence[discord.Message], budget: Budget) -> list[discord.Message]:
    """Return the first messages whose reactors can be listed and looked up within the budget."""
    affordable: list[discord.Message] = []
    reactors = 0
    cost = 0
    for message in ticked:
        reactors += approvals.reactors_read(message)
        with_this = len(affordable) + 1 + math.ceil(reactors / members.AT_ONCE)
        if with_this > budget.left:
            budget.left = 0  # so that the check stops here, and resumes here
            return affordable
        affordable.append(message)
        cost = with_this
    budget.left -= cost
    return affordable
