"""Read a post once: its fingerprint, and how much tells against it before any copy is seen."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, Self

import regex

from s2v.isolation import isolated
from s2v.models.text_classifier import Sample
from s2v.models.vectors import Floats
from s2v.records.case import NO_REASON, Reason, Sighting, Standing
from s2v.review import benign_repeats, lures
from s2v.review.fingerprints import LURE_HASH, Fingerprint, hash_of, telling_grams
from s2v.review.intents import Intent, intents_of, sample_of
from s2v.review.links import Link, addresses_in, has_masked_link, links_in
from s2v.review.pictures import packed
from s2v.search.letter_grams import Grams
from s2v.text.disguises import is_disguised, skeleton, visible
from s2v.text.tokens import korean_share

# Lengths of a skeleton, in which each jamo is a letter. There is about one gram for each letter.
_PHRASE_LETTERS = 10
_SENTENCE_LETTERS = 20
_STOCK_PHRASE_LETTERS = 36
_PARAGRAPH_LETTERS = 60
_COMMAND_WORDS = 3
"""A command of this many words is short, even if they are long ones."""
_JAMO_DISCOUNT = 0.3
"""How much less a jamo says than a Latin letter."""

_MIN_ADVERT_CHANCE = 0.5
_MIN_LURING_ADVERT_CHANCE = 0.35
"""For a text with a lure, a link or an address."""
_MIN_DOUBTFUL_ADVERT_CHANCE = 0.15
"""From here on, a text with a lure is never taken for routine."""
_MIN_HONEST_CHANCE = 0.5
_MIN_HONEST_CHANCE_WITH_LURE = 0.65
_MIN_WARNING_CHANCE = 0.35

_PINGS_ALL = regex.compile(r"@everyone|@here")
_AGGRAVATING = Reason.UNFAMILIAR_LINK | Reason.PINGS_ALL | Reason.MASKED_LINK | Reason.DISGUISED
_REASON_OF_STANDING = {Standing.NEWCOMER: Reason.NEWCOMERS, Standing.WEBHOOK: Reason.WEBHOOK}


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


class _Text(NamedTuple):
    """A post's text without invisible characters, with what is read from it first."""

    visible: str
    links: list[Link]
    sample: Sample


_NO_TEXT = _Text("", [], Sample(""))


def observations_of(sightings: Sequence[Sighting], familiar: Container[int]) -> list[Observation]:
    """Read some posts. `familiar` holds the hashes of the sites that their server knows."""
    texts = [isolated(_text_of, _NO_TEXT)(sighting.message.text) for sighting in sightings]
    all_chances = intents_of([text.sample for text in texts]).tolist() if texts else []
    observe = isolated(_observation, None)
    observed = (
        observe(sighting, text, chances, familiar)
        for sighting, text, chances in zip(sightings, texts, all_chances, strict=True)
    )
    return [observation for observation in observed if observation]


def compared_grams(text: str) -> Grams:
    """Return the grams by which posts are compared with a case's text."""
    return telling_grams(_compared_letters(text, skeleton(text), is_advert=True))


def is_more_than_chatter(text: str) -> bool:
    """Whether a text has a link, or is more than small talk or a few letters."""
    letters = skeleton(text)
    has_words = len(letters) >= _PHRASE_LETTERS and not _is_chatter(text, letters)
    return has_words or bool(links_in(text))


def _text_of(text: str) -> _Text:
    text = visible(text)
    links = links_in(text)
    return _Text(text, links, sample_of(text, links))


def _observation(
    sighting: Sighting, text: _Text, chances: Sequence[float], familiar: Container[int]
) -> Observation:
    all_letters = skeleton(text.visible)
    has_lure = lures.has_lure(all_letters) or any(link.is_invite for link in text.links)
    reasons = _reasons_in(sighting, text, chances, has_lure=has_lure)
    is_advert = Reason.ADVERT in reasons
    is_luring = is_advert or has_lure
    quotes_advert = is_luring and benign_repeats.has_quote_and_comment(text.visible)
    is_warning = _is_warning(text.visible, chances, quotes_advert=quotes_advert)
    if not is_warning and (is_luring or text.links):
        is_warning = _is_regulars_scam_talk(sighting, text, reasons)

    links = text.links
    if is_advert and not links:
        links = addresses_in(text.visible)
    sites = frozenset(hash_of(link.site) for link in links if not link.is_everyday)
    unfamiliar = frozenset(site for site in sites if site not in familiar)
    if unfamiliar:
        reasons |= Reason.UNFAMILIAR_LINK

    letters = _compared_letters(text.visible, all_letters, is_advert=is_advert)
    leads_nowhere = not links or (not unfamiliar and benign_repeats.is_command(text.visible))
    if not is_advert and leads_nowhere and _is_chatter(text.visible, letters):
        letters = ""
        links = []
    # Different pictures often have the same few words for a caption.
    if sighting.files and len(letters) < _SENTENCE_LETTERS:
        letters = ""

    # "Check this out" is anyone's to say, so from a trusted member only its link is compared.
    is_trusted = sighting.standing != Standing.NEWCOMER and not reasons & _AGGRAVATING
    is_stock_phrase = is_trusted and len(letters) < _STOCK_PHRASE_LETTERS
    if is_stock_phrase and links:
        letters = ""

    addresses = frozenset(hash_of(link.address) for link in links)
    is_bare = len(all_letters) < _SENTENCE_LETTERS
    # Members cite the same page in messages of their own, so a link counts only as the main thing.
    is_about_link = (is_bare or is_luring or is_stock_phrase) and not is_warning
    grams = telling_grams(letters)
    fingerprint = Fingerprint(
        grams=grams,
        keys=_keys(sighting, letters if len(grams) else "", addresses if is_about_link else ()),
        link_hashes=_link_hashes(links, is_luring=is_luring),
        sites=unfamiliar,
        pictures=packed([file.picture_hashes for file in sighting.files if file.picture_hashes]),
        quotes_advert=quotes_advert,
        is_stock_phrase=is_stock_phrase and not links and not sighting.files,
    )

    weight = _weight(letters, len(grams), is_luring=is_luring, has_link=bool(links))
    has_words = len(letters) >= _PHRASE_LETTERS
    is_routine = has_words and _is_routine(text.visible, chances, has_lure=has_lure)
    return Observation(
        sighting=sighting,
        fingerprint=fingerprint,
        weight=Weight.STRONG if sighting.files else weight,
        suspicion=_suspicion(reasons, is_routine=is_routine),
        reasons=reasons,
        advert_chance=chances[Intent.ADVERT],
        linked_sites=sites,
        is_warning=is_warning,
        bare_links=addresses if is_bare else frozenset(),
    )


