"""Reduce a message to what it says, so that two ways of typing it compare equal."""

import unicodedata

import numpy as np
import regex
from numpy.typing import NDArray

# Discord's longest message is 4,000 characters. Decomposed Hangul takes three times as many.
MAX_CHARACTERS = 16_000

_PLAIN = regex.compile(r"[가-힣ㄱ-ㅣa-zA-Z0-9 .,?!:;'\"()^~%-]*")
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cs}\x00]+")
# These go first, or NFKC would turn ™ and ℹ into letters.
_PICTOGRAPHS = regex.compile(r"\p{Extended_Pictographic}+")
_STACKED_MARKS = regex.compile(r"(\p{M}{3})\p{M}+")
# NFKC would join the free letters of "ㅋㅠ" into the syllable "큐", so it passes them by.
_AROUND_FREE_JAMO = regex.compile(r"[^\u3131-\u318e\uffa1-\uffdc]+")
COMMAND_MENTION = regex.compile(r"<(/[\w -]{1,100}):\d+>")
_MASKED_LINK = regex.compile(r"\[([^\[\]]{1,300})\]\(<?https?://[^\s)]{1,2000}\)")
_MARKUP = regex.compile(
    r"""
      <(?:@[!&]?|\#)\d+> | @everyone | @here    # mentions
    | <a?:\w{1,32}:\d+>                         # custom emoji
    | <t:-?\d+(?::[a-z])?>                      # timestamps
    | <?(?:https?://|\bwww\.|\bdiscord\.gg/)[^\s<>|]+>?
    | ^[ ]*(?:>>>|>|-\#|\#{1,3})[ ]             # quotes, subtext and headings
    | ```(?:[a-z+]{1,12}\n)?
    | [\p{So}\p{Cc}\p{Co}\p{Emoji_Modifier}\p{Me}]
    """,
    regex.VERBOSE | regex.MULTILINE,
)
_EMPHASIS = regex.compile(r"\|\||~~|__|`|\*+")
# Digits and hexadecimal keep their runs, and Latin letters keep three ("ii" is not "iii").
_RUN = regex.compile(r"\b0x[0-9a-f]+(*SKIP)(*FAIL)|(([a-z])\2\2)\2+|(([^a-z\d])\4)\4+")
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")


def _free_jamo() -> dict[int, str]:
    """Map conjoining and half-width jamo to the letters on a Korean keyboard."""
    letters = {}
    for code in (*range(0x1100, 0x1200), *range(0xFFA1, 0xFFDD)):
        sound = unicodedata.name(chr(code), "").rpartition(" ")[2]
        try:
            letters[code] = unicodedata.lookup(f"HANGUL LETTER {sound}")
        except KeyError:  # archaic jamo have no free form
            continue
    return letters


FREE_JAMO = _free_jamo()
_FREE_CODES = np.array([ord(FREE_JAMO.get(c, chr(c))) for c in range(0x1100, 0x1200)], np.uint64)


def fold(text: str) -> str:
    """Return the text as the encoders see it, or "" if it has no letter or digit to match."""
    text = text[:MAX_CHARACTERS]
    text = text.casefold() if _is_plain(text) else _without_markup(text)
    return " ".join(_RUN.sub(r"\1\3", text).split()) if _LETTER_OR_DIGIT.search(text) else ""


def _is_plain(text: str) -> bool:
    """Most chat is, and has no markup or Unicode forms to undo."""
    return bool(_PLAIN.fullmatch(text)) and "www." not in text.casefold() and "~~" not in text


def _without_markup(text: str) -> str:
    text = _PICTOGRAPHS.sub(" ", _INVISIBLE.sub("", text))
    text = _STACKED_MARKS.sub(r"\1", text)
    text = _AROUND_FREE_JAMO.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    text = text.translate(FREE_JAMO).casefold()
    text = _MASKED_LINK.sub(r"\1", COMMAND_MENTION.sub(r"\1", text))
    return _EMPHASIS.sub("", _MARKUP.sub(" ", text))


def spelled(text: str) -> NDArray[np.uint64]:
    """Return code points, with Hangul letter by letter: those of 어울려 are ㅇㅓㅇㅜㄹㄹㅕ."""
    encoded = unicodedata.normalize("NFD", text).encode("utf-32-le", errors="replace")
    codes = np.frombuffer(encoded, "<u4")
    return np.where(codes >> 8 == 0x11, _FREE_CODES[codes & 0xFF], codes)
