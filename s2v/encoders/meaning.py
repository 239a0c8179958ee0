"""The transformer part: its vectors whitened by language, and how far each can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from s2v.encoders.whitening import Whitening
from s2v.text.tokens import Sentence
from s2v.vectors import Floats, unit

_KOREAN_SHARE = 0.45
_OTHER_SHARE = 0.7
# By its cosine to the collapse, a vector earns all of its share, some, or none.
_TRUSTED_BELOW, _IGNORED_ABOVE = 0.2, 0.9
_RELIEF = 0.7
_TRAILING_OFF = "~^; " + "".join(map(chr, range(ord("ㄱ"), ord("ㅣ") + 1)))


def as_written(sentence: Sentence) -> str:
    """End Korean chat as a written sentence ends, with a full stop in place of ㅋㅋ or nothing.

    The transformer collapses far less on that: "비밀번호를 잊어버렸어요" has a cosine of 0.70 to
    "i forgot my password", and 0.98 with the stop.
    """
    if not sentence.korean:
        return sentence.text
    text = sentence.text.rstrip(_TRAILING_OFF) or sentence.text
    return f"{text}." if text[-1].isalnum() else text


@dataclass(frozen=True)
class Calibration:
    korean: Whitening
    other: Whitening
    collapse: Floats
    """The point where the transformer puts short casual Korean that it can't read."""

    def apply(self, raw: Floats, sentences: Sequence[Sentence]) -> tuple[Floats, Floats]:
        """Return the whitened vectors, and a column of the share of the blend that each earns."""
        raw = unit(raw)
        korean = np.array([sentence.korean for sentence in sentences], np.float32)[:, None]
        trust = np.interp(raw @ self.collapse, [_TRUSTED_BELOW, _IGNORED_ABOVE], [1, 0])[:, None]
        # Korean far from the collapse needs less of the strong whitening, and with less of it
        # stays nearer to its English translation.
        strong = korean * (1 - _RELIEF * trust**2)
        vectors = unit(strong * self.korean.apply(raw) + (1 - strong) * self.other.apply(raw))
        share = trust * (korean * _KOREAN_SHARE + (1 - korean) * _OTHER_SHARE)
        return vectors, share.astype(np.float32)
