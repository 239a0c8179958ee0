"""Split folded text into stems: mecab-ko for Korean, nltk for everything else."""

import threading
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import mecab_ko
import regex
from nltk.stem.snowball import EnglishStemmer
from nltk.tokenize import TweetTokenizer

_HANGUL = regex.compile(r"\p{Hangul}+")
_OTHER_LETTER = regex.compile(r"[\p{L}--\p{Hangul}]", regex.V1)
_OTHER_WORD = regex.compile(r"[[\p{L}\p{N}]--\p{Hangul}]", regex.V1)
# The tokenizer's patterns backtrack over long unbroken runs, so it gets those in pieces.
_PIECE = regex.compile(r"\S{1,64}")
# Particles (J), endings (E), suffixes (XS) and the copula carry grammar only.
_GRAMMAR_TAGS = ("J", "E", "XS", "VCP")
# Adverbs (잘, 너무, 빨리) colour a sentence without saying what it is about. Negation does.
_ADVERB_TAG = "MA"
_NEGATIONS = ("안", "못")
_ADVERB_WEIGHT = 0.35

_tweets = TweetTokenizer(match_phone_numbers=False)
_english_stem = lru_cache(maxsize=20_000)(EnglishStemmer().stem)
_tagger_lock = threading.Lock()


@dataclass(frozen=True, slots=True)
class Sentence:
    """A folded text, with what the encoders need to know about it."""

    text: str
    stems: dict[str, float]
    """Each distinct stem in order, with how much its kind of word counts."""
    korean: float
    """How much of the text is Korean, from 0 to 1."""


def analyze(folded: str) -> Sentence:
    korean = korean_share(folded)
    stems = _korean_stems(folded) if korean else {}
    if _OTHER_WORD.search(folded):
        stems |= dict.fromkeys(_other_stems(_HANGUL.sub(" ", folded)), 1.0)
    return Sentence(folded, stems, korean)


def korean_share(text: str) -> float:
    """Return the share of Hangul among the letters. A syllable says as much as three letters."""
    hangul = 3 * sum(map(len, _HANGUL.findall(text)))
    return hangul / (hangul + len(_OTHER_LETTER.findall(text))) if hangul else 0.0


@cache
def _tagger() -> Any:
    return mecab_ko.Tagger()


def _korean_stems(text: str) -> dict[str, float]:
    # Chat leaves out the full stop, and without one mecab takes 아파요 for a noun.
    with _tagger_lock:
        analysis: str = _tagger().parse(f"{text}." if text[-1].isalpha() else text)
    stems = {}
    for line in analysis.split("\n"):
        surface, _, features = line.partition("\t")
        if not _HANGUL.match(surface):
            continue
        tag, *_, kind, _, _, expression = features.split(",")
        # An inflected form lists its morphemes: 어울려요 is 어울리/VV/*+ㅓ요/EF/*.
        parts = expression.split("+") if kind == "Inflect" else [f"{surface}/{tag}"]
        for part in parts:
            stem, part_tag, *_ = part.split("/")
            if not part_tag.startswith(_GRAMMAR_TAGS):
                adverb = part_tag.startswith(_ADVERB_TAG) and stem not in _NEGATIONS
                stems[stem] = _ADVERB_WEIGHT if adverb else 1.0
    return stems


def _other_stems(text: str) -> list[str]:
    tokens = _tweets.tokenize(" ".join(_PIECE.findall(text.replace("’", "'"))))
    return [_english_stem(token) for token in tokens if _OTHER_WORD.search(token)]
