"""Split folded text into stems: mecab-ko for Korean, Snowball for everything else."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, takewhile
from typing import Any, NamedTuple

import mecab_ko
import regex
import Stemmer

from s2v.text.folding import fold
from s2v.text.shorthand import spell_out

HANGUL = re.compile("[가-힣ㄱ-ㆎ]+")
_OTHER_LETTERS = re.compile(r"[^\W\d_가-힣ㄱ-ㆎ]+")
_OTHER_WORD = regex.compile(
    r"(?:[[\p{L}\p{M}\p{N}]--[가-힣ㄱ-ㆎ]]+"  # letters and digits, except Hangul
    r"|(?<=[a-z])'(?=[a-z])"  # the apostrophe in "don't"
    r"|(?<=\d)\.(?=\d))+",  # the point in "3.11"
    regex.V1,
)
_LETTERS_PER_SYLLABLE = 3
"""A Hangul syllable says about as much as this many Latin letters."""

# Particles (J), endings (E), suffixes (XS) and the copula carry grammar only.
_GRAMMAR_TAGS = ("J", "E", "XS", "VCP")
# Adverbs (잘, 너무, 빨리) colour a sentence without saying what it is about. Negation does.
_ADVERB_TAG = "MA"
_NEGATIONS = ("안", "못")
_ADVERB_WEIGHT = 0.35
_NOUN_SUFFIX_TAG = "XSN"
_NOUN_TAGS = ("NNG", "NNP", "XPN", "XSN", "XR", "UNKNOWN")
_LINKING_TAGS = ("JK", "JC", "ETM", "MAJ")
_LINKING_ENDINGS = ("는데", "은데", "인데", "면", "서", "고", "니까", "지만", "잖아요", "은", "는")
_PLAIN_SUFFIXES = ("들", "님")

_english_stemmer = Stemmer.Stemmer("english")
_lock = threading.Lock()
"""Neither the tagger nor the stemmer may be used by two threads at once."""


@dataclass(frozen=True, slots=True)
class Sentence:
    """A text in standard words, with what the encoders need to know about it."""

    text: str
    stems: dict[str, float]
    """Each distinct stem in order, with how much its kind of word counts."""
    korean_share: float
    """How much of the text is Korean, from 0 to 1."""

    @property
    def is_mostly_korean(self) -> bool:
        return self.korean_share > 0.5


_analyses: ContextVar[dict[str, Sentence] | None] = ContextVar("analyses", default=None)

Morpheme = tuple[str, str]
"""A dictionary form and mecab's part-of-speech tag. A named tuple would slow tagging by a tenth."""


class Located(NamedTuple):
    """A piece of a text as mecab splits it."""

    start: int
    stop: int
    stems: list[str]
    """Its Korean stems. Particles and endings have none."""
    is_suffix: bool
    """It makes another noun of the one before it, as 권 does in 보호권."""


def analyze(folded: str) -> Sentence:
    """Spell out a folded text's shorthand, and find its stems."""
    remembered = _analyses.get()
    if remembered is None:
        return _analyze(folded)
    if folded not in remembered:
        remembered[folded] = _analyze(folded)
    return remembered[folded]


@contextmanager
def analysing_once() -> Iterator[None]:
    """Remember analyses for one job that needs them twice. A lasting cache would keep messages."""
    token = _analyses.set({})
    try:
        yield
    finally:
        _analyses.reset(token)


def _analyze(folded: str) -> Sentence:
    text = spell_out(folded.replace("’", "'"))
    share = korean_share(text)
    stems = _korean_stems(text) if share else {}
    other_words = _OTHER_WORD.findall(text)
    if other_words:
        stems |= dict.fromkeys(english_stems(other_words), 1.0)
    return Sentence(text, stems, share)


def stems_of(text: str) -> list[str]:
    """Return the distinct stems of a raw text, in order."""
    return list(analyze(fold(text)).stems)


def typed_forms(sentence: Sentence) -> dict[str, str]:
    """Map each stem to a form that can be shown: Snowball's "messag" to the typed "messages"."""
    words = _OTHER_WORD.findall(sentence.text)
    typed = dict(zip(english_stems(words), words, strict=True))
    return {stem: typed.get(stem, stem) for stem in sentence.stems}


def morphemes(text: str) -> list[str]:
    """Return every morpheme as it was typed, particles and endings too."""
    surfaces = []
    for line in _mecab_lines(text):
        surface, tab, _ = line.partition("\t")
        if tab:
            surfaces.append(surface)
    return surfaces


def tagged(text: str) -> list[Morpheme]:
    """Return every morpheme with its tag. Foreign words are tagged SL, and numbers SN."""
    found = []
    for line in _mecab_lines(_with_full_stop(text)):
        if "\t" in line:
            found += _morphemes_in(line)
    return found


