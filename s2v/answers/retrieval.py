"""Gather the known answers that are near a new question, each scored against it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from s2v.answers import notice_items
from s2v.answers.decision import CANDIDATES, LEAST_SCORE, Candidate
from s2v.answers.staff_questions import StaffQuestionIndex
from s2v.answers.wordings import wordings
from s2v.isolation import isolated
from s2v.models.vectors import Floats
from s2v.records.answer import NOTICES, Offer, Trust
from s2v.records.message import Part
from s2v.records.search import Answered, Kind, Match, Scope
from s2v.search import stored_vectors
from s2v.search.encode_queue import EncodeQueue
from s2v.search.in_store import MessageSearch
from s2v.search.score_scale import ScaledQuery
from s2v.store.tables import Tables

_NOTICES = 5
_ITEMS_A_NOTICE = 8

Asked = Mapping[str, ScaledQuery]
"""The wordings of a new question, with their vectors. The first is all of it."""


class FoundAnswer(NamedTuple):
    """An answer, with how near its question is to the one that was asked."""

    offer: Offer
    candidate: Candidate


@dataclass(frozen=True)
class AnswerRetrieval:
    """Looks in members' exchanges, in notices, and in what staff wrote."""

    tables: Tables
    search: MessageSearch
    staff_questions: StaffQuestionIndex
    encode_queue: EncodeQueue
    clock: Callable[[], float]

    async def retrieve(
        self, guild_id: int, asked: Asked, access_channel_ids: frozenset[int], least: Trust
    ) -> list[FoundAnswer]:
        """Return the answers to the nearest questions, where both may be shown."""
        questions, notices = await self.matches(guild_id, asked, access_channel_ids, least)
        pieces = [source for match in questions for source in match.sources]
        offers = await self.tables.answers.to_copies_of(pieces, least, access_channel_ids)
        offers = _without_superseded_posts(offers) + await self._items(notices)
        staff_offers, vectors = await self._by_staff(guild_id, asked)
        offers = [
            offer
            for offer in offers + staff_offers
            if not offer.retired
            and offer.trust >= least
            and all(each.place.access_channel_id in access_channel_ids for each in offer.sources)
        ]
        all_wordings = await asyncio.to_thread(
            lambda: list(map(isolated(_wordings, list[str]()), offers))
        )
        unknown = {text for texts in all_wordings for text in texts} - vectors.keys()
        vectors |= await self._vectors(guild_id, list(unknown))
        answer_vectors = await self._answer_vectors(offers)

        found = []
        for offer, texts in zip(offers, all_wordings, strict=True):
            known = {text: vectors[text] for text in texts if text in vectors}
            answer_vector = answer_vectors.get(offer.answered_in.id if offer.answered_in else 0)
            for candidate in _candidates(offer, known, asked, answer_vector):
                found.append(FoundAnswer(offer, candidate))
        return found

    async def matches(
        self, guild_id: int, asked: Asked, access_channel_ids: frozenset[int], least: Trust
    ) -> tuple[list[Match], list[Match]]:
        """Return the nearest answered questions, and the nearest notices."""
        scope = Scope(access_channel_ids, with_segments=True)
        answered = replace(
            scope, answered=Answered.TRUSTED if least.is_confirmed else Answered.REPLIED
        )
        posted = replace(scope, kind=Kind.NOTICE)
        questions = []
        notices = []
        for query in asked.values():
            nearest = self.search.nearest
            questions += (
                await nearest(guild_id, query.vector, answered, CANDIDATES, LEAST_SCORE)
            ).matches
            notices += (
                await nearest(guild_id, query.vector, posted, _NOTICES, LEAST_SCORE)
            ).matches
        return questions, notices

    async def _by_staff(self, guild_id: int, asked: Asked) -> tuple[list[Offer], dict[str, Floats]]:
        """Return the nearest that staff wrote, and the vectors of their questions."""
        vectors: dict[int, Floats] = {}
        for query in asked.values():
            stored = await self.staff_questions.nearest(guild_id, query.vector)
            known = stored_vectors.unpack(list(stored.values()), len(query.vector))
            ids = list(stored)
            vectors |= {
                ids[row]: known[row] for row in np.argsort(-query.scores(known))[:CANDIDATES]
            }
        offers = await self.tables.answers.offers(vectors) if vectors else []
        return offers, {offer.question: vectors[offer.question_id] for offer in offers}

    async def _items(self, matches: Sequence[Match]) -> list[Offer]:
        """Return the current items of some notices: all of a short one, or those that matched."""
        if not matches:
            return []
        notices = await self.tables.answers.notices({match.message.id for match in matches})
        matched = [match.segment.text for match in matches if match.segment and match.segment.span]
        now = self.clock()

        def choose(notice: Offer) -> list[Offer]:
            items = notice_items.items_of(notice)
            if len(items) > _ITEMS_A_NOTICE:
                items = [each for each in items if any(each.answer in text for text in matched)]
            return [each for each in items if not notice_items.is_outdated(each, now)]

        chosen = await asyncio.to_thread(
            lambda: list(map(isolated(choose, list[Offer]()), notices))
        )
        return [item for items in chosen for item in items]

    async def _vectors(self, guild_id: int, texts: Sequence[str]) -> dict[str, Floats]:
        """Return vectors by their texts. Most are stored already."""
        if not texts:
            return {}
        encoded = await self.encode_queue.for_store(self.tables.messages, guild_id, texts)
        stored = {text: each.vector for text, each in zip(texts, encoded, strict=True) if each}
        return dict(zip(stored, self._unpack(list(stored.values())), strict=True))

    async def _answer_vectors(self, offers: Sequence[Offer]) -> dict[int, Floats]:
        """Return the vectors of the answers that are members' messages, by message id."""
        ids = [offer.answered_in.id for offer in offers if offer.answered_in and offer.asked_in]
        stored = await self.tables.messages.vectors_of(ids) if ids else {}
        return dict(zip(stored, self._unpack(list(stored.values())), strict=True))

    def _unpack(self, stored: list[bytes]) -> Floats:
        return stored_vectors.unpack(stored, self.encode_queue.model.dimensions)


