"""Learn what each word of a file is about, from the texts that use it."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
from scipy import sparse

from s2v.models.vectors import Floats, row_numbers, unit
from s2v.text.tokens import is_syllable

_MAX_TERMS = 30_000
"""Each takes as much memory as a text's vector."""


def terms_in(stems: Sequence[str]) -> list[str]:
    """Return a text's distinct stems, and the syllables and pairs of them in its Korean ones.

    Korean compounds on one subject share such parts: 증시, 증권 and 증자.
    """
    terms = list(stems)
    for stem in stems:
        if is_syllable(stem[0]):
            terms += [f"#{syllable}" for syllable in stem]
            terms += [f"#{first}{second}" for first, second in pairwise(stem)]
    return list(dict.fromkeys(terms))


class WordContexts:
    """Gives each term the mean direction of the texts that have it, as in random indexing.

    So jargon that the model doesn't know lands near the words that it is used with.
    """

    def __init__(self, term_lists: Sequence[Sequence[str]], vectors: Floats) -> None:
        """Learn from the terms and the vector of each text."""
        text_counts = dict(Counter(chain.from_iterable(term_lists)).most_common(_MAX_TERMS))
        self._columns = row_numbers(text_counts)
        shares = np.array(list(text_counts.values()), np.float32) / len(term_lists)
        rarity = -np.log(shares)
        directions = unit(self._incidence(term_lists).T @ vectors)
        self._term_vectors = directions * rarity[:, None]

    def encode(self, term_lists: Sequence[Sequence[str]]) -> Floats:
        """Return the direction of each text's terms, in which the rarer ones count for more."""
        return unit(self._incidence(term_lists) @ self._term_vectors)

    def _incidence(self, term_lists: Sequence[Sequence[str]]) -> sparse.csr_array:
        """Return a row for each text, with a 1 in the column of each known term that it has."""
        columns: list[int] = []
        row_starts = [0]
        for terms in term_lists:
            columns += [self._columns[term] for term in terms if term in self._columns]
            row_starts.append(len(columns))
        ones = np.ones(len(columns), np.float32)
        shape = (len(term_lists), len(self._columns))
        return sparse.csr_array((ones, columns, row_starts), shape=shape)
