"""Search a list of texts, such as a file's rows, as the bot searches a server."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from s2v.errors import InputError
from s2v.models.sentence2vec import Sentence2Vec
from s2v.records.search import MIN_SCORE
from s2v.search import pipeline
from s2v.search.ranking import Scored, best_of_repeats, repeat_key
from s2v.text.folding import fold

_TEXTS_AT_ONCE = 1024


@dataclass(frozen=True, slots=True)
class TextMatch:
    """A text that matches, standing for all its repeats."""

    text: str
    score: float
    copies: int
    position: int
    """Where the best-scoring copy stands among the texts, from 0."""


class SearchableTexts(pipeline.Searchable[Scored, TextMatch]):
    """Scores every distinct text against the query."""

    def __init__(
        self, model: Sentence2Vec, query: str, texts: Iterable[str], min_score: float
    ) -> None:
        self._model = model
        self._vector = model.get_vector(query)
        if not self._vector.any():
            lack = "word that the model knows" if fold(query) else "letters or digits to match"
            raise InputError(f"The text to search for has no {lack}.")
        self._texts = list(texts)
        self._min_score = min_score

    async def retrieve(self, access_channel_ids: frozenset[int]) -> list[Scored]:
        copies = await asyncio.to_thread(self._count_copies)
        positions = list(copies)
        candidates = []
        for start in range(0, len(positions), _TEXTS_AT_ONCE):
            batch = positions[start : start + _TEXTS_AT_ONCE]
            texts = [self._texts[position] for position in batch]
            vectors = await asyncio.to_thread(self._model.encode, texts)
            scores = np.minimum(vectors @ self._vector, 1).tolist()
            candidates += [
                Scored(score, position, position, repeat_key(text), copies[position])
                for position, text, score in zip(batch, texts, scores, strict=True)
                if score >= self._min_score
            ]
        return candidates

    async def rank(self, candidates: Sequence[Scored]) -> list[TextMatch]:
        return [
            TextMatch(self._texts[best.row], best.score, best.copies, best.row)
            for best in best_of_repeats(candidates)
        ]

    def _count_copies(self) -> Counter[int]:
        """Return how often each distinct text occurs, by the position of its first copy."""
        firsts: dict[str, int] = {}
        copies = Counter[int]()
        for position, text in enumerate(self._texts):
            if folded := fold(text):
                copies[firsts.setdefault(folded, position)] += 1
        return copies


def search_texts(
    model: Sentence2Vec, query: str, texts: Iterable[str], min_score: float = MIN_SCORE
) -> list[TextMatch]:
    """Return the texts that match a query, best first."""
    return asyncio.run(pipeline.search(SearchableTexts(model, query, texts, min_score))).hits