def _wordings(offer: Offer) -> list[str]:
    if offer.asked_in:
        is_post = offer.asked_in[0].part == Part.TITLE
        return wordings(
            [message.text for message in offer.asked_in], is_post=is_post, is_known=True
        )
    return [offer.question] if offer.question else notice_items.statements_in(offer)


def _candidates(
    offer: Offer, known: Mapping[str, Floats], asked: Asked, answer_vector: Floats | None
) -> list[Candidate]:
    """Return a candidate for each wording of the known question and of the new that is near."""
    if not known:
        return []
    vectors = np.array(list(known.values()))
    return [
        Candidate(
            answer_id=(offer.answer_id, offer.item) if offer.trust in NOTICES else offer.answer_id,
            question=next(iter(known)),
            score=score,
            question_vector=vectors[0],
            answer_vector=answer_vector,
            merit=(offer.helped - offer.failed, offer.trust, _sureness(offer), offer.at),
            cosine_power=query.power,
            answer=offer.answer,
            wordings=(asked_text, known_text),
            is_confirmed=offer.trust.is_confirmed,
            is_statement=not offer.question,
        )
        for asked_text, query in asked.items()
        for known_text, score in zip(known, query.scores(vectors).tolist(), strict=True)
        if score >= LEAST_SCORE
    ]


def _sureness(offer: Offer) -> int:
    """Of confirmed answers, the latest is the best, however it reads."""
    return 0 if offer.trust.is_confirmed else offer.sureness


def _without_superseded_posts(offers: Sequence[Offer]) -> list[Offer]:
    """A solved post is worth linking only until one of its messages is known as the answer."""
    answered_ids = {offer.asked_id for offer in offers if offer.trust > Trust.SOLVED}
    return [o for o in offers if o.trust != Trust.SOLVED or o.asked_id not in answered_ids]
