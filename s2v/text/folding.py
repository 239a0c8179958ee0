"""Reduce a message to what it says, so that two ways of typing it compare equal."""

import re
import unicodedata
from itertools import chain
from urllib.parse import unquote

import regex

# Discord's longest message is 4,000 characters. Decomposed Hangul takes three times as many.
MAX_CHARACTERS = 16_000

_PLAIN_CHAT = re.compile(r"[가-힣ㄱ-ㅣa-zA-Z0-9 .,?!:;'\"()^~%=+&$’“”-]*")
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cs}\x00]+")
_PICTOGRAPHS = regex.compile(r"\p{Extended_Pictographic}+")
_STACKED_MARKS = regex.compile(r"(\p{M}{3})\p{M}+")
# NFKC would join the free letters of "ㅋㅠ" into the syllable "큐", so it must skip them.
_ALL_BUT_FREE_JAMO = regex.compile(r"[^\u3131-\u318e\uffa1-\uffdc]+")
COMMAND_MENTION = regex.compile(r"<(/[\w -]{1,100}):\d+>")
_MASKED_LINK = regex.compile(r"\[([^\[\]]{1,300})\]\(<?https?://[^\s)]{1,2000}\)")
_MARKUP = regex.compile(
    r"""
      <(?:@[!&]?|\#)\d+> | @everyone | @here    # mentions
    | <a?:\w{1,32}:\d+>                         # custom emoji
    | <t:-?\d+(?::[a-z])?>                      # timestamps
    | <?(?:https?://|\bwww\.|\bdiscord\.gg/)[^\s<>|]+>?    # links
    | ^[ ]*(?:>>>|>|-\#|\#{1,3})[ ]             # quotes, subtext and headings
    | ```(?:[a-z+]{1,12}\n)?                    # code fences, with their language
    | [\p{So}\p{Cc}\p{Co}\p{Emoji_Modifier}\p{Me}]    # emoji, symbols and control characters
    """,
    regex.VERBOSE | regex.MULTILINE,
)
LINK = regex.compile(
    r"(?:https?://(?:www\.)?|\bwww\.|\b(?=discord\.gg/))(?P<address>[^\s<>|)\]`*\"]+)",
    regex.IGNORECASE,
)
_EMPHASIS = regex.compile(r"\|\||~~|__|`|\*+")
_MARKS_BETWEEN_WORDS = re.compile(r"(?<=[a-zA-Z\d])(?:[*`]|~~|\|\|)+(?=[a-zA-Z\d])")
_LONG_RUN_OR_HEX = regex.compile(r"\b0x[0-9a-f]+|(\D)\1\1+")
_THREE_ALIKE = re.compile(r"(.)\1\1", re.DOTALL)
"""Every long run has these, and looking for them is several times faster."""
LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")

CONJOINING_JAMO = range(0x1100, 0x1200)
"""The code points that a Hangul syllable decomposes into."""
_HALF_WIDTH_JAMO = range(0xFFA1, 0xFFDD)


def _free_jamo_table() -> dict[int, str]:
    letters = {}
    for code in chain(CONJOINING_JAMO, _HALF_WIDTH_JAMO):
        # A jamo's Unicode name ends in its sound: HANGUL CHOSEONG KIYEOK.
        _, _, sound = unicodedata.name(chr(code), "").rpartition(" ")
        try:
            letters[code] = unicodedata.lookup(f"HANGUL LETTER {sound}")
        except KeyError:  # archaic jamo have no free form
            continue
    return letters


FREE_JAMO = _free_jamo_table()
"""Translates conjoining and half-width jamo to the free-standing ones of a Korean keyboard."""


def fold(text: str) -> str:
    """Return the text as the encoders see it, or "" if it has no letter or digit to match."""
    text = text[:MAX_CHARACTERS]
    if _is_plain(text):
        text = text.casefold()
    else:
        text = _normalize_unicode(text).casefold()
        text = _strip_markup(text)
    if not LETTER_OR_DIGIT.search(text):
        return ""
    if _THREE_ALIKE.search(text):
        text = _LONG_RUN_OR_HEX.sub(_shortened, text)
    return " ".join(text.split())


def fold_words(text: str) -> str:
    """Fold a text for keywords: 1920*1080 and **Due**Friday stay two words each."""
    return fold(_MARKS_BETWEEN_WORDS.sub(" ", text[:MAX_CHARACTERS]).replace("’", "'"))


def fold_links(text: str) -> list[str]:
    """Return the addresses of a text's links, which `fold` leaves out, without their schemes."""
    if not _may_have_link(text):
        return []
    addresses = (link["address"] for link in LINK.finditer(text[:MAX_CHARACTERS]))
    folded = (_normalize_unicode(unquote(address)).casefold() for address in addresses)
    return [address.rstrip("/.,!?") for address in folded if LETTER_OR_DIGIT.search(address)]


def fold_with_links(text: str) -> str:
    """Return all that a search can find in a text: its folded words, then its links."""
    return " ".join([fold_words(text), *fold_links(text)]).strip()


def _is_plain(text: str) -> bool:
    """Say whether the text has no markup or Unicode forms to undo, as most chat has none."""
    if not _PLAIN_CHAT.fullmatch(text):
        return False
    return "~~" not in text and not _may_have_link(text)


def _may_have_link(text: str) -> bool:
    return "/" in text or "www." in text.lower()


def _shortened(run: regex.Match[str]) -> str:
    """Keep two of a repeated character, or three of a Latin letter, since "ii" is not "iii"."""
    character = run[1]
    if character is None:  # a hexadecimal number stays whole, as digits do
        return run[0]
    return character * (3 if "a" <= character <= "z" else 2)


def _normalize_unicode(text: str) -> str:
    text = _INVISIBLE.sub("", text)
    # Pictographs go before NFKC, which would turn ™ and ℹ into letters.
    text = _PICTOGRAPHS.sub(" ", text)
    text = _STACKED_MARKS.sub(r"\1", text)
    text = _ALL_BUT_FREE_JAMO.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return text.translate(FREE_JAMO)


def _strip_markup(text: str) -> str:
    text = COMMAND_MENTION.sub(r"\1", text)
    text = _MASKED_LINK.sub(r"\1", text)
    text = _MARKUP.sub(" ", text)
    return _EMPHASIS.sub("", text)
