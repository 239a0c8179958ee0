"""A case that can still grow, as the detector holds it in memory."""

from dataclasses import dataclass, field

from s2v.records.case import CLEANS_FOR, GROWS_FOR, NO_REASON, WINDOW, Kind, Reason
from s2v.review.fingerprints import Fingerprint
from s2v.review.observations import Observation, Suspicion

_FIRST_SAMPLES = 6
_LATEST_SAMPLES = 6
_BLATANT_COPIES_WHEN_SURE = 3


@dataclass(eq=False)
class Raid:
    """Some copies, and what told against them."""

    kind: Kind
    last_at: float
    samples: list[Fingerprint] = field(default_factory=list)
    """A few of its distinct copies, which new messages are compared with."""
    reasons: Reason = NO_REASON
    is_sure: bool = False
    """Hardly any honest posts would have made it."""
    is_cleaned: bool = False
    case_id: int | None = None
    sprayer_id: int | None = None
    """The one account that made it by posting faster than by hand, if one did."""
    last_bare_link_at: float = 0
    _blatant_copies: int = 0

    def can_grow(self, now: float) -> bool:
        return now - self.last_at <= (CLEANS_FOR if self.is_cleaned else GROWS_FOR)

    def add(self, copy: Observation) -> None:
        """Take in a copy. Give them in the order that they were posted."""
        self.reasons |= copy.reasons
        if self.samples and copy.sighting.at - self.last_at > WINDOW:
            self.reasons |= Reason.SLOW
        self.last_at = max(self.last_at, copy.sighting.at)
        if copy.bare_links and self.kind == "accounts":
            self.last_bare_link_at = copy.sighting.at
        if copy.suspicion == Suspicion.BLATANT:
            self._blatant_copies += 1
        has_payload = bool(self.reasons & (Reason.SAME_PICTURES | Reason.UNFAMILIAR_LINK))
        is_sprayed = has_payload and Reason.FAST in self.reasons and self.kind == "channels"
        if is_sprayed or self._blatant_copies >= _BLATANT_COPIES_WHEN_SURE:
            self.is_sure = True

    def add_sample(self, fingerprint: Fingerprint) -> None:
        """Keep a copy to compare later ones with, unless the same one is kept already."""
        if any(fingerprint.keys == sample.keys for sample in self.samples):
            return
        self.samples.append(fingerprint)
        # The first copies anchor the case, and the latest let it follow a drifting text.
        del self.samples[_FIRST_SAMPLES:-_LATEST_SAMPLES]
