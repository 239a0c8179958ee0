"""The keyword index as one audience sees it. All that depends on a server's words is asked here."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from s2v.search.columns import Mask, Rows
from s2v.search.keywords.index import KeywordIndex
from s2v.search.keywords.public_shares import public_shares
from s2v.search.keywords.query import KeywordQuery, distinct_terms, holds
from s2v.search.keywords.words import Form, Part, Word, is_short
from s2v.text import terms

SAMPLE_ROWS = 20_000
"""How rare a term is, is judged from this many of the last rows that the audience may read."""
_PUBLIC_TEXT_ROWS = 300
"""Public text counts as this many further rows, which is what a small server goes by."""
_STOP_WORD_SHARE = 0.04
"""A word in more of public text than this is left out of a query that has others."""
_MOST_POSTINGS_A_WORD = 50_000
"""A word in more rows than this takes long to look up and tells little, so a sentence drops it."""
_MOST_WORDS = 32
_LEADING_POSTINGS = 4000
"""About how many rows a query's rarest words may bring in."""


@dataclass(frozen=True)
class Lexicon:
    """Weighs and looks up words, counting only the rows that an audience may read."""

    index: KeywordIndex
    is_readable: Callable[[Rows], Mask]
    sample: Rows
    """The last readable rows, in rising order."""
    row_count: int
    """Of all the readable ones."""

    def query(self, parts: Sequence[Part], phrase_terms: Form = ()) -> KeywordQuery:
        """Weigh the words of a query that has some."""
        words = telling_words(parts)
        words += [word for part in parts for word in part.words if word.is_optional]
        shares = self._shares(distinct_terms(words, phrase_terms))
        word_shares = [min(shares[term] for term in word.forms[0]) for word in words]
        highest_share = max(_MOST_POSTINGS_A_WORD / (self.row_count + 1), min(word_shares))
        is_keywords = is_short(parts)
        if not is_keywords:
            pairs = zip(words, word_shares, strict=True)
            words = [word for word, share in pairs if share <= highest_share]
            word_shares = [share for share in word_shares if share <= highest_share]

        if phrase_terms:
            leading_terms = [min(phrase_terms, key=shares.__getitem__)]
        else:
            leading_terms = self._leading_terms(words, shares, is_keywords)
        typed = " ".join(part.typed for part in parts)
        length = len({*terms.typed_terms(typed, indexing=True), *_usual_terms(words)})
        return KeywordQuery(
            words=words,
            weights=[math.log1p(1 / share) for share in word_shares],
            leading_terms=leading_terms,
            length=length,
            is_short=is_keywords,
            phrase_terms=phrase_terms,
        )

    def holders(self, words: Sequence[Word]) -> Rows:
        """Return the readable rows that hold all of some words."""
        all_terms = distinct_terms(words)
        shares = dict(zip(all_terms, public_shares(all_terms).tolist(), strict=True))
        rarest = min(words, key=lambda word: _reach(word, shares))
        rows = self.with_any(_gates(rarest, shares))
        if not len(rows):
            return rows
        return rows[np.logical_and.reduce(self.held(words, rows))]

    def with_any(self, wanted: Sequence[int | range]) -> Rows:
        """Return the readable rows that hold any of some terms."""
        rows = self.index.holders(wanted)
        return rows[self.is_readable(rows)]

    def held(self, words: Sequence[Word], rows: Rows) -> list[Mask]:
        """Return, for each word, which of some rows hold it."""
        all_terms = distinct_terms(words)
        presence = dict(zip(all_terms, self.index.presence(all_terms, rows), strict=True))
        return [holds(word, presence) for word in words]

    def _shares(self, wanted: list[int]) -> dict[int, float]:
        """Estimate the share of rows that hold each term."""
        counts = self.index.counts(wanted, self.sample)
        public_counts = _PUBLIC_TEXT_ROWS * public_shares(wanted)
        shares = (counts + public_counts) / (len(self.sample) + _PUBLIC_TEXT_ROWS)
        rarest = 1 / SAMPLE_ROWS / 2
        return dict(zip(wanted, np.maximum(shares, rarest).tolist(), strict=True))

    def _leading_terms(
        self, words: Sequence[Word], shares: dict[int, float], is_keywords: bool
    ) -> list[int]:
        """Choose the terms whose rows are fetched, from the rarest word on.

        A short query's rarest word is always among them, so no row with all its words is missed.
        """
        leading: set[int] = set()
        postings = 0.0
        lacks_needed_word = is_keywords
        for word in sorted(words, key=lambda word: _reach(word, shares)):
            postings += _reach(word, shares) * self.row_count
            if postings <= _LEADING_POSTINGS or (lacks_needed_word and not word.is_optional):
                leading.update(_gates(word, shares))
                lacks_needed_word = lacks_needed_word and word.is_optional
        return list(leading)


def telling_words(parts: Sequence[Part]) -> list[Word]:
    """Return a query's distinct words, less the commonest, and at most the rarest few dozen."""
    needed = [word for part in parts for word in part.words if not word.is_optional]
    words = list({word.forms[0]: word for word in needed}.values())
    usual_terms = _usual_terms(words)
    of_term = dict(zip(usual_terms, public_shares(usual_terms).tolist(), strict=True))
    shares = [min(of_term[term] for term in word.forms[0]) for word in words]
    highest_share = sorted(shares)[:_MOST_WORDS][-1]
    if min(shares) <= _STOP_WORD_SHARE:
        highest_share = min(highest_share, _STOP_WORD_SHARE)
    kept = [word for word, share in zip(words, shares, strict=True) if share <= highest_share]
    return kept[:_MOST_WORDS]


def _usual_terms(words: Sequence[Word]) -> list[int]:
    return [term for word in words for term in word.forms[0]]


def _gates(word: Word, shares: dict[int, float]) -> list[int]:
    """Return terms of which every row with a word has one: the rarest of each of its forms."""
    return list({min(form, key=shares.__getitem__) for form in word.forms})


def _reach(word: Word, shares: dict[int, float]) -> float:
    """Estimate the share of rows that have to be looked at to find a word."""
    return sum(shares[term] for term in _gates(word, shares))
