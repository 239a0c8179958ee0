"""Search the known answers by their questions: to offer one unasked, or to list some on request."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from s2v.answers.decision import Candidate, decide
from s2v.answers.retrieval import AnswerRetrieval, Asked, FoundAnswer
from s2v.answers.to_matches import AnswersToMatches
from s2v.answers.wordings import wordings
from s2v.models.sentence2vec import Sentence2Vec
from s2v.records.answer import Offer, Trust
from s2v.records.message import Message, Sender
from s2v.records.search import Match
from s2v.search import pipeline
from s2v.search.score_scale import ScaledQuery, scale_for

_OFFERS_TO_A_POST = 3
_TRUST_BONUS = 0.1
"""In a list, a confirmed answer goes ahead of another to a question that is about as near."""

Ranking = Callable[[Sequence[FoundAnswer]], Awaitable[list[FoundAnswer]]]
Established = Callable[[Collection[int]], Awaitable[set[int]]]
"""Returns those of some users who are in the server, and not new to it."""


class AnswerFinder:
    """Prepares searches of a server's answers for the pipeline."""

    def __init__(self, retrieval: AnswerRetrieval) -> None:
        self._retrieval = retrieval

    async def to_suggest(
        self,
        guild_id: int,
        parts: Sequence[str],
        *,
        is_post: bool = False,
        established: Established | None = None,
    ) -> "SearchableAnswers":
        """Search for the answers that are safe to offer unasked.

        `parts` are a burst's messages, or a post's title and body. Without `established`, only
        confirmed answers are offered.
        """
        texts = await asyncio.to_thread(wordings, parts, is_post=is_post)
        ranking = partial(_safe_to_offer, texts[0], is_post, established)
        least = Trust.LIKELY if established else Trust.SOLVED
        return await self._searchable(guild_id, texts, least, ranking)

    async def to_list(
        self, guild_id: int, parts: Sequence[str], least: Trust, count: int, without_id: int = 0
    ) -> "SearchableAnswers":
        """Search for the nearest answers however sure they are, but for one message's own."""
        texts = await asyncio.to_thread(wordings, parts, is_post=True)
        ranking = partial(_nearest, self._retrieval.search.min_score, count, without_id)
        return await self._searchable(guild_id, texts, least, ranking)

    def to_matches(self, matches: Sequence[Match]) -> AnswersToMatches:
        """Search for the known answer to each match of a member's search."""
        return AnswersToMatches(self._retrieval.tables.answers, matches)

    async def _searchable(
        self, guild_id: int, texts: Sequence[str], least: Trust, ranking: Ranking
    ) -> "SearchableAnswers":
        await self._retrieval.tables.opt_outs.reload()
        asked = {}
        for text in texts:
            query = await self._retrieval.encode_queue.run(partial(_scaled_query, text))
            if query.vector.any():
                asked[text] = query
        return SearchableAnswers(self._retrieval, guild_id, asked, least, ranking)


@dataclass(frozen=True)
class SearchableAnswers(pipeline.Searchable[FoundAnswer, FoundAnswer]):
    """A search of one server's answers for one question."""

    retrieval: AnswerRetrieval
    guild_id: int
    asked: Asked
    least: Trust
    ranking: Ranking

    async def retrieve(self, access_channel_ids: frozenset[int]) -> list[FoundAnswer]:
        return await self.retrieval.retrieve(
            self.guild_id, self.asked, access_channel_ids, self.least
        )

    async def rank(self, candidates: Sequence[FoundAnswer]) -> list[FoundAnswer]:
        return await self.ranking(candidates)

    async def contenders(self, thread_ids: frozenset[int], hits: Sequence[FoundAnswer]) -> set[int]:
        questions, notices = await self.retrieval.matches(
            self.guild_id, self.asked, thread_ids, self.least
        )
        return await self.retrieval.search.places_of(questions + notices)

    def shown_messages(self, hits: Sequence[FoundAnswer]) -> list[Message]:
        return [message for hit in hits for message in hit.offer.sources]


def _scaled_query(text: str, model: Sentence2Vec) -> ScaledQuery:
    """Near misses can't be told across languages, so a translation gets no gain here."""
    return ScaledQuery(model.get_vector(text), scale_for(model).power_for(text))


async def _safe_to_offer(
    text: str, is_post: bool, established: Established | None, found: Sequence[FoundAnswer]
) -> list[FoundAnswer]:
    offer_of = {each.candidate: each.offer for each in found}

    async def choose(candidates: Sequence[Candidate]) -> list[Candidate]:
        chosen = await asyncio.to_thread(decide, text, candidates, is_post=is_post)
        return chosen[: _OFFERS_TO_A_POST if is_post else 1]

    chosen = await choose(list(offer_of))
    # Looking members up takes a request, so that waits until it is known to matter.
    if established and any(_unvouched_ids(offer_of[each]) for each in chosen):
        author_ids = {id for offer in offer_of.values() for id in _unvouched_ids(offer)}
        new_ids = author_ids - await established(author_ids)
        if new_ids:
            chosen = await choose(
                [each for each, offer in offer_of.items() if not new_ids & _unvouched_ids(offer)]
            )
    return [FoundAnswer(offer_of[each], each) for each in chosen]


def _unvouched_ids(offer: Offer) -> set[int]:
    """Return the member who wrote an answer, if it is unconfirmed."""
    if offer.trust.is_confirmed:
        return set()
    return {piece.author_id for piece in offer.answer_pieces if piece.sender == Sender.MEMBER}


async def _nearest(
    min_score: float, count: int, without_id: int, found: Sequence[FoundAnswer]
) -> list[FoundAnswer]:
    def standing(each: FoundAnswer) -> tuple[float, tuple[float, ...]]:
        bonus = _TRUST_BONUS if each.candidate.is_confirmed else 0
        return each.candidate.score + bonus, each.candidate.merit

    best: dict[object, FoundAnswer] = {}
    for each in sorted(found, key=standing, reverse=True):
        is_own = any(message.id == without_id for message in each.offer.sources)
        if each.candidate.score >= min_score and not is_own:
            best.setdefault(each.candidate.answer_id, each)
    return list(best.values())[:count]
