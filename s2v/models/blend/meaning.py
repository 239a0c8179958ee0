"""The transformer part: its vectors whitened by language, and how far each can be trusted.

The default transformer puts short casual Korean that it can't read near one point, whatever it
says. That point is called the collapse. The nearer a vector is to it, the less it is trusted.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np

from s2v.models.blend.whitening import Whitening
from s2v.models.vectors import Floats, unit
from s2v.text.questions import is_question
from s2v.text.tokens import Sentence

# The transformer's share of a blend, by the language of the text.
_KOREAN_SHARE = 0.5
_OTHER_SHARE = 0.85

# A vector's trust falls from 1 to 0 between these cosines to the collapse.
_FULL_TRUST_COSINE = 0.3
_NO_TRUST_COSINE = 0.9
_TRUSTED_WHITENING_RELIEF = 0.7
"""How much of the Korean whitening a fully trusted vector is spared."""

# Transformers already spread English well, and strong whitening costs accuracy there.
_KOREAN_DAMPING = 0.05
_OTHER_DAMPING = 100

_FREE_JAMO = "".join(chr(code) for code in range(ord("ㄱ"), ord("ㅣ") + 1))
_CHAT_ENDING_CHARACTERS = "~^; " + _FREE_JAMO


class Network(Protocol):
    """A transformer that gives one raw vector for each text."""

    dimensions: int

    def encode(self, texts: Sequence[str]) -> Floats: ...


def as_written(sentence: Sentence) -> str:
    """End chat as a written sentence ends, with a full stop or a question mark.

    The transformer collapses far less on that: "비밀번호를 잊어버렸어요" has a cosine of 0.70 to
    "i forgot my password", and 0.98 with the stop.
    """
    text = sentence.text.rstrip(_CHAT_ENDING_CHARACTERS) or sentence.text
    if not text[-1:].isalnum():
        return text
    return text + ("?" if is_question(text) else ".")


@dataclass(frozen=True)
class Calibration:
    """What is fitted to a network's raw vectors: each language's whitening, and the collapse."""

    korean: Whitening
    other: Whitening
    collapse: Floats | None = None
    """Known only for the default transformer."""

    @classmethod
    def fit(cls, korean: Floats, other: Floats, collapse: Floats | None = None) -> Self:
        """Fit on a network's raw vectors of ordinary sentences."""
        return cls(
            korean=Whitening.fit(unit(korean), _KOREAN_DAMPING),
            other=Whitening.fit(unit(other), _OTHER_DAMPING),
            collapse=collapse,
        )


class MeaningVectors(NamedTuple):
    """Whitened vectors, and a column of the share of the blend that each one gets."""

    vectors: Floats
    shares: Floats


@dataclass(frozen=True)
class MeaningEncoder:
    """Encodes sentences with a transformer, and applies its calibration."""

    network: Network
    calibration: Calibration

    @property
    def dimensions(self) -> int:
        return self.network.dimensions

    def encode(self, sentences: Sequence[Sentence]) -> MeaningVectors:
        calibration = self.calibration
        raw = unit(self.network.encode([as_written(sentence) for sentence in sentences]))
        korean = np.array([sentence.korean_share for sentence in sentences], np.float32)[:, None]
        shares = korean * _KOREAN_SHARE + (1 - korean) * _OTHER_SHARE
        korean_weight = korean
        if calibration.collapse is not None:
            cosines = raw @ calibration.collapse
            trust = np.interp(cosines, xp=[_FULL_TRUST_COSINE, _NO_TRUST_COSINE], fp=[1, 0])
            shares = shares * trust[:, None]
            # Korean far from the collapse needs less of the strong whitening, and with less of
            # it stays nearer to its English translation.
            korean_weight = korean * (1 - _TRUSTED_WHITENING_RELIEF * trust[:, None] ** 2)
        as_korean = calibration.korean.apply(raw)
        as_other = calibration.other.apply(raw)
        vectors = unit(korean_weight * as_korean + (1 - korean_weight) * as_other)
        return MeaningVectors(vectors, shares.astype(np.float32))
