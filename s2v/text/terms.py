"""Turn a text into the terms of the keyword index.

Korean is indexed by pairs of syllables as well as by stems, so a word is found inside a compound,
without its spaces, and where mecab doesn't know it. Everything else is indexed by runs of letters
or digits, and by the pairs of runs in a name: "docs.example.com" holds "example.com".

A term is a 32-bit number: exact for a pair of syllables, and a hash for the rest.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import regex

from s2v.text.folding import fold_links, fold_words
from s2v.text.names import spell_symbols, symbol_names
from s2v.text.tokens import analyze, english_stems, is_syllable

RECIPE = 1
"""Raise this whenever a change to the code changes any text's terms: stores then rebuild them."""

TERM = np.dtype("<u4")
INITIALS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
SYLLABLES_PER_INITIAL = 588
PREFIX_LETTERS = 4
"""A longer word is also indexed by this many letters, for a member who is still typing it."""

_PAIRS_PER_INITIALS = SYLLABLES_PER_INITIAL**2
FIRST_HASH = len(INITIALS) ** 2 * _PAIRS_PER_INITIALS
"""Every lower term is a pair of syllables."""
_HASHES = 2**32 - 1 - FIRST_HASH
_MOST_RUNS_IN_A_NAME = 24


def _parts_of_terms(initial_step: int, rest_step: int) -> dict[str, int]:
    """Return what each syllable adds to the term of a pair, by its initial and by the rest."""
    syllables = map(chr, range(ord("가"), ord("힣") + 1))
    initials = np.arange(len(INITIALS)) * initial_step
    rests = np.arange(SYLLABLES_PER_INITIAL) * rest_step
    return dict(zip(syllables, np.add.outer(initials, rests).ravel().tolist(), strict=True))


# The initial consonants come first in a term, so the pairs that share them are one range.
_AS_FIRST = _parts_of_terms(len(INITIALS) * _PAIRS_PER_INITIALS, SYLLABLES_PER_INITIAL)
_AS_SECOND = _parts_of_terms(_PAIRS_PER_INITIALS, 1)
_SYLLABLES = re.compile("[가-힣]{2,}")

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}"
_NAME_CHARACTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[\p{{Hangul}}{_UNSPACED}]]"
TOKEN = regex.compile(
    rf"""
      (?P<syllables>[가-힣]+)
    | (?P<jamo>[ㄱ-ㅣ]+)
    | (?P<unspaced>[{_UNSPACED}]+)
    | (?P<name>{_NAME_CHARACTER}+ (?:(?:[-._/:@=?&'’]|(?<=\d),(?=\d{{3}})) {_NAME_CHARACTER}+)*)
    """,
    regex.VERBOSE | regex.V1,
)
_RUN = regex.compile(r"\d+|[\p{L}\p{M}]+")
_UNSEEN_IN_A_NAME = str.maketrans("", "", "'’")
THOUSANDS = regex.compile(r"(?<![\d,])\d{1,3}(?:,\d{3})+(?![\d,])")
_ACCENTS = regex.compile(r"(?<=\p{Latin})\p{M}+")
_MAY_HAVE_SYMBOL_NAME = re.compile(r"[+#♯]|[a-z]-|net|cpp|plus|sharp|[샵샾쁠닷]|플플")
PARTICLES = "[이가은는을를도만에의들좀]|에서|한테|부터|까지|이?랑|으?로|이?[야임요]"
# mecab takes a short noun that it doesn't know, with its particle, for one word.
_SYLLABLE_WITH_PARTICLE = re.compile(f"[가-힣](?:{PARTICLES})")


def terms_of(text: str) -> bytes:
    """Return a text's distinct terms, as they are stored."""
    folded = fold_words(text)
    terms = {term for link in fold_links(text) for term in typed_terms(link)}
    if folded:
        sentence = analyze(folded)
        spellings = " ".join(map(with_symbols_spelled, {folded, sentence.text}))
        distinct_words = " ".join(set(spellings.split()))
        terms.update(typed_terms(distinct_words, indexing=True))
        for stem in sentence.stems:
            # A stem that is spelled out in the text has its pairs of syllables already.
            if (len(stem) == 1 or stem not in sentence.text) and is_syllable(stem[0]):
                terms.update(syllable_terms(stem))
    return np.array(sorted(terms), TERM).tobytes()


