"""The transformer part: its vectors whitened by language, and how far each can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from s2v.models.blend.whitening import Whitening
from s2v.models.vectors import Floats, unit
from s2v.text.questions import is_question
from s2v.text.tokens import Sentence

_KOREAN_SHARE = 0.5
_OTHER_SHARE = 0.85
# By its cosine to the collapse, a vector earns all of its share, some, or none.
_TRUSTED_BELOW, _IGNORED_ABOVE = 0.3, 0.9
_RELIEF = 0.7
# Transformers already spread English well, and strong whitening costs accuracy there.
_KOREAN_DAMPING, _OTHER_DAMPING = 0.05, 100
_TRAILING_OFF = "~^; " + "".join(map(chr, range(ord("ㄱ"), ord("ㅣ") + 1)))


class Network(Protocol):
    dimensions: int

    def encode(self, texts: Sequence[str]) -> Floats: ...


def as_written(sentence: Sentence) -> str:
    """End chat as a written sentence ends, with a full stop or a question mark.

    The transformer collapses far less on that: "비밀번호를 잊어버렸어요" has a cosine of 0.70 to
    "i forgot my password", and 0.98 with the stop.
    """
    text = sentence.text.rstrip(_TRAILING_OFF) or sentence.text
    if not text[-1:].isalnum():
        return text
    return text + ("?" if is_question(text) else ".")


@dataclass(frozen=True)
class Calibration:
    korean: Whitening
    other: Whitening
    collapse: Floats | None = None
    """The point where the default transformer puts short casual Korean that it can't read."""

    @classmethod
    def fit(cls, korean: Floats, other: Floats, collapse: Floats | None = None) -> Self:
        """Fit on a network's raw vectors of ordinary sentences."""
        return cls(
            Whitening.fit(unit(korean), _KOREAN_DAMPING),
            Whitening.fit(unit(other), _OTHER_DAMPING),
            collapse,
        )


@dataclass(frozen=True)
class MeaningEncoder:
    network: Network
    calibration: Calibration

    @property
    def dimensions(self) -> int:
        return self.network.dimensions

    def encode(self, sentences: Sequence[Sentence]) -> tuple[Floats, Floats]:
        """Return the whitened vectors, and a column of the share of the blend that each earns."""
        fitted = self.calibration
        raw = unit(self.network.encode([as_written(sentence) for sentence in sentences]))
        korean = np.array([sentence.korean for sentence in sentences], np.float32)[:, None]
        share, strong = korean * _KOREAN_SHARE + (1 - korean) * _OTHER_SHARE, korean
        if fitted.collapse is not None:
            trust = np.interp(raw @ fitted.collapse, [_TRUSTED_BELOW, _IGNORED_ABOVE], [1, 0])
            share = share * trust[:, None]
            # Korean far from the collapse needs less of the strong whitening, and with less of
            # it stays nearer to its English translation.
            strong = korean * (1 - _RELIEF * trust[:, None] ** 2)
        vectors = unit(strong * fitted.korean.apply(raw) + (1 - strong) * fitted.other.apply(raw))
        return vectors, share.astype(np.float32)
