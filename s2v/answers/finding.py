"""Search the known answers by their questions: to offer one unasked, or to list some on request."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from s2v.answers.decision import CANDIDATES, LEAST_SCORE, Candidate, decide
from s2v.answers.staff_questions import StaffQuestionIndex
from s2v.answers.to_matches import AnswersToMatches
from s2v.isolation import isolated
from s2v.models.vectors import Floats
from s2v.records.answer import Offer, Trust
from s2v.records.message import Message
from s2v.records.search import Answered, Match, Scope
from s2v.search import pipeline, stored_vectors
from s2v.search.encode_queue import EncodeQueue
from s2v.search.in_store import MessageSearch
from s2v.search.score_scale import scale_for, signed_power
from s2v.store.tables import Tables

_OFFERS_TO_A_POST = 3
_TRUST_BONUS = 0.1
"""In a list, a trusted answer goes ahead of a plain reply to a question that is about as near."""


class FoundAnswer(NamedTuple):
    """An answer, with how near its question is to the one that was asked."""

    offer: Offer
    candidate: Candidate


class Asked(NamedTuple):
    """One part of a new question: its vector, and the power that makes scores of its cosines."""

    vector: Floats
    cosine_power: float


class _NearQuestion(NamedTuple):
    """A known question's best score against any part of the new one, and its vector."""

    score: float
    vector: Floats
    cosine_power: float


Ranking = Callable[[Sequence[FoundAnswer]], Awaitable[list[FoundAnswer]]]


class AnswerFinder:
    """Prepares searches of a server's answers for the pipeline."""

    def __init__(
        self,
        tables: Tables,
        search: MessageSearch,
        staff_questions: StaffQuestionIndex,
        encode_queue: EncodeQueue,
    ) -> None:
        self._tables = tables
        self._search = search
        self._staff_questions = staff_questions
        self._encode_queue = encode_queue
        self._scale = scale_for(encode_queue.model)

    async def to_suggest(
        self, guild_id: int, parts: Sequence[str], *, is_post: bool = False
    ) -> "SearchableAnswers":
        """Search for the answers that are safe to offer unasked. A post has a title and a body."""
        ranking = partial(_safe_to_offer, "\n".join(parts), is_post)
        return SearchableAnswers(self, guild_id, await self._encoded(parts), Trust.SOLVED, ranking)

    async def to_list(
        self, guild_id: int, parts: Sequence[str], least: Trust, count: int, without_id: int = 0
    ) -> "SearchableAnswers":
        """Search for the nearest answers however sure they are, but for one message's own."""
        ranking = partial(_nearest, self._search.min_score, count, without_id)
        return SearchableAnswers(self, guild_id, await self._encoded(parts), least, ranking)

    def to_matches(self, matches: Sequence[Match]) -> AnswersToMatches:
        """Search for the known answer to each match of a member's search."""
        return AnswersToMatches(self._tables.answers, matches)

    async def retrieve(
        self, guild_id: int, asked: Sequence[Asked], scope: Scope, least: Trust
    ) -> list[FoundAnswer]:
        """Return the answers to the nearest questions, where both may be shown."""
        near = await self._near_questions(guild_id, asked, scope, least)
        offers = [
            offer
            for offer in await self._tables.answers.offers(near)
            if not offer.retired
            and all(m.place.access_channel_id in scope.access_channel_ids for m in offer.sources)
        ]
        offers = _without_superseded_posts(offers)
        answer_vectors = await self._answer_vectors(offers)
        found = []
        for offer in offers:
            question = near[offer.question_id]
            candidate = Candidate(
                answer_id=offer.answer_id,
                question=offer.question,
                score=question.score,
                question_vector=question.vector,
                answer_vector=answer_vectors.get(offer.answered_in.id if offer.answered_in else 0),
                merit=(offer.helped - offer.failed, offer.trust, offer.at),
                cosine_power=question.cosine_power,
            )
            found.append(FoundAnswer(offer, candidate))
        return found

    async def places_matching(
        self, guild_id: int, asked: Sequence[Asked], scope: Scope
    ) -> set[int]:
        """Return the ids of the places that hold the nearest answered questions."""
        place_ids: set[int] = set()
        for vector, _ in asked:
            results = await self._search.nearest(guild_id, vector, scope, CANDIDATES)
            place_ids |= await self._search.places_of(results.matches)
        return place_ids

    async def _encoded(self, parts: Sequence[str]) -> list[Asked]:
        await self._tables.opt_outs.reload()
        asked = [
            Asked(await self._encode_queue.query(part), self._scale.power_for(part))
            for part in parts
        ]
        return [part for part in asked if part.vector.any()]

    async def _near_questions(
        self, guild_id: int, asked: Sequence[Asked], scope: Scope, least: Trust
    ) -> dict[int, _NearQuestion]:
        """Return the known questions near any part of the new one, by id."""
        near: dict[int, _NearQuestion] = {}
        for vector, cosine_power in asked:
            stored = await self._asked_by_members(guild_id, vector, scope, least)
            stored |= await self._staff_questions.nearest(guild_id, vector)
            known = stored_vectors.unpack(list(stored.values()), len(vector))
            scores = signed_power(known @ vector, cosine_power)
            for id, known_vector, score in zip(stored, known, scores, strict=True):
                to_beat = near[id].score if id in near else LEAST_SCORE
                if score >= to_beat:
                    near[id] = _NearQuestion(min(float(score), 1), known_vector, cosine_power)
        return near

    async def _asked_by_members(
        self, guild_id: int, vector: Floats, scope: Scope, least: Trust
    ) -> dict[int, bytes]:
        """Return the stored vectors of the nearest answered messages, by their question's id."""
        messages = self._tables.messages
        results = await self._search.nearest(guild_id, vector, scope, CANDIDATES, LEAST_SCORE)
        text_ids = await messages.text_ids([match.message for match in results.matches])
        vectors = await messages.vectors(text_ids)
        # A post's title and its body may both be near. The nearer is put last, so that it counts.
        rank = {text_id: position for position, text_id in enumerate(text_ids)}
        questions = await self._tables.answers.to_texts(vectors, least)
        furthest_first = sorted(questions, key=lambda question: -rank[question.text_id])
        return {question_id: vectors[text_id] for question_id, text_id in furthest_first}

    async def _answer_vectors(self, offers: Sequence[Offer]) -> dict[int, Floats]:
        """Return the vectors of the answers that are messages, by message id."""
        ids = [offer.answered_in.id for offer in offers if offer.answered_in]
        stored = await self._tables.messages.vectors_of(ids)
        vectors = stored_vectors.unpack(list(stored.values()), self._encode_queue.model.dimensions)
        return dict(zip(stored, vectors, strict=True))


