"""See through the ways that a text is altered so that filters miss it and people don't."""

import unicodedata
from functools import lru_cache

import regex

from s2v.text.folding import COMMAND_MENTION, FREE_JAMO, MAX_CHARACTERS

INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cs}\u2800\x00]+")
LINK = regex.compile(
    r"""
    (?: https?://(?:www\.)? | \bwww\. | \b(?=(?:discord\.gg|open\.kakao\.com|t\.me|bit\.ly)/) )
    (?P<host>[\w-]+(?:\.[\w-]+)+) (?P<path>[^\s<>|)\]]*)
    """,
    regex.VERBOSE | regex.IGNORECASE | regex.ASCII,
)
_MARKUP = regex.compile(r"<(?:@[!&]?|#|a?:\w{1,32}:|t:-?)\d+(?::\w)?>|@everyone|@here")
_RUN = regex.compile(r"(.)\1+")
_DRAWN_LETTER = regex.compile(r"(?:LATIN|REGIONAL INDICATOR) .*(?:LETTER|CAPITAL) ([A-Z])\b")
# Digits and signs stand in for letters, and Latin letters for jamo: fr33, ㅋr톡.
_STAND_INS = str.maketrans("01345$@iㅇㅣㅏㅐ", "oleassalolrh")
_TYPED_AS_TWO = str.maketrans(
    {
        **{"ㅘ": "ㅗㅏ", "ㅙ": "ㅗㅐ", "ㅚ": "ㅗㅣ", "ㅝ": "ㅜㅓ", "ㅞ": "ㅜㅔ", "ㅟ": "ㅜㅣ"},
        **{"ㅢ": "ㅡㅣ", "ㄳ": "ㄱㅅ", "ㄵ": "ㄴㅈ", "ㄶ": "ㄴㅎ", "ㄺ": "ㄹㄱ", "ㄻ": "ㄹㅁ"},
        **{"ㄼ": "ㄹㅂ", "ㄽ": "ㄹㅅ", "ㄾ": "ㄹㅌ", "ㄿ": "ㄹㅍ", "ㅀ": "ㄹㅎ", "ㅄ": "ㅂㅅ"},
        **{"ㄲ": "ㄱ", "ㄸ": "ㄷ", "ㅃ": "ㅂ", "ㅆ": "ㅅ", "ㅉ": "ㅈ"},
    }
)


def visible(text: str) -> str:
    return INVISIBLE.sub("", text[:MAX_CHARACTERS])


def without_markup(text: str) -> str:
    """Drop what changes from copy to copy at no cost: links, mentions and custom emoji."""
    text = COMMAND_MENTION.sub(r"\1", visible(text))
    return LINK.sub(" ", _MARKUP.sub(" ", text))


def skeleton(text: str) -> str:
    """Return the letters that a reader sees, jamo by jamo, with nothing between or doubled."""
    return _RUN.sub(r"\1", "".join(map(_letters, without_markup(text))))


@lru_cache(maxsize=1 << 15)
def _letters(character: str) -> str:
    if drawn := _DRAWN_LETTER.search(unicodedata.name(character, "")):
        return drawn[1].lower().translate(_STAND_INS)
    if unicodedata.category(character) == "So":  # ™ is no letter, though NFKD makes it two
        return ""
    parts = unicodedata.normalize("NFKD", character).translate(FREE_JAMO).translate(_TYPED_AS_TWO)
    plain = "".join(_latin_twin(part) for part in parts if part.isalnum() or part in "$@")
    return plain.casefold().translate(_STAND_INS)


def _latin_twin(letter: str) -> str:
    """Return the Latin letter that this one passes for, by Unicode's list of confusables."""
    if letter.isascii() or "ㄱ" <= letter <= "ㅣ":
        return letter
    from confusable_homoglyphs.confusables import confusables_data  # 10 MB, seldom needed

    twins = (
        str(twin["c"])
        for form in (letter, letter.upper(), letter.lower())
        for twin in confusables_data.get(form, ())
    )
    return next((twin for twin in twins if twin.isascii() and twin.isalnum()), letter)
