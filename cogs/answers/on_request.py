"""Find answers for someone who asked to see them, however sure the bot is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from s2v.answers.finding import AnswerFinder
from s2v.records.answer import Offer, Trust
from s2v.search import pipeline
from s2v_cogs.access.audience import Audience
from s2v_cogs.access.search_access import AccessProver
from s2v_cogs.ingest.recheck import Rechecker
from s2v_cogs.refusal import Refusal


class ScoredOffer(NamedTuple):
    """An answer, and how near its question is to what was asked."""

    offer: Offer
    score: float


@dataclass(frozen=True)
class AnswersOnRequest:
    """Runs the search behind **Suggest a reply** and `answers list`."""

    finder: AnswerFinder
    prover: AccessProver
    rechecker: Rechecker

    async def find(
        self,
        audience: Audience,
        parts: Sequence[str],
        least: Trust,
        count: int,
        without_id: int = 0,
    ) -> list[ScoredOffer]:
        """Return the nearest answers, leaving out any given to message `without_id` itself."""
        source = await self.finder.to_list(audience.guild.id, parts, least, count, without_id)
        access = await self.prover.for_audience(audience)
        outcome = await pipeline.search(source, access, self.rechecker)
        found = [
            ScoredOffer(hit.offer, hit.candidate.score)
            for hit in outcome.hits
            if outcome.doubtful.isdisjoint(hit.offer.sources)
        ]
        if not found:
            raise Refusal("no_candidates")
        return found
