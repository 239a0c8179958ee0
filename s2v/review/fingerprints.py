"""What is compared when posts are checked for being copies, whatever model the bot runs on."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import regex
from numpy.typing import NDArray

from s2v.review import benign_repeats
from s2v.text.disguises import LINK, skeleton, visible
from s2v.text.tokens import korean_share

Grams = NDArray[np.uint32]

_MAX_LETTERS = 1000
_GRAM_BITS = 22
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.random.RandomState(0).randint(1 << 31, size=72).astype(np.uint32) * 2 + 1

_HARMLESS_LINK = regex.compile(
    r"(?:[\w-]+\.)*(?:(?:tenor|giphy|klipy)\.com/|discord(?:app)?\.com/(?:channels|emojis)/)"
)
_INVITE = regex.compile(r"discord\.gg/|discord(?:app)?\.com/invite/|open\.kakao\.com/|t\.me/")
_PINGS_ALL = regex.compile(r"@everyone|@here")

# Sizes, in grams: about one for each letter or jamo.
_BARE, _SHORT, _SENTENCE, _PARAGRAPH = 6, 10, 20, 60
_JAMO_SAY_LESS = 0.3
LONG = 150


class Weight(IntEnum):
    """How unlikely it is that several people post this by chance."""

    NONE = 0
    SLIGHT = 1
    FAIR = 2
    STRONG = 3


@dataclass(frozen=True, slots=True, eq=False)
class Fingerprint:
    grams: Grams
    keys: frozenset[int]
    """Hashes that make a copy by themselves: of the whole text, a file or a link."""
    hooks: frozenset[int] = frozenset()
    """Hashes of how it draws a reader away: each link's host, and having a lure."""
    weight: Weight = Weight.NONE
    quotes: bool = False
    """Part of it is set as a quote or as code, under words of the writer's own."""
    bare: bool = False
    """It is little but a link."""
    stray: bool = False
    """That link is to an unusual site."""


def key_of(value: str) -> int:
    digest = hashlib.blake2b(value.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


LURE = key_of("lure")


def fingerprint_of(text: str, attachments: Iterable[str] = ()) -> Fingerprint:
    """An attachment is given by what tells it from others: its size, type and dimensions."""
    text = visible(text)
    links = [f"{link['host']}/{link['path'].strip('/')}".lower() for link in LINK.finditer(text)]
    links = [link for link in links if not _HARMLESS_LINK.match(link)]
    letters = skeleton(text)
    lure = benign_repeats.has_lure(letters) or any(
        [_PINGS_ALL.search(text), *map(_INVITE.match, links)]
    )

    own = benign_repeats.without_borrowed(text)
    # Quote marks, a command's prefix or a greeting must not be a way to get an advert through.
    advert = lure and (bool(links) or len(letters) > _PARAGRAPH)
    quotes = advert and own != text and len(skeleton(own)) > _BARE
    own = benign_repeats.without_labels(text if advert else own)
    if not advert and benign_repeats.is_command(text):
        own, links = "", []
    elif not lure and not links and benign_repeats.is_small_talk(own):
        own = ""
    bare = bool(links) and len(letters) < _SENTENCE
    letters = letters if own == text else skeleton(own)
    lure = lure or benign_repeats.is_promotion(letters)
    grams = grams_of(letters)
    if len(grams) < _BARE // 2:
        grams = grams[:0]

    files, hosts = [f"file {each}" for each in attachments], {x.partition("/")[0] for x in links}
    keys = {*map(key_of, files), *map(key_of, links if bare or lure else [])}
    keys |= {key_of(letters)} if len(grams) else set()
    hooks = {*map(key_of, hosts), *[LURE] * lure}
    size = len(grams) * (1 - _JAMO_SAY_LESS * korean_share(letters))
    weight = Weight.STRONG if files else _weight(size, lure, bool(links))
    stray = bare and not all(map(benign_repeats.is_everyday_host, hosts))
    return Fingerprint(grams, frozenset(keys), frozenset(hooks), weight, quotes, bare, stray)


def _weight(size: float, lure: bool, link: bool) -> Weight:
    if size >= (_SHORT if lure else _SENTENCE if link else _PARAGRAPH):
        return Weight.STRONG
    if link or size >= (_BARE // 2 if lure else _SENTENCE):
        return Weight.FAIR
    return Weight.SLIGHT if size >= _SHORT else Weight.NONE


def grams_of(letters: str) -> Grams:
    """Hash each distinct run of four letters. Jamo say less each, so a run of them has five."""
    padded = f"{letters[:_MAX_LETTERS]} ".encode("utf-32-le")
    codes = np.frombuffer(padded, "<u4").astype(np.uint64)
    hashes = np.zeros(max(len(codes) - 4, 0), np.uint64)
    is_korean = np.zeros(len(hashes), bool)
    for offset in range(4):
        letter = codes[offset : offset + len(hashes)]
        hashes = (hashes + letter) * _ODD
        is_korean |= letter >> 7 == 0x3131 >> 7
    hashes = (hashes ^ hashes >> 29 ^ codes[4:] * is_korean) * _ODD
    return np.unique((hashes >> (64 - _GRAM_BITS)).astype(np.uint32))


def overlap(grams: Grams, others: Sequence[Grams]) -> NDArray[np.float64]:
    """Return the cosine between one set of grams and each of the others."""
    sizes = np.fromiter(map(len, others), np.intp, len(others))
    if not len(grams) or not sizes.any():
        return np.zeros(len(others))
    # A small table rules most grams out, and a binary search settles the rest.
    table = np.zeros(1 << 16, bool)
    table[grams.astype(np.uint16)] = True
    joined = np.concatenate(others)
    hits = np.flatnonzero(table.take(joined.astype(np.uint16)))
    hits = hits[grams.take(grams.searchsorted(joined[hits]), mode="clip") == joined[hits]]
    shared = np.diff(hits.searchsorted(sizes.cumsum()), prepend=0)
    return np.asarray(shared / np.sqrt(len(grams) * np.maximum(sizes, 1)))


def likeness(shape: Fingerprint, others: Sequence[Fingerprint]) -> NDArray[np.float64]:
    """Return how nearly a post copies each of the others, from 0 to 1."""
    found = overlap(shape.grams, [other.grams for other in others])
    found[[row for row, other in enumerate(others) if not shape.keys.isdisjoint(other.keys)]] = 1
    return found


def sketch(grams: Grams) -> NDArray[np.uint16]:
    """Return MinHash values. Two texts agree in about the share of their grams that they share."""
    return np.asarray((grams[:, None] * _MULTIPLIERS).min(axis=0) >> 5, np.uint16)
