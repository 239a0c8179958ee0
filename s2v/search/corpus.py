"""Search a list of texts, such as a file's rows, as the bot searches a server."""

import os
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from s2v.errors import InputError
from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.vectors import Floats
from s2v.progress import tracked, tracked_slices
from s2v.records.search import MIN_SCORE
from s2v.search import pipeline
from s2v.search.keywords.index import KeywordIndex
from s2v.search.keywords.lexicon import SAMPLE_ROWS, Lexicon
from s2v.search.ranking import Scored, best_of_repeats, repeat_hash
from s2v.search.readings import Reading, TypedQuery, readings_of
from s2v.search.score_scale import scale_for
from s2v.text.folding import fold_with_links
from s2v.text.items import items
from s2v.text.terms import terms_of
from s2v.text.tokens import analysing_once

_BATCH_ROWS = 384


@dataclass(frozen=True, slots=True)
class TextMatch:
    """A text that matches, standing for all its repeats."""

    text: str
    score: float
    copies: int
    position: int
    """Where the best-scoring copy stands among the texts, from 0."""
    reread_as: str | None = None
    """What the query was taken to mean, if the text matches that and not what was typed."""


class Row(NamedTuple):
    """A distinct text, or one of its items."""

    position: int
    text: str
    repeat: bytes


class Corpus:
    """Texts that are encoded and indexed once, to be searched by meaning and by keywords.

    `model` is as for `Sentence2Vec`, or is one. It may be searched from several threads at once.
    """

    def __init__(
        self, texts: Iterable[str], model: Sentence2Vec | str | os.PathLike[str] = "default"
    ) -> None:
        if isinstance(texts, str):
            raise TypeError("Corpus() takes a list of texts, not one text")
        self.texts = list(texts)
        self.model = model if isinstance(model, Sentence2Vec) else Sentence2Vec(model)
        self._copies = _count_copies(self.texts)
        self.rows: list[Row] = []
        for position in tracked(self._copies, "Splitting"):
            text = self.texts[position]
            for part in [text, *(item.of(text) for item in items(text))]:
                self.rows.append(Row(position, part, repeat_hash(part)))
        self._every_row = np.arange(len(self.rows))
        self._rows_by_repeat: dict[bytes, list[int]] = {}
        for number, row in enumerate(self.rows):
            self._rows_by_repeat.setdefault(row.repeat, []).append(number)

        self.vectors, terms = _vectors_and_terms([row.text for row in self.rows], self.model)
        self._languages = scale_for(self.model).languages_of(self.vectors)
        self._keywords = KeywordIndex()
        self._keywords.put(self._every_row, terms)
        self._keywords_lock = threading.Lock()
        self.lexicon = Lexicon(
            self._keywords,
            is_readable=lambda rows: np.ones(len(rows), bool),
            sample=self._every_row[-SAMPLE_ROWS:],
            row_count=len(self.rows),
        )

    def __len__(self) -> int:
        return len(self.texts)

    def search(self, query: str, top: int = 10, min_score: float = MIN_SCORE) -> list[TextMatch]:
        """Return the texts that match a query, best first."""
        if top < 1:
            raise InputError(f"top must be 1 or more, not {top}.")
        typed = TypedQuery(query)
        with self._keywords_lock:
            consulted = [self.rows[row].text for row in typed.rows_to_consult(self.lexicon)]
            wordings = typed.wordings(self.lexicon, {}, consulted)
        vectors = self.model.encode(wording.text for wording in wordings)
        readings = readings_of(wordings, vectors, self.model)
        return pipeline.search_at_once(_SearchableTexts(self, readings, top, min_score))

    def candidates(self, reading: Reading, top: int, min_score: float) -> list[Scored]:
        """Score every row against a reading, and return enough for the list."""
        with self._keywords_lock:
            boosts, can_match = reading.boosts(self._keywords, self._every_row)
        cosines = reading.query.cosines(self.vectors, self._languages)
        if not reading.query.vector.any():
            cosines[self._rows_by_repeat.get(reading.repeat, [])] = 1
        scores = boosts.scores(cosines)
        passing = np.flatnonzero(can_match & (scores >= min_score))

        phrases = reading.wording.phrases
        found: dict[int, Scored] = {}
        positions: set[int] = set()
        repeats: set[bytes] = set()
        for row in map(int, passing[np.argsort(-scores[passing], kind="stable")]):
            position, text, repeat = self.rows[row]
            if phrases and not phrases.are_in(text):
                continue
            if position not in positions and repeat not in repeats:
                if len(positions) == top:
                    break
                positions.add(position)
            repeats.add(repeat)
            found[row] = self._scored(row, float(scores[row]), reading.number)
        # A repeat counts as a copy even if it scores too low for the list.
        for row in {row for repeat in repeats for row in self._rows_by_repeat[repeat]}:
            if row not in found and not phrases:
                found[row] = self._scored(row, float(scores[row]), reading.number)
        return list(found.values())

    def _scored(self, row: int, score: float, reading: int) -> Scored:
        position, _, repeat = self.rows[row]
        return Scored(min(score, 1), (position,), row, repeat, self._copies[position], reading)


@dataclass(frozen=True)
class _SearchableTexts(pipeline.Searchable[Scored, TextMatch]):
    """One search of a corpus."""

    corpus: Corpus
    readings: Sequence[Reading]
    top: int
    min_score: float

    async def retrieve(self, access_channel_ids: frozenset[int]) -> list[Scored]:
        candidates = []
        for reading in self.readings:
            candidates += self.corpus.candidates(reading, self.top, self.min_score)
        return candidates

    async def rank(self, candidates: Sequence[Scored]) -> list[TextMatch]:
        matches = []
        for best in best_of_repeats(candidates, self.top):
            (position,) = best.owners
            wording = self.readings[best.reading].wording
            matches.append(
                TextMatch(
                    text=self.corpus.texts[position],
                    score=best.score,
                    copies=best.copies,
                    position=position,
                    reread_as=wording.text if wording.is_reread else None,
                )
            )
        return matches


def _vectors_and_terms(texts: Sequence[str], model: Sentence2Vec) -> tuple[Floats, list[bytes]]:
    """Return each text's vector and its keyword terms, which need the same morphemes."""
    vectors = np.empty((len(texts), model.dimensions), np.float32)
    terms: list[bytes] = []
    for batch in tracked_slices(len(texts), _BATCH_ROWS, "Encoding"):
        with analysing_once():
            vectors[batch] = model.encode(texts[batch])
            terms += map(terms_of, texts[batch])
    return vectors, terms


def _count_copies(texts: Sequence[str]) -> dict[int, int]:
    """Return how often each distinct text occurs, by the position of its first copy."""
    firsts: dict[str, int] = {}
    copies: dict[int, int] = {}
    for position, text in enumerate(tracked(texts, "Finding copies")):
        if not isinstance(text, str):
            raise TypeError(f"Text {position} is of type {type(text).__name__}, not str")
        if folded := fold_with_links(text):
            first = firsts.setdefault(folded, position)
            copies[first] = copies.get(first, 0) + 1
    return copies
