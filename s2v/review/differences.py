"""Say how a copy differs from the text of its case."""

import unicodedata

import regex

from s2v.records.case import Change, Sighting
from s2v.text.disguises import INVISIBLE, LINK, skeleton, visible, without_markup

_MAX_ADDED = 80
_LOOSE_JAMO = regex.compile(r"[ㄱ-ㅎ][\W_]?[ㅏ-ㅛㅡㅣ]|[ㄱ-ㅊㅌㅍ][\W_]?[ㅜㅠ]")
_LETTERS = regex.compile(r"[\p{L}\p{N}]")
_BESIDE_EMOJI = regex.compile(r"(?<=\p{Emoji})[\u200d\ufe0f]+")


def changes(copy: Sighting, model: str) -> Change:
    text = copy.message.text
    plain, model_plain = (" ".join(without_markup(each).split()) for each in (text, model))
    same_letters = _letters(plain) == _letters(model_plain)
    same_skeleton = skeleton(text) == skeleton(model)
    loose_jamo = bool(_LOOSE_JAMO.search(plain))
    found = {
        Change.SPACING: (same_letters and plain.casefold() != model_plain.casefold())
        or len(regex.findall(r"\b\w\b", plain)) > max(5, len(_letters(plain)) / 3),
        Change.INVISIBLE: INVISIBLE.search(_BESIDE_EMOJI.sub("", text)),
        Change.LOOK_ALIKES: (same_skeleton and not same_letters and not loose_jamo)
        or bool(_odd_letters(plain) - _odd_letters(model_plain)),
        Change.JAMO: loose_jamo,
        Change.LINKS: _links(text) != _links(model),
        Change.WORDING: not same_skeleton,
        Change.EDITED: copy.edited,
        Change.FORWARDED: copy.forwarded,
        Change.ATTACHMENT: copy.attachments,
    }
    return Change(sum(change for change, applies in found.items() if applies))


def added_words(text: str, model: str) -> str:
    """Return the words and links of a copy that the case's text lacks, but for spoilers."""
    if "||" in text:
        return ""
    known = set(visible(model).casefold().split())
    words = [word for word in visible(text).split() if word.casefold() not in known]
    added = " ".join(words)
    return added if len(added) <= _MAX_ADDED else added[: _MAX_ADDED - 1] + "…"


def _letters(text: str) -> list[str]:
    return _LETTERS.findall(text.casefold())


def _odd_letters(text: str) -> set[str]:
    """Return the letters that pass for plain Latin ones without being so."""
    odd = {c for c in set(text) if not c.isascii() and "HANGUL" not in unicodedata.name(c, "")}
    return {c for c in odd if skeleton(c).isascii() and skeleton(c) and c > "\u024f"}


def _links(text: str) -> set[str]:
    return {link[0] for link in LINK.finditer(visible(text))}
