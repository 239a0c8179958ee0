"""Check stored messages with Discord, where an edit or a deletion may have been missed."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import discord
from discord.ext import commands

from s2v.answers.notice_items import items_of
from s2v.answers.service import AnswerService
from s2v.archive.erasing import Eraser
from s2v.archive.freshness import Freshness
from s2v.archive.writing import MessageWriter
from s2v.records.answer import Offer
from s2v.records.message import Message, Notice, Part, Place, Sender
from s2v.store.tables.answers import Answers
from s2v.store.tables.messages import Messages
from s2v_cogs.access import members
from s2v_cogs.access.indexed_places import has_intents
from s2v_cogs.ingest import approvals
from s2v_cogs.ingest.extract import extract_again
from s2v_cogs.refusal import Refusal

UNKNOWN_CHANNEL = 10003
"""Discord's error code."""
_MESSAGES_A_PAGE = 100
_REQUESTS_A_REPORT = 200


@dataclass
class Budget:
    """How many more requests to Discord a check may make, over HTTP or the gateway."""

    left: float
    failed: bool = False
    """Discord gave no answer to one."""


@dataclass(frozen=True)
class Rechecker:
    """Brings the store up to date with Discord: for a few hits at once, or by pages of history."""

    bot: commands.Bot
    messages: Messages
    known_answers: Answers
    freshness: Freshness
    writer: MessageWriter
    eraser: Eraser
    answers: AnswerService

    def is_current(self, message: Message) -> bool:
        return self.freshness.is_current(message)

    async def refresh(self, messages: Collection[Message]) -> bool:
        """Fetch each of a few messages, and return whether Discord answered at all."""
        if not has_intents(self.bot):
            return False
        # One request brings all of a message's parts but its title.
        to_fetch = {(each.id, each.part == Part.TITLE): each for each in messages}
        fetches = (self._fetch(message, Budget(math.inf)) for message in to_fetch.values())
        return any(await asyncio.gather(*fetches))

    async def are_current(self, offers: Sequence[Offer]) -> bool:
        """Whether these questions and answers are still on Discord as stored, and trusted."""
        if not (doubtful := self._doubtful_sources(offers)):
            return True
        await self.refresh(doubtful)
        whole = await self.known_answers.offers(offer.question_id for offer in offers)
        now = whole + [item for offer in whole for item in items_of(offer)]
        return _said_by(now) >= _said_by(offers) and not self._doubtful_sources(now)

    async def unchanged(self, messages: Sequence[Message]) -> list[Message]:
        """Return those known to be on Discord as stored, within a limit of requests."""
        if has_intents(self.bot):
            await self.check(messages, Budget(_REQUESTS_A_REPORT))
        stored = await self.messages.by_key({message.id for message in messages})
        return [
            message
            for message in messages
            if (now := stored.get(message.key))
            and now.text == message.text
            and self.is_current(now)
        ]

    async def check(self, messages: Sequence[Message], budget: Budget) -> None:
        """Bring many up to date by pages of history, place by place, while the budget lasts."""
        doubtful: dict[Place, list[Message]] = defaultdict(list)
        for message in messages:
            if not self.is_current(message):
                doubtful[message.place].append(message)
        for place, here in doubtful.items():
            try:
                await self._check_bodies(place, [m for m in here if m.part != Part.TITLE], budget)
                await self._fetch_each([m for m in here if m.part == Part.TITLE], budget)
            except discord.Forbidden:
                pass  # access that comes back makes the server doubtful again
            except (discord.HTTPException, Refusal):  # one channel must not hold up the others
                budget.failed = True

    def _doubtful_sources(self, offers: Sequence[Offer]) -> set[Message]:
        return {each for offer in offers for each in offer.sources if not self.is_current(each)}

    async def _check_bodies(self, place: Place, bodies: Sequence[Message], budget: Budget) -> None:
        """Read pages that each end at the newest message left, so that no two overlap."""
        channel = self.bot.get_partial_messageable(place.id, guild_id=place.guild_id)
        left = sorted(bodies, key=lambda message: -message.id)
        while left and self._may_ask_about(left[0], budget):
            read_at = self.freshness.now()
            budget.left -= 1
            history = channel.history(before=discord.Object(left[0].id + 1), limit=_MESSAGES_A_PAGE)
            try:
                page = [message async for message in history]
            except discord.NotFound:
                page = []
            await self.writer.confirm(await self._take_in(place, page, read_at, budget), read_at)

            oldest_id = page[-1].id if len(page) == _MESSAGES_A_PAGE else 0
            on_page = {message.id for message in page}
            # Being left out of a page is no proof of a deletion.
            missing = [each for each in left if each.id >= oldest_id and each.id not in on_page]
            await self._fetch_each(missing, budget)
            left = [message for message in left if message.id < oldest_id]

    async def _fetch_each(self, messages: Sequence[Message], budget: Budget) -> None:
        for message in messages:
            if not self._may_ask_about(message, budget):
                return
            read_at = self.freshness.now()
            if not await self._fetch(message, budget):
                budget.failed = True
            elif self.is_current(message):  # stored too, since memory holds only so many
                await self.writer.confirm([message], read_at)

    def _may_ask_about(self, message: Message, budget: Budget) -> bool:
        return budget.left > 0 and not self.freshness.erased_since(message.place, message.read_at)

    async def _fetch(self, stored: Message, budget: Budget) -> bool:
        """Bring one stored message up to date, and return whether Discord gave an answer."""
        place = stored.place
        read_at = self.freshness.now()
        budget.left -= 1
        try:
            if stored.part == Part.TITLE:
                await self._check_unstored_body(stored, read_at, budget)
                unchanged = await self._take_in_title(stored, read_at)
            else:
                channel = self.bot.get_partial_messageable(place.id, guild_id=place.guild_id)
                message = await channel.fetch_message(stored.id)
                unchanged = await self._take_in(place, [message], read_at, budget)
        except discord.NotFound as error:
            if error.code == UNKNOWN_CHANNEL:
                await self.eraser.delete_channel(place.guild_id, place.id)
            else:
                await self.eraser.delete([stored.id])
            return True
        except (discord.HTTPException, Refusal):
            return False
        for each in unchanged:
            self.freshness.found_unchanged(each, read_at)
        return True

    async def _check_unstored_body(self, title: Message, read_at: int, budget: Budget) -> None:
        """Fetch a post's first message if only its title is stored, as when it is a picture.

        Raises `NotFound` if that message is deleted, which the title must not outlast.
        """
        if await self.messages.get(title.id):
            return
        budget.left -= 1
        guild_id = title.place.guild_id
        post = self.bot.get_partial_messageable(title.place.id, guild_id=guild_id)
        message = await post.fetch_message(title.id)
        if message.edited_at:
            await self.writer.store(
                guild_id, await extract_again(self.bot, title, message, read_at)
            )

    async def _take_in_title(self, stored: Message, read_at: int) -> list[Message]:
        """Update a forum post's title and solved tag. Return the title if neither has changed."""
        guild_id = stored.place.guild_id
        post = await self._guild(guild_id).fetch_channel(stored.id)
        is_solved = approvals.is_solved(getattr(post, "applied_tags", ()))
        was_solved = bool(await self.known_answers.approved([stored.id], "solved"))
        if post.name == stored.text and is_solved == was_solved:
            return [stored]
        solved = (approvals.FOUND_SOLVED,) if is_solved else ()
        title = replace(stored, text=post.name, read_at=read_at, approvals=solved)
        await self.writer.store(guild_id, [title])
        if not is_solved:
            await self.answers.withdraw_all(guild_id, stored.id, "solved")
        return []

    async def _take_in(
        self, place: Place, page: Sequence[discord.Message], read_at: int, budget: Budget
    ) -> list[Message]:
        """Update the doubtful messages on a page, and return those that needed no change.

        Any whose ✅ the budget can't cover stays doubtful.
        """
        found = await self.messages.by_key([message.id for message in page])
        stored = defaultdict(list)
        for part in found.values():
            if part.part != Part.TITLE and not self.is_current(part):
                stored[part.id].append(part)
        doubtful = [message for message in page if message.id in stored]
        ids = [message.id for message in doubtful]
        kinds = approvals.REACTION_KINDS.values()
        approved = {kind: await self.known_answers.approved(ids, kind) for kind in kinds}
        approved_ids = set[int]().union(*approved.values())
        ticked = [
            each
            for each in doubtful
            if approvals.may_be_ticked_answer(each, place)
            or (each.id in approved_ids and approvals.reactions_on(each))
        ]
        affordable = _pay_for_ticks(ticked, budget)
        ticks = await approvals.by_reactions(affordable, self._guild(place.guild_id), place)
        checked = [each for each in doubtful if each not in ticked or each in affordable]

        for kind, with_kind in approved.items():
            for id in with_kind.intersection(each.id for each in checked):
                user_ids = [each.user_id for each in ticks.get(id, ()) if each.kind == kind]
                await self.answers.withdraw_all(place.guild_id, id, kind, but_for=user_ids)
        unchanged = []
        changed = []
        for message in checked:
            old_parts = stored[message.id]
            own_ticks = ticks.get(message.id, ())
            new_parts = await extract_again(self.bot, old_parts[0], message, read_at, own_ticks)
            is_same = _contents(new_parts).issuperset(_contents(old_parts))
            if is_same and not message.edited_at and message.id not in ticks:
                unchanged += old_parts
            else:
                changed += new_parts
        if changed:
            await self.writer.store(place.guild_id, changed)
        return unchanged

    def _guild(self, guild_id: int) -> discord.Guild:
        if not (guild := self.bot.get_guild(guild_id)):
            raise Refusal("server_only")
        return guild


def _contents(parts: Sequence[Message]) -> set[tuple[Part, str, Sender, Notice]]:
    return {(each.part, each.text, each.sender, each.notice) for each in parts}


def _said_by(offers: Sequence[Offer]) -> set[tuple[str, str, int]]:
    return {(offer.question, offer.answer, offer.trust) for offer in offers}


def _pay_for_ticks(ticked: Sequence[discord.Message], budget: Budget) -> list[discord.Message]:
    """Return the first messages whose reactors can be listed and looked up within the budget."""
    affordable: list[discord.Message] = []
    reactors = 0
    lists = 0
    cost = 0
    for message in ticked:
        reactions = approvals.reactions_on(message)
        lists += len(reactions)
        reactors += sum(map(approvals.reactors_read, reactions))
        cost_with_this = lists + math.ceil(reactors / members.AT_ONCE)
        if cost_with_this > budget.left:
            budget.left = 0  # so that the check stops here, and resumes here
            return affordable
        affordable.append(message)
        cost = cost_with_this
    budget.left -= cost
    return affordable