def _reasons_in(
    sighting: Sighting, text: _Text, chances: Sequence[float], *, has_lure: bool
) -> Reason:
    """Return what tells against a post, but for how familiar its links are."""
    reasons = _REASON_OF_STANDING.get(sighting.standing, NO_REASON)
    if _PINGS_ALL.search(text.visible):
        reasons |= Reason.PINGS_ALL
    if text.links and has_masked_link(text.visible):
        reasons |= Reason.MASKED_LINK
    if is_disguised(sighting.message.text):
        reasons |= Reason.DISGUISED

    has_link_or_address = bool(text.sample.tags)  # those are the only tags
    may_lead_away = has_lure or has_link_or_address
    min_chance = _MIN_LURING_ADVERT_CHANCE if may_lead_away else _MIN_ADVERT_CHANCE
    # A disguise hides its words from the classifier, but not from the list of lures.
    hides_lure = has_lure and Reason.DISGUISED in reasons
    may_ping = sighting.standing in (Standing.STAFF, Standing.WEBHOOK)
    shouts = Reason.PINGS_ALL in reasons and bool(text.links or sighting.files) and not may_ping
    is_masked = Reason.MASKED_LINK in reasons
    if chances[Intent.ADVERT] >= min_chance or hides_lure or shouts or is_masked:
        reasons |= Reason.ADVERT
    return reasons


def _compared_letters(text: str, all_letters: str, *, is_advert: bool) -> str:
    """Return a text's skeleton without the labels of a form, which everyone copies."""
    answers = benign_repeats.without_labels(text)
    letters = all_letters if answers == text else skeleton(answers)
    is_advert_in_labels = is_advert and len(letters) < _SENTENCE_LETTERS
    return all_letters if is_advert_in_labels else letters


def _is_chatter(text: str, letters: str) -> bool:
    """Whether a text is small talk, or a short command to some bot."""
    is_short = len(letters) < _SENTENCE_LETTERS or len(text.split()) <= _COMMAND_WORDS
    if is_short and len(letters) < _PARAGRAPH_LETTERS and benign_repeats.is_command(text):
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
        strong_from = _SENTENCE_LETTERS if has_link else _PARAGRAPH_LETTERS
        fair_from = _SENTENCE_LETTERS

    if length >= strong_from:
        return Weight.STRONG
    if has_link or length >= fair_from:
        return Weight.FAIR
    if length >= _PHRASE_LETTERS:
        return Weight.SLIGHT
    return Weight.NONE


def _is_warning(text: str, chances: Sequence[float], *, quotes_advert: bool) -> bool:
    """Whether a text warns of a scam. Beside a quoted advert, the writer's own words decide."""
    if quotes_advert:
        (chances,) = intents_of([sample_of(benign_repeats.without_quoted(text), [])]).tolist()
    return chances[Intent.WARNING] >= _MIN_WARNING_CHANCE


def _is_regulars_scam_talk(sighting: Sighting, text: _Text, reasons: Reason) -> bool:
    """Whether a regular speaks of scams. A scam says "not a scam" too, so nobody else counts."""
    if sighting.standing != Standing.REGULAR or Reason.PINGS_ALL in reasons:
        return False
    return benign_repeats.speaks_of_scams(text.visible)


def _is_routine(text: str, chances: Sequence[float], *, has_lure: bool) -> bool:
    """Whether a text is of a kind that honest members repeat."""
    if has_lure and chances[Intent.ADVERT] >= _MIN_DOUBTFUL_ADVERT_CHANCE:
        return False
    needed = _MIN_HONEST_CHANCE_WITH_LURE if has_lure else _MIN_HONEST_CHANCE
    is_honest = chances[Intent.ROUTINE] >= needed
    return is_honest or (not has_lure and benign_repeats.has_log(text))


def _suspicion(reasons: Reason, *, is_routine: bool) -> Suspicion:
    if Reason.ADVERT in reasons:
        return Suspicion.BLATANT if reasons & _AGGRAVATING else Suspicion.ADVERT
    if is_routine and Reason.DISGUISED not in reasons:
        return Suspicion.ROUTINE
    return Suspicion.PLAIN