def located(text: str) -> list[Located]:
    """Return each typed piece of a text with its place, and the stems that it holds."""
    found = []
    stop = 0
    for line in _mecab_lines(_with_full_stop(text)):
        surface, tab, features = line.partition("\t")
        start = text.find(surface, stop)
        if tab and start >= 0:
            stop = start + len(surface)
            stems = [stem for stem, _ in _weighted_stems_in(line)]
            is_suffix = features.startswith(_NOUN_SUFFIX_TAG) and surface not in _PLAIN_SUFFIXES
            found.append(Located(start, stop, stems, is_suffix))
    return found


def is_dictionary_word(word: str) -> bool:
    """Whether mecab knows a Korean word as a whole."""
    first_line = _mecab_lines(word)[0]
    return first_line.startswith(f"{word}\t") and not word.isascii() and "UNKNOWN" not in first_line


def is_dictionary_noun(word: str) -> bool:
    """Whether mecab knows a Korean word, standing alone, as a noun."""
    return _mecab_lines(word)[0].startswith((f"{word}\tNNG,", f"{word}\tNNP,"))


def leading_nouns(word: str) -> str:
    """Return the noun or nouns that a Korean word starts with: 장학금 of 장학금은."""
    nouns = takewhile(lambda morpheme: morpheme[1].startswith(_NOUN_TAGS), tagged(word))
    return "".join(form for form, _ in nouns)


def is_uninflected(word: str) -> bool:
    """Whether mecab finds no particle or ending in a Korean word."""
    return not any(tag.startswith(("J", "E")) for _, tag in tagged(word))


def ends_a_sentence(folded: str) -> bool:
    """Whether a text may end here. After a comma, a particle or a linking ending, more is due."""
    if folded.endswith(","):
        return False
    if not is_syllable(folded[-1:]):
        return True
    tags = [tag for _, tag in tagged(folded)[:-1]]  # less the full stop that tagging adds
    last_tag = tags[-1] if tags else ""
    return not last_tag.startswith(_LINKING_TAGS) and not folded.endswith(_LINKING_ENDINGS)


def is_syllable(character: str) -> bool:
    """Whether a character is a whole Korean syllable, which a lone letter such as ㅋ is not."""
    return "가" <= character <= "힣"


def korean_share(text: str) -> float:
    """Return the share of Hangul among the letters, from 0 to 1."""
    hangul = _LETTERS_PER_SYLLABLE * sum(map(len, HANGUL.findall(text)))
    if not hangul:
        return 0.0
    other = sum(map(len, _OTHER_LETTERS.findall(text)))
    return hangul / (hangul + other)


def english_stem(word: str) -> str:
    """Return Snowball's stem of one word."""
    with _lock:
        return str(_english_stemmer.stemWord(_encodable(word)))


def english_stems(words: list[str]) -> list[str]:
    """Return Snowball's stem of each word."""
    with _lock:
        stems: list[str] = _english_stemmer.stemWords(words)
    return stems


def _korean_stems(text: str) -> dict[str, float]:
    lines = _mecab_lines(_with_full_stop(text))
    return dict(chain.from_iterable(map(_weighted_stems_in, lines)))


@lru_cache(maxsize=10_000)
def _weighted_stems_in(line: str) -> tuple[tuple[str, float], ...]:
    """Return the Korean stems in one line of mecab's output, each with its weight."""
    if not HANGUL.match(line):
        return ()
    stems = []
    for stem, tag in _morphemes_in(line):
        if tag.startswith(_GRAMMAR_TAGS):
            continue
        is_adverb = tag.startswith(_ADVERB_TAG) and stem not in _NEGATIONS
        stems.append((stem, _ADVERB_WEIGHT if is_adverb else 1.0))
    return tuple(stems)


def _morphemes_in(line: str) -> list[Morpheme]:
    """Read one line of mecab's output: the typed form, a tab, and features between commas."""
    line = line.replace(" ", "")  # a few of the dictionary's names hold a space
    surface, _, features = line.partition("\t")
    tag, *_, kind, _first_tag, _last_tag, expression = features.split(",")
    if kind != "Inflect":
        return [(surface, tag)]
    # An inflected form lists its morphemes: 어울려요 is 어울리/VV/*+ㅓ요/EF/*.
    found = []
    for part in expression.split("+"):
        form, part_tag, *_ = part.split("/")
        found.append((form, part_tag))
    return found


def _with_full_stop(text: str) -> str:
    """Add the full stop that chat leaves out. Without one, mecab takes 아파요 for a noun."""
    return f"{text}." if text[-1:].isalpha() else text


def _mecab_lines(text: str) -> list[str]:
    with _lock:
        output: str = _tagger().parse(_encodable(text))
    return output.split("\n")


@cache
def _tagger() -> Any:
    return mecab_ko.Tagger()


def _encodable(text: str) -> str:
    """Replace what a C library can't be given: null characters and lone surrogates."""
    return text.replace("\0", " ").encode(errors="replace").decode()