@dataclass(frozen=True)
class SearchableAnswers(pipeline.Searchable[FoundAnswer, FoundAnswer]):
    """A search of one server's answers for one question."""

    finder: AnswerFinder
    guild_id: int
    asked: Sequence[Asked]
    least: Trust
    ranking: Ranking

    async def retrieve(self, access_channel_ids: frozenset[int]) -> list[FoundAnswer]:
        scope = self._scope(access_channel_ids)
        return await self.finder.retrieve(self.guild_id, self.asked, scope, self.least)

    async def rank(self, candidates: Sequence[FoundAnswer]) -> list[FoundAnswer]:
        return await self.ranking(candidates)

    async def contenders(self, thread_ids: frozenset[int], hits: Sequence[FoundAnswer]) -> set[int]:
        return await self.finder.places_matching(self.guild_id, self.asked, self._scope(thread_ids))

    def shown_messages(self, hits: Sequence[FoundAnswer]) -> list[Message]:
        return [message for hit in hits for message in hit.offer.sources]

    def _scope(self, access_channel_ids: frozenset[int]) -> Scope:
        answered = Answered.REPLIED if self.least == Trust.REPLY else Answered.TRUSTED
        return Scope(access_channel_ids, answered=answered)


def _without_superseded_posts(offers: Sequence[Offer]) -> list[Offer]:
    """A solved post is worth linking only until one of its messages is known as the answer."""
    answered_ids = {
        offer.asked_in[0].id for offer in offers if offer.asked_in and offer.trust > Trust.SOLVED
    }
    return [
        offer
        for offer in offers
        if offer.trust != Trust.SOLVED or offer.asked_in[0].id not in answered_ids
    ]


async def _safe_to_offer(
    text: str, is_post: bool, found: Sequence[FoundAnswer]
) -> list[FoundAnswer]:
    by_candidate = {each.candidate: each for each in found}
    is_legible = isolated(lambda candidate: bool(candidate.terms), False)

    def choose() -> list[Candidate]:
        return decide(text, list(filter(is_legible, by_candidate)), is_post=is_post)

    chosen = await asyncio.to_thread(choose)
    return [by_candidate[each] for each in chosen[: _OFFERS_TO_A_POST if is_post else 1]]


async def _nearest(
    min_score: float, count: int, without_id: int, found: Sequence[FoundAnswer]
) -> list[FoundAnswer]:
    def standing(each: FoundAnswer) -> tuple[float, tuple[float, ...]]:
        bonus = 0 if each.offer.trust == Trust.REPLY else _TRUST_BONUS
        return each.candidate.score + bonus, each.candidate.merit

    best: dict[int, FoundAnswer] = {}
    for each in sorted(found, key=standing, reverse=True):
        is_own = any(message.id == without_id for message in each.offer.sources)
        if each.candidate.score >= min_score and not is_own:
            best.setdefault(each.offer.answer_id, each)
    return list(best.values())[:count]
