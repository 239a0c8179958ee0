"""What one audience may know of a case."""

from dataclasses import dataclass

import discord

from s2v.review.records import Case, Copy
from s2v.store.cases import Cases
from s2v_cogs.audience import Audience


@dataclass(frozen=True)
class Dossier:
    case: Case
    copies: list[Copy]
    """Those that the audience could open."""
    hidden: int
    text: str
    is_evidence: bool

    @property
    def chosen(self) -> list[Copy]:
        """The copies that a moderator's action is about."""
        return [copy for copy in self.copies if not copy.spared]

    @property
    def expired(self) -> bool:
        return self.case.expires_at <= discord.utils.utcnow().timestamp()


async def dossier_for(
    audience: Audience, cases: Cases, case: Case, last_number: int = 0
) -> Dossier:
    copies = [c for c in await cases.copies(case) if c.number <= (last_number or c.number)]
    readable = await audience.gates_of(copy.place for copy in copies)
    shown = [copy for copy in copies if copy.place.gate_id in readable]
    return Dossier(case, shown, len(copies) - len(shown), *await cases.text(case.id, readable))
