"""Find the earlier answer to a question, if the bot is sure enough to offer it unasked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from s2v.answers.finding import AnswerFinder
from s2v.search import pipeline
from s2v_cogs.access import members
from s2v_cogs.access.audience import Audience
from s2v_cogs.access.search_access import AccessProver
from s2v_cogs.answers.on_request import ScoredOffer
from s2v_cogs.ingest.recheck import Rechecker


@dataclass(frozen=True)
class SureAnswers:
    """Runs the search behind every suggestion: in a help channel, and for a host bot."""

    finder: AnswerFinder
    prover: AccessProver
    rechecker: Rechecker

    async def find(
        self, audience: Audience, parts: Sequence[str], *, is_post: bool, confirmed_only: bool
    ) -> list[ScoredOffer]:
        """Return what to offer for a question, given as a burst or as a post's title and body."""
        established = partial(members.established, audience.guild)
        source = await self.finder.to_suggest(
            audience.guild.id,
            list(parts),
            is_post=is_post,
            established=None if confirmed_only else established,
        )
        access = await self.prover.for_audience(audience)
        outcome = await pipeline.search(source, access, self.rechecker)
        if outcome.doubtful:
            return []
        return [ScoredOffer(hit.offer, hit.candidate.score) for hit in outcome.hits]
