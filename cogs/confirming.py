"""Check stored messages with Discord, where an edit or a deletion may have been missed."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

import discord

from s2v.answers.records import Offer
from s2v.records import Message
from s2v_cogs import approvals, reading
from s2v_cogs.services import Services

_UNKNOWN_CHANNEL = 10003
_PAGES = 200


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


async def unchanged(
    services: Services, guild: discord.Guild, messages: Sequence[Message]
) -> list[Message]:
    """Return those known to be on Discord as stored. Past a limit of requests, the rest aren't."""
    archive, bot = services.archive, services.bot
    is_confirmed = archive.freshness.is_confirmed
    doubtful = {m.id: m for m in messages if not is_confirmed(guild.id, m.seen) and not m.is_title}
    titles = [m for m in messages if m.is_title and not is_confirmed(guild.id, m.seen)]
    for _ in range(_PAGES if reading.has_intents(bot) else 0):
        if titles:
            await confirm(services, guild, titles.pop())
            continue
        if not doubtful:
            break
        first, seen = next(iter(doubtful.values())), archive.freshness.now()
        channel = bot.get_partial_messageable(first.place.id, guild_id=guild.id)
        try:
            page = [m async for m in channel.history(around=discord.Object(first.id), limit=100)]
        except discord.HTTPException:
            page = []
        read = [
            replace(doubtful.pop(each.id), text=await reading.current_text(bot, each), seen=seen)
            for each in page
            if each.id in doubtful
        ]
        await archive.add(guild.id, read)
        if doubtful.pop(first.id, None):  # being left out of a page is no proof
            await confirm(services, guild, first)
    now = await archive.get_many({message.id for message in messages})
    await services.follow()
    return [
        message
        for message in messages
        if (stored := now.get((message.id, message.is_title)))
        and stored.text == message.text
        and is_confirmed(guild.id, stored.seen)
    ]
