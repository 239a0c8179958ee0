"""One server's search index in memory, which narrows its messages down to a shortlist.

It holds each message's binary code and keyword terms. The vectors stay in the store, and are read
only to rescore the shortlist.
"""

import threading
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from s2v.models.vectors import Floats
from s2v.records.search import Entry, Scope
from s2v.search.columns import Column, Ids, Mask, Rows, distinct
from s2v.search.fusion import Boosts
from s2v.search.keywords.index import KeywordIndex
from s2v.search.keywords.languages import languages_of
from s2v.search.keywords.lexicon import SAMPLE_ROWS, Lexicon
from s2v.search.quantize import Query
from s2v.search.readings import Reading
from s2v.search.row_table import EntryColumns, RowFilter, RowTable
from s2v.search.vector_index import VectorIndex

_TEXTS_BY_WORDS = 300
TEXTS_FOR_A_PHRASE = 10_000
"""An exact phrase is looked for in at most this many of the texts that have its words."""
_STANDARD_ERRORS = 1.7
"""A cosine is taken to be no more than this many above its estimate."""
_TOLERATED_ERASED_ROWS = 1000
"""No index is loaded afresh to be rid of this many."""


class Shortlist(NamedTuple):
    """The texts to rescore, as columns with a row for each distinct text, the likeliest first."""

    upper_bounds: Floats
    """Of the score."""
    boosts: Boosts
    text_ids: Ids
    keys: Ids
    """Of the earliest row in scope with the text."""
    message_ids: Ids
    copies: Ids
    is_stale: Mask
    """Such a text has no vector from the present model yet, and is scored by its words alone."""


class _TextGroups(NamedTuple):
    """Rows of the index, sorted so that the copies of each text are adjacent."""

    rows: Rows
    starts: Rows
    """Where each text begins in `rows`."""
    counts: Ids


