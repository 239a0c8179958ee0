"""A meaning part made of someone else's transformer, with its vectors whitened by language.

Model folders that s2v built up to 0.2.0 also hold a "collapse": the point near which their
transformer puts casual Korean that it can't read. The nearer a vector is, the less it is trusted.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

import numpy as np

from s2v.models.blend.meaning import MeaningVectors, without_chat_ending
from s2v.models.blend.whitening import Whitening
from s2v.models.vectors import Floats, unit
from s2v.progress import tracked_slices
from s2v.text.folding import fold
from s2v.text.questions import is_question
from s2v.text.tokens import Sentence, analyze

EVERYDAY = Path(__file__).with_name("everyday.txt")
"""Model-written chat in both languages: just enough to centre a model that was never fitted."""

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

_TEXTS_AT_ONCE = 256


class Network(Protocol):
    """A transformer that gives one raw vector for each text."""

    dimensions: int

    def encode(self, texts: Sequence[str]) -> Floats: ...


def as_written(sentence: Sentence) -> str:
    """End chat as a written sentence ends, with a full stop or a question mark.

    Published transformers read that far better. In the multilingual MiniLM, "비밀번호를
    잊어버렸어요" has a cosine of 0.70 to "i forgot my password", and 0.98 with the stop.
    """
    text = without_chat_ending(sentence.text)
    if not text[-1:].isalnum():
        return text
    return text + ("?" if is_question(text) else ".")


@dataclass(frozen=True)
class Calibration:
    """What is fitted to a network's raw vectors: each language's whitening, and the collapse."""

    korean: Whitening
    other: Whitening
    collapse: Floats | None = None

    @classmethod
    def fit(cls, network: Network, texts: Iterable[str] = ()) -> Self:
        """Fit the whitening on the everyday sentences and these."""
        everyday = EVERYDAY.read_text("utf-8").splitlines()
        sentences = [analyze(text) for text in map(fold, [*everyday, *texts]) if text]
        raw = unit(_encode_with_progress(network, [as_written(each) for each in sentences]))
        is_korean = np.array([sentence.is_mostly_korean for sentence in sentences])
        return cls(
            korean=Whitening.fit(raw[is_korean], _KOREAN_DAMPING),
            other=Whitening.fit(raw[~is_korean], _OTHER_DAMPING),
        )


def _encode_with_progress(network: Network, texts: Sequence[str]) -> Floats:
    batches = tracked_slices(len(texts), _TEXTS_AT_ONCE, "Fitting")
    return np.vstack([network.encode(texts[batch]) for batch in batches])


@dataclass(frozen=True)
class WhitenedTransformer:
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
