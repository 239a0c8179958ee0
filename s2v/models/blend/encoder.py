"""One vector a text: the words, spelling and transformer parts, weighted side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from s2v.models.blend.meaning import MeaningEncoder
from s2v.models.blend.spelling import SpellingEncoder
from s2v.models.blend.words import WordsEncoder
from s2v.models.vectors import Floats, unit
from s2v.models.vocabulary import Vocabulary
from s2v.text.folding import fold
from s2v.text.passages import Passage, passages
from s2v.text.tokens import Sentence, analyze, typed_forms

# The words' share of what the transformer leaves. Spelling gets the rest. Beside a transformer,
# which knows much the same, words add less.
_WORDS_SHARE_BESIDE_TRANSFORMER = 0.25
_WORDS_SHARE = 0.55


@dataclass(frozen=True)
class Blend:
    """Encodes a text as up to three unit vectors, joined end to end.

    Each is scaled by the square root of its share, so that it gives that share of a dot product.
    Any part may be missing, and the others then divide its share.
    """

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
        if not self.words:
            return Vocabulary(rows={}, vectors=np.zeros((0, 1)))
        table = self.words.words
        return Vocabulary(table.rows, table.vectors)

    def tokens(self, text: str) -> dict[str, str]:
        return typed_forms(analyze(fold(text)))

    def identity(self, text: str) -> str:
        return "\n".join(passage.folded for passage in passages(text))

    def encode(self, texts: Sequence[str]) -> Floats:
        """Return for each text the weighted sum of its passages' vectors."""
        rows: list[int] = []
        all_passages: list[Passage] = []
        for row, text in enumerate(texts):
            for passage in passages(text):
                rows.append(row)
                all_passages.append(passage)
        vectors = np.zeros((len(texts), sum(self.widths.values())), np.float32)
        if all_passages:
            sentences = [analyze(passage.folded) for passage in all_passages]
            encoded = self._encode_sentences(sentences)
            for row, passage, vector in zip(rows, all_passages, encoded, strict=True):
                vectors[row] += passage.weight * vector
        return unit(vectors)

    @property
    def _words_share(self) -> float:
        if not self.spelling:
            return 1
        return _WORDS_SHARE_BESIDE_TRANSFORMER if self.meaning else _WORDS_SHARE

    def _encode_sentences(self, sentences: Sequence[Sentence]) -> Floats:
        parts = {}
        share_left: Floats = np.ones((len(sentences), 1), np.float32)
        if self.meaning:
            meaning = self.meaning.encode(sentences)
            parts["transformer"] = meaning.vectors * np.sqrt(meaning.shares)
            share_left = share_left - meaning.shares
        if self.words:
            words_share = self._words_share
            parts["words"] = self.words.encode(sentences) * np.sqrt(share_left * words_share)
            share_left = share_left * (1 - words_share)
        if self.spelling:
            parts["spelling"] = self.spelling.encode(sentences) * np.sqrt(share_left)
        return unit(np.hstack([parts[name] for name in self.widths]))
