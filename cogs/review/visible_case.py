"""What one audience may know of a case."""

from dataclasses import dataclass

from s2v.records.case import Case, Copy
from s2v.store.tables.cases import Cases
from s2v_cogs import clock
from s2v_cogs.access.audience import Audience


@dataclass(frozen=True)
class VisibleCase:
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
        return self.case.expires_at <= clock.now()


async def visible_case_for(
    audience: Audience, cases: Cases, case: Case, last_number: int = 0
) -> VisibleCase:
    copies = [c for c in await cases.copies(case) if c.number <= (last_number or c.number)]
    readable = await audience.readable_access_channels(copy.place for copy in copies)
    shown = [copy for copy in copies if copy.place.access_channel_id in readable]
    return VisibleCase(case, shown, len(copies) - len(shown), *await cases.text(case.id, readable))
