"""Tell when one question is another with a different thing named in it.

"Reset my stats" and "reset my skills" need different answers, though no list has those words.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from s2v.answers.contrasts import SYNONYM_SETS
from s2v.answers.question_terms import Terms, is_latin_letter
from s2v.models.blend.weights import BUNDLED, Weights
from s2v.models.vocabulary import Vocabulary

_MAX_SWAPPED_WORDS = 2
"""Two questions that differ in no more words than this are one sentence with a word swapped."""
_MIN_SYNONYM_COSINE = 0.7
_COMMON_WORDS = 20_000
"""A noun that is not among this many of the commonest words may be a name."""
# A shorter word would be found inside others by chance.
_MIN_ENGLISH_SUBSTRING_LETTERS = 4
_MIN_KOREAN_SUBSTRING_SYLLABLES = 2


def is_swap(one: Terms, other: Terms) -> bool:
    """Whether each question names a thing in the place of one of the other's."""
    only_in_one = _content_missing(one, other)
    only_in_other = _content_missing(other, one)
    swapped_in_one = _without_synonyms(one, only_in_one, only_in_other)
    swapped_in_other = _without_synonyms(other, only_in_other, only_in_one)
    if not swapped_in_one or not swapped_in_other:
        return False

    differences = (only_in_one, only_in_other, one.words - other.words, other.words - one.words)
    if all(len(words) <= _MAX_SWAPPED_WORDS for words in differences):
        return True
    # Questions that are worded differently differ in ordinary words anyway, so only names count.
    return _has_name(one, swapped_in_one) and _has_name(other, swapped_in_other)


def _content_missing(terms: Terms, other: Terms) -> list[str]:
    """Return the content words of a question that the other lacks."""
    return [word for word in terms.content if not _mentions(other, word)]


def _mentions(terms: Terms, word: str) -> bool:
    if word in terms.words:
        return True
    # mecab splits an unknown name differently from one sentence to the next.
    if word.isascii():
        return len(word) >= _MIN_ENGLISH_SUBSTRING_LETTERS and word in terms.unspaced
    return len(word) >= _MIN_KOREAN_SUBSTRING_SYLLABLES and word in terms.unspaced


def _without_synonyms(terms: Terms, words: Sequence[str], others: Sequence[str]) -> list[str]:
    """Drop a question's words that have a synonym among `others`. A name such as C# has none."""
    return [word for word in words if word in terms.short_names or not _has_synonym(word, others)]


def _has_synonym(word: str, others: Sequence[str]) -> bool:
    """Whether any of the others means the same, by the word lists or else by word vectors."""
    for synonyms in SYNONYM_SETS:
        if word in synonyms and not synonyms.isdisjoint(others):
            return True
    vocabulary = _vocabulary()
    # The vector of a letter says little about what the letter names.
    known = [other for other in others if other in vocabulary.rows and not is_latin_letter(other)]
    if word not in vocabulary.rows or not known:
        return False
    cosines = vocabulary.directions(known) @ vocabulary.directions([word])[0]
    return bool(np.max(cosines) >= _MIN_SYNONYM_COSINE)


def _has_name(terms: Terms, words: Sequence[str]) -> bool:
    """Whether any of these words of a question is a name, or a noun rare enough to be one."""
    return any(word in terms.names or (word in terms.nouns and _is_rare(word)) for word in words)


def _is_rare(word: str) -> bool:
    rank = _vocabulary().rows.get(word)
    return rank is None or rank >= _COMMON_WORDS


@cache
def _vocabulary() -> Vocabulary:
    """Return the bundled word vectors, commonest first, whatever model the bot runs on."""
    weights = Weights.load(BUNDLED)[0]
    word_vectors = weights.words.words
    return Vocabulary(word_vectors.rows, word_vectors.vectors)
