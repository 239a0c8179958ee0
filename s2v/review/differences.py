"""Say how a copy differs from the reference, which is the text that its case shows."""

import unicodedata

import regex

from s2v.records.case import Change, Sighting
from s2v.text.disguises import INVISIBLE, LINK, LOOSE_JAMO, skeleton, visible, without_markup

_MAX_ADDED_CHARACTERS = 80
_USUAL_LONE_LETTERS = 5
"""Any message may have this many words of one letter without being spaced out."""
_LAST_LATIN_LETTER = "\u024f"
"""The end of Latin Extended-B. Letters up to here are ordinary ones with accents."""

_LETTER = regex.compile(r"[\p{L}\p{N}]")
_LONE_LETTER = regex.compile(r"\b\w\b")
_PART_OF_EMOJI = regex.compile(r"(?<=\p{Emoji})[\u200d\ufe0f]+")
"""The invisible characters that emoji are built with, which disguise nothing."""


def changes(copy: Sighting, reference: str) -> Change:
    """Return every way in which a copy was altered or delivered differently."""
    text = copy.message.text
    words = _words(text)
    reference_words = _words(reference)
    same_letters = _letters(words) == _letters(reference_words)
    same_skeleton = skeleton(text) == skeleton(reference)

    is_respaced = same_letters and words.casefold() != reference_words.casefold()
    has_loose_jamo = bool(LOOSE_JAMO.search(words))
    has_stand_ins = same_skeleton and not same_letters and not has_loose_jamo
    new_look_alikes = _look_alikes(words) - _look_alikes(reference_words)

    applies = {
        Change.SPACING: is_respaced or _is_spaced_out(words),
        Change.INVISIBLE: bool(INVISIBLE.search(_PART_OF_EMOJI.sub("", text))),
        Change.LOOK_ALIKES: has_stand_ins or bool(new_look_alikes),
        Change.JAMO: has_loose_jamo,
        Change.LINKS: _links(text) != _links(reference),
        Change.WORDING: not same_skeleton,
        Change.EDITED: copy.edited,
        Change.FORWARDED: copy.forwarded,
        Change.ATTACHMENT: bool(copy.files),
    }
    return Change(sum(change for change in applies if applies[change]))


def added_words(text: str, reference: str) -> str:
    """Return the words and links of a copy that the reference lacks."""
    # Words taken out of a spoiler would be shown unhidden.
    if "||" in text:
        return ""
    known = set(visible(reference).casefold().split())
    added = " ".join(word for word in visible(text).split() if word.casefold() not in known)
    if len(added) > _MAX_ADDED_CHARACTERS:
        return added[: _MAX_ADDED_CHARACTERS - 1] + "…"
    return added


def _words(text: str) -> str:
    """Return a text without links or mentions, and with one space between its words."""
    return " ".join(without_markup(text).split())


def _letters(text: str) -> list[str]:
    return _LETTER.findall(text.casefold())


def _links(text: str) -> set[str]:
    return {link[0] for link in LINK.finditer(visible(text))}


def _is_spaced_out(text: str) -> bool:
    """Whether over a third of the letters stand alone, as in "f r e e"."""
    lone_letters = len(_LONE_LETTER.findall(text))
    return lone_letters > _USUAL_LONE_LETTERS and lone_letters > len(_letters(text)) / 3


def _look_alikes(text: str) -> set[str]:
    """Return the characters that pass for plain Latin letters without being so."""
    return {character for character in set(text) if _passes_for_latin(character)}


def _passes_for_latin(character: str) -> bool:
    if character <= _LAST_LATIN_LETTER or "HANGUL" in unicodedata.name(character, ""):
        return False
    read_as = skeleton(character)
    return bool(read_as) and read_as.isascii()
