"""What counts as a match and as a repeat, for the bot and for files alike."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from s2v.errors import InputError
from s2v.models.sentence2vec import Sentence2Vec
from s2v.records.search import MIN_SCORE
from s2v.text.folding import fold

_BATCH = 1024


@dataclass(frozen=True, slots=True)
class TextMatch:
    text: str
    score: float
    copies: int
    position: int
    """Where the best-scoring copy stands among the texts, from 0."""


def repeat_key(text: str) -> str:
    """Return a key that texts share if they differ only in spacing and how they trail off."""
    joined = fold(text).replace(" ", "")
    return joined.rstrip(".,!?~^;ㅋㅎㅠㅜ") or joined


def merge_repeats(scored: Iterable[TextMatch]) -> list[TextMatch]:
    """Sort best first, and let the best of each set of repeats stand for them all."""
    merged: dict[str, TextMatch] = {}
    for match in sorted(scored, key=lambda match: -match.score):
        key = repeat_key(match.text)
        best = merged.get(key)
        merged[key] = (
            TextMatch(best.text, best.score, best.copies + match.copies, best.position)
            if best
            else match
        )
    return list(merged.values())


def search_texts(
    model: Sentence2Vec, query: str, texts: Iterable[str], min_score: float = MIN_SCORE
) -> list[TextMatch]:
    """Score every text against the query, and return the matches, best first."""
    vector = model.get_vector(query)
    if not vector.any():
        lack = "word that the model knows" if fold(query) else "letters or digits to match"
        raise InputError(f"The text to search for has no {lack}.")
    firsts: dict[str, tuple[int, str]] = {}
    copies: dict[int, int] = {}
    for position, text in enumerate(texts):
        if folded := fold(text):
            first, _ = firsts.setdefault(folded, (position, text))
            copies[first] = copies.get(first, 0) + 1
    distinct = list(firsts.values())
    found = []
    for start in range(0, len(distinct), _BATCH):
        batch = distinct[start : start + _BATCH]
        scores = np.minimum(model.encode(text for _, text in batch) @ vector, 1)
        found += [
            TextMatch(text, float(score), copies[position], position)
            for (position, text), score in zip(batch, scores, strict=True)
            if score >= min_score
        ]
    return merge_repeats(found)
