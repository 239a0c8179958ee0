"""`/s2v answers queue`: put the most repeated questions to staff, each with its likely answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import discord
from discord import ButtonStyle

from s2v.answers.service import AnswerService
from s2v.answers.topics import QuestionTopics
from s2v.records.answer import Offer, Trust
from s2v.records.message import Approval
from s2v.store.tables.answers import Answers
from s2v.store.tables.places import Places
from s2v_cogs import clock
from s2v_cogs.access.search_access import AccessProver
from s2v_cogs.answers import cards
from s2v_cogs.answers.answer_forms import AnswerForm
from s2v_cogs.answers.buttons import AnswerAction, AnswerButton, AnswerClick, hash_texts
from s2v_cogs.answers.visible_offers import showable
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.posts.private_views import PrivateViews
from s2v_cogs.posts.quotes import Quotes
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.rate_limits import Reporting
from s2v_cogs.ui.reply import Reply
from s2v_cogs.ui.responder import Responder

_TOPICS_A_PAGE = 4
"""Each has a row of buttons, and the fifth row turns the page."""
_TOPICS_READ_AT_ONCE = 50
_MOST_TOPICS = 2000
_QUESTIONS_READ_A_TOPIC = 50
_KEPT_SECONDS = 1800
_ANSWER_CHARACTERS = 600
_VERDICTS = {
    AnswerAction.KEEP: ButtonStyle.success,
    AnswerAction.CORRECT: ButtonStyle.primary,
    AnswerAction.DROP: ButtonStyle.secondary,
}


class _Topic(NamedTuple):
    """A topic without its texts."""

    asked: int
    message_ids: list[int]


class _Topics(NamedTuple):
    """A server's topics, as worked out from some channels."""

    access_channel_ids: frozenset[int]
    at: float
    topics: list[_Topic]


class _Entry(NamedTuple):
    """A topic that waits for a verdict."""

    position: int
    asked: int
    offer: Offer


