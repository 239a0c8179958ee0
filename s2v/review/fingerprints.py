"""Reduce a message to a fingerprint, by which its copies are recognised through any disguise.

No model is involved, so raids are detected alike whichever one the bot runs on.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import regex
from numpy.typing import NDArray

from s2v.review import benign_repeats, lures
from s2v.search.letter_grams import Grams, grams_of, overlap
from s2v.text.disguises import LINK, skeleton, visible
from s2v.text.tokens import korean_share

# Lengths of a skeleton, in which each jamo is a letter. There is about one gram for each letter.
_MIN_GRAMS = 3
_WORD_LETTERS = 6
_PHRASE_LETTERS = 10
_SENTENCE_LETTERS = 20
_PARAGRAPH_LETTERS = 60
MIN_REPOST_GRAMS = 150
"""A message this long is worth checking for being a repost."""

_JAMO_DISCOUNT = 0.3
"""How much less a jamo says than a Latin letter."""

_HARMLESS_LINK = regex.compile(
    r"(?:[\w-]+\.)*(?:(?:tenor|giphy|klipy)\.com/|discord(?:app)?\.com/(?:channels|emojis)/)"
)
"""A GIF, an emoji or a link to another message."""
_INVITE = regex.compile(r"discord\.gg/|discord(?:app)?\.com/invite/|open\.kakao\.com/|t\.me/")
_PINGS_ALL = regex.compile(r"@everyone|@here")


class Weight(IntEnum):
    """How unlikely it is that several people post the same message by chance."""

    NONE = 0
    SLIGHT = 1
    FAIR = 2
    STRONG = 3


@dataclass(frozen=True, slots=True, eq=False)
class Fingerprint:
    """What is compared to tell whether one message is a copy of another."""

    grams: Grams
    keys: frozenset[int]
    """Hashes of the whole text, of files and of links. Sharing any one makes a copy."""
    link_hashes: frozenset[int] = frozenset()
    """Hashes of how it draws a reader away: each link's host, and `LURE_HASH` for a lure."""
    weight: Weight = Weight.NONE
    quotes_advert: bool = False
    """It reads as an advert, but has a quote or code block beside words of the writer's own."""
    is_bare_link: bool = False
    """It is a link with few words or none."""
    is_unusual_link: bool = False
    """It is a bare link, and not to a site that members share every day."""


def _hash_of(value: str) -> int:
    """Return a 63-bit hash. Cases store these, so the recipe must not change."""
    digest = hashlib.blake2b(value.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


LURE_HASH = _hash_of("lure")


def fingerprint_of(text: str, attachments: Iterable[str] = ()) -> Fingerprint:
    """Return the fingerprint of a message, without the parts that honest members repeat.

    Each attachment is given by what tells it from others: its size, type and dimensions.
    """
    text = visible(text)
    links = _links_in(text)
    all_letters = skeleton(text)
    has_lure = _has_lure(text, all_letters, links)
    is_advert = has_lure and (bool(links) or len(all_letters) > _PARAGRAPH_LETTERS)

    if is_advert:
        # Quote marks, a command's prefix or a greeting must not be a way to get an advert through.
        own_text = benign_repeats.without_labels(text)
    elif benign_repeats.is_command(text):
        own_text = ""
        links = []
    else:
        own_text = benign_repeats.without_labels(benign_repeats.without_quoted(text))
        if not has_lure and not links and benign_repeats.is_small_talk(own_text):
            own_text = ""

    letters = all_letters if own_text == text else skeleton(own_text)
    # Promotion counts only now that small talk is gone, or "thanks for subscribing" would.
    has_lure = has_lure or lures.has_promotion(letters)
    grams = grams_of(letters)
    if len(grams) < _MIN_GRAMS:
        grams = grams[:0]
    is_bare_link = bool(links) and len(all_letters) < _SENTENCE_LETTERS

    file_hashes = {_hash_of(f"file {attachment}") for attachment in attachments}
    keys = set(file_hashes)
    if len(grams):
        keys.add(_hash_of(letters))
    # Members cite the same page in messages of their own, so a link counts only as the main thing.
    if is_bare_link or has_lure:
        keys.update(_hash_of(link) for link in links)

    hosts = {link.partition("/")[0] for link in links}
    link_hashes = {_hash_of(host) for host in hosts}
    if has_lure:
        link_hashes.add(LURE_HASH)

    if file_hashes:
        weight = Weight.STRONG
    else:
        length = len(grams) * (1 - _JAMO_DISCOUNT * korean_share(letters))
        weight = _weight_of_text(length, has_lure=has_lure, has_link=bool(links))

    return Fingerprint(
        grams=grams,
        keys=frozenset(keys),
        link_hashes=frozenset(link_hashes),
        weight=weight,
        quotes_advert=is_advert and _has_quote_and_comment(text),
        is_bare_link=is_bare_link,
        is_unusual_link=is_bare_link and not all(map(benign_repeats.is_everyday_host, hosts)),
    )


def likeness(fingerprint: Fingerprint, others: Sequence[Fingerprint]) -> NDArray[np.float64]:
    """Return how nearly a message copies each of the others, from 0 to 1."""
    scores = overlap(fingerprint.grams, [other.grams for other in others])
    keys = fingerprint.keys
    rows_sharing_a_key = [
        row for row, other in enumerate(others) if not keys.isdisjoint(other.keys)
    ]
    scores[rows_sharing_a_key] = 1
    return scores


def _links_in(text: str) -> list[str]:
    """Return the links that could lead a reader astray, each as "host/path" in lower case."""
    links = []
    for match in LINK.finditer(text):
        path = match["path"].strip("/")
        link = f"{match['host']}/{path}".lower()
        if not _HARMLESS_LINK.match(link):
            links.append(link)
    return links


def _has_lure(text: str, letters: str, links: Iterable[str]) -> bool:
    """Whether a message calls its readers to act, pings them all, or invites them elsewhere."""
    if lures.has_call_to_act(letters) or _PINGS_ALL.search(text):
        return True
    return any(_INVITE.match(link) for link in links)


def _has_quote_and_comment(text: str) -> bool:
    comment = benign_repeats.without_quoted(text)
    return comment != text and len(skeleton(comment)) > _WORD_LETTERS


def _weight_of_text(length: float, *, has_lure: bool, has_link: bool) -> Weight:
    """Weigh a text by its length in letters. With a lure or a link, a shorter one is as telling."""
    if has_lure:
        strong_from = _PHRASE_LETTERS
        fair_from = _MIN_GRAMS
    else:
        strong_from = _SENTENCE_LETTERS if has_link else _PARAGRAPH_LETTERS
        fair_from = _SENTENCE_LETTERS

    if length >= strong_from:
        return Weight.STRONG
    if has_link or length >= fair_from:
        return Weight.FAIR
    if length >= _PHRASE_LETTERS:
        return Weight.SLIGHT
    return Weight.NONE
