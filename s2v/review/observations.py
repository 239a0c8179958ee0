"""Read a post once: its fingerprint, its weight as a copy, and how suspect it is."""

from collections.abc import Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, Self

from s2v.isolation import isolated
from s2v.models.vectors import Floats
from s2v.records.case import Reason, Sighting, Standing
from s2v.review import benign_repeats
from s2v.review.fingerprints import LURE_HASH, NO_PICTURES, Fingerprint, hash_of, telling_grams
from s2v.review.intents import Intent, intents_of
from s2v.review.links import Link, links_in
from s2v.review.pictures import packed
from s2v.review.signs import NO_TEXT, PostText, Signs, is_routine, post_text, signs_in
from s2v.search.letter_grams import Grams
from s2v.text.disguises import skeleton
from s2v.text.tokens import korean_share

# Lengths of a skeleton, in which each jamo is a letter. There is about one gram for each letter.
_PHRASE_LETTERS = 10
_SENTENCE_LETTERS = 20
_STOCK_PHRASE_LETTERS = 36
PARAGRAPH_LETTERS = 60
_COMMAND_WORDS = 3
"""A command of this many words is short, even if they are long ones."""
_JAMO_DISCOUNT = 0.3
"""How much less a jamo says than a Latin letter."""

_AGGRAVATING = Reason.UNFAMILIAR_LINK | Reason.PINGS_ALL | Reason.MASKED_LINK | Reason.DISGUISED


class Weight(IntEnum):
    """How unlikely it is that several people post the same message by chance."""

    NONE = 0
    SLIGHT = 1
    FAIR = 2
    STRONG = 3


class Suspicion(IntEnum):
    """How much a post's own content tells against it."""

    ROUTINE = 0
    """It is of a kind that honest members repeat."""
    PLAIN = 1
    ADVERT = 2
    BLATANT = 3
    """An advert that also leads somewhere unfamiliar, pings everyone or is disguised."""


@dataclass(frozen=True, slots=True, eq=False)
class Observation:
    """A post as it was seen, and what was made of it."""

    sighting: Sighting
    fingerprint: Fingerprint
    weight: Weight
    suspicion: Suspicion
    reasons: Reason
    advert_chance: float
    linked_sites: frozenset[int]
    """Hashes of the sites that it links to, familiar in its server or not."""
    is_warning: bool
    """It reads as a warning of a scam."""
    bare_links: frozenset[int]
    """Hashes of its links, if it has hardly a word beside them."""

    @property
    def has_quote(self) -> bool:
        return benign_repeats.has_quote(self.sighting.message.text)

    def with_vector(self, vector: Floats) -> Self:
        return replace(self, fingerprint=replace(self.fingerprint, vector=vector))


class _Reading(NamedTuple):
    """A post, and the parts of it by which it is compared with others."""

    sighting: Sighting
    signs: Signs
    letters: str
    links: list[Link]
    is_stock_phrase: bool


def observations_of(sightings: Sequence[Sighting], familiar: Container[int]) -> list[Observation]:
    """Read some posts. `familiar` holds the hashes of the sites that their server knows."""
    distinct = {_content_of(sighting): sighting for sighting in sightings}
    observed = _observations_of(list(distinct.values()), familiar)
    by_content = {_content_of(post.sighting): post for post in observed}
    posts = []
    for sighting in sightings:
        if post := by_content.get(_content_of(sighting)):
            posts.append(post if post.sighting is sighting else replace(post, sighting=sighting))
    return posts


def compared_grams(text: str) -> Grams:
    """Return the grams by which posts are compared with a case's text."""
    return telling_grams([_compared_letters(text, skeleton(text), is_advert=True)])[0]


def is_more_than_chatter(text: str) -> bool:
    """Whether a text has a link, or is more than small talk or a few letters."""
    letters = skeleton(text)
    has_words = len(letters) >= _PHRASE_LETTERS and not _is_chatter(text, letters)
    return has_words or bool(links_in(text))


def _content_of(sighting: Sighting) -> Hashable:
    """Return all that reading a post depends on, so that a flood of copies is read once."""
    return sighting.message.text, sighting.standing, sighting.files


def _observations_of(sightings: Sequence[Sighting], familiar: Container[int]) -> list[Observation]:
    texts = [isolated(post_text, NO_TEXT)(sighting.message.text) for sighting in sightings]
    all_chances = intents_of([text.sample for text in texts]).tolist() if texts else []
    readings = []
    for sighting, text, chances in zip(sightings, texts, all_chances, strict=True):
        if reading := isolated(_reading, None)(sighting, text, chances, familiar):
            readings.append(reading)
    all_grams = telling_grams([reading.letters for reading in readings])
    observed = map(isolated(_observation, None), readings, all_grams)
    return [observation for observation in observed if observation]


