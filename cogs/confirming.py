"""Check stored messages with Discord, where an edit or a deletion may have been missed."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

import discord

from s2v.answers.records import Offer
from s2v.records import Message
from s2v_cogs import approvals, reading
from s2v_cogs.services import Services

_UNKNOWN_CHANNEL = 10003
_PAGES = 200


@dataclass
class Budget:
    left: int
    """Requests to Discord."""
    failed: bool = False


async def confirm(services: Services, guild: discord.Guild, stored: Message) -> bool:
    """Bring a stored message up to date, and return whether Discord gave an answer."""
    archive, bot = services.archive, services.bot
    seen = archive.freshness.now()
    try:
        if stored.is_title:
            post = await guild.fetch_channel(stored.id)
            text, is_approved = post.name, approvals.is_solved(getattr(post, "applied_tags", ()))
        else:
            channel = bot.get_partial_messageable(stored.place.id, guild_id=guild.id)
            message = await channel.fetch_message(stored.id)
            text = await reading.current_text(bot, message)
            is_approved = bool(approvals.tick_on(message))
    except discord.NotFound as error:
        if error.code == _UNKNOWN_CHANNEL:
            await archive.delete_channel(guild.id, stored.place.id)
        else:
            await archive.delete([stored.id])
    except discord.HTTPException:
        return False
    else:
        await archive.add(guild.id, [replace(stored, text=text, seen=seen)])
        if not is_approved:
            kind = "solved" if stored.is_title else "tick"
            await archive.book.withdraw(guild.id, stored.id, kind, None)
    return True


async def are_current(services: Services, guild: discord.Guild, offers: Sequence[Offer]) -> bool:
    """Whether these questions and answers are on Discord as they were stored, and as trusted."""
    archive = services.archive

    def doubtful(offers: Sequence[Offer]) -> set[Message]:
        sources = (message for offer in offers for message in offer.sources)
        return {m for m in sources if not archive.freshness.is_confirmed(guild.id, m.seen)}

    def said(offers: Sequence[Offer]) -> set[tuple[str, str, int]]:
        return {(offer.question, offer.answer, offer.trust) for offer in offers}

    if not (unsure := doubtful(offers)):
        return True
    if reading.has_intents(services.bot):
        await asyncio.gather(*(confirm(services, guild, message) for message in unsure))
        await services.follow()
    now = await archive.book.answers.offers(offer.question_id for offer in offers)
    return said(now) == said(offers) and not doubtful(now)


async def check(
    services: Services, guild: discord.Guild, messages: Sequence[Message], budget: Budget
) -> None:
    """Bring many up to date by pages of history, the first ones first, while the budget lasts."""
    freshness = services.archive.freshness
    doubtful = {
        (m.id, m.is_title): m for m in messages if not freshness.is_confirmed(guild.id, m.seen)
    }
    while doubtful and budget.left > 0:
        first, found = doubtful.pop(next(iter(doubtful))), set[int]()
        try:
            if not first.is_title:
                budget.left -= 1
                found = await _check_around(services, guild, first)
        except discord.NotFound:
            pass
        except discord.HTTPException:  # one channel's trouble must not hold up the others
            doubtful = {key: m for key, m in doubtful.items() if m.place != first.place}
            budget.failed = True
            continue
        for id in found:
            doubtful.pop((id, False), None)
        if first.id not in found:  # being left out of a page is no proof
            budget.left -= 1
            budget.failed |= not await confirm(services, guild, first)
            if freshness.erased_since(first.place, first.seen):
                doubtful = {key: m for key, m in doubtful.items() if m.place != first.place}


async def _check_around(services: Services, guild: discord.Guild, middle: Message) -> set[int]:
    """Check the stored messages on one page, and return the ids of all on it."""
    archive, bot, seen = services.archive, services.bot, services.archive.freshness.now()
    channel = bot.get_partial_messageable(middle.place.id, guild_id=guild.id)
    page = [m async for m in channel.history(around=discord.Object(middle.id), limit=100)]
    stored = await archive.get_many([message.id for message in page])
    known = [message for message in page if (message.id, False) in stored]
    ticks, same, changed = await approvals.ticks(known, guild, middle.place), [], []
    for message in known:
        old, text = stored[message.id, False], await reading.current_text(bot, message)
        if text == old.text and message.id not in ticks:
            same.append(old)
        else:
            changed.append(replace(old, text=text, seen=seen, approvals=ticks.get(message.id, ())))
    for id in await archive.book.answers.ticked(m.id for m in known if m.id not in ticks):
        await archive.book.withdraw(guild.id, id, "tick", None)
    await archive.confirm(same, seen)
    if changed:
        await archive.add(guild.id, changed)
    return {message.id for message in page}


async def unchanged(
    services: Services, guild: discord.Guild, messages: Sequence[Message]
) -> list[Message]:
    """Return those known to be on Discord as stored. Past a limit of requests, the rest aren't."""
    archive, is_confirmed = services.archive, services.archive.freshness.is_confirmed
    if reading.has_intents(services.bot):
        await check(services, guild, messages, Budget(_PAGES))
    now = await archive.get_many({message.id for message in messages})
    await services.follow()
    return [
        message
        for message in messages
        if (stored := now.get((message.id, message.is_title)))
        and stored.text == message.text
        and is_confirmed(guild.id, stored.seen)
    ]