def with_symbols_spelled(folded: str) -> str:
    """Write names such as C++ in letters. Notepad++ is still found as notepad, but C++ not as C."""
    if not _MAY_HAVE_SYMBOL_NAME.search(folded):
        return folded
    bare_words = [word for word in symbol_names(folded).values() if len(word) > len("net")]
    return " ".join([spell_symbols(folded), *bare_words])


def typed_terms(folded: str, *, indexing: bool = False) -> list[int]:
    """Return the terms that any text must have if it holds these very words.

    With `indexing`, add the terms that a query may reach them by.
    """
    terms = []
    names = []
    for token in TOKEN.finditer(folded):
        typed = token[0]
        if token.lastgroup == "syllables":
            terms += syllable_terms(typed)
            if indexing and _SYLLABLE_WITH_PARTICLE.fullmatch(typed):
                terms.append(hashed(typed[0]))
        elif token.lastgroup == "jamo":
            terms.append(hashed(typed))
        elif token.lastgroup == "unspaced":
            terms += [hashed(first + second) for first, second in pairwise(typed)]
            if indexing or len(typed) == 1:
                terms += map(hashed, typed)
        else:
            names.append(runs_in(typed))
            if indexing and "," in typed:  # one number, or a list of them
                names += [[number.replace(",", "")] for number in THOUSANDS.findall(typed)]

    if not names:
        return terms
    runs = [run for name in names for run in name]
    pairs = [joined(first, second) for name in names for first, second in pairwise(name)]
    stems = english_stems(runs + pairs)
    terms += map(hashed, stems)
    if indexing:
        terms += [prefix_term(run) for run in runs if len(run) > PREFIX_LETTERS and run.isalpha()]
        inflected = (run for run, stem in zip(runs, stems, strict=False) if run != stem)
        terms += map(verbatim_term, inflected)
    return terms


def runs_in(name: str) -> list[str]:
    """Split a name, code, version or address into its runs of letters and of digits.

    Latin letters lose their accents.
    """
    if not name.isascii():
        name = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", name)))
    if name.isalpha():
        return [name]
    runs: list[str] = _RUN.findall(name.translate(_UNSEEN_IN_A_NAME))
    return runs[:_MOST_RUNS_IN_A_NAME]


def joined(first: str, second: str) -> str:
    """Join two runs, so that "wi-fi" is "wifi" and "E-10" is "e10", but "2.4" is not "24"."""
    if first.isdecimal() and second.isdecimal():
        return f"{first}.{second}"
    return first + second


def word_terms(words: Iterable[str]) -> list[int]:
    """Return the term of each word in an alphabet."""
    return [hashed(stem) for stem in english_stems(list(words))]


def verbatim_term(word: str) -> int:
    """Return the term of a word as it is spelled, which a text has if that is not its stem."""
    return hashed(word + "=")


def prefix_term(word: str) -> int:
    return hashed(word[:PREFIX_LETTERS] + "*")


def syllable_terms(word: str) -> list[int]:
    """Return the terms of a Korean word: its pairs of syllables, or its only syllable."""
    if not _SYLLABLES.fullmatch(word):
        return [hashed(word)]
    return [_AS_FIRST[first] + _AS_SECOND[second] for first, second in pairwise(word)]


def initials_ranges(initials: str) -> list[range]:
    """Return, for each two initial consonants in a row, the terms of the syllables with them."""
    ranges = []
    for first, second in pairwise(map(INITIALS.index, initials)):
        start = (first * len(INITIALS) + second) * _PAIRS_PER_INITIALS
        ranges.append(range(start, start + _PAIRS_PER_INITIALS))
    return ranges


def hashed(word: str) -> int:
    return FIRST_HASH + zlib.crc32(word.encode(errors="replace")) % _HASHES
