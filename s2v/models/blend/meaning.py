"""What a blend asks of its meaning part, whichever transformers are behind it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from s2v.models.vectors import Floats
from s2v.text.tokens import Sentence

JAMO_LETTERS = "".join(chr(code) for code in range(ord("ㄱ"), ord("ㅣ") + 1))
_CHAT_ENDING_CHARACTERS = "~^; " + JAMO_LETTERS


class MeaningVectors(NamedTuple):
    """Unit vectors, and a column of the share of the blend that each one gets."""

    vectors: Floats
    shares: Floats


class MeaningEncoder(Protocol):
    """Encodes sentences with one or more transformers."""

    @property
    def dimensions(self) -> int: ...

    def encode(self, sentences: Sequence[Sentence]) -> MeaningVectors: ...


def without_chat_ending(text: str, also: str = "") -> str:
    """Strip a trailing ~, ^^ or ㄷㄷ, and the characters in `also`, unless that is all."""
    return text.rstrip(_CHAT_ENDING_CHARACTERS + also) or text
