"""Undo the disguises that spam uses to pass filters: look-alike letters, spacing, stand-ins."""

import re
import unicodedata
from functools import lru_cache
from itertools import islice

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
_MARKUP = regex.compile(
    r"""
      <(?:@[!&]?|\#)\d+(?::\w)?> | @everyone | @here    # mentions
    | <(?:a?:\w{1,32}:|t:-?)\d+(?::\w)?>                # custom emoji and timestamps
    """,
    regex.VERBOSE,
)
LOOSE_JAMO = regex.compile(r"[ㄱ-ㅎ][\W_]?[ㅏ-ㅛㅡㅣ]|[ㄱ-ㅊㅌㅍ][\W_]?[ㅜㅠ]")
"""A syllable typed in pieces. The laughing and crying of ㅋㅠ and ㅎㅜ are left out."""
_DISGUISE_SIGN = regex.compile(
    rf"""
      (?<=[a-zA-Z가-힣]) {INVISIBLE.pattern}
    | [a-zA-Z][\p{{Cyrillic}}\p{{Greek}}] | [\p{{Cyrillic}}\p{{Greek}}][a-zA-Z]    # look-alikes
    | [ａ-ｚＡ-Ｚ\U0001d400-\U0001d6a3]                                       # styled letters
    | (?<=\p{{L}}[.*·_/-]) [a-zA-Z가-힣] (?=[ .*·_/-]\p{{L}})                    # f.r.e.e
    | (?<=\b[a-zA-Z][ ]) [a-zA-Z] (?=[ ][a-zA-Z]\b)                           # f r e e
    | \b(?=[a-z]*[g-z]) [a-z]{{1,8}} [01345] [a-z][a-z01345]{{0,6}}\b                # n1tro
    | {LOOSE_JAMO.pattern}
    """,
    regex.VERBOSE,
)
_SIGNS_IN_A_DISGUISE = 3
"""One or two can be a typo or an abbreviation."""
_REPEATED_CHARACTER = re.compile(r"(.)(?=\1)")
# Matches the Unicode name of a Latin letter in any style: accented, circled, or a flag's half.
_STYLED_LETTER_NAME = regex.compile(r"(?:LATIN|REGIONAL INDICATOR) .*(?:LETTER|CAPITAL) ([A-Z])\b")
_SYMBOL_CATEGORY = "So"
_SIGNS_USED_AS_LETTERS = "$@"
# Digits and signs stand in for letters, and Latin letters for jamo: fr33, ㅋr톡.
_STAND_INS = str.maketrans(
    {
        "0": "o",
        "1": "l",
        "3": "e",
        "4": "a",
        "5": "s",
        "$": "s",
        "@": "a",
        "i": "l",
        "ㅇ": "o",
        "ㅣ": "l",
        "ㅏ": "r",
        "ㅐ": "h",
    }
)
# A compound jamo can be typed as its two halves. A doubled one is one half: repeats don't count.
_COMPOUND_JAMO = str.maketrans(
    {
        "ㅘ": "ㅗㅏ",
        "ㅙ": "ㅗㅐ",
        "ㅚ": "ㅗㅣ",
        "ㅝ": "ㅜㅓ",
        "ㅞ": "ㅜㅔ",
        "ㅟ": "ㅜㅣ",
        "ㅢ": "ㅡㅣ",
        "ㄳ": "ㄱㅅ",
        "ㄵ": "ㄴㅈ",
        "ㄶ": "ㄴㅎ",
        "ㄺ": "ㄹㄱ",
        "ㄻ": "ㄹㅁ",
        "ㄼ": "ㄹㅂ",
        "ㄽ": "ㄹㅅ",
        "ㄾ": "ㄹㅌ",
        "ㄿ": "ㄹㅍ",
        "ㅀ": "ㄹㅎ",
        "ㅄ": "ㅂㅅ",
        "ㄲ": "ㄱ",
        "ㄸ": "ㄷ",
        "ㅃ": "ㅂ",
        "ㅆ": "ㅅ",
        "ㅉ": "ㅈ",
    }
)


def visible(text: str) -> str:
    """Return the text without its invisible characters."""
    return INVISIBLE.sub("", text[:MAX_CHARACTERS])


def is_disguised(text: str) -> bool:
    """Whether a text is spelled so as to get past a filter."""
    signs = _DISGUISE_SIGN.finditer(LINK.sub(" ", text[:MAX_CHARACTERS]))
    return len(list(islice(signs, _SIGNS_IN_A_DISGUISE))) == _SIGNS_IN_A_DISGUISE


def without_markup(text: str) -> str:
    """Drop links, mentions and custom emoji, which a spammer can vary from copy to copy."""
    text = visible(text)
    if "<" in text or "@" in text:
        text = _MARKUP.sub(" ", COMMAND_MENTION.sub(r"\1", text))
    return LINK.sub(" ", text) if "." in text else text


def skeleton(text: str) -> str:
    """Return only the letters that a reader sees, so that disguised copies compare equal.

    Hangul is split into jamo. Spaces, punctuation and repeats of a letter are dropped.
    """
    letters = "".join(map(_plain_letters, without_markup(text)))
    return _REPEATED_CHARACTER.sub("", letters)


@lru_cache(maxsize=32_768)
def _plain_letters(character: str) -> str:
    """Return the letters that one character is read as, which may be none."""
    styled_letter = _STYLED_LETTER_NAME.search(unicodedata.name(character, ""))
    if styled_letter:
        return styled_letter[1].lower().translate(_STAND_INS)
    if unicodedata.category(character) == _SYMBOL_CATEGORY:
        return ""  # ™ is no letter, though NFKD makes it two
    parts = unicodedata.normalize("NFKD", character)
    parts = parts.translate(FREE_JAMO).translate(_COMPOUND_JAMO)
    letters = [part for part in parts if part.isalnum() or part in _SIGNS_USED_AS_LETTERS]
    plain = "".join(map(_latin_homoglyph, letters))
    return plain.casefold().translate(_STAND_INS)


def _latin_homoglyph(letter: str) -> str:
    """Return the Latin letter that this one looks like, or else the letter itself."""
    is_jamo = "ㄱ" <= letter <= "ㅣ"
    if letter.isascii() or is_jamo:
        return letter
    # Imported here, because Unicode's list of confusables takes 10 MB and is seldom needed.
    from confusable_homoglyphs.confusables import confusables_data

    for form in (letter, letter.upper(), letter.lower()):
        for confusable in confusables_data.get(form, ()):
            homoglyph = str(confusable["c"])
            if homoglyph.isascii() and homoglyph.isalnum():
                return homoglyph
    return letter
