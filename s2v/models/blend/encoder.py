"""One vector a text: the words, spelling and transformer parts, weighted side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from s2v.models.blend import spelling
from s2v.models.blend.meaning import MeaningEncoder
from s2v.models.blend.spelling import SpellingEncoder
from s2v.models.blend.words import WordsEncoder
from s2v.models.vectors import Floats, unit
from s2v.models.vocabulary import Vocabulary
from s2v.text.folding import fold
from s2v.text.passages import passages
from s2v.text.tokens import Sentence, analyze, typed_forms

_WORDS_SHARE = 0.35
"""Of what the transformer leaves."""
# The transformer scores English higher than Korean that people rate the same, and short texts
# higher than long ones. So by its length in stems, English keeps a share for its exact wording.
_STEMS, _WORDING_SHARES = (2, 8, 20), (0.2, 0.15, 0.12)


@dataclass(frozen=True)
class Blend:
    """Any part may be missing. The others then divide its share."""

    words: WordsEncoder | None
    spelling: SpellingEncoder | None
    meaning: MeaningEncoder | None

    @property
    def widths(self) -> dict[str, int]:
        """The parts in order, with their dimensions."""
        parts = {"words": self.words, "spelling": self.spelling, "transformer": self.meaning}
        return {name: part.dimensions for name, part in parts.items() if part}

    @property
    def method(self) -> str:
        return "blend" if len(self.widths) > 1 else "SIF-weighted mean of word vectors, whitened"

    @cached_property
    def vocabulary(self) -> Vocabulary:
        words = self.words.words if self.words else None
        return Vocabulary(words.rows, words.vectors) if words else Vocabulary({}, np.zeros((0, 1)))

    def tokens(self, text: str) -> dict[str, str]:
        return typed_forms(analyze(fold(text)))

    def identity(self, text: str) -> str:
        return "\n".join(passage.folded for passage in passages(text))

    def encode(self, texts: Sequence[str]) -> Floats:
        found = [(row, passage) for row, text in enumerate(texts) for passage in passages(text)]
        vectors = np.zeros((len(texts), sum(self.widths.values())), np.float32)
        if found:
            encoded = self._side_by_side([analyze(passage.folded) for _, passage in found])
            for (row, passage), vector in zip(found, encoded, strict=True):
                vectors[row] += passage.weight * vector
        return unit(vectors)

    def _side_by_side(self, sentences: Sequence[Sentence]) -> Floats:
        parts = {}
        rest: Floats = np.ones((len(sentences), 1), np.float32)
        if self.meaning:
            vectors, share = self.meaning.encode(sentences)
            parts["transformer"] = vectors * np.sqrt(share)
            rest = rest - share
        if self.words:
            words_share = _WORDS_SHARE if self.spelling else 1
            parts["words"] = self.words.encode(sentences) * np.sqrt(rest * words_share)
            rest = rest * (1 - words_share)
        if self.spelling:
            parts["spelling"] = self.spelling.encode(sentences) * np.sqrt(rest)
            if self.meaning:
                kept = np.interp([len(s.stems) for s in sentences], _STEMS, _WORDING_SHARES)
                kept *= [1 - sentence.korean for sentence in sentences]
                added = np.sqrt(kept / (1 - kept))[:, None]
                parts["spelling"] += spelling.exact_wording(sentences) * added
        return unit(np.hstack([parts[name] for name in self.widths]))
