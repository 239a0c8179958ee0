"""Pick out the terms that a question's answer depends on: names, numbers, codes and negations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import regex

from s2v.answers.asking import own_words
from s2v.answers.contrasts import FILLER, NEGATIONS, NUMBER_WORDS, UNDOING
from s2v.text.folding import fold
from s2v.text.names import letter_names, spell_symbols, symbol_names
from s2v.text.tokens import english_stem, tagged

_MAX_QUESTION_CHARACTERS = 1000
_MAX_LOG_CHARACTERS = 4000
_MAX_HEX_CODE_CHARACTERS = 10
"""As in 0x80070005. A longer number is a memory address, which differs from run to run."""
_REACH_WORDS = 4
"""How far a particle may follow its verb, or a negated word its negation."""

# mecab's part-of-speech tags. A tuple is matched against the start of a tag.
_ENGLISH = "SL"
_PROPER_NOUN = "NNP"
_VERB = "VV"
_ADVERB = "MAG"
_PREFIX = "XPN"
_NOUN_TAGS = ("NN", "SL", "UN")
"""Korean nouns, English words and unknown words."""
_CONTENT_TAGS = ("NNG", "NNP", "VV", "VA", "XR", "SL", "UN")
"""Common and proper nouns, verbs, adjectives, roots, English words and unknown words."""
_WORD_TAGS = (*_CONTENT_TAGS, "N", "V", "MM", "MAG")
"""Those, with every other noun and verb, determiners and adverbs."""
_NEGATION_SCOPE_TAGS = ("NNG", "NNP", "V", "XR", "SL", "MAG")
"""The words that may negate or be negated."""
_VERB_OR_MODIFIER_TAGS = ("V", "M")

_VERB_CORRECTIONS = {
    "끌": "끄",
    "키": "켜",
    "살": "사",
    "쓸": "쓰",
    "파": "팔",
    "갈": "가",
    "여": "열",
}
"""The verb that mecab reads, and the one that a question more likely means."""
_PARTICLES = ("on", "off", "in", "out", "up")
_DETERMINERS = ("a", "an", "the", "my")
KOREAN_NEGATING_ADVERBS = ("안", "못")
"""These come before the verb that they negate."""
_KOREAN_NEGATING_ENDINGS = ("않", "못하", "말", "없이", "없", "아니")
"""These come after the word that they negate."""
_KOREAN_LIGHT_VERBS = ("되", "하")
_KOREAN_UNDOING_NOUNS = [word for word in UNDOING if len(word) == 2]
"""mecab may leave one of these inside a compound, so they are looked for in the text itself."""

_CONTRACTED_NOT = regex.compile(r"\b(?:can|won)'t\b|n't\b")
_NUMBER = regex.compile(r"0x[0-9a-f]+|\d+(?:\.\d+)*")
_THOUSANDS_SEPARATOR = regex.compile(r"(?<=\d),(?=\d{3})")
_CAPITALISED_MID_SENTENCE = regex.compile(r"(?<=[a-z,] )[A-Z][\w-]+")
_ERROR_IDENTIFIER = regex.compile(
    r"\b[A-Z]{2,}(?:_[A-Z0-9]+)+\b|\b[A-Z][a-zA-Z]+(?:Error|Exception)\b|\bE[A-Z]{4,}\b"
)
"""ERR_TIMED_OUT, KeyError or ENOENT."""
_NAME_BEFORE_ERROR = regex.compile(r"\b([A-Z][A-Z\d]+) ?(?:에러|오류|error)")
"""The SSL of "SSL error"."""
_ERROR_NUMBER = regex.compile(r"0x|\d+\.\d+\.\d|\d{3,}$")
_ERROR_WORD = regex.compile(r"error|code|오류|에러|코드")


class Sought(Enum):
    """The kind of fact that a question asks for."""

    TIME = auto()
    PLACE = auto()
    PERSON = auto()
    AMOUNT = auto()


_ASKS_FOR = {
    Sought.TIME: regex.compile(
        r"\bwhen(?:'?s| is| does| do| will| did| are| can)\b|\bwhat time\b|언제|몇 ?시(?!간)"
    ),
    Sought.PLACE: regex.compile(r"\bwhere\b|어디|어딨"),
    Sought.PERSON: regex.compile(r"^who\b|누구|누가"),
    Sought.AMOUNT: regex.compile(r"\bhow (?:much|many|long)\b|얼마"),
}


@dataclass(frozen=True)
class Terms:
    """The parts of a question that its answer depends on. Words are given as stems."""

    words: frozenset[str]
    """All of them, with phrasal verbs such as "turn_off"."""
    content: tuple[str, ...]
    """Its words in order, without negations and filler."""
    nouns: frozenset[str]
    """Korean nouns and, because English isn't tagged, every English word."""
    names: frozenset[str]
    short_names: frozenset[str]
    """The names that are one letter or have a symbol: R, and C# as "csharp"."""
    bare_names: frozenset[str]
    """The names with a symbol, without it: the "notepad" of Notepad++."""
    negated: frozenset[str]
    numbers: frozenset[str]
    error_codes: frozenset[str]
    sought: frozenset[Sought]
    targets: frozenset[str]
    """What something is to be turned into, or moved to."""
    is_korean: bool
    unspaced: str
    """Its text without spaces, in which a word is found however mecab split it."""


