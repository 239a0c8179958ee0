"""Spell out chat shorthand, so that the models see words that they know."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def _full_forms(table: str) -> dict[str, str]:
    """Map each short form in a table of shorthand.toml to what it stands for."""
    full_forms = {}
    for full, short_forms in _TABLES[table].items():
        for short in short_forms.split():
            full_forms[short] = full
    return full_forms


_WORDS = _full_forms("words")
_NOUNS = _full_forms("nouns")

# ㅋㅋ and ㅠㅠ give the mood of a sentence, whatever it says.
_MOOD = re.compile(
    r"(?<![ㄱ-ㅊㅌㅍ])[ㅋㅎ]{1,20}(?![ㄱ-ㅎ2])|[ㅠㅜ]+|ㅡㅡ|\b(?:lol|lmao|(?:ha){2,})\b"
)
_ALPHANUMERIC = re.compile(r"[^\W_]")
# A word that is not part of a path, a file's name or an option.
# 낼 is usually short for 내일, but before 수 and the like it is the verb 내다.
_TOKEN = re.compile(
    r"(?<![\w/\\'’-])(?<![a-z\d]\.)(?!낼 [수것거게줄때리])(\w+)(?![\w/\\'’-]|\.[a-z])"
)
_NOUNS_LONGEST_FIRST = "|".join(sorted(_NOUNS, key=len, reverse=True))
_NOUN_WITH_SUFFIX = re.compile(
    f"(?P<noun>{_NOUNS_LONGEST_FIRST})"
    "(?P<suffix>(?:"
    "[이가은는을를도만에의]|에서|에게|한테|부터|까지|이?랑|으?로|좀"  # a particle
    "|[하해했한할함되돼됐된됨].*"  # a form of 하다 or 되다
    ")?)"
)


class _Particle(NamedTuple):
    """A Korean particle whose form depends on how the noun before it ends."""

    after_vowel: str
    after_consonant: str


_PARTICLES = [
    _Particle("가", "이"),
    _Particle("는", "은"),
    _Particle("를", "을"),
    _Particle("랑", "이랑"),
    _Particle("로", "으로"),
]
_SYLLABLES_PER_VOWEL = 28
"""Unicode lists each open syllable, such as 가, and then its 27 forms with a final consonant."""

# Playful verb endings, and the standard ones that they stand for.
_ENDINGS = {
    "(?<=[어아네세해게까에예데돼줘봐워나])[용염여욤욥]": "요",
    "(?<=[니있없좋싶같겠었았했봤밌])[당닷닼]": "다",
    "(?<=[었았했있없싶밌])엉": "어",
    "(?<=[보하마주])[셈삼]": "세요",
    "(?<=[가-힣])슴다": "습니다",
    "(?<=[가-힣])(?<![친야축농지도입])구요": "고요",
    "(?<=[가-힣])뎅": "데",
    "(?<=[가-힣])넹": "네",
}
_ENDING_GROUPS = "|".join(f"({ending})" for ending in _ENDINGS)
_PLAYFUL_ENDING = re.compile(f"(?:{_ENDING_GROUPS})$")
_STANDARD_ENDING_BY_GROUP = dict(enumerate(_ENDINGS.values(), start=1))
# ㅅ typed for ㅆ, which needs the shift key.
_MISSED_SHIFT = re.compile("[잇햇봣엇앗겟됏갓왓밋](?=[어다는음습네나고던을지게])")


def spell_out(folded: str) -> str:
    """Return the text in standard words: "비번 머임ㅋㅋ" becomes "비밀번호 뭐야"."""
    without_mood = _MOOD.sub(" ", folded)
    if not _ALPHANUMERIC.search(without_mood):
        return folded
    pieces = _TOKEN.split(" ".join(without_mood.split()))
    pieces[1::2] = map(_standard_word, pieces[1::2])  # every other piece is a token
    return "".join(pieces)


@lru_cache(maxsize=10_000)
def _standard_word(word: str) -> str:
    if word in _WORDS:
        return _WORDS[word]
    if word.isascii():
        return word
    match = _NOUN_WITH_SUFFIX.fullmatch(word)
    if match:
        word = _attach_suffix(_NOUNS[match["noun"]], match["suffix"])
    word = _MISSED_SHIFT.sub(_with_shift, word)
    word = word.replace("재밌", "재미있").replace("잼있", "재미있")
    return _PLAYFUL_ENDING.sub(_standard_ending, word)


def _attach_suffix(noun: str, suffix: str) -> str:
    """Join the two, changing a particle to the form that this noun takes."""
    ends_in_consonant = (ord(noun[-1]) - ord("가")) % _SYLLABLES_PER_VOWEL > 0
    for particle in _PARTICLES:
        if suffix in particle:
            return noun + (particle.after_consonant if ends_in_consonant else particle.after_vowel)
    return noun + suffix


def _with_shift(syllable: re.Match[str]) -> str:
    """Turn a final ㅅ into ㅆ, which is the next syllable in Unicode: 잇 becomes 있."""
    return chr(ord(syllable[0]) + 1)


def _standard_ending(ending: re.Match[str]) -> str:
    assert ending.lastindex is not None  # every alternative is a group
    return _STANDARD_ENDING_BY_GROUP[ending.lastindex]
