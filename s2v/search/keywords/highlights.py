"""Find where a query's words stand in a text, to show the part that matched."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from s2v.search.keywords.phrases import Phrases
from s2v.search.keywords.query import KeywordQuery
from s2v.search.keywords.words import Word
from s2v.text import terms
from s2v.text.folding import fold
from s2v.text.shorthand import spell_out
from s2v.text.tokens import located

_PHRASE_WEIGHT = 1000
_LONGEST_PATTERN = 60
"""Compiling a pattern for a word of thousands of characters takes seconds."""
_NAME_SYMBOLS = regex.compile(r"[+#]{0,2}")


class Highlight(NamedTuple):
    """Where one of a query's words is in a text. Highlights may overlap."""

    start: int
    stop: int
    word: str
    weight: float


def highlights(query: KeywordQuery, text: str) -> list[Highlight]:
    """Return every place where the text has one of the query's words, in order."""
    weights = {word.text: weight for word, weight in zip(query.words, query.weights, strict=True)}
    places = {*_in_tokens(query, text), *_in_korean(query, text)}
    return sorted(Highlight(start, stop, word, weights[word]) for start, stop, word in places)


def phrase_highlights(phrases: Phrases, text: str) -> list[Highlight]:
    """Return where exact phrases are. They outweigh any words."""
    return [
        Highlight(start, stop, text[start:stop].casefold(), _PHRASE_WEIGHT)
        for start, stop in phrases.spans_in(text)
    ]


def total_weight(marks: Iterable[Highlight]) -> float:
    """Return the weight of the words that some highlights are of, each word counted once."""
    weights = {mark.word: mark.weight for mark in marks}
    return sum(weights.values())


def _in_tokens(query: KeywordQuery, text: str) -> Iterator[tuple[int, int, str]]:
    """Find names, numbers and English words, and shorthand that stands for any word."""
    for token in terms.TOKEN.finditer(text):
        start, stop = token.span()
        if token.lastgroup == "name" and (symbols := _NAME_SYMBOLS.match(text, stop)):
            stop = symbols.end()
        typed = fold(text[start:stop])
        spelling = spell_out(typed)
        if token.lastgroup == "syllables" and spelling == typed:
            continue
        held = set(terms.typed_terms(terms.with_symbols_spelled(f"{typed} {spelling}")))
        for word in query.words:
            if any(held.issuperset(form) for form in word.forms):
                yield *_narrowed(word, text, start, stop), word.text


def _narrowed(word: Word, text: str, start: int, stop: int) -> tuple[int, int]:
    """Return where a word is in a compound such as an address, or else the whole token."""
    if len(word.text) > _LONGEST_PATTERN:
        return start, stop
    edge = r"(?![a-z])" if word.text.isascii() else ""
    literal = regex.compile(regex.escape(word.text) + edge, regex.IGNORECASE)
    found = literal.search(text, start, stop)
    return found.span() if found else (start, stop)


def _in_korean(query: KeywordQuery, text: str) -> Iterator[tuple[int, int, str]]:
    """Find Korean words as they are spelled, however spaced, and as mecab inflects them."""
    words = [word.text for word in query.words if not word.text.isascii()]
    if not words or text.isascii():
        return
    spellings = {word: word for word in words if 1 < len(word) <= _LONGEST_PATTERN}
    for first, second in pairwise(words):
        if 1 in (len(first), len(second)) and len(first + second) <= _LONGEST_PATTERN:
            spellings[first + second] = min(first, second, key=len)
    for spelling, word in spellings.items():
        between = " ?" if len(spelling) > 2 else ""
        for found in regex.finditer(between.join(map(regex.escape, spelling)), text):
            yield *found.span(), word
    for piece in located(text):
        for stem in set(piece.stems).intersection(words):
            yield piece.start, piece.stop, stem
