"""Find the known answer to each question that a member's search has found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from s2v.records.answer import Offer, Trust
from s2v.records.message import Message
from s2v.records.search import Answered, Match
from s2v.search import pipeline
from s2v.store.tables.answers import Answers


class AnsweredMatch(NamedTuple):
    """An answer to a match, or to a copy of it."""

    match: Match
    offer: Offer

    @property
    def level(self) -> Answered:
        return Answered.TRUSTED if self.offer.trust.is_confirmed else Answered.REPLIED


@dataclass(frozen=True)
class AnswersToMatches(pipeline.Searchable[AnsweredMatch, AnsweredMatch]):
    """Its hits are the best answer to each match that has any."""

    answers: Answers
    matches: Sequence[Match]

    async def retrieve(self, access_channel_ids: frozenset[int]) -> list[AnsweredMatch]:
        match_of = {source.id: match for match in self.matches for source in match.sources}
        # The small pieces of a burst, such as "how?", are copies of much that they don't mean.
        whole_ids = {match.message.id for match in self.matches if not match.is_burst}
        copies = [
            (message_id, copy_id)
            for message_id, copy_id in await self.answers.answered_copies(list(match_of))
            if message_id == copy_id or message_id in whole_ids
        ]
        offers = await self.answers.best_to([copy_id for _, copy_id in copies], access_channel_ids)
        offer_to = {
            offer.asked_id: offer
            for offer in offers
            if all(each.place.access_channel_id in access_channel_ids for each in offer.sources)
        }
        return [
            AnsweredMatch(match_of[message_id], offer_to[copy_id])
            for message_id, copy_id in copies
            if copy_id in offer_to
        ]

    async def rank(self, candidates: Sequence[AnsweredMatch]) -> list[AnsweredMatch]:
        best = {each.match: each for each in sorted(candidates, key=_merit)}
        return list(best.values())

    def shown_messages(self, hits: Sequence[AnsweredMatch]) -> list[Message]:
        return [message for hit in hits for message in hit.offer.sources]


def _merit(answered: AnsweredMatch) -> tuple[Answered, bool, Trust]:
    """A trusted answer goes first, and then one to the match itself before one to a copy."""
    is_own = any(source.id == answered.offer.asked_id for source in answered.match.sources)
    return answered.level, is_own, answered.offer.trust
