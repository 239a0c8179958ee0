"""Tell how well each word of one question is matched in another, and how much it matters.

"Reset my stats" and "reset my skills" need different answers, though no list has those words.
"Change my nickname" and "change my alias" don't.
"""

import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache

import numpy as np

from s2v.answers.contrasts import SYNONYMS
from s2v.answers.question_terms import Terms, is_latin_letter
from s2v.models.blend.weights import BUNDLED, Weights
from s2v.models.blend.words import WordVectors
from s2v.models.vectors import Floats, unit

MOST_WORDS = 40

_LISTED_SYNONYM = 0.85
_ABBREVIATION = 0.8
_MISSPELLING = 0.8
_LEAST_SPELLING_RATIO = 0.8
_SHORTEST_MISSPELLED_LETTERS = 4
_UNKNOWN_WEIGHT_PERCENTILE = 75
# A shorter word would be found inside others by chance.
_MIN_ENGLISH_SUBSTRING_LETTERS = 4
_MIN_KOREAN_SUBSTRING_SYLLABLES = 2


def matches(terms: Terms, other: Terms) -> Floats:
    """Return, from 0 to 1, how well the other text matches each content word of a question."""
    words = terms.content[:MOST_WORDS]
    others = [word for word in other.content[:MOST_WORDS] if not is_latin_letter(word)]
    cosines = (_directions(words) @ _directions(others).T).max(axis=1, initial=0)
    abbreviations = [word for word in others if _abbreviates(word, terms)]
    found = []
    for word, cosine in zip(words, cosines, strict=True):
        if _mentions(other, word):
            found.append(1.0)
        elif word in terms.short_names:  # C# has no synonym
            found.append(0.0)
        else:
            is_abbreviated = _abbreviates(word, other) or any(word[0] in a for a in abbreviations)
            found.append(
                max(
                    cosine,
                    _LISTED_SYNONYM * _has_listed_synonym(word, others),
                    _ABBREVIATION * is_abbreviated,
                    _MISSPELLING * any(_is_misspelling(word, each) for each in others),
                )
            )
    return np.array(found, np.float32)


def weights(terms: Terms) -> Floats:
    """Return how much each content word says, as the bundled vectors learned. 1 is a rare word."""
    rows = _word_vectors().rows
    lengths = _relative_lengths()
    found = [lengths[rows[word]] if word in rows else 1 for word in terms.content[:MOST_WORDS]]
    return np.array(found, np.float32)


def _mentions(terms: Terms, word: str) -> bool:
    if word in terms.words:
        return True
    # mecab splits an unknown name differently from one sentence to the next.
    if word.isascii():
        return len(word) >= _MIN_ENGLISH_SUBSTRING_LETTERS and word in terms.unspaced
    return len(word) >= _MIN_KOREAN_SUBSTRING_SYLLABLES and word in terms.unspaced


def _has_listed_synonym(word: str, others: Sequence[str]) -> bool:
    return word in SYNONYMS and not SYNONYMS[word].isdisjoint(others)


def _abbreviates(word: str, terms: Terms) -> bool:
    """Whether a Korean word is made of the first syllables of a text's words: 중도, 중앙 도서관."""
    if word.isascii() or len(word) < _MIN_KOREAN_SUBSTRING_SYLLABLES or word in terms.unspaced:
        return False
    first_syllables = iter(each[0] for each in terms.content)
    return all(syllable in first_syllables for syllable in word)


def _is_misspelling(word: str, other: str) -> bool:
    spellings = [unicodedata.normalize("NFD", each) for each in (word, other)]
    if min(map(len, spellings)) < _SHORTEST_MISSPELLED_LETTERS:
        return False
    matcher = SequenceMatcher(a=spellings[0], b=spellings[1])
    ratios = (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio)
    return all(ratio() >= _LEAST_SPELLING_RATIO for ratio in ratios)


def _directions(words: Sequence[str]) -> Floats:
    """Return a unit row for each word, or zeros for one that is unknown."""
    table = _word_vectors()
    rows = np.array([table.rows.get(word, -1) for word in words], np.intp)
    return unit(table.vectors[rows].astype(np.float32) * (rows >= 0)[:, None])


def _word_vectors() -> WordVectors:
    """Return the bundled word vectors, whatever model the bot runs on."""
    return Weights.load(BUNDLED)[0].words.words


@cache
def _relative_lengths() -> Floats:
    table = _word_vectors()
    squares = np.einsum("ij,ij->i", table.vectors, table.vectors, dtype=np.float32)
    lengths = np.sqrt(squares) * table.scales
    return np.asarray(lengths / np.percentile(lengths, _UNKNOWN_WEIGHT_PERCENTILE), np.float32)