def _reading(
    sighting: Sighting, text: PostText, chances: Sequence[float], familiar: Container[int]
) -> _Reading:
    """Read a post, and set aside the parts that honest members have in common."""
    signs = signs_in(sighting, text, chances, familiar)
    letters = _compared_letters(signs.text, signs.letters, is_advert=signs.is_advert)
    links = signs.links
    leads_nowhere = not links or (
        not signs.unfamiliar_sites and benign_repeats.is_command(signs.text)
    )
    if not signs.is_advert and leads_nowhere and _is_chatter(signs.text, letters):
        letters = ""
        links = []
    # Different pictures often have the same few words for a caption.
    if sighting.files and len(letters) < _SENTENCE_LETTERS:
        letters = ""

    # "Check this out" is anyone's to say, so from a trusted member only its link is compared.
    is_trusted = sighting.standing != Standing.NEWCOMER and not signs.reasons & _AGGRAVATING
    is_stock_phrase = is_trusted and len(letters) < _STOCK_PHRASE_LETTERS
    if is_stock_phrase and links:
        letters = ""
    return _Reading(sighting, signs, letters, links, is_stock_phrase)


def _observation(reading: _Reading, grams: Grams) -> Observation:
    sighting, signs, letters, links, is_stock_phrase = reading
    addresses = frozenset(hash_of(link.address) for link in links)
    is_bare = len(signs.letters) < _SENTENCE_LETTERS
    # Members cite the same page in messages of their own, so a link counts only as the main thing.
    is_about_link = (is_bare or signs.is_luring or is_stock_phrase) and not signs.is_warning
    pictures = [file.picture_hashes for file in sighting.files if file.picture_hashes]
    fingerprint = Fingerprint(
        grams=grams,
        keys=_keys(sighting, letters if len(grams) else "", addresses if is_about_link else ()),
        link_hashes=_link_hashes(links, is_luring=signs.is_luring),
        sites=signs.unfamiliar_sites,
        pictures=packed(pictures) if pictures else NO_PICTURES,
        quotes_advert=signs.quotes_advert,
        is_stock_phrase=is_stock_phrase and not links and not sighting.files,
    )
    weight = _weight(letters, len(grams), is_luring=signs.is_luring, has_link=bool(links))
    return Observation(
        sighting=sighting,
        fingerprint=fingerprint,
        weight=Weight.STRONG if sighting.files else weight,
        suspicion=_suspicion(signs, has_words=len(letters) >= _PHRASE_LETTERS),
        reasons=signs.reasons,
        advert_chance=signs.chances[Intent.ADVERT],
        linked_sites=signs.sites,
        is_warning=signs.is_warning,
        bare_links=addresses if is_bare else frozenset(),
    )


def _compared_letters(text: str, all_letters: str, *, is_advert: bool) -> str:
    """Return a text's skeleton without the labels of a form, which everyone copies."""
    answers = benign_repeats.without_labels(text)
    letters = all_letters if answers == text else skeleton(answers)
    is_advert_in_labels = is_advert and len(letters) < _SENTENCE_LETTERS
    return all_letters if is_advert_in_labels else letters


def _is_chatter(text: str, letters: str) -> bool:
    """Whether a text is small talk, or a short command to some bot."""
    is_short = len(letters) < _SENTENCE_LETTERS or len(text.split()) <= _COMMAND_WORDS
    if is_short and len(letters) < PARAGRAPH_LETTERS and benign_repeats.is_command(text):
        return True
    return benign_repeats.is_small_talk(text)


def _keys(sighting: Sighting, letters: str, addresses: Iterable[int]) -> frozenset[int]:
    keys = {hash_of(f"file {file.signature}") for file in sighting.files}
    if letters:
        keys.add(hash_of(letters))
    return frozenset(keys.union(addresses))


def _link_hashes(links: Sequence[Link], *, is_luring: bool) -> frozenset[int]:
    hosts = frozenset(hash_of(link.host) for link in links)
    return hosts | {LURE_HASH} if is_luring else hosts


def _weight(letters: str, gram_count: int, *, is_luring: bool, has_link: bool) -> Weight:
    """Weigh a text by its length in letters. With a lure or a link, a shorter one is as telling."""
    length = gram_count * (1 - _JAMO_DISCOUNT * korean_share(letters))
    if is_luring:
        strong_from = _PHRASE_LETTERS
        fair_from = 1
    else:
        strong_from = _SENTENCE_LETTERS if has_link else PARAGRAPH_LETTERS
        fair_from = _SENTENCE_LETTERS

    if length >= strong_from:
        return Weight.STRONG
    if has_link or length >= fair_from:
        return Weight.FAIR
    if length >= _PHRASE_LETTERS:
        return Weight.SLIGHT
    return Weight.NONE


def _suspicion(signs: Signs, *, has_words: bool) -> Suspicion:
    if signs.is_advert:
        return Suspicion.BLATANT if signs.reasons & _AGGRAVATING else Suspicion.ADVERT
    if has_words and Reason.DISGUISED not in signs.reasons and is_routine(signs):
        return Suspicion.ROUTINE
    return Suspicion.PLAIN