class ServerIndex:
    """Finds the texts in a scope that may match, by vector and by words. Any thread may call it."""

    def __init__(self, code_size: int, helper: Executor) -> None:
        """`helper` takes a share of a long scan."""
        self._lock = threading.Lock()
        self._table = RowTable()
        self._vectors = VectorIndex(code_size, helper)
        self._keywords = KeywordIndex()
        self._languages = Column(np.float16)
        self.size = 0
        """In bytes."""
        self.stale = 0
        """How many rows wait for a vector from the present model."""
        self.mostly_waste = False
        """So much was removed that loading the index afresh pays."""
        self.has_segments = False

    def put(self, entries: Sequence[Entry]) -> None:
        """Add messages or segments, in the store's order, or give them their new texts."""
        with self._changing():
            if entries := self._table.without_erased(entries):
                columns = EntryColumns(*zip(*entries, strict=True))
                rows = self._table.put(columns)
                self._vectors.put(rows, columns.codes)
                stored_terms = [terms or b"" for terms in columns.terms]
                self._keywords.put(rows, stored_terms)
                self._languages.grow(len(self._table) - len(self._languages.values))
                self._languages.values[rows] = languages_of(stored_terms)

    def set_answered(self, levels: Sequence[tuple[int, int]]) -> None:
        """Note how far rows are answered, given pairs of a key and an `Answered`."""
        with self._lock:
            self._table.set_answered(levels)

    def remove(self, keys: Sequence[int]) -> None:
        with self._changing():
            rows = self._table.find(keys)
            self._remove(distinct(rows[rows >= 0]))

    def remove_authors(self, author_ids: Collection[int]) -> None:
        with self._changing():
            self._remove(self._table.of_authors(author_ids))

    def settle(self) -> None:
        """Do now the sorting that the first search would have to."""
        with self._changing():
            self._keywords.settle()

    def has_any(self, scope: Scope) -> bool:
        with self._lock:
            return len(self._table.filter(scope).last(1)) > 0

    @contextmanager
    def lexicon(self, access_channel_ids: frozenset[int]) -> Iterator[Lexicon]:
        """Give the words of some channels. The index can't change meanwhile."""
        with self._lock:
            is_readable = self._table.filter(Scope(access_channel_ids, with_segments=True))
            sample = is_readable.last(SAMPLE_ROWS)
            yield Lexicon(self._keywords, is_readable, sample, is_readable.most)

    def keys(self, rows: Rows) -> list[int]:
        with self._lock:
            keys: list[int] = self._table.keys.values[rows].tolist()
            return keys

    def shortlist(
        self, query: Query, scope: Scope, size: int, reading: Reading | None = None
    ) -> Shortlist:
        """Return the `size` nearest texts in scope, and a reading's best by its words."""
        with self._lock:
            in_scope = self._table.filter(scope)
            rows = self._nearest(query, in_scope, size)
            if reading:
                rows, boosts = self._with_words(rows, in_scope, reading)
            else:
                boosts = Boosts.none(len(rows))

            texts = self._group_by_text(rows)
            earliest = self._earliest_rows(texts)
            boosts = boosts.take(rows.searchsorted(earliest))
            margin = _STANDARD_ERRORS * query.error if query.vector.any() else 0
            highest_cosines = query.estimates(self._vectors.codes(earliest)) + margin
            highest_cosines[self._table.is_stale.values.take(earliest)] = 0
            if reading:
                languages = self._languages.values[earliest].astype(np.float32)
                highest_cosines *= reading.query.gains(languages)
            upper_bounds = boosts.scores(highest_cosines)
            best_first = np.argsort(-upper_bounds, kind="stable")
            earliest = earliest[best_first]
            return Shortlist(
                upper_bounds=upper_bounds[best_first],
                boosts=boosts.take(best_first),
                text_ids=self._table.text_ids.values.take(earliest),
                keys=self._table.keys.values.take(earliest),
                message_ids=self._table.message_ids.values.take(earliest),
                copies=texts.counts[best_first],
                is_stale=self._table.is_stale.values.take(earliest),
            )

    def _nearest(self, query: Query, in_scope: RowFilter, size: int) -> Rows:
        """Return, in rising order, the rows of the texts that are nearest by code."""
        if not query.vector.any():
            return np.zeros(0, np.intp)
        wanted_texts = self._vectors.overfetch * size
        rows = self._vectors.scan(
            query, in_scope.with_vector, self._table.count_texts, wanted_texts
        )
        texts = self._group_by_text(rows)
        if len(texts.starts) <= size:
            return distinct(rows)
        distances = query.distances(self._vectors.codes(texts.rows[texts.starts]))
        is_near = np.zeros(len(distances), bool)
        is_near[np.argpartition(distances, size)[:size]] = True
        return distinct(texts.rows[np.repeat(is_near, texts.counts)])

    def _with_words(self, near: Rows, in_scope: RowFilter, reading: Reading) -> tuple[Rows, Boosts]:
        """Add the rows that a reading's words lift most. Return all, rising, with their boosts."""
        holders = self._keywords.holders(reading.wording.keywords.leading_terms)
        rows = distinct(np.concatenate([near, holders[in_scope(holders)]]))
        boosts, can_match = reading.boosts(self._keywords, rows)

        # Of texts that are lifted alike, the shorter is likelier to have the higher cosine.
        lengths = self._keywords.lengths(rows).astype(np.float32)
        merits = np.where(can_match, boosts.scores(0) + 1 / (1 + lengths), -np.inf)
        wanted = TEXTS_FOR_A_PHRASE if reading.wording.phrases else _TEXTS_BY_WORDS
        is_chosen = merits >= self._least_merit(rows, merits, wanted)
        is_chosen[rows.searchsorted(near)] = True
        chosen = np.flatnonzero(is_chosen & can_match)
        return rows[chosen], boosts.take(chosen)

    def _least_merit(self, rows: Rows, merits: Floats, wanted_texts: int) -> float:
        """Return the merit that lets in enough distinct texts, however many copies they have."""
        count = wanted_texts
        while count < len(rows):
            least = float(np.partition(merits, -count)[-count])
            if self._table.count_texts(rows[merits >= least]) >= wanted_texts // 2:
                return least
            count *= 4
        return -np.inf

    def _group_by_text(self, rows: Rows) -> _TextGroups:
        text_ids = self._table.text_ids.values.take(rows)
        by_text = np.argsort(text_ids)
        starts = np.flatnonzero(np.diff(text_ids[by_text], prepend=-1))
        counts = np.diff(starts, append=len(rows))
        return _TextGroups(rows[by_text], starts, counts)

    def _earliest_rows(self, texts: _TextGroups) -> Rows:
        """Return the row of each text's earliest message."""
        rows, starts, counts = texts
        earliest = rows[starts]
        for text in np.flatnonzero(counts > 1):
            copies = rows[starts[text] : starts[text] + counts[text]]
            earliest[text] = copies[self._table.message_ids.values[copies].argmin()]
        return earliest

    def _remove(self, rows: Rows) -> None:
        self._table.remove(rows)
        self._vectors.remove(rows)
        self._keywords.remove(rows)
        self._languages.values[rows] = 0

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Hold the lock, and then note the figures that the event loop reads without it."""
        with self._lock:
            yield
            table = self._table
            self.size = table.size + self._vectors.size + self._keywords.size + self._languages.size
            self.stale = table.stale
            self.mostly_waste = table.erased > max(_TOLERATED_ERASED_ROWS, len(table) // 2)
            self.has_segments = table.has_segments
