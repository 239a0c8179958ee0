"""Tell two questions apart that look alike and need different answers.

A sentence vector barely moves for another number, a negation or the opposite verb.
"""

from collections.abc import Callable
from enum import StrEnum

from s2v.answers.contrasts import FAILURES, FAMILIES, OPPOSITES, UNDOING, UNDOING_OR_REVERSING
from s2v.answers.question_terms import KOREAN_NEGATING_ADVERBS, Terms
from s2v.text.tokens import english_stem

_KOREAN_NEGATING_PREFIXES = ("비", "미", "불")
_UNDOING_PREFIXES = ("un", "de", "dis", "in", "im", "non", "언")
# A shorter stem with a prefix is usually an unrelated word: "to" and "into".
_MIN_ENGLISH_STEM_LETTERS = 3
_MIN_KOREAN_STEM_SYLLABLES = 2


class NearMiss(StrEnum):
    """What two questions differ in, so that the answer to one is no answer to the other."""

    CODE = "code"
    """An error code."""
    NUMBER = "number"
    OPPOSITE = "opposite"
    SOUGHT = "sought"
    """One asks when, say, and the other where."""
    PRODUCT = "product"
    """The thing that they are about."""
    NEGATION = "negation"


def near_miss(asked: Terms, known: Terms, *, is_notice: bool = False) -> NearMiss | None:
    """Return why the answer to one question is no answer to the other, if there is a reason.

    A notice is the answer itself, and so may well negate the question or name more things.
    """

    def either_way(differs: Callable[[Terms, Terms], bool]) -> bool:
        return differs(asked, known) or differs(known, asked)

    if either_way(_has_other_error_code):
        return NearMiss.CODE
    if _each_has_its_own(asked.numbers, known.numbers):
        return NearMiss.NUMBER
    if is_notice:
        return NearMiss.PRODUCT if _has_other_short_name(asked, known) else None
    if either_way(_is_opposite):
        return NearMiss.OPPOSITE
    if asked.sought and known.sought and asked.sought.isdisjoint(known.sought):
        return NearMiss.SOUGHT
    if either_way(_has_other_short_name) or _name_other_family_members(asked, known):
        return NearMiss.PRODUCT
    if either_way(_negates):
        return NearMiss.NEGATION
    return None


def _each_has_its_own(one: frozenset[object], other: frozenset[object]) -> bool:
    """Whether each set has something that the other lacks. Only adding detail is no conflict."""
    return bool(one - other) and bool(other - one)


def _has_other_error_code(one: Terms, other: Terms) -> bool:
    """Whether one has an error code that the other doesn't mention in any form."""
    missing = one.error_codes - other.error_codes - other.numbers
    return any(code not in other.unspaced for code in missing)


def _is_opposite(one: Terms, other: Terms) -> bool:
    return (
        _has_listed_opposite(one, other)
        or _undoes(one, other)
        or _has_korean_prefixed_opposite(one, other)
        or _has_prefixed_opposite(one, other)
        or _has_reversed_direction(one, other)
    )


def _has_listed_opposite(one: Terms, other: Terms) -> bool:
    """Whether each has one side of a pair of opposites, and only that side: buy and sell."""
    for first, second in OPPOSITES:
        if first.isdisjoint(one.words) or second.isdisjoint(other.words):
            continue
        if first.isdisjoint(other.words) and second.isdisjoint(one.words):
            return True
    return False


def _undoes(one: Terms, other: Terms) -> bool:
    """Whether one cancels something, and the other has no such word and no negation."""
    if UNDOING.isdisjoint(one.words):
        return False
    return UNDOING_OR_REVERSING.isdisjoint(other.words) and not other.negated


def _has_korean_prefixed_opposite(one: Terms, other: Terms) -> bool:
    """Whether only the other has one's word behind a negating prefix: 공개 and 비공개."""
    for word in one.content:
        if len(word) < _MIN_KOREAN_STEM_SYLLABLES:
            continue
        for prefix in _KOREAN_NEGATING_PREFIXES:
            opposite = prefix + word
            is_only_in_other = opposite in other.unspaced and opposite not in one.unspaced
            if is_only_in_other and not _ends_the_word_before(other, prefix, word):
                return True
    return False


def _ends_the_word_before(terms: Terms, syllable: str, word: str) -> bool:
    """Whether a syllable ahead of a word is the end of another word, as 비 is in 장비 강화."""
    return any(
        before != syllable and before.endswith(syllable) and before + word in terms.unspaced
        for before in terms.words
    )


def _has_prefixed_opposite(one: Terms, other: Terms) -> bool:
    """Whether the other has a word that a prefix made from one's: unmute, or decrypt."""
    only_in_other = other.words - one.words
    for word in one.words - other.words:
        if word.startswith("en") and "de" + word.removeprefix("en") in only_in_other:
            return True
        min_length = _MIN_ENGLISH_STEM_LETTERS if word.isascii() else _MIN_KOREAN_STEM_SYLLABLES
        if len(word) < min_length:
            continue
        for prefix in _UNDOING_PREFIXES:
            if english_stem(prefix + word) in only_in_other:
                return True
    return False


def _has_reversed_direction(one: Terms, other: Terms) -> bool:
    """Whether each goes to what the other comes from: "word to pdf" and "pdf to word"."""
    sources_of_one = one.words - one.targets
    sources_of_other = other.words - other.targets
    return bool(one.targets & sources_of_other) and bool(other.targets & sources_of_one)


def _has_other_short_name(one: Terms, other: Terms) -> bool:
    """Whether one has C# where the other has C++, or Notepad++ where the other has Notepad."""
    # Disney+ may be written "disney plus".
    if all(_is_spelled_in(other, name) for name in one.short_names - other.short_names):
        return False
    if other.short_names - one.short_names:
        return True
    if _differ_in_one_word(one, other):
        return True
    return any(_is_spelled_in(other, name) for name in one.bare_names - other.bare_names)


def _differ_in_one_word(one: Terms, other: Terms) -> bool:
    """Whether each has exactly one content word that the other lacks: D, and Python."""
    only_in_one = set(one.content) - other.words
    only_in_other = set(other.content) - one.words
    return len(only_in_one) == 1 and len(only_in_other) == 1


def _is_spelled_in(terms: Terms, name: str) -> bool:
    """Whether a question's text holds a name. A single letter would be found in any text."""
    return len(name) > 1 and name in terms.unspaced


def _name_other_family_members(one: Terms, other: Terms) -> bool:
    """Whether they name different things of one kind: Windows and Linux, or Monday and Friday."""
    for family in FAMILIES:
        named_by_one = frozenset(member for member in family if member & one.words)
        named_by_other = frozenset(member for member in family if member & other.words)
        if _each_has_its_own(named_by_one, named_by_other):
            return True
    return False


def _negates(one: Terms, other: Terms) -> bool:
    """Whether one negates what the other states."""
    # mecab may read the negated verb as another word when it stands alone: 나요, 안 나요.
    for adverb in KOREAN_NEGATING_ADVERBS:
        is_typed = adverb in one.words and adverb in one.unspaced
        if is_typed and one.unspaced.replace(adverb, "", 1) == other.unspaced:
            return True
    # Where both are negative, chat is too loose about which word is negated to compare them.
    if other.negated or other.words & FAILURES:
        return False
    return bool(one.negated & other.words)
