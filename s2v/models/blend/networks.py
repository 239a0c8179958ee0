"""The default model's meaning part: a Korean network and an English one, in one space."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import regex
from numpy.typing import NDArray

from s2v.models.blend.meaning import MeaningVectors, without_chat_ending
from s2v.models.transformer.int8 import DIMENSIONS, Int8Transformer
from s2v.models.transformer.published import ENGLISH
from s2v.models.transformer.tokenizers import KOREAN_PIECES_FILE
from s2v.models.vectors import Floats, product, unit
from s2v.text.folding import LETTER_OR_DIGIT
from s2v.text.tokens import HANGUL, Sentence

KOREAN_FOLDER = "korean"

# The networks' share of a blend, by the language of the text.
_KOREAN_SHARE = 0.6
_ENGLISH_SHARE = 0.85

_KOREAN_NETWORK_ALONE = 0.5
"""From this share of Korean, a text is read by the Korean network alone, English terms and all."""

_OTHER_SCRIPT = regex.compile(r"[\p{L}--[\p{Latin}\p{Hangul}]]", regex.V1)


class Heads(NamedTuple):
    """What was learned about turning each network's token states into one vector."""

    english_token_weights: NDArray[np.float16]
    korean_token_weights: NDArray[np.float16]
    korean_projection: Floats
    """Into the English network's space."""
    korean_bias: Floats


def as_read(sentence: Sentence) -> str:
    """Return the text without its final punctuation, which chat has or lacks by chance."""
    return without_chat_ending(sentence.text, also=".,?!")


@dataclass(frozen=True)
class Networks:
    """Encodes each sentence with the network for its language, or a mixed one with both."""

    korean: Int8Transformer
    english: Int8Transformer
    heads: Heads
    dimensions = DIMENSIONS

    @classmethod
    def load(cls, folder: Path, heads: Heads) -> Self:
        """Load the Korean network of a model folder, and the published English one."""
        korean = Int8Transformer(
            folder / KOREAN_FOLDER,
            KOREAN_PIECES_FILE,
            heads.korean_token_weights,
            remedy="Install or copy it again.",
        )
        return cls(korean, Int8Transformer.published(ENGLISH, heads.english_token_weights), heads)

    def encode(self, sentences: Sequence[Sentence]) -> MeaningVectors:
        texts = [as_read(sentence) for sentence in sentences]
        korean_shares = np.array([sentence.korean_share for sentence in sentences], np.float32)
        korean_weights = np.minimum(korean_shares / _KOREAN_NETWORK_ALONE, 1)[:, None]
        vectors = np.zeros((len(texts), DIMENSIONS), np.float32)

        rows = np.flatnonzero(korean_weights > 0)
        if len(rows):
            pooled = self.korean.encode([texts[row] for row in rows])
            projected = product(pooled, self.heads.korean_projection) + self.heads.korean_bias
            vectors[rows] += korean_weights[rows] * unit(projected)
        rows = np.flatnonzero(korean_weights < 1)
        if len(rows):
            pooled = self.english.encode([HANGUL.sub(" ", texts[row]) for row in rows])
            vectors[rows] += (1 - korean_weights[rows]) * unit(pooled)

        shares = korean_weights * _KOREAN_SHARE + (1 - korean_weights) * _ENGLISH_SHARE
        shares *= np.array([_readable_share(text) for text in texts], np.float32)[:, None]
        return MeaningVectors(unit(vectors), shares)


def korean_weights_in(blended: Floats) -> Floats:
    """Tell from whole blended vectors how Korean their texts are, from 0 to 1.

    The networks' part comes last, and its squared length is their share, which goes by language.
    """
    own_part = blended[..., -DIMENSIONS:]
    shares = np.einsum("...i,...i->...", own_part, own_part)
    return np.asarray(np.clip((_ENGLISH_SHARE - shares) / (_ENGLISH_SHARE - _KOREAN_SHARE), 0, 1))


def _readable_share(text: str) -> float:
    """Return the share of the letters that the networks read.

    To them, all texts in another script look alike. Those are left to the spelling part.
    """
    if text.isascii() or not (unreadable := _OTHER_SCRIPT.findall(text)):
        return 1
    return 1 - len(unreadable) / len(LETTER_OR_DIGIT.findall(text))
