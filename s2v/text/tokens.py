"""Split folded text into stems: mecab-ko for Korean, Snowball for everything else."""

import re
import threading
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import mecab_ko
import regex
import Stemmer

from s2v.text.shorthand import spell_out

_HANGUL = re.compile("[가-힣ㄱ-ㆎ]+")
_OTHER_LETTERS = re.compile(r"[^\W\d_가-힣ㄱ-ㆎ]+")
_OTHER_WORD = regex.compile(
    r"(?:[[\p{L}\p{M}\p{N}]--[가-힣ㄱ-ㆎ]]+|(?<=[a-z])'(?=[a-z])|(?<=\d)\.(?=\d))+", regex.V1
)
# Particles (J), endings (E), suffixes (XS) and the copula carry grammar only.
_GRAMMAR_TAGS = ("J", "E", "XS", "VCP")
# Adverbs (잘, 너무, 빨리) colour a sentence without saying what it is about. Negation does.
_ADVERB_TAG = "MA"
_NEGATIONS = ("안", "못")
_ADVERB_WEIGHT = 0.35

_english = Stemmer.Stemmer("english")
_lock = threading.Lock()
"""Neither the tagger nor the stemmer may be used by two threads at once."""


@dataclass(frozen=True, slots=True)
class Sentence:
    """A text in standard words, with what the encoders need to know about it."""

    text: str
    stems: dict[str, float]
    """Each distinct stem in order, with how much its kind of word counts."""
    korean: float
    """How much of the text is Korean, from 0 to 1."""


def analyze(folded: str) -> Sentence:
    text = spell_out(folded.replace("’", "'"))
    korean = korean_share(text)
    stems = _korean_stems(text) if korean else {}
    if words := _OTHER_WORD.findall(text):
        with _lock:
            stems |= dict.fromkeys(_english.stemWords(words), 1.0)
    return Sentence(text, stems, korean)


def typed_forms(sentence: Sentence) -> dict[str, str]:
    """Return each stem as a reader knows it: Snowball's "messag" as the sentence's "messages"."""
    words = _OTHER_WORD.findall(sentence.text)
    with _lock:
        typed = dict(zip(_english.stemWords(words), words, strict=True))
    return {stem: typed.get(stem, stem) for stem in sentence.stems}


def morphemes(text: str) -> list[str]:
    """Return every morpheme as it was typed, particles and endings too."""
    return [line.partition("\t")[0] for line in _parse(text) if "\t" in line]


def korean_share(text: str) -> float:
    """Return the share of Hangul among the letters. A syllable says as much as three letters."""
    hangul = 3 * sum(map(len, _HANGUL.findall(text)))
    return hangul / (hangul + sum(map(len, _OTHER_LETTERS.findall(text)))) if hangul else 0.0


@cache
def _tagger() -> Any:
    return mecab_ko.Tagger()


def tagged(text: str) -> list[tuple[str, str]]:
    """Return every morpheme in its plain form, with mecab's tag. Other words are SL and SN."""
    return [part for line in _analysis(text) if "\t" in line for part in _parts_in(line)]


def english_stem(word: str) -> str:
    with _lock:
        return str(_english.stemWord(_encodable(word)))


def _analysis(text: str) -> list[str]:
    # Chat leaves out the full stop, and without one mecab takes 아파요 for a noun.
    return _parse(f"{text}." if text[-1:].isalpha() else text)


def _parse(text: str) -> list[str]:
    """Return the lines of mecab's output."""
    with _lock:
        analysis: str = _tagger().parse(_encodable(text))
    return analysis.split("\n")


def _encodable(text: str) -> str:
    """Replace what a C library can't be given: null characters and lone surrogates."""
    return text.replace("\0", " ").encode(errors="replace").decode()


def _korean_stems(text: str) -> dict[str, float]:
    return dict(stem for line in _analysis(text) for stem in _stems_in(line))


@lru_cache(maxsize=10_000)
def _stems_in(line: str) -> tuple[tuple[str, float], ...]:
    if not _HANGUL.match(line):
        return ()
    return tuple(
        (stem, _ADVERB_WEIGHT if tag.startswith(_ADVERB_TAG) and stem not in _NEGATIONS else 1.0)
        for stem, tag in _parts_in(line)
        if not tag.startswith(_GRAMMAR_TAGS)
    )


def _parts_in(line: str) -> list[tuple[str, str]]:
    """Read one line of mecab's output."""
    surface, _, features = line.partition("\t")
    surface = surface.replace(" ", "")  # a few of the dictionary's names hold a space
    tag, *_, kind, _, _, expression = features.replace(" ", "").split(",")
    if kind != "Inflect":
        return [(surface, tag)]
    # An inflected form lists its morphemes: 어울려요 is 어울리/VV/*+ㅓ요/EF/*.
    return [(stem, tag) for stem, tag, *_ in (part.split("/") for part in expression.split("+"))]