class _Morpheme(NamedTuple):
    """A word or a part of one, with its part of speech."""

    stem: str
    tag: str


def terms_of(text: str) -> Terms:
    """Return the terms of a question. Of anything pasted into it, only error codes count."""
    written = own_words(text)[:_MAX_QUESTION_CHARACTERS]
    bare_name_of = symbol_names(written)
    letters = letter_names(written, text)
    short_names = letters | {english_stem(name) for name in bare_name_of}

    question = spell_symbols(written)
    morphemes = _morphemes(question)
    words = [stem for stem, tag in morphemes if tag.startswith(_WORD_TAGS)]
    content = [stem for stem, tag in morphemes if stem in letters or _is_content(stem, tag)]
    is_korean = any(tag != _ENGLISH and stem.isalpha() for stem, tag in morphemes)
    names = short_names | _names(text, morphemes, is_korean)
    numbers = _numbers(question, words)

    all_words = set(words)
    all_words.update(_phrasal_verbs(words))
    all_words.update(noun for noun in _KOREAN_UNDOING_NOUNS if noun in question)
    return Terms(
        words=frozenset(all_words),
        content=tuple(dict.fromkeys(content)),
        nouns=frozenset(stem for stem, tag in morphemes if tag.startswith(_NOUN_TAGS)),
        names=frozenset(names.intersection(content)),
        short_names=frozenset(short_names),
        bare_names=frozenset(english_stem(name) for name in bare_name_of.values()),
        negated=frozenset(_negated(morphemes)),
        numbers=frozenset(numbers),
        error_codes=frozenset(_error_codes(text, question, numbers)),
        sought=frozenset(kind for kind, pattern in _ASKS_FOR.items() if pattern.search(question)),
        targets=frozenset(_targets(morphemes, content)),
        is_korean=is_korean,
        unspaced=question.replace(" ", ""),
    )


def is_latin_letter(word: str) -> bool:
    return len(word) == 1 and word.isascii()


def _morphemes(question: str) -> list[_Morpheme]:
    """Split a question into stems, and mend what mecab gets wrong about contrasts."""
    uncontracted = _CONTRACTED_NOT.sub(" not", question).replace("'", "")
    morphemes = []
    # A prefix stays with its word, or 비공개 (private) would be read as 공개 (public).
    prefix = ""
    for word, tag in tagged(uncontracted):
        if tag == _PREFIX:
            prefix = word
            continue
        if _is_false_negation(word, question):
            continue
        if tag == _ENGLISH:
            stem = english_stem(word)
        elif tag == _VERB:
            stem = prefix + _VERB_CORRECTIONS.get(word, word)
        else:
            stem = prefix + word
        morphemes.append(_Morpheme(stem, tag))
        prefix = ""
    return morphemes


def _is_false_negation(word: str, question: str) -> bool:
    """Whether mecab found a negation in 아니면 ("or"), or a 않 that nobody typed."""
    if word == "아니":
        return "아니면" in question
    return word == "않" and word not in question


