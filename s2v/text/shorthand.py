"""Spell out chat shorthand, so that it meets the words that the models know."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path

_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_WORDS: dict[str, str]
_NOUNS: dict[str, str]
_WORDS, _NOUNS = (
    {short: full for full, forms in _TABLES[name].items() for short in forms.split()}
    for name in ("words", "nouns")
)

# ㅋㅋ and ㅠㅠ give the mood of a sentence, whatever it says.
_MOOD = re.compile(
    r"(?<![ㄱ-ㅊㅌㅍ])[ㅋㅎ]{1,20}(?![ㄱ-ㅎ2])|[ㅠㅜ]+|ㅡㅡ|\b(?:lol|lmao|(?:ha){2,})\b"
)
_ALPHANUMERIC = re.compile(r"[^\W_]")
# Not a part of a path, a file's name or an option. 낼 before 수 is the verb 내다.
_TOKEN = re.compile(
    r"(?<![\w/\\'’-])(?<![a-z\d]\.)(?!낼 [수것거게줄때리])\w+(?![\w/\\'’-]|\.[a-z])"
)
_NOUN = re.compile(
    f"({'|'.join(sorted(_NOUNS, key=len, reverse=True))})"
    "((?:[이가은는을를도만에의]|에서|에게|한테|부터|까지|이?랑|으?로|좀|[하해했한할함되돼됐된됨].*)?)"
)
# Particles have one form after a vowel and another after a consonant.
_PARTICLES = [("가", "이"), ("는", "은"), ("를", "을"), ("랑", "이랑"), ("로", "으로")]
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
_ENDING = re.compile("(?:{})$".format("|".join(f"({ending})" for ending in _ENDINGS)))
_FULL_ENDINGS = list(_ENDINGS.values())
# ㅅ typed for ㅆ, which needs the shift key.
_UNSHIFTED = re.compile("[잇햇봣엇앗겟됏갓왓밋](?=[어다는음습네나고던을지게])")


def spell_out(folded: str) -> str:
    """Return the text in standard words: "비번 머임ㅋㅋ" becomes "비밀번호 뭐야"."""
    plain = _MOOD.sub(" ", folded)
    if not _ALPHANUMERIC.search(plain):
        return folded
    return _TOKEN.sub(lambda token: _in_full(token[0]), " ".join(plain.split()))


@lru_cache(maxsize=10_000)
def _in_full(word: str) -> str:
    if word in _WORDS or word.isascii():
        return _WORDS.get(word, word)
    if noun := _NOUN.fullmatch(word):
        full = _NOUNS[noun[1]]
        closed = (ord(full[-1]) - ord("가")) % 28 > 0
        word = full + next((pair[closed] for pair in _PARTICLES if noun[2] in pair), noun[2])
    word = _UNSHIFTED.sub(lambda syllable: chr(ord(syllable[0]) + 1), word)
    word = word.replace("재밌", "재미있").replace("잼있", "재미있")
    return _ENDING.sub(lambda ending: _FULL_ENDINGS[(ending.lastindex or 0) - 1], word)
