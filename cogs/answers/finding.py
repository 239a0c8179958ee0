"""Find answers for someone who asked to see them, however sure the bot is."""

from collections.abc import Sequence

from s2v.answers.decision import CANDIDATES
from s2v.records.answer import Offer, Trust
from s2v.records.search import Scope
from s2v_cogs.access.audience import Audience
from s2v_cogs.ingest import recheck
from s2v_cogs.refusal import Refusal
from s2v_cogs.services import Services
from s2v_cogs.ui.reply import Reply

_ROUNDS = 3


async def gates_with_answers(
    services: Services, audience: Audience, parts: Sequence[str]
) -> frozenset[int]:
    """Return the gates to look for answers behind: private threads only if they have some."""
    gates = await services.gates(audience)
    replied_to = Scope(frozenset(), answered=1)
    for part in parts if gates.unchecked else ():
        vector = await services.archive.vector(part)
        while await gates.check_matching(vector, replied_to, CANDIDATES):
            pass
    return gates.open


async def find_answers(
    services: Services,
    reply: Reply,
    parts: Sequence[str],
    least: Trust,
    count: int,
    without_id: int = 0,
) -> list[tuple[Offer, float]]:
    """Return the nearest answers with their scores. Those to message `without_id` are left out."""
    archive, guild = services.archive, reply.guild
    for _ in range(_ROUNDS):
        access_channel_ids = await gates_with_answers(services, reply.audience, parts)
        found = await archive.book.candidates(guild.id, parts, access_channel_ids, least)
        best: dict[int, tuple[Offer, float]] = {}
        # A trusted answer goes ahead of a plain reply to a question that is about as near.
        for candidate in sorted(
            found, key=lambda c: (c.score + 0.1 * bool(found[c].trust), c.merit), reverse=True
        ):
            offer = found[candidate]
            if candidate.score >= services.config.min_score and all(
                m.id != without_id for m in offer.sources
            ):
                best.setdefault(offer.answer_id, (offer, candidate.score))
        chosen = list(best.values())[:count]
        if chosen and await recheck.are_current(services, guild, [offer for offer, _ in chosen]):
            return chosen
        if not chosen:
            break
    raise Refusal("no_candidates")