@dataclass(frozen=True)
class AnswerQueue:
    """Shows a page of the queue, and takes the verdicts. A click's `message_id` is its page."""

    respond: Responder
    places: Places
    answers: Answers
    service: AnswerService
    topics: QuestionTopics
    prover: AccessProver
    rechecker: Rechecker
    quotes: Quotes
    views: PrivateViews
    reporting: Reporting
    _kept: dict[int, _Topics] = field(default_factory=dict, init=False)
    """Grouping takes seconds, which a click shouldn't."""

    async def open(self, reply: Reply) -> None:
        self._kept.pop(reply.guild.id, None)
        await self.show(reply, start=0)

    async def show(self, reply: Reply, start: int) -> None:
        topics = await self._topics(reply)
        entries = await self._waiting(reply, topics, start)
        if not entries and start:
            start = 0
            entries = await self._waiting(reply, topics, start)
        if not entries:
            await self.views.show(reply, reply.say("answer_queue_empty"))
            return

        lines = []
        view = discord.ui.View(timeout=None)
        for row, (_, asked, offer) in enumerate(entries[:_TOPICS_A_PAGE]):
            label = f"{row + 1}. {reply.say('asked_times', count=asked)}"
            lines += cards.listed(
                offer, label, reply.guild, reply.language, _ANSWER_CHARACTERS, to_judge=True
            )
            for action, style in _VERDICTS.items():
                click = AnswerClick(action, offer.question_id, start, hash_texts(offer))
                button = AnswerButton(click, reply.say(f"button_{action}", number=row + 1), style)
                button.row = row
                view.add_item(button)
        turns = {"button_first_page": 0} if start else {}
        if len(entries) > _TOPICS_A_PAGE:
            turns["more"] = entries[_TOPICS_A_PAGE].position
        for key, position in turns.items():
            button = AnswerButton(AnswerClick(AnswerAction.QUEUE, 0, position), reply.say(key))
            button.row = _TOPICS_A_PAGE
            view.add_item(button)
        await self.quotes.post(reply, "answer_queue", lines, reply.say("answer_queue_hint"), view)

    async def keep(self, reply: Reply, click: AnswerClick, correction: str = "") -> None:
        offer = await self._clicked(reply, click)
        guild_id = reply.guild.id
        if correction:
            author = (reply.member.id, reply.member.display_name)
            await self.service.edit(guild_id, offer, "", correction, author, clock.now())
        assert offer.answered_in
        mark = Approval(reply.member.id, "mark", by_moderator=True, question_id=offer.asked_id)
        await self.service.approve(guild_id, offer.answered_in.id, mark)
        await self.show(reply, click.message_id)

    async def correction_form(self, reply: Reply, click: AnswerClick) -> AnswerForm:
        offer = await self._clicked(reply, click)
        return AnswerForm(reply, self.respond, partial(self._correct, click), None, offer.answer)

    async def _correct(self, click: AnswerClick, reply: Reply, _: str, answer: str) -> None:
        await self.keep(reply, click, correction=answer)

    async def drop(self, reply: Reply, click: AnswerClick) -> None:
        """Retire the answer, and the question's unconfirmed others, which would take its place."""
        offer = await self._clicked(reply, click)
        others = await self.answers.to_questions([offer.asked_id or 0])
        unconfirmed = [each for each in others if each.trust == Trust.LIKELY]
        for answer_id in {each.answer_id for each in (offer, *unconfirmed)}:
            await self.service.retire(reply.guild.id, answer_id)
        await self.show(reply, click.message_id)

    async def _clicked(self, reply: Reply, click: AnswerClick) -> Offer:
        """Return the offer beside a button, if it still says what was shown."""
        offers = [
            o for o in await self.answers.offers([click.id]) if hash_texts(o) == click.text_hash
        ]
        offers = await showable(reply.own_audience, offers)
        if not offers or not offers[0].asked_in or not await self.rechecker.are_current(offers):
            raise Refusal("suggestion_gone")
        return offers[0]

    async def _topics(self, reply: Reply) -> list[_Topic]:
        guild_id = reply.guild.id
        access = await self.prover.for_audience(reply.audience)
        readable = frozenset(await access.check_all())
        for kept_id in [id for id, k in self._kept.items() if clock.now() - k.at > _KEPT_SECONDS]:
            del self._kept[kept_id]
        if (kept := self._kept.get(guild_id)) and kept.access_channel_ids == readable:
            return kept.topics
        places = [
            p for p in await self.places.of_guild(guild_id) if p.access_channel_id in readable
        ]
        with self.reporting.alone(guild_id):
            found = await self.topics.of(places, since=0)
        topics = [
            _Topic(
                len(topic), [p.id for each in topic[:_QUESTIONS_READ_A_TOPIC] for p in each.pieces]
            )
            for topic in found[:_MOST_TOPICS]
        ]
        self._kept[guild_id] = _Topics(readable, clock.now(), topics)
        return topics

    async def _waiting(self, reply: Reply, topics: Sequence[_Topic], start: int) -> list[_Entry]:
        """Return a page of the topics that wait, and one more if there is."""
        entries: list[_Entry] = []
        for first in range(start, len(topics), _TOPICS_READ_AT_ONCE):
            batch = topics[first : first + _TOPICS_READ_AT_ONCE]
            offers = await self.answers.to_questions(
                id for each in batch for id in each.message_ids
            )
            offers = await showable(reply.audience, offers)
            for position, topic in enumerate(batch, start=first):
                best = _to_judge([each for each in offers if each.asked_id in topic.message_ids])
                if best and await self.rechecker.are_current([best]):
                    entries.append(_Entry(position, topic.asked, best))
                if len(entries) > _TOPICS_A_PAGE:
                    return entries
        return entries


def _to_judge(offers: Sequence[Offer]) -> Offer | None:
    """Return a topic's likeliest answer, unless one has been marked or retired already."""
    if any(offer.retired or offer.trust == Trust.MARKED for offer in offers):
        return None
    likely = [offer for offer in offers if offer.trust >= Trust.LIKELY and offer.answer]
    return max(likely, key=lambda offer: (offer.trust, offer.sureness, offer.at), default=None)