def _is_content(stem: str, tag: str) -> bool:
    if not tag.startswith(_CONTENT_TAGS):
        return False
    return stem not in FILLER and stem not in NEGATIONS and not is_latin_letter(stem)


def _phrasal_verbs(words: Sequence[str]) -> Iterator[str]:
    """Join each particle to the words shortly before it: "turn the sound off" has "turn_off"."""
    for position, particle in enumerate(words):
        if particle in _PARTICLES:
            start = max(position - _REACH_WORDS, 0)
            for word in words[start:position]:
                yield f"{word}_{particle}"


def _names(text: str, morphemes: Sequence[_Morpheme], is_korean: bool) -> set[str]:
    """Return the capitalised words, proper nouns, and any English words in a Korean question."""
    names = {english_stem(name.casefold()) for name in _CAPITALISED_MID_SENTENCE.findall(text)}
    for stem, tag in morphemes:
        if tag == _PROPER_NOUN or (is_korean and tag == _ENGLISH):
            names.add(stem)
    return names


def _numbers(question: str, words: Sequence[str]) -> set[str]:
    """Return a question's numbers in digits, however they were written."""
    in_digits = set(_NUMBER.findall(_THOUSANDS_SEPARATOR.sub("", question)))
    in_words = {NUMBER_WORDS[word] for word in words if word in NUMBER_WORDS}
    return in_digits | in_words


def _error_codes(text: str, question: str, numbers: set[str]) -> set[str]:
    """Return the error codes in a whole message, since one counts even inside a pasted log."""
    start = text[:_MAX_LOG_CHARACTERS]
    names = _ERROR_IDENTIFIER.findall(start) + _NAME_BEFORE_ERROR.findall(start)
    codes = {name.casefold() for name in names}
    for number in _NUMBER.findall(fold(text)):
        if number.startswith("0x") and len(number) <= _MAX_HEX_CODE_CHARACTERS:
            codes.add(number)
    # A plain number is a code only where the question speaks of an error.
    for number in numbers:
        if _ERROR_NUMBER.match(number) and _ERROR_WORD.search(question):
            codes.add(number)
    return codes


def _targets(morphemes: Sequence[_Morpheme], content: Sequence[str]) -> Iterator[str]:
    """Yield what something goes to: the "pdf" of "word to pdf" and of "pdf로"."""
    words = [stem for stem, _ in morphemes if stem not in _DETERMINERS]
    previous_words = ["", *words]
    next_words = [*words[1:], ""]
    for previous, word, following in zip(previous_words, words, next_words, strict=False):
        if word in ("to", "into"):
            has_source = previous in content or previous.isdigit()
            if has_source and following in content:
                yield following
        elif word in ("로", "으로") and previous in content:
            yield previous


def _negated(morphemes: Sequence[_Morpheme]) -> Iterator[str]:
    """Yield the word that each negation applies to."""
    words = [morpheme for morpheme in morphemes if morpheme.tag.startswith(_NEGATION_SCOPE_TAGS)]
    previous = None
    for position, word in enumerate(words):
        following = words[position + 1 : position + 1 + _REACH_WORDS]
        negated = _negated_by(word, previous, following)
        if negated is not None:
            yield negated
        if word.stem not in FILLER:
            previous = word.stem


def _negated_by(
    word: _Morpheme, previous: str | None, following: Sequence[_Morpheme]
) -> str | None:
    """Return what a word negates, if anything. `previous` is the last word that isn't filler."""
    if word.stem in NEGATIONS:
        for stem, tag in following:
            # "work" is filler elsewhere, but it is the point of "doesn't work".
            if tag != _ADVERB and (stem not in FILLER or stem == "work"):
                return stem
        return previous
    if word.stem in KOREAN_NEGATING_ADVERBS and word.tag == _ADVERB:
        verb = next((stem for stem, tag in following if tag != _ADVERB), None)
        # In 접속 안 돼요, the meaning is in the noun before the negation.
        return previous if verb in _KOREAN_LIGHT_VERBS else verb
    if word.stem in _KOREAN_NEGATING_ENDINGS and word.tag.startswith(_VERB_OR_MODIFIER_TAGS):
        return previous
    return None
