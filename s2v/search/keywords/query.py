"""A query's words with their weights, and how much of them each row holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from s2v.search.columns import Mask, Rows
from s2v.search.keywords.index import KeywordIndex
from s2v.search.keywords.words import Form, Word

_ORDINARY_WEIGHT = 4
"""That of a word in about one row of fifty."""


class Evidence(NamedTuple):
    """What a query's words say of some rows."""

    coverage: NDArray[np.float32]
    """The share of the words that a row holds, by weight."""
    rarity: NDArray[np.float32]
    """The sum of what those words weigh beyond a word that many rows have."""
    length_ratio: NDArray[np.float32]
    """How many times as many terms it has as the query."""
    lacks_code: Mask
    has_phrase_terms: Mask
    """Whether it could hold the query's exact phrases."""


@dataclass(frozen=True)
class KeywordQuery:
    """The words that a search looks for."""

    words: Sequence[Word]
    weights: Sequence[float]
    """Each word's rarity, which is its inverse document frequency."""
    leading_terms: Sequence[int]
    """Rare ones. Only the rows with one of these are fetched for their words alone."""
    length: int
    """How many terms the query would have as a row."""
    is_short: bool
    phrase_terms: Form = ()

    @cached_property
    def _terms(self) -> list[int]:
        return distinct_terms(self.words, self.phrase_terms)

    def evidence(self, index: KeywordIndex, rows: Rows) -> Evidence:
        """Match the words against rows, given in rising order."""
        presence = dict(zip(self._terms, index.presence(self._terms, rows), strict=True))
        is_held = np.array([holds(word, presence) for word in self.words])
        weights = np.array(self.weights, np.float32)
        is_optional = [word.is_optional for word in self.words]
        needed = np.where(is_optional, np.float32(0), weights)
        lacking_weight = np.einsum("w,wr->r", needed, (~is_held).astype(np.float32))
        rarities = np.maximum(weights - _ORDINARY_WEIGHT, 0)
        codes = [word.is_code for word in self.words]
        has_phrase_terms = np.ones(len(rows), bool)
        for term in self.phrase_terms:
            has_phrase_terms &= presence[term]
        return Evidence(
            coverage=np.maximum(1 - lacking_weight / needed.sum(), 0),
            rarity=np.einsum("w,wr->r", rarities, is_held.astype(np.float32)),
            length_ratio=np.divide(index.lengths(rows), self.length, dtype=np.float32),
            lacks_code=np.asarray(~is_held[codes].all(axis=0)),
            has_phrase_terms=has_phrase_terms,
        )


def distinct_terms(words: Sequence[Word], further: Form = ()) -> list[int]:
    """Return every term by which one of these words could be found."""
    return list({term for word in words for form in word.forms for term in form}.union(further))


def holds(word: Word, presence: dict[int, Mask]) -> Mask:
    """Return which rows hold a word, given which hold each term."""
    is_held = None
    for form in word.forms:
        has_form = presence[form[0]]
        for term in form[1:]:
            has_form = has_form & presence[term]
        is_held = has_form if is_held is None else is_held | has_form
    assert is_held is not None  # every word has a form
    return is_held
